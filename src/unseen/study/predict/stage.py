"""Read the rows, predict, and write them out again."""

import contextlib
import logging
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from unseen.core.errors import UnseenError, listed
from unseen.core.manifest import Manifest
from unseen.core.predictions import Predictions
from unseen.core.progress import waiting
from unseen.core.roles import Task
from unseen.core.schema import JSON_LINES, WORKBOOK, Reading, checked_date_order
from unseen.fitting.dataset import Dataset
from unseen.store.base import Store, part_file
from unseen.study.outside.reading import PREDICTION, probability_column
from unseen.study.parts import load_parts, stored_table
from unseen.study.split.options import ReadingOptions, given_options
from unseen.study.winner import predictions_of, refitted_on_all, selection_of
from unseen.tables.columns import infer_columns, readable
from unseen.tables.formats.frames import FrameTable
from unseen.tables.formats.json_lines import LinesTable
from unseen.tables.reading import is_path, read_table
from unseen.tables.streaming import in_memory
from unseen.tables.table import Table
from unseen.tables.target import class_values
from unseen.tables.writing import write_table, write_whole

log = logging.getLogger("unseen")


def predict(
    store: Store,
    manifest: Manifest,
    winner: Callable[[], Any],
    data: Any,
    refit: bool,
    out: Path | None,
    reading: Mapping[str, Any],
) -> Any:
    selection_of(manifest)
    given, known = given_options(None, reading, ReadingOptions), None
    if out:
        _check_replaceable(out)
    inputs = store.path and store.path / part_file("test_inputs", manifest)
    if inputs and is_path(data) and Path(data).expanduser().resolve() == inputs.resolve():
        # Here a row of gaps is a test row, and no empty line.
        table = replace(in_memory(stored_table(store, manifest, "test_inputs")), path=inputs)
        known = load_parts(store, manifest, ["test"]).dataset if manifest.data.image else None
    else:
        table = read_table(data, manifest.roles.features, Reading.of(given))
    with waiting("Fitting on every row, and predicting" if refit else "Predicting"):
        model = refitted_on_all(winner(), store, manifest) if refit else winner()
        return _with_predictions(_settled(table, given), model, manifest, out, known)


def _with_predictions(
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


def _settled(table: Table, given: dict[str, Any]) -> Table:
    """With the decimal mark and the order of dates that the user gave, where they gave any."""
    decimal, order = Reading.of(given).decimal, checked_date_order(given.get("date_order"))
    return replace(table, told_decimal=decimal, told_order=order)


def _check_replaceable(out: Path) -> None:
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
