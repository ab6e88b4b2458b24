"""The stored rows that the report draws from, beside the manifest."""

from dataclasses import dataclass

import polars as pl

from unseen.core.arrays import Array, Ints
from unseen.core.predictions import Predictions


@dataclass(frozen=True)
class Answers:
    """A model's predictions beside the true values. `names` say which rows they are."""

    y_true: Array
    y_pred: Predictions
    features: pl.DataFrame
    names: pl.Series
    thumbnails: pl.Series | None
    units: Array


@dataclass(frozen=True)
class Evidence:
    """`parts` and `units` are those of the rows, or of a sample; `folds` are positions among them.

    `time` is that of the training rows there. `targets` has the test part's only after a look.
    """

    parts: Ints
    units: Array
    folds: list[tuple[Ints, Ints]]
    time: Array | None
    targets: dict[str, Array]
    unused: dict[str, int]
    validation: Answers | None
    test: Answers | None
