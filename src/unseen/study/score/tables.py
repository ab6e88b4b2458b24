"""`score` for a table, whose columns are named."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from unseen.core.arrays import Hashes
from unseen.core.errors import UnseenError
from unseen.core.holdout import ROW_ORDER
from unseen.core.predictions import GroundTruth
from unseen.core.schema import Column
from unseen.external.reading import (
    PREDICTION,
    probability_column,
    with_decimal_points,
)
from unseen.partitioning import role_values
from unseen.splitting.units import join
from unseen.study.array_roles import times_of
from unseen.study.engines.choice import engine_for
from unseen.study.engines.step import Step
from unseen.study.score.scoring import PredictionCells, Scored, scored_items, scored_predictions_of
from unseen.study.score.spec import ScoreSpec
from unseen.study.score.values import item_scores
from unseen.tables.columns import infer_columns
from unseen.tables.reading import read_table
from unseen.tables.spellings import numbered_apart
from unseen.tables.streaming import Streaming, in_memory
from unseen.tables.table import Table
from unseen.tables.target import class_codes, classes_of

log = logging.getLogger("unseen")


def score_table(data: Any, spec: ScoreSpec) -> Scored:
    is_of_items = spec.values is not None and not (spec.truth or spec.predicted or spec.against[1:])
    if not is_of_items and not (spec.truth and spec.predicted and spec.values is None):
        raise UnseenError(
            "usage", "give --truth and --predicted; or --values, with at most one --against."
        )
    with engine_for(spec.engine, spec.master, [data]) as engine:
        scored = engine.call(Step(_scored_table, engine.source(data), spec, engine.streaming))
    for note in scored.notes:
        log.warning(note)
    return scored


def _scored_table(source: Any, spec: ScoreSpec, streaming: Streaming) -> Scored:
    reading, time, weight = spec.reading, spec.time, spec.weight
    items = [] if spec.values is None else [spec.values]
    table = read_table(source, [*spec.truth, *spec.predicted, *items], reading, streaming)
    named = spec.truth, spec.predicted or items, spec.against, spec.group, spec.question.by
    true, y_pred, other, group, by = ([*dict.fromkeys(map(table.find, names))] for names in named)
    if time == ROW_ORDER and not table.is_ordered:
        raise UnseenError("bad-option", f"{table.name} has no order. Give a column as the time.")
    inferred = infer_columns(
        table.cells, table.format.separator, reading.date_order, reading.decimal
    )
    columns = {column.name: column for column in inferred}
    links = (_group_hashes(table, name) for name in group)
    units = join([role_values.link_of(hashes) for hashes in links])
    with_role = [table.find(name) for name in (time, weight) if name and name != ROW_ORDER]
    probability_names = [
        name
        for name in columns
        if name.startswith(probability_column("")) and y_pred == [PREDICTION]
    ]
    table = in_memory(
        table, [*dict.fromkeys([*true, *y_pred, *other, *probability_names, *with_role, *by])]
    )
    times = weights = None
    if time == ROW_ORDER:
        times = np.arange(len(table))
    elif time:
        times = times_of(table.cells[table.find(time)], len(table), columns[table.find(time)])
    if weight:
        weights = role_values.weight_values(
            table.cells[table.find(weight)], columns[table.find(weight)]
        )
    roles = GroundTruth(np.empty(len(table)), weights, units, times)
    slices = [(table.cells[name], columns[name]) for name in by]
    if items:
        values = [item_scores(table.cells[name], columns[name]) for name in (*y_pred, *other)]
        scored = scored_items(values, roles, spec, slices)
        return replace(scored, notes=(*table.notes, *scored.notes))
    models = [
        _predictions_in(with_decimal_points(table, reading.decimal), true, names)
        for names in (y_pred, other)
        if names
    ]
    true_cells, described = (
        table.cells.select(pl.selectors.by_name(true)),
        [columns[n] for n in true],
    )
    scored = scored_predictions_of(true_cells, models, roles, spec, slices, described)
    return replace(scored, notes=(*table.notes, *scored.notes))


def _group_hashes(table: Table, name: str) -> Hashes:
    column = Column(name, "text", words=numbered_apart(table.cells[name]))
    cells = (batch.column_verbatim(name) for batch in table.batches([name]))
    return np.concatenate([role_values.group_hashes(each, column) for each in cells])


def _predictions_in(table: Table, true: Sequence[str], y_pred: list[str]) -> PredictionCells:
    cells = table.cells.select(pl.selectors.by_name(y_pred))
    if y_pred == [PREDICTION]:
        # As `predict` writes them. Beside any other column, they may be another model's.
        cells = cells.hstack(table.cells.select(pl.selectors.starts_with(probability_column(""))))
    if len(true) == 1 and len(y_pred) > 1:
        # One probability for each class, in the order given, unless they are named for classes.
        named = all(name.startswith(probability_column("")) for name in y_pred)
        named |= (
            (class_codes(pl.Series(y_pred), classes_of(table.cells[true[0]])[0]) >= 0).all().item()
        )
        cells.columns = y_pred if named else [f"column_{at}" for at in range(1, len(y_pred) + 1)]
    elif len(y_pred) == len(true) > 1:
        cells = cells.rename(
            {name: f"{PREDICTION}_{label}" for name, label in zip(y_pred, true, strict=True)}
        )
    return cells, y_pred[0] if len(y_pred) == 1 else None
