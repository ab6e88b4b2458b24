"""Match predictions that were made elsewhere to the rows that they are for."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from unseen.core.arrays import Ints
from unseen.core.errors import UnseenError, counted, listed
from unseen.study.outside.reading import prediction_table
from unseen.tables.cells import as_labels, as_numbers
from unseen.tables.formats.frames import PANDAS_INDEX
from unseen.tables.formats.series import as_series
from unseen.tables.reading import is_path
from unseen.tables.spellings import numbered_apart
from unseen.tables.table import Table, match_name

_INDEX = "column_1"


def model_name(given: Any) -> str:
    return Path(given).stem if is_path(given) else "elsewhere"


def labelled_predictions(given: Any, hints: Sequence[str]) -> tuple[Table, pl.Series | None]:
    """The predictions, and apart from them the pandas index that they came with, saved or not."""
    table = prediction_table(given, hints)
    names = table.cells.columns
    if hasattr(given, "iloc") and given.index.nlevels == 1:
        return table, as_series(given.index).alias(str(given.index.name))
    if table.format.separator is None:
        stored = table.verbatim().select(PANDAS_INDEX)
        return table, stored.to_series() if stored.width == 1 else None
    if table.format.header and names[0] == _INDEX and names[1:]:
        return replace(table, cells=table.cells.drop(_INDEX)), table.cells[_INDEX]
    return table, None


def aligned(
    table: Table, index: pl.Series | None, ids: pl.Series | None, rows: Ints, part: str
) -> pl.DataFrame:
    """The predictions for these `rows` of the data: by id, by an index, or else by position."""
    cells = table.cells
    if ids is not None:
        if name := match_name(ids.name, cells.columns):
            return cells.drop(name)[_by_id(table.column_verbatim(name), ids, table.name, part)]
        if index is not None and match_name(ids.name, [index.name]):
            return cells[_by_id(index, ids, table.name, part)]
    if len(table) == len(rows) + 1 and cells.row(0) == tuple(map(str, range(cells.width))):
        # The header that pandas gives to columns with no names.
        cells = cells.slice(1)
    if cells.height != len(rows):
        raise UnseenError(
            "bad-predictions",
            f"{table.name} has {counted(len(table), 'row')}, but {part} has {len(rows):,}. Give "
            "one prediction for each of its rows, in its order.",
        )
    if index is not None and (index.dtype.is_numeric() or index.dtype == pl.String):
        # An index may number the rows of the whole data, or of this part.
        numbers = as_numbers(index).to_numpy()
        if any(np.array_equal(np.sort(numbers), each) for each in (rows, np.arange(len(rows)))):
            return cells[np.argsort(numbers)]
    return cells


def _by_id(given: pl.Series, ids: pl.Series, name: str, part: str) -> pl.Series:
    words = numbered_apart(ids)
    given, wanted = as_labels(given, words).fill_null(""), as_labels(ids, words)
    faults = {
        "repeats": given.filter(given.is_duplicated()).unique(maintain_order=True),
        "lacks": wanted.filter(~wanted.is_in(given.implode())),
        "has the unknown": given.filter(~given.is_in(wanted.implode())),
    }
    for fault, examples in faults.items():
        if len(examples):
            raise UnseenError(
                "bad-predictions",
                f"{name} {fault} {ids.name} {listed(examples, 3)}. Give one prediction for each "
                f"row of {part}.",
            )
    return wanted.replace_strict(given, np.arange(len(given)))
