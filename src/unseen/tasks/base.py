"""All that the splitter, the models, the scores and the report need to know of a kind of target."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from unseen.core.arrays import Array, Floats
from unseen.core.predictions import GroundTruth, Predictions
from unseen.core.task_spec import TaskSpec


@dataclass(frozen=True)
class Task(TaskSpec, ABC):
    """Each `y_true` here has one entry a row, as `tables.target.target_values` encodes it."""

    # What a row's target is: a number, a position in `classes`, or a 0 or 1 for each of them.
    # Features that suit only one of these, such as thresholds, ask for it and skip other kinds.
    is_numeric: ClassVar[bool] = False
    is_coded: ClassVar[bool] = False
    is_multilabel: ClassVar[bool] = False
    # The `needs` of the metrics that suit it.
    metric_inputs: ClassVar[tuple[str, ...]] = ("labels", "scores", "probabilities")

    @property
    def has_classes(self) -> bool:
        return self.is_coded or self.is_multilabel

    @property
    def spec(self) -> TaskSpec:
        return TaskSpec(**vars(self))

    def labels(self, y_true: Array, classes: Array) -> Array:
        """The targets as an estimator is given them. `classes` has the labels in their own type."""
        return y_true

    def as_columns(self, y_true: Array) -> Array:
        """As columns of numbers, the most telling first, for features to be compared with."""
        return y_true.reshape(len(y_true), -1)

    def errors(self, y_true: Array, y_pred: Predictions) -> Floats:
        """How wrong each row's prediction is."""
        return np.asarray((y_true != y_pred.values).reshape(len(y_true), -1).mean(axis=1))

    def typical_variance(self, y_train: Array, score: float) -> tuple[str, float]:
        """A metric, and one row's variance in it for a model with this score."""
        return "accuracy", score * (1 - score)

    @abstractmethod
    def default_metric(self, has_scores: bool) -> str: ...

    @abstractmethod
    def baseline(self, known: GroundTruth, rows: int) -> Predictions:
        """What can be predicted for so many rows with no features."""

    @abstractmethod
    def predict(self, model: Any, X: Any, classes: Array, with_scores: bool = True) -> Predictions:
        """Ask any fitted scikit-learn estimator."""

    @abstractmethod
    def serial_signals(self, y_true: Array, y_pred: Predictions) -> list[Array]:
        """Series whose autocorrelation shows dependence in time, even where errors are rare."""


def class_scores(model: Any, X: Any) -> Any:
    """A classifier's probabilities, or else its margins, or None."""
    if hasattr(model, "predict_proba"):
        return model.predict_proba(X)
    return model.decision_function(X) if hasattr(model, "decision_function") else None


def finite_predictions(values: Any) -> Floats:
    numbers = np.asarray(values, dtype=float)
    if not np.isfinite(numbers).all():
        raise ValueError("the model predicted values that are not finite")
    return numbers
