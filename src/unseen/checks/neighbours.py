"""Rows that are like their neighbours in the file, although no column says why."""

from collections.abc import Sequence

import numpy as np

from unseen.checks.found import Skipped
from unseen.checks.sample import Sample, Variable, some_rows
from unseen.core.arrays import Ints, thinned
from unseen.core.schema import Column
from unseen.tables.table import Table

_FEWEST_ROWS, _MOST_PAIRS, _MOST_COLUMNS = 100, 2000, 400
_FEWEST_BLOCKS, _MOST_BLOCKS, _SHORTEST_BLOCK = 10, 40, 60
# Neighbours are strongly alike in a column if they are this much closer than rows some way apart.
_CLOSER = 0.4


def alike_columns(table: Table, columns: Sequence[Column]) -> list[str]:
    """The columns in which neighbours are strongly alike; none, unless a third of all are so."""
    count = len(table)
    if not table.is_ordered:
        raise Skipped("the rows have no order")
    if count < _FEWEST_ROWS:
        raise Skipped(f"it takes {_FEWEST_ROWS} rows")
    # Whatever the file is sorted by makes rows this far apart alike too.
    far = max(count // 40, 8)
    first = some_rows(count - far, _MOST_PAIRS)
    columns = thinned(sorted(columns, key=lambda column: column.name), _MOST_COLUMNS)
    sample = Sample.of(table, columns, np.concatenate([first, first + 1, first + far]), count)
    row, beside, apart = np.arange(len(sample)).reshape(3, -1)
    compared = sample.compared()
    is_no_copy = np.any([each.codes[row] != each.codes[beside] for each in compared], axis=0)
    if not compared or is_no_copy.sum() < _FEWEST_ROWS // 2:
        return []
    row, beside, apart = row[is_no_copy], beside[is_no_copy], apart[is_no_copy]
    free = _without_sort_keys(compared, row, beside)
    alike = [
        each.name
        for each in free
        if each.distance(row, beside) < (1 - _CLOSER) * each.distance(row, apart)
        and each.distance(row, apart) > 0.01
    ]
    return alike if 3 * len(alike) >= len(free) and len(alike) >= min(len(compared), 2) else []


def block_length(rows: int) -> int:
    return -(-rows // min(max(rows // _SHORTEST_BLOCK, _FEWEST_BLOCKS), _MOST_BLOCKS))


def _without_sort_keys(variables: Sequence[Variable], row: Ints, beside: Ints) -> list[Variable]:
    """Less the columns that the file is sorted by, first or among ties."""
    free = list(variables)
    while len(row) > 20:
        steps = {each.name: each.codes[beside] - each.codes[row] for each in free}
        keys = [
            n for n, step in steps.items() if step.any() and (step.min() >= 0 or step.max() <= 0)
        ]
        if not keys:
            break
        free = [each for each in free if each.name not in keys]
        is_tied = np.all([steps[name] == 0 for name in keys], axis=0)
        row, beside = row[is_tied], beside[is_tied]
    return free
