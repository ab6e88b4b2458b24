"""What can be predicted with no features: the mean, or the commonest class."""

import numpy as np

from unseen.core.predictions import Predictions, Truth
from unseen.core.roles import Task


def baseline_predictions(task: Task, known: Truth, rows: int) -> Predictions:
    if task.kind == "classification":
        counts = np.bincount(known.values, known.weight, len(task.classes))
        return Predictions(
            np.full(rows, counts.argmax()), np.tile(counts / counts.sum(), (rows, 1))
        )
    mean = np.average(known.values, axis=0, weights=known.weight)
    if task.kind == "regression":
        return Predictions(np.full(rows, mean))
    odds = np.tile(mean, (rows, 1))
    return Predictions((odds > 0.5).astype(np.int8), odds)
