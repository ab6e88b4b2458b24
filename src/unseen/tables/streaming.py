"""A table that is too large for memory, and is read a batch at a time."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from unseen.core.arrays import Ints
from unseen.tables.table import Table, stacked


@dataclass(frozen=True)
class Streaming:
    """Past `from_bytes`, a table is read in batches of about `batch_bytes`."""

    from_bytes: int = 1 << 28
    batch_bytes: int = 1 << 24
    sample_rows: int = 100_000

    def stride(self, rows: int, size: int) -> int:
        """Of so many rows in so many bytes, every how manieth is in the sample."""
        return max(rows // self.sample_rows, size // (2 * self.batch_bytes), 1)


WHEN_LARGE = Streaming()


@dataclass(frozen=True, kw_only=True)
class Streamed(Table):
    """Its `cells` are only a sample, from which the kinds of the columns are told."""

    batch_sizes: Sequence[int] = field(repr=False)

    @property
    def sizes(self) -> Sequence[int]:
        return self.batch_sizes

    @abstractmethod
    def batch(self, at: int, names: Sequence[str] = ()) -> Table: ...

    def frame(self, names: Sequence[str], rows: Ints | None = None) -> pl.DataFrame:
        if rows is None or not names:
            return self.verbatim(None, names) if names else pl.DataFrame()
        wanted, back = np.unique(rows, return_inverse=True)
        return self.verbatim(wanted, names)[back]

    def verbatim(self, rows: Ints | None = None, names: Sequence[str] = ()) -> pl.DataFrame:
        if rows is None:
            return stacked([each.verbatim(None, names) for each in self.batches(names)])
        pieces = [self.taken(at, some, names) for at, some in self.by_batch(rows)]
        return stacked(pieces or [self.taken(0, rows, names)]).rechunk()

    def column_verbatim(self, name: str) -> pl.Series:
        return self.verbatim(names=[name]).to_series()

    def taken(self, at: int, rows: Ints, names: Sequence[str]) -> pl.DataFrame:
        return self.batch(at, names).verbatim(rows, names)

    def by_batch(self, rows: Ints) -> Iterator[tuple[int, Ints]]:
        """These rows, which are in order, as positions within each batch that has any."""
        firsts = np.cumsum([0, *self.sizes])
        cuts = rows.searchsorted(firsts.astype(rows.dtype))
        for at in np.flatnonzero(np.diff(cuts)).tolist():
            yield at, rows[cuts[at] : cuts[at + 1]] - firsts[at]


def in_memory(table: Table, names: Sequence[str] = ()) -> Table:
    """With at least these columns, or by default all, of every row."""
    if not isinstance(table, Streamed):
        return table
    return Table(table.name, table.frame(names or table.cells.columns), table.format, table.notes)
