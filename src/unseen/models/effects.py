"""Target encoding: how far each category moves the target from its mean."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from unseen.core.arrays import Floats, Ints, dense_codes

# A category's effect is halved at this many rows: the m-estimate of Micci-Barreca (2001).
_SHRINKAGE = 5
_MOST_CLASSES = 16


@dataclass(frozen=True)
class Targets:
    """The target as columns of numbers: itself, or a flag for each of the commonest classes."""

    columns: Floats
    weight: Floats

    @staticmethod
    def of(y: Any, kind: Literal["number", "class"], weight: Any) -> Targets:
        values = np.asarray(y)
        if kind == "class" and values.ndim == 1:
            codes, counts = dense_codes(values.astype(str) if values.dtype == object else values)
            commonest = np.argsort(-counts, kind="stable")[:_MOST_CLASSES]
            values = codes[:, None] == (commonest if len(counts) > 2 else [1])
        columns = values.reshape(len(values), -1)[:, :_MOST_CLASSES].astype(float)
        spread = columns.std(axis=0)
        weight = np.ones(len(columns)) if weight is None else weight / np.mean(weight)
        return Targets(columns / np.where(spread > 0, spread, 1), weight)

    def effects(self, codes: Ints, count: int, rows: Any = slice(None)) -> Floats:
        """A line for each of `count` categories, from these rows; and last, 0 for any other."""
        codes, weight, columns = codes[rows], self.weight[rows], self.columns[rows]
        centred = columns - weight @ columns / (weight.sum() or 1)
        sums = np.column_stack([np.bincount(codes, weight * each, count + 1) for each in centred.T])
        sums[count] = 0
        return np.asarray(sums / (np.bincount(codes, weight, count + 1)[:, None] + _SHRINKAGE))

    def effects_from_others(self, codes: Ints, count: int, fold: Ints) -> Floats:
        """Each row's effect as the other folds see it, so that no row meets its own target."""
        crossed = np.empty(self.columns.shape)
        for each in np.unique(fold):
            inside = fold == each
            crossed[inside] = self.effects(codes, count, ~inside)[codes[inside]]
        return crossed
