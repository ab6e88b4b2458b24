"""Rows that are ready to be fitted on or scored."""

from dataclasses import dataclass, replace

import polars as pl

from unseen.core.arrays import Array, Hashes, Ints
from unseen.core.predictions import Truth
from unseen.core.roles import Task


@dataclass(frozen=True)
class Dataset:
    """Typed features with their targets. `classes` are the labels that a model sees."""

    features: pl.DataFrame
    truth: Truth
    keys: Hashes
    task: Task
    classes: Array

    def take(self, rows: Ints) -> "Dataset":
        return replace(
            self, features=self.features[rows], truth=self.truth.take(rows), keys=self.keys[rows]
        )

    @property
    def labels(self) -> Array:
        is_coded = self.task.kind == "classification"
        return self.classes[self.truth.values] if is_coded else self.truth.values
