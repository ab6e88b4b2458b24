"""Match predictions that were made elsewhere to the rows that they are for."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from unseen.core.arrays import Ints
from unseen.core.errors import UnseenError, counted, listed
from unseen.study.outside.by_features import order_by_features
from unseen.study.outside.reading import is_prediction, prediction_table
from unseen.study.parts import Loaded, stored_table
from unseen.tables.cells import as_labels, as_numbers
from unseen.tables.formats.frames import PANDAS_INDEX
from unseen.tables.formats.series import as_series
from unseen.tables.reading import is_path
from unseen.tables.spellings import numbered_apart
from unseen.tables.table import Table, match_name, plain_name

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
    table: Table, index: pl.Series | None, loaded: Loaded, part: str, rows: Ints
) -> pl.DataFrame:
    """The predictions for these `rows` of those that are loaded, which are all in one part.

    They are matched by id, by the columns that they come with, by an index, or else by position.
    """
    ids = None if loaded.ids is None else loaded.ids.gather(rows)
    name = "test_inputs" if part == "test" else f"the {part} part"
    if ids is not None and (cells := _with_ids(table, index, ids, name)) is not None:
        return cells
    cells = _in_order(table, index, loaded.rows["row"].to_numpy()[rows], name)
    manifest = loaded.manifest
    inputs = [
        c for c in manifest.data.columns if c.is_plain and c.name not in manifest.roles.target
    ]
    given_names = {plain_name(name): name for name in cells.columns}
    names = {each: given_names.get(plain_name(each.name)) for each in inputs}
    shared = {name: each for each, name in names.items() if name and not is_prediction(name)}
    if not (table.format.header and 0 < len(shared) < cells.width):
        return cells
    within = loaded.positions(part).searchsorted(rows)
    ours = stored_table(loaded.store, manifest, part).frame(
        [c.name for c in shared.values()], within
    )
    given = cells.rename({name: each.name for name, each in shared.items()})
    return cells[order_by_features(given, ours, [*shared.values()], table.format.separator)]


def _with_ids(
    table: Table, index: pl.Series | None, ids: pl.Series, part: str
) -> pl.DataFrame | None:
    if name := match_name(ids.name, table.cells.columns):
        return table.cells.drop(name)[_by_id(table.column_verbatim(name), ids, table.name, part)]
    if index is not None and match_name(ids.name, [index.name]):
        return table.cells[_by_id(index, ids, table.name, part)]
    return None


def _in_order(table: Table, index: pl.Series | None, rows: Ints, part: str) -> pl.DataFrame:
    cells = table.cells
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
