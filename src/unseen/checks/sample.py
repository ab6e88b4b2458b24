"""Some rows of a table, in the forms that the checks compare."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from unseen.core.arrays import GOLDEN, Floats, Ints, draws_by_position, mix, thinned
from unseen.core.schema import Column
from unseen.tables.cells import except_for, folded
from unseen.tables.columns import values_of
from unseen.tables.dates import month_numbers
from unseen.tables.table import Table

_MOST_COMPARED = 80
_NEARLY_CONSTANT = 0.95
_FIRST_YEAR, _LAST_YEAR = 1500, 2100
# A spreadsheet's days in 1990 to 2040, and seconds and milliseconds since 1970 in 2000 to 2040.
_STAMPS = ((32_874, 51_136), (9.4e8, 2.2e9), (9.4e11, 2.2e12))


@dataclass(frozen=True)
class Variable:
    """One column's values: floats for numbers and dates, or text; null for a missing value."""

    name: str
    kind: str
    values: pl.Series

    @staticmethod
    def of(cells: pl.Series, column: Column) -> Variable:
        values = values_of(cells, column)
        if column.kind == "date":
            values = values.to_physical().cast(pl.Float64)
        if column.kind == "text":
            values = except_for(column.words, values, folded(values))
        return Variable(column.name, column.kind, values)

    @cached_property
    def codes(self) -> Ints:
        """From 0 in the values' order, and -1 for a missing value."""
        if self.kind == "text":
            ranks = self.values.rank("dense").fill_null(0).to_numpy()
            return np.asarray(ranks.astype(np.intp) - 1)
        ordered, codes = self.numbers[self.order], np.full(len(self.numbers), -1)
        codes[self.order[:1]] = 0
        codes[self.order[1:]] = (ordered[1:] != ordered[:-1]).cumsum()
        return codes

    @cached_property
    def order(self) -> Ints:
        """The rows that have a value, from the least value up."""
        return self.numbers.argsort()[: len(self.known)]

    @cached_property
    def known(self) -> Floats:
        """The numbers without the missing values."""
        return self.numbers[~np.isnan(self.numbers)]

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.codes + 1)[1:]

    @cached_property
    def numbers(self) -> Floats:
        """NaN for a missing value; for text, the codes."""
        if self.kind == "text":
            return np.where(self.codes < 0, np.nan, self.codes)
        return np.asarray(self.values.to_numpy(), float)

    @cached_property
    def ranks(self) -> Floats:
        """Standardised, so that no outlier rules a comparison."""
        counts, total = self.counts, max(int(self.counts.sum()), 1)
        middle = counts.cumsum() - counts / 2 - total / 2
        spread = math.sqrt(counts @ middle**2 / total) or 1
        return np.asarray(np.append(middle / spread, np.nan)[self.codes])

    @cached_property
    def is_whole(self) -> bool:
        return self.kind == "number" and bool((np.floor(self.known) == self.known).all())

    @cached_property
    def holds_months(self) -> bool:
        is_short = self.kind == "text" and len(self.counts) <= 12
        return is_short and month_numbers(self.values).count() == self.values.count()

    @cached_property
    def distinct(self) -> Floats:
        return self.numbers[self.order[self.counts.cumsum() - 1]]

    @cached_property
    def holds_years(self) -> bool:
        """Whole, or with fractions for months and days."""
        known = self.known
        is_number = self.kind == "number" and len(known) > 0
        return is_number and bool(known.min() >= _FIRST_YEAR and known.max() < _LAST_YEAR)

    @cached_property
    def holds_stamps(self) -> bool:
        known = self.known
        if self.kind != "number" or not len(known):
            return False
        least, most = known.min(), known.max()
        if least > 190_000 and most < 210_000:
            return bool((known % 100 >= 1).all() and (known % 100 <= 12).all())
        if least > 19_000_000 and most < 21_000_000:
            return bool((known % 100 <= 31).all() and (known % 10_000 <= 1231).all())
        return any(start < least and most < end for start, end in _STAMPS)

    @property
    def is_calendar(self) -> bool:
        return self.kind == "date" or self.holds_years or self.holds_stamps

    @cached_property
    def is_sorted(self) -> bool:
        """Whether the file is sorted by it. Classes may come in any order, each in one run."""
        steps = np.diff(self.codes[self.codes >= 0])
        is_in_runs = 2 * len(self.counts) < len(steps) and np.count_nonzero(steps) < len(
            self.counts
        )
        return bool(is_in_runs or (steps >= 0).all() or (steps <= 0).all())

    @cached_property
    def varies(self) -> bool:
        # A value that most rows have is the middle one.
        known, middle = self.known, len(self.known) // 2
        usual = np.count_nonzero(known == np.partition(known, middle)[middle]) if len(known) else 0
        return bool(usual < _NEARLY_CONSTANT * len(known))


@dataclass(frozen=True)
class Sample:
    """These `positions` of a table, in their order, stand for `total` rows."""

    variables: dict[str, Variable]
    positions: Ints
    total: int

    @staticmethod
    def of(table: Table, columns: Sequence[Column], positions: Ints, total: int) -> Sample:
        cells = table.frame([column.name for column in columns], positions)
        variables = map(Variable.of, cells, columns, strict=False)
        return Sample({each.name: each for each in variables}, positions, total)

    def __len__(self) -> int:
        return len(self.positions)

    def compared(self, without: Collection[str] = ()) -> list[Variable]:
        """The columns in which rows can be more or less alike; of very many, some.

        Their order owes nothing to that of the columns, and little to their names.
        """
        some = [each for name, each in sorted(self.variables.items()) if name not in without]
        varied = [
            each
            for each in thinned(some, _MOST_COMPARED)
            if each.varies and (each.kind != "text" or len(each.counts) < 0.9 * len(self))
        ]
        return sorted(varied, key=lambda each: len(each.counts))

    def distinct_rows(self, without: Collection[str], target: Variable | None) -> Ints:
        """The first of each set of equal rows."""
        sums = np.zeros(len(self), np.uint64)
        for each in (*self.compared(without), *([target] if target else [])):
            sums = mix(sums + each.codes.astype(np.uint64) + np.uint64(GOLDEN))
        return np.unique(sums, return_index=True)[1]


def some_rows(rows: Ints | int, most: int) -> Ints:
    """About `most` of these positions, or of so many, at random and in their order."""
    count = rows if isinstance(rows, int) else len(rows)
    chosen: Ints = np.arange(min(count, most))
    if count > most:
        chosen = np.sort((draws_by_position(most, 0) % np.uint64(count)).astype(np.intp))
        chosen = chosen[np.diff(chosen, prepend=-1) > 0]
    return chosen if isinstance(rows, int) else rows[chosen]
