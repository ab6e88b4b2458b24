"""A target that is several labels, each yes or no."""

from typing import Any

import numpy as np

from unseen.core.arrays import Array
from unseen.core.predictions import GroundTruth, Predictions
from unseen.tasks.base import Task, class_scores, finite_predictions


class Multilabel(Task):
    is_multilabel = True

    def default_metric(self, has_scores: bool) -> str:
        return "f1"

    def baseline(self, known: GroundTruth, rows: int) -> Predictions:
        shares = np.tile(np.average(known.values, axis=0, weights=known.weight), (rows, 1))
        return Predictions((shares > 0.5).astype(np.int8), shares)

    def predict(self, model: Any, X: Any, classes: Array, with_scores: bool = True) -> Predictions:
        raw = class_scores(model, X) if with_scores else None
        if isinstance(raw, list):
            by_label = zip(raw, model.classes_, strict=True)
            raw = np.column_stack([each @ (np.asarray(known) == 1) for each, known in by_label])
        scores = None if raw is None else finite_predictions(raw)
        values = np.asarray(model.predict(X)).astype(np.int8)
        return Predictions(values, scores, hasattr(model, "predict_proba"))

    def serial_signals(self, y_true: Array, y_pred: Predictions) -> list[Array]:
        return [y_true.sum(axis=1), (y_true != y_pred.values).sum(axis=1)]
