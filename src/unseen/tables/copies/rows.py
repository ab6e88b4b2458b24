"""Which equal rows are copies of one record, and which agree by chance.

A copy stands apart: no other row differs from it in just one column. Where rows agree by chance,
near misses are more common still. Nor is it chance if they agree in free text, or in two columns
whose values seldom repeat.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from unseen.core.arrays import Hashes, Ints, Mask, lookup, repeated
from unseen.core.schema import Column
from unseen.tables.cells import holds_sentences
from unseen.tables.keys import hash_cells, name_weight

_FEW_VALUES = 20
_NO_CHANCE = 0.02


def find_copies(
    cells: pl.DataFrame, columns: Sequence[Column], sums: Hashes, most_rows: int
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
    for column in columns:
        hashes = hash_cells(cells[column.name], column)
        counts = pl.Series(hashes).unique_counts().to_numpy().astype(float)
        is_filled, values = hashes[examples] != 0, len(counts)
        by_chance *= counts @ counts / len(sums) ** 2
        if isolated.any():
            others = sums - hashes * name_weight(column.name)
            isolated &= _count_in(others, others[examples]) == sizes
        if values > max(_FEW_VALUES, different_rows // 2):
            telling_cells += is_filled
        if column.kind in ("text", "sparse") and values > max(_FEW_VALUES, len(sums) // 10):
            has_free_text |= is_filled & holds_sentences(cells[column.name])
    if by_chance > _NO_CHANCE and len(examples) <= by_chance + 3 * by_chance**0.5 + 1:
        # In the thin tails of a table of counts, rows that agree by chance stand apart too.
        isolated[:] = False
    is_copy, too_large = isolated | has_free_text | (telling_cells >= 2), sizes > most_rows
    unjoined = int(sizes[is_copy & too_large].sum())
    joined: Mask = (is_copy & ~too_large)[block]
    if not joined.any():
        return None, unjoined
    link = np.full(len(sums), -1)
    link[equal[joined]] = block[joined]
    return link, unjoined


def _count_in(values: Hashes, wanted: Hashes) -> Ints:
    ordered = np.unique(wanted)
    found = lookup(ordered, values)
    return np.bincount(found[found >= 0], minlength=len(ordered))[ordered.searchsorted(wanted)]
