"""The rows with their predictions beside them: in a file, or for the caller."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import polars as pl

from unseen.core.manifest import Manifest
from unseen.core.predictions import Predictions
from unseen.core.schema import JSON_LINES, WORKBOOK, Reading
from unseen.external.reading import INTERVAL_COLUMNS, PREDICTION, probability_column
from unseen.tables.cells import as_numbers
from unseen.tables.columns import infer_columns, values_of
from unseen.tables.formats.json_lines import LinesTable
from unseen.tables.formats.workbooks import SheetTable, is_as_written
from unseen.tables.lossless import without_loss
from unseen.tables.reading import read_table
from unseen.tables.rereading import as_written_in
from unseen.tables.table import Table, match_name, plain_name
from unseen.tables.target import UNKNOWN_LABEL, class_codes, class_values
from unseen.tables.writing import check_replaceable, write_table, write_whole, write_workbook
from unseen.tasks import task_of
from unseen.tasks.base import Task


def prediction_columns(y_pred: Predictions, task: Task) -> pl.DataFrame:
    columns: dict[str, Any]
    if task.is_multilabel:
        columns = dict(zip(_label_columns(task), y_pred.values.T, strict=True))
    elif task.is_coded:
        columns = {PREDICTION: pl.Series(class_values(task.classes).tolist()).gather(y_pred.values)}
    else:
        columns = {PREDICTION: y_pred.values}
    if y_pred.scores is not None and y_pred.are_probabilities:
        columns |= dict(zip(map(probability_column, task.classes), y_pred.scores.T, strict=True))
    return pl.DataFrame(columns)


def _label_columns(task: Task) -> list[str]:
    labels = [f"{PREDICTION}_{name}" for name in task.classes]
    return labels if task.is_multilabel else [PREDICTION]


def check_holds_predictions(out: Path, table: Table, manifest: Manifest) -> None:
    """Predictions may replace those for rows of the same kind, to which nothing was added."""

    def is_ours() -> bool:
        task = task_of(manifest.task)
        if out.suffix.lower() == WORKBOOK and not is_as_written(out.read_bytes()):
            return False
        labels = _label_columns(task)
        cells = read_table(out, labels, Reading(header=1)).cells
        names = cells.columns
        first = next((at for at, name in enumerate(names) if name in (PREDICTION, labels[0])), 0)
        passed, added = {*map(plain_name, names[:first])}, names[first + 1 :]
        given = {*map(plain_name, table.cells.columns)}
        is_alike = passed == given or {*map(plain_name, manifest.roles.features)} <= passed <= given
        are_ours = (
            name in (*labels, *INTERVAL_COLUMNS) or re.match(probability_column(""), name)
            for name in added
        )
        return is_alike and all(are_ours) and _could_be_predicted(cells[names[first]], task)

    check_replaceable(out, is_ours, "no predictions for such rows, or more than those")


def _could_be_predicted(cells: pl.Series, task: Task) -> bool:
    are_numbers = as_numbers(cells).count() == cells.count()
    return are_numbers or (
        bool(task.classes) and UNKNOWN_LABEL not in class_codes(cells, task.classes)
    )


def passed_through(table: Table, features: pl.DataFrame, manifest: Manifest) -> pl.DataFrame:
    """The input's columns. Those of a text file are numbers and dates where that loses nothing."""
    cells = table.verbatim()
    if table.format.separator is None:
        return cells
    measured = {each.name: each for each in features if each.dtype in (pl.Float64, pl.Datetime)}
    as_read = {match_name(name, cells.columns): values for name, values in measured.items()}
    if task_of(manifest.task).is_numeric and manifest.roles.target[0] in cells.columns:
        target = manifest.data.named(manifest.roles.target)
        (column,) = as_written_in(cells, target, table.format.separator)
        as_read[column.name] = values_of(cells[column.name], column)
    decimal = _decimal_mark(table)
    return pl.DataFrame([without_loss(each, decimal, as_read.get(each.name)) for each in cells])


def _decimal_mark(table: Table) -> str:
    if table.format.separator is None:
        return "."
    columns = infer_columns(table.cells, table.format.separator, decimal=table.told_decimal)
    return "," if any(column.decimal == "," for column in columns) else "."


def write_predictions(
    out: Path, table: Table, typed: Callable[[], pl.DataFrame], added: pl.DataFrame
) -> None:
    """`typed` gives what `passed_through` makes of the table."""
    is_workbook = out.suffix.lower() == WORKBOOK
    if isinstance(table, LinesTable) and out.suffix.lower() in JSON_LINES:
        write_whole(out, lambda draft: draft.write_bytes(table.beside(added)))
    elif isinstance(table, SheetTable) and is_workbook:
        rows = ((*own, *more) for own, more in zip(table.rows, added.iter_rows(), strict=True))
        write_workbook([*table.cells.columns, *added.columns], rows, out)
    else:
        cells = typed() if is_workbook else table.verbatim()
        write_table(cells.hstack(added), out, table.format, _decimal_mark(table) == ",")
