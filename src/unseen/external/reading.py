"""Read and check predictions, whatever their form."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from unseen.core.arrays import Array, Floats, Ints
from unseen.core.errors import UnseenError, counted, listed
from unseen.core.predictions import Predictions
from unseen.tables.cells import as_numbers
from unseen.tables.columns import infer_columns, values_of
from unseen.tables.formats.frames import from_frame
from unseen.tables.formats.series import as_series
from unseen.tables.numbers import evident_decimal
from unseen.tables.reading import is_path, read_table
from unseen.tables.table import Table, match_name
from unseen.tables.target import class_codes, yes_or_no
from unseen.tasks.base import Task

PREDICTION = "prediction"
INTERVAL_COLUMNS = "prediction_low", "prediction_high"
_UNNAMED, _NUMERAL = re.compile(r"(column_)?\d+"), re.compile(r"-?[\d.]+")


def probability_column(label: str) -> str:
    return f"probability_{label}"


def is_prediction(name: str) -> bool:
    return name == PREDICTION or name.startswith(probability_column(""))


def lone_probability_note(task: Task) -> str:
    return (
        f"The predictions are read as the probability of {listed([task.scored_class])}, and the "
        f"positive class is {listed([task.positive])}. --positive sets both."
    )


def prediction_table(given: Any, hints: Sequence[str] = ()) -> Table:
    """A file, a table, a matrix or one value a row."""
    if is_path(given) or hasattr(given, "columns") or isinstance(given, dict):
        table = read_table(given, [PREDICTION, *hints]) if is_path(given) else from_frame(given)
        return with_decimal_points(table)
    array = (
        given if hasattr(given, "ndim") or isinstance(given, pl.Series) else np.array(given, object)
    )
    if getattr(array, "dtype", None) is np.dtype(np.float32):
        # Exactly, and much faster than by its digits, as a table's cells are read.
        array = array.astype(float)
    if getattr(array, "ndim", 1) == 2 and array.shape[1] > 1:
        return read_table(np.asarray(array))
    return Table("the predictions", as_series(array).to_frame(PREDICTION))


def with_decimal_points(table: Table, decimal: str | None = None) -> Table:
    """Read decimal commas while the rest of the table can tell them from thousands marks."""
    columns = infer_columns(table.cells, table.format.separator, decimal=decimal)
    commas = [each for each in columns if each.kind == "number" and each.decimal == ","]
    marked = [each for each in commas if table.cells[each.name].str.contains("[.,]").any()]
    read = (values_of(table.cells[each.name], each) for each in marked)
    return replace(table, cells=table.cells.with_columns(read))


def read_predictions(
    cells: pl.DataFrame, task: Task, labels_are_text: bool, column: str | None = None
) -> Predictions:
    """From the columns that `predict` writes, or from the only columns that there are.

    Unnamed probabilities are in scikit-learn's order, which for text is that of the characters.
    """
    names = cells.columns
    probability_names = [match_name(probability_column(label), names) for label in task.classes]
    if task.is_multilabel:
        return _labels(cells, task, probability_names)
    column = column or match_name(PREDICTION, names)
    if column is None and not any(probability_names):
        by_class = [match_name(label, names) for label in task.classes]
        if len(names) == 1:
            column = names[0]
        elif by_class and all(by_class):
            probability_names = by_class
        elif len(names) == len(task.classes) and all(_UNNAMED.fullmatch(name) for name in names):
            as_text = labels_are_text or not all(map(_NUMERAL.fullmatch, task.classes))
            order = sorted(task.classes) if as_text else list(task.classes)
            probability_names = [names[order.index(label)] for label in task.classes]
    if column is None and not any(probability_names):
        raise _unreadable(names, f'a column "{PREDICTION}"')
    if task.is_numeric:
        return Predictions(_numbers(cells[str(column)]))
    scores = _probabilities(cells, probability_names, task) if any(probability_names) else None
    if column is not None:
        codes = class_codes(cells[column], task.classes)
        if (codes >= 0).all():
            return Predictions(codes, scores)
        if task.positive is None or not are_probabilities(cells[column]):
            raise _strange_label(cells[column], codes, task)
        scores = _probabilities(
            cells, [column if c == task.scored_class else None for c in task.classes], task
        )
    assert scores is not None
    return Predictions(scores.argmax(axis=1), scores)


def _labels(cells: pl.DataFrame, task: Task, probability_names: list[str | None]) -> Predictions:
    names = cells.columns
    label_names = [match_name(f"{PREDICTION}_{label}", names) for label in task.classes]
    if not all(label_names) and not all(probability_names) and len(names) == len(task.classes):
        by_label = [match_name(label, names) for label in task.classes]
        label_names = by_label if all(by_label) else list(names)
    if (
        all(label_names)
        and not all(probability_names)
        and any((as_numbers(cells[str(n)]) % 1 != 0).any() for n in label_names)
    ):
        label_names, probability_names = probability_names, label_names
    scores = _probability_matrix(cells, probability_names) if all(probability_names) else None
    if not all(label_names):
        if scores is None:
            raise _unreadable(names, f'a column "{PREDICTION}_LABEL" for each label')
        return Predictions((scores > 0.5).astype(np.int8), scores)
    values = np.column_stack([yes_or_no(cells[str(name)]) for name in label_names])
    if (values < 0).any():
        raise UnseenError(
            "bad-predictions", "some predicted labels are empty. Give 0 or 1 for each."
        )
    return Predictions(values, scores)


def _probabilities(
    cells: pl.DataFrame, probability_names: Sequence[str | None], task: Task
) -> Floats:
    scores = _probability_matrix(cells, [name for name in probability_names if name])
    if len(probability_names) == 2 and None in probability_names:
        return np.hstack([scores, 1 - scores] if probability_names[0] else [1 - scores, scores])
    if None in probability_names:
        raise _unreadable(
            cells.columns,
            f'"{probability_column(task.classes[probability_names.index(None)])}" too',
        )
    if (abs(scores.sum(axis=1) - 1) > 0.005 * len(probability_names) + 1e-9).any():
        raise UnseenError(
            "bad-predictions",
            "the probabilities of a row do not add up to 1. Give one for each class.",
        )
    return scores


def _probability_matrix(cells: pl.DataFrame, names: Sequence[str | None]) -> Floats:
    scores = np.column_stack([_numbers(cells[str(name)]) for name in names])
    if scores.min() < 0 or scores.max() > 1:
        raise UnseenError(
            "bad-predictions",
            f"{listed(names)} should hold probabilities. Give numbers from 0 to 1.",
        )
    return scores


def are_probabilities(cells: pl.Series) -> bool:
    numbers = numbers_in(cells)
    return bool(((numbers >= 0) & (numbers <= 1)).all())


def numbers_in(cells: pl.Series) -> Array:
    mark = evident_decimal(cells) if cells.dtype == pl.String else None
    return as_numbers(cells, "," if mark == "," else ".").to_numpy()


def _numbers(cells: pl.Series) -> Floats:
    numbers = numbers_in(cells)
    if len(unread := np.flatnonzero(np.isnan(numbers))):
        raise UnseenError(
            "bad-predictions",
            f'"{cells.name}" has no number in {counted(len(unread), "row")}, first in row '
            f"{unread[0] + 1:,}. Give a prediction for every row.",
        )
    return numbers


def _strange_label(cells: pl.Series, codes: Ints, task: Task) -> UnseenError:
    row = int(np.argmax(codes < 0))
    label = "nothing" if cells[row] is None else listed([cells[row]])
    return UnseenError(
        "bad-predictions",
        f"row {row + 1:,} predicts {label}, which the target never is. Predict one of "
        f"{listed(task.classes)}.",
    )


def _unreadable(names: Sequence[str], needed: str) -> UnseenError:
    return UnseenError(
        "bad-predictions", f"cannot tell the predictions among {listed(names)}. Give {needed}."
    )
