"""A wide sparse matrix as features."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from unseen.core.arrays import Floats, Ints
from unseen.models.effects import Targets
from unseen.tables.formats.sparse import as_matrix

_MOST_DENSE = 300


@dataclass
class Wide:
    """Each column is multiplied by its factor. If some are `chosen`, only those go on, dense."""

    factors: Floats
    chosen: Ints | None

    @staticmethod
    def of(entries: pl.Series, scale: bool, targets: Targets | None) -> Wide:
        """With `targets`, the columns that go most with them are chosen."""
        matrix = as_matrix(entries)
        largest = abs(matrix).max(axis=0).toarray().ravel()
        factors = 1 / np.where(scale & (largest > 0), largest, 1)
        if targets is None:
            return Wide(factors, None)
        together = abs(matrix.T @ (targets.columns - targets.columns.mean(axis=0))).max(axis=1)
        strength = together / np.sqrt(matrix.power(2).sum(axis=0) + 1e-300)
        return Wide(factors, np.argsort(-strength, kind="stable")[:_MOST_DENSE])

    def beside(self, others: Floats, entries: pl.Series) -> Any:
        matrix = as_matrix(entries, len(self.factors))
        matrix.data *= self.factors[matrix.indices]
        if self.chosen is not None:
            return np.hstack([others, matrix[:, self.chosen].toarray()])
        return sparse.hstack([others, matrix], "csr") if others.shape[1] else matrix


def entries_of(table: pl.DataFrame) -> Any:
    """The column that stands for a wide sparse matrix, if there is one."""
    return next((column for column in table if column.dtype == pl.List), None)
