"""Predictions for new rows."""

import contextlib
import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from unseen.core.errors import UnseenError, listed
from unseen.core.manifest import Manifest
from unseen.core.predictions import Predictions
from unseen.core.roles import Task
from unseen.core.schema import JSON_LINES, WORKBOOK, Reading, checked_date_order
from unseen.fitting.dataset import Dataset
from unseen.study.outside import PREDICTION, probability_column
from unseen.study.winner import predictions_of
from unseen.tables.columns import infer_columns, readable
from unseen.tables.formats.frames import FrameTable
from unseen.tables.formats.json_lines import LinesTable
from unseen.tables.reading import read_table
from unseen.tables.table import Table
from unseen.tables.target import class_values
from unseen.tables.writing import write_table, write_whole

log = logging.getLogger("unseen")


def predict_table(
    table: Table, model: Any, manifest: Manifest, out: Path | None, known: Dataset | None
) -> Any:
    """The rows with their predictions, as the caller's kind of table; of an array, those alone.

    `known` has their features already, if they are the study's own.
    """
    if not len(table):
        raise UnseenError("empty-table", f"{table.name} has no rows. Give the rows to predict.")
    assert manifest.task is not None
    for note in table.notes:
        log.info(note)
    features = known.features if known else model["read"].transform(table)
    said = predictions_of(model, features, manifest)
    added = _columns(said, manifest.task)
    if image := manifest.data.image:
        added = added.select(pl.when(features[image.name].is_not_null()).then(pl.all()).name.keep())
    if clashes := [name for name in added.columns if name in table.cells.columns]:
        raise UnseenError(
            "column-exists", f"{table.name} already has {listed(clashes)}. Rename or remove that."
        )
    is_text = table.format.separator is not None
    columns = infer_columns(table.cells, table.format.separator) if is_text else ()
    cells = table.verbatim()
    if out is not None and isinstance(table, LinesTable) and out.suffix.lower() in JSON_LINES:
        write_whole(out, lambda draft: draft.write_bytes(table.beside(added)))
    elif out is not None:
        decimal_comma = any(column.decimal == "," for column in columns)
        is_typed = out.suffix.lower() == WORKBOOK
        write_table(
            (readable(cells, columns) if is_typed else cells).hstack(added),
            out,
            table.format,
            decimal_comma,
        )
    if isinstance(table, FrameTable):
        if table.is_array:
            return said.values if said.values.ndim == 2 else added[PREDICTION].to_numpy()
        return table.native_with(added)
    return readable(cells, columns).hstack(added)


def settled(table: Table, given: dict[str, Any]) -> Table:
    """With the decimal mark and the order of dates that the user gave, where they gave any."""
    decimal, order = Reading.of(given).decimal, checked_date_order(given.get("date_order"))
    if not (decimal or order):
        return table
    columns = infer_columns(table.cells, table.format.separator, order, decimal)
    told = [c for c in columns if (decimal if c.kind == "number" else c.date_order and order)]
    return replace(table, typed=(*table.typed, *told))


def check_replaceable(out: Path) -> None:
    """Predictions may replace earlier predictions, and nothing else."""
    if not out.is_file() or not out.stat().st_size:
        return
    with contextlib.suppress(UnseenError):
        if any(name.startswith(PREDICTION) for name in read_table(out, [PREDICTION]).cells.columns):
            return
    raise UnseenError(
        "cannot-write",
        f"{out} exists, and holds no predictions. Remove it, or choose another --out.",
    )


def _columns(said: Predictions, task: Task) -> pl.DataFrame:
    columns: dict[str, Any]
    if task.kind == "multilabel":
        columns = {
            f"{PREDICTION}_{name}": said.values[:, at] for at, name in enumerate(task.classes)
        }
    elif task.kind == "classification":
        columns = {PREDICTION: pl.Series(class_values(task.classes).tolist()).gather(said.values)}
    else:
        columns = {PREDICTION: said.values}
    if said.scores is not None and said.are_probabilities:
        columns |= {
            probability_column(name): said.scores[:, at] for at, name in enumerate(task.classes)
        }
    return pl.DataFrame(columns)
