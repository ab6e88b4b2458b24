"""A row's identity, the same in any order, format, machine and library version.

docs/study-format.md gives the recipe. Any change to it is a new KEY_VERSION, with a migration.
"""

from collections.abc import Container, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import repeat

import numpy as np
import polars as pl
import xxhash

from unseen.core.arrays import GOLDEN, Floats, Hashes, blocks, mix, rank_in_runs, repeated
from unseen.core.schema import Column
from unseen.tables.cells import as_numbers, as_text, folded, is_missing, per_distinct, spread_sample
from unseen.tables.dates import as_dates
from unseen.tables.table import plain_name

KEY_VERSION = 1
_SEED = 42
_ROWS_AT_ONCE = 1 << 18
# Parsers disagree in a fraction's last bits. Whole numbers keep all of theirs.
_HALF_OF_DROPPED, _KEPT_BITS = np.uint64(1 << 15), np.uint64(2**64 - 2**16)
_NUMBER, _MOMENT = np.uint64(GOLDEN), np.uint64(0xD1B54A32D192ED03)


@dataclass(frozen=True)
class Sums:
    """Sums of each row's cell hashes. In the named ones a cell is weighed by its column's name."""

    nameless: Hashes
    named: Hashes
    named_of_chosen: Hashes


def sum_cells(cells: pl.DataFrame, columns: Sequence[Column], chosen: Container[str] = ()) -> Sums:
    sums = Sums(*(np.zeros(cells.height, np.uint64) for _ in range(3)))

    def add(first: int) -> None:
        rows = slice(first, first + _ROWS_AT_ONCE)
        for column in columns:
            hashes = hash_cells(cells[column.name][rows], column)
            sums.nameless[rows] += hashes
            into = sums.named_of_chosen if column.name in chosen else sums.named
            into[rows] += hashes * name_weight(column.name)
        sums.named[rows] += sums.named_of_chosen[rows]

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(add, range(0, cells.height, _ROWS_AT_ONCE)))
    return sums


def all_differ(cells: pl.DataFrame, columns: Sequence[Column]) -> bool:
    """Whether no two rows are equal. A few varied columns tell most rows apart, at little cost."""

    def cost(column: Column) -> float:
        sample = spread_sample(cells[column.name])
        return (1 if sample.dtype.is_numeric() else 10) / sample.n_unique()

    some = np.zeros(cells.height, np.uint64)
    for column in sorted(columns, key=cost)[:2]:
        some *= _NUMBER
        some += hash_cells(cells[column.name], column)
    alike = repeated(some)
    return len(alike) < cells.height // 4 and not len(
        repeated(sum_cells(cells[alike], columns).named)
    )


def name_weight(name: str) -> np.uint64:
    return np.uint64(xxhash.xxh64_intdigest(plain_name(name).encode(), _SEED) | 1)


def make_distinct(sums: Hashes, tie_break: Hashes | None = None) -> Hashes:
    """Turn sums, in place, into hashes that tell the second and later of equal ones apart."""
    equal = repeated(sums)
    order = (sums[equal],) if tie_break is None else (tie_break[equal], sums[equal])
    equal = equal[np.lexsort(order)]
    sums[equal] += rank_in_runs(sums[equal]).astype(np.uint64) * np.uint64(GOLDEN)
    return mix(sums)


def hash_cells(cells: pl.Series, column: Column) -> Hashes:
    """Numbers and moments by value, text whatever its case, and any missing value as 0."""
    if cells.dtype == pl.Float64 and column.kind != "date":
        return _hash_numbers(cells.to_numpy())
    if cells.dtype.is_numeric() and column.kind != "date":
        return _hash_spelled_numbers(cells, ".")
    return per_distinct(cells, lambda some: pl.Series(_hash_written(some, column))).to_numpy()


def hash_labels(labels: pl.Series) -> Hashes:
    """Text exactly as it is, and null as 0."""

    def digests(text: pl.Series) -> pl.Series:
        present = text.drop_nulls().cast(pl.Binary).to_list()
        found = map(xxhash.xxh64_intdigest, present, repeat(_SEED))
        hashes = np.zeros(len(text), np.uint64)
        hashes[text.is_not_null().to_numpy()] = np.fromiter(found, np.uint64, len(present))
        return pl.Series(hashes)

    return per_distinct(labels, digests).to_numpy()


def _hash_written(cells: pl.Series, column: Column) -> Hashes:
    if column.kind == "date":
        moments = as_dates(cells, column).dt.epoch("us")
        hashes = mix(moments.fill_null(0).to_numpy().view(np.uint64) ^ _MOMENT)
        hashes[moments.is_null().to_numpy()] = 0
    else:
        hashes = _hash_spelled_numbers(cells.cast(pl.String), column.decimal)
    rest = np.flatnonzero(hashes == 0)
    if len(rest) == cells.null_count():
        return hashes
    text = as_text(cells.gather(rest))
    words = (~is_missing(text) & text.cast(pl.Float64, strict=False).is_null()).to_numpy()
    hashes[rest[words]] = hash_labels(folded(text.filter(words)))
    return hashes


def _hash_spelled_numbers(cells: pl.Series, decimal: str) -> Hashes:
    numbers = as_numbers(cells, decimal).to_numpy()
    hashes = _hash_numbers(numbers)
    # A double cannot tell long ids apart, so those go by their digits.
    if len(long := np.flatnonzero(np.abs(numbers) >= 2.0**53)):
        digits = as_text(cells.gather(long))
        are_whole = digits.str.contains(r"^-?\d+$").to_numpy()
        hashes[long[are_whole]] = hash_labels(digits.filter(are_whole))
    return hashes


def _hash_numbers(numbers: Floats) -> Hashes:
    hashes = np.empty(len(numbers), np.uint64)
    for block in blocks(len(numbers)):
        values, bits = numbers[block] + 0.0, hashes[block]  # Adding zero turns -0.0 into 0.0.
        exact = values.view(np.uint64)
        np.bitwise_and(exact + _HALF_OF_DROPPED, _KEPT_BITS, out=bits)
        ordinary = values.min() > -(2.0**37) and values.max() < 2.0**37
        if not ordinary:
            np.copyto(bits, exact, where=np.floor(values) == values)
        bits ^= _NUMBER
        if not ordinary:
            bits[~np.isfinite(values)] = 0
        mix(bits)
    return hashes
