"""Match predictions that were made elsewhere to the rows that they are for."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from unseen.core.arrays import Ints
from unseen.core.errors import UnseenError, counted, listed
from unseen.core.schema import Column
from unseen.external.by_features import order_by_features
from unseen.external.reading import is_prediction, prediction_table
from unseen.partitioning.stored import Loaded, stored_table
from unseen.tables.cells import as_labels, as_numbers, as_text
from unseen.tables.formats.frames import PANDAS_INDEX
from unseen.tables.formats.series import as_series
from unseen.tables.reading import is_path
from unseen.tables.spellings import numbered_apart
from unseen.tables.table import Table, match_name, plain_name

_INDEX = "column_1"
# What pandas calls an index that was reset, or saved and read again.
_RESET_INDEX = ("index", "Unnamed: 0")


def model_name(given: Any) -> str:
    return Path(given).stem if is_path(given) else "elsewhere"


def labelled_predictions(given: Any, hints: Sequence[str]) -> tuple[Table, pl.Series | None]:
    """The predictions, and apart from them the pandas index that they came with, saved or not."""
    table = prediction_table(given, hints)
    names = table.cells.columns
    if names[0] in _RESET_INDEX and names[1:]:
        return table, table.cells[names[0]]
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
    if not table.format.header or cells.width == 1:
        return cells
    shared, dummies = _inputs_among(cells.columns, inputs)
    if not 0 < len(shared) + len(dummies) < cells.width:
        return cells
    names = dict.fromkeys(each.name for each in (*shared.values(), *dummies.values()))
    within = loaded.positions(part).searchsorted(rows)
    own = stored_table(loaded.store, manifest, part).frame([*names], within)
    ours = {name: own[each.name] for name, each in shared.items()}
    columns, given = [replace(each, name=name) for name, each in shared.items()], cells
    for name, each in dummies.items():
        flags = (as_text(own[each.name]) == name.removeprefix(f"{each.name}_")).fill_null(False)
        if flags.any():
            ours[name], columns = flags.cast(pl.Int8), [*columns, Column(name, "number")]
            is_set = as_text(cells[name]).str.contains(r"(?i)^(true|1|1\.0)$")
            given = given.with_columns(is_set.cast(pl.Int8))
    if not columns:
        return cells
    return cells[order_by_features(given, pl.DataFrame(ours), columns, table.format.separator)]


def _inputs_among(
    names: Sequence[str], inputs: Sequence[Column]
) -> tuple[dict[str, Column], dict[str, Column]]:
    """By the names given: the study's columns, and the categories that they one-hot encode."""
    by_name = {plain_name(each.name): each for each in inputs}
    names = [name for name in names if not is_prediction(name)]
    shared = {name: by_name[plain_name(name)] for name in names if plain_name(name) in by_name}
    categories = [each for each in inputs if each.kind == "text"]
    others = [name for name in names if name not in shared]
    return shared, {n: c for c in categories for n in others if n.startswith(f"{c.name}_")}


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
