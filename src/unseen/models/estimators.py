"""Read what any scikit-learn estimator predicts."""

import contextlib
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from unseen.core.arrays import Array, Floats
from unseen.core.predictions import Predictions
from unseen.core.roles import Task

# These predict their likeliest class, so one pass gives both the odds and the class.
_BY_ODDS = (
    *("LogisticRegression", "DecisionTreeClassifier", "KNeighborsClassifier", "MLPClassifier"),
    *("RandomForestClassifier", "ExtraTreesClassifier", "HistGradientBoostingClassifier"),
)


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """A fit that did not converge shows in its score; fifty warnings would say no more."""
    with warnings.catch_warnings(record=True):
        warnings.simplefilter("ignore")
        yield


def predict(
    model: Any, inputs: Any, task: Task, classes: Array, with_scores: bool = True
) -> Predictions:
    if task.kind == "regression":
        return Predictions(_finite(model.predict(inputs)).reshape(np.shape(inputs)[0]))
    are_probabilities, raw = hasattr(model, "predict_proba"), None
    # One against one, the margins are those of pairs of classes.
    by_pairs = getattr(model, "decision_function_shape", None) == "ovo" and len(classes) > 2
    has_margins = hasattr(model, "decision_function") and not by_pairs
    if with_scores and (are_probabilities or has_margins):
        raw = model.predict_proba(inputs) if are_probabilities else model.decision_function(inputs)
    if task.kind == "multilabel":
        values = np.asarray(model.predict(inputs)).astype(np.int8)
        return Predictions(
            values, None if raw is None else _by_label(raw, model), are_probabilities
        )
    if raw is None:
        return Predictions(_codes(model.predict(inputs), classes), None, False)
    known, kind = _codes(model.classes_, classes), type(model)
    by_odds = kind.__name__ in _BY_ODDS and kind.__module__.startswith("sklearn.")
    return Predictions(
        known[raw.argmax(axis=1)] if by_odds else _codes(model.predict(inputs), classes),
        _by_class(_finite(raw), known, len(classes), are_probabilities),
        are_probabilities,
    )


def _codes(labels: Any, classes: Array) -> Array:
    position = {label: code for code, label in enumerate(classes.tolist())}
    if classes.dtype.kind == "f":
        # A model that 0.2.0 stored answers in text.
        position |= {str(label).removesuffix(".0"): code for label, code in position.items()}
    return np.array([position[label] for label in np.ravel(labels).tolist()], np.intp)


def _by_class(raw: Floats, known: Array, count: int, are_probabilities: bool) -> Floats:
    """A column for every class, also those that the model never met."""
    raw = np.column_stack([-raw, raw]) if raw.ndim == 1 else raw
    scores = np.full((len(raw), count), 0.0 if are_probabilities else raw.min() - 1)
    scores[:, known] = raw[:, : len(known)]
    return scores


def _by_label(raw: Any, model: Any) -> Floats:
    if isinstance(raw, list):
        raw = np.column_stack(
            [
                odds @ (np.asarray(known) == 1)
                for odds, known in zip(raw, model.classes_, strict=True)
            ]
        )
    return _finite(raw)


def _finite(values: Any) -> Floats:
    numbers = np.asarray(values, dtype=float)
    if not np.isfinite(numbers).all():
        raise ValueError("the model predicted values that are not finite")
    return numbers
