"""A target that is a number."""

from typing import Any

import numpy as np

from unseen.core.arrays import Array, Floats
from unseen.core.predictions import GroundTruth, Predictions
from unseen.tasks.base import Task, finite_predictions


class Regression(Task):
    is_numeric = True
    metric_inputs = ("numbers",)

    def default_metric(self, has_scores: bool) -> str:
        return "r2"

    def baseline(self, known: GroundTruth, rows: int) -> Predictions:
        return Predictions(np.full(rows, np.average(known.values, weights=known.weight)))

    def predict(self, model: Any, X: Any, classes: Array, with_scores: bool = True) -> Predictions:
        return Predictions(finite_predictions(model.predict(X)).reshape(np.shape(X)[0]))

    def errors(self, y_true: Array, y_pred: Predictions) -> Floats:
        return np.asarray(abs(y_true - y_pred.values))

    def serial_signals(self, y_true: Array, y_pred: Predictions) -> list[Array]:
        return [y_true - y_pred.values]

    def typical_variance(self, y_train: Array, score: float) -> tuple[str, float]:
        # The large-sample variance of R² under normal errors (Olkin and Finn 1995).
        return "r2", 4 * score * (1 - score) ** 2
