"""Read the rows, predict, and write them out again."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import polars as pl

from unseen.core.errors import UnseenError, listed
from unseen.core.finding import Finding
from unseen.core.manifest import Manifest
from unseen.core.predictions import Predictions
from unseen.core.progress import waiting
from unseen.core.schema import Reading
from unseen.external.reading import INTERVAL_COLUMNS, PREDICTION
from unseen.partitioning.spec import ReadingOptions, given_options
from unseen.partitioning.stored import load_parts, stored_table
from unseen.store.base import Store, part_file
from unseen.study.predict.output import (
    check_holds_predictions,
    passed_through,
    prediction_columns,
    write_predictions,
)
from unseen.study.predict.trust import Trust, checked_level
from unseen.study.winner import predictions_of, refitted_on_all
from unseen.tables.formats.frames import FrameTable
from unseen.tables.reading import is_path, read_table
from unseen.tables.streaming import in_memory
from unseen.tables.table import Table
from unseen.tasks import task_of

log = logging.getLogger("unseen")


@dataclass(frozen=True)
class Predicted:
    """`rows` makes the table for the caller, which the command has no use for."""

    count: int
    findings: tuple[Finding, ...]
    rows: Callable[[], Any]


def predict(
    store: Store,
    manifest: Manifest,
    winner: Callable[[], Any],
    data: Any,
    refit: bool,
    out: Path | None,
    reading: Mapping[str, Any],
    trust: Trust,
    interval: object,
) -> Predicted:
    level = checked_level(interval, manifest)
    told, known = Reading.parse(given_options(reading, ReadingOptions)), None
    inputs = store.path and store.path / part_file("test_inputs", manifest)
    if inputs and is_path(data) and Path(data).expanduser().resolve() == inputs.resolve():
        # Here a row of missing values is a test row, and no empty line.
        table = replace(in_memory(stored_table(store, manifest, "test_inputs")), path=inputs)
        known = load_parts(store, manifest, ["test"]).dataset if manifest.data.image else None
    else:
        table = read_table(data, manifest.roles.features, told)
    if out:
        check_holds_predictions(out, table, manifest)
    with waiting("Fitting on every row, and predicting" if refit else "Predicting"):
        model = refitted_on_all(winner(), store, manifest) if refit else winner()
        table = replace(table, told_decimal=told.decimal, told_order=told.date_order)
        if not len(table):
            raise UnseenError("empty-table", f"{table.name} has no rows. Give the rows to predict.")
        for note in table.notes:
            log.info(note)
        features = known.features if known else model["read"].transform(table)
        y_pred = predictions_of(model, features, manifest)
        added = prediction_columns(y_pred, task_of(manifest.task))
        if level:
            added = added.hstack(trust.intervals(features, y_pred, level))
        added = _checked(added, table, features, manifest)
        typed = cache(partial(passed_through, table, features, manifest))
        if out is not None:
            write_predictions(out, table, typed, added)
    findings = tuple(each for each in trust.findings(features) if each.is_news)
    for finding in findings:
        log.warning(finding.message)
    return Predicted(len(table), findings, partial(_for_caller, table, typed, y_pred, added))


def _checked(
    added: pl.DataFrame, table: Table, features: pl.DataFrame, manifest: Manifest
) -> pl.DataFrame:
    if image := manifest.data.image:
        added = added.select(pl.when(features[image.name].is_not_null()).then(pl.all()).name.keep())
    if clashes := [name for name in added.columns if name in table.cells.columns]:
        raise UnseenError(
            "column-exists", f"{table.name} already has {listed(clashes)}. Rename or remove that."
        )
    return added


def _for_caller(
    table: Table, typed: Callable[[], pl.DataFrame], y_pred: Predictions, added: pl.DataFrame
) -> Any:
    """As the caller's kind of table; of an array, the predictions alone."""
    if isinstance(table, FrameTable):
        if table.is_array and INTERVAL_COLUMNS[0] in added:
            return added.to_numpy()
        if table.is_array:
            return y_pred.values if y_pred.values.ndim == 2 else added[PREDICTION].to_numpy()
        return table.native_with(added)
    return typed().hstack(added)
