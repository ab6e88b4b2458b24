"""Rows that are ready to be fitted on or scored."""

from dataclasses import dataclass

import polars as pl

from unseen.core.arrays import Array, Hashes
from unseen.core.predictions import GroundTruth
from unseen.tasks.base import Task


@dataclass(frozen=True)
class Dataset:
    """Typed features with their targets. `classes` are the labels that a model sees."""

    features: pl.DataFrame
    y_true: GroundTruth
    keys: Hashes
    draws: Hashes
    task: Task
    classes: Array

    @property
    def labels(self) -> Array:
        return self.task.labels(self.y_true.values, self.classes)
