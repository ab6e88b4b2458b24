"""Which equal rows are copies of one record, and which agree by chance.

A copy stands apart: no other row differs from it in just one column. Where rows agree by chance,
near misses are more common still. Nor is it chance if they agree in free text, or in two columns
whose values seldom repeat.
"""

from collections.abc import Iterator, Sequence
from tempfile import TemporaryFile

import numpy as np
import polars as pl

from unseen.core.arrays import Hashes, Ints, Mask, blocks, code_type, lookup, repeated
from unseen.core.schema import Column
from unseen.tables.cells import holds_sentences
from unseen.tables.keys import hash_cells, name_weight
from unseen.tables.streaming import Streamed
from unseen.tables.table import Table

_FEW_VALUES = 20
_NO_CHANCE = 0.02
_ROWS_AT_ONCE = 1 << 20


def find_copies(
    table: Table, columns: Sequence[Column], sums: Hashes, most_rows: int
) -> tuple[Ints | None, int]:
    """A code for each set of copies and -1 for other rows; and the rows in sets too large to join.

    `sums` are the rows' named sums over `columns`.
    """
    equal = repeated(sums)
    equal = equal[sums[equal] != 0]
    if not len(equal):
        return None, 0
    _, first, block, sizes = np.unique(sums[equal], True, True, True)
    examples = equal[first]
    isolated = np.full(len(examples), len(columns) > 1)
    has_free_text, telling_cells = np.zeros(len(examples), bool), np.zeros(len(examples))
    different_rows = len(sums) - len(equal) + len(examples)
    by_chance = len(sums) ** 2 / 2
    for column, hashes in zip(columns, _by_column(table, columns), strict=True):
        is_filled, (values, equal_pairs) = hashes[examples] != 0, _variety(hashes)
        by_chance *= equal_pairs / len(sums) ** 2
        if isolated.any():
            others = hashes * name_weight(column.name)
            np.subtract(sums, others, out=others)
            isolated &= _count_in(others, others[examples]) == sizes
        if values > max(_FEW_VALUES, different_rows // 2):
            telling_cells += is_filled
        if column.kind in ("text", "sparse") and values > max(_FEW_VALUES, len(sums) // 10):
            has_free_text |= is_filled & holds_sentences(table.cells[column.name])
    if by_chance > _NO_CHANCE and len(examples) <= by_chance + 3 * by_chance**0.5 + 1:
        # In the thin tails of a table of counts, rows that agree by chance stand apart too.
        isolated[:] = False
    is_copy, too_large = isolated | has_free_text | (telling_cells >= 2), sizes > most_rows
    unjoined = int(sizes[is_copy & too_large].sum())
    joined: Mask = (is_copy & ~too_large)[block]
    if not joined.any():
        return None, unjoined
    link = np.full(len(sums), -1, code_type(len(sums)))
    link[equal[joined]] = block[joined]
    return link, unjoined


def _by_column(table: Table, columns: Sequence[Column]) -> Iterator[Hashes]:
    """Each column's hashes. A streamed table is read just once, and its hashes wait on disk."""
    if not isinstance(table, Streamed):
        yield from (hash_cells(table.hashed[column.name], column) for column in columns)
        return
    with TemporaryFile(prefix="unseen-") as file:
        first = 0
        for batch in table.batches():
            for at, column in enumerate(columns):
                file.seek(8 * (at * len(table) + first))
                file.write(np.ascontiguousarray(hash_cells(batch.cells[column.name], column)).data)
            first += len(batch)
        file.seek(0)
        yield from (np.frombuffer(file.read(8 * len(table)), np.uint64) for _ in columns)


def _variety(hashes: Hashes) -> tuple[int, float]:
    """The number of values, and of the pairs of rows that are equal in it, each with itself too."""
    values, pairs = 0, 0.0
    # Those with one leading digit at a time, where the counts of all would take much memory.
    digits = 16 if len(hashes) > 4 * _ROWS_AT_ONCE else 1
    leading = np.ascontiguousarray(hashes).view(np.uint8)[7::8] % digits
    for digit in range(digits):
        counts = pl.Series(hashes[leading == digit]).unique_counts().to_numpy().astype(float)
        values, pairs = values + len(counts), pairs + float(counts @ counts)
    return values, pairs


def _count_in(values: Hashes, wanted: Hashes) -> Ints:
    ordered = np.unique(wanted)
    counts = np.zeros(len(ordered), np.intp)
    for block in blocks(len(values), max(_ROWS_AT_ONCE, len(ordered))):
        found = lookup(ordered, values[block])
        counts += np.bincount(found[found >= 0], minlength=len(ordered))
    return counts[ordered.searchsorted(wanted)]
