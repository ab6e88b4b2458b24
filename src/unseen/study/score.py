"""Metrics with intervals for any predictions, outside a study."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, overload

import numpy as np
import polars as pl

from unseen.core.errors import UnseenError, counted
from unseen.core.estimate import Estimate
from unseen.core.predictions import Truth
from unseen.core.roles import ROW_ORDER, Task
from unseen.core.schema import Column, Reading, checked_date_order
from unseen.scoring.differences import difference
from unseen.scoring.intervals import Scores, metrics_for
from unseen.scoring.metrics import MetricFunction, find_metric
from unseen.scoring.thresholds import at_given_threshold
from unseen.study import role_values
from unseen.study.array_roles import check_length, times_of, units_of
from unseen.study.outside import (
    PREDICTION,
    prediction_table,
    probability_column,
    with_decimal_points,
)
from unseen.study.score_inputs import needs_of, scored_predictions, scored_task
from unseen.tables.columns import infer_columns
from unseen.tables.formats.frames import as_series
from unseen.tables.reading import read_table
from unseen.tables.table import Table
from unseen.tables.target import (
    class_codes,
    class_values,
    classes_of,
    target_values,
)

log = logging.getLogger("unseen")

# A model's predictions, and the name of the one column to read, if there is one.
Said = tuple[pl.DataFrame, str | None]


@dataclass(frozen=True)
class Scored:
    """`against` has the scores of a second model, if any, and `difference` ours less those."""

    task: Task
    metrics: dict[str, Estimate]
    against: dict[str, Estimate]
    difference: dict[str, Estimate]


@overload
def score(y: Any, predicted: Any, metric: str | MetricFunction, **roles: Any) -> Estimate: ...
@overload
def score(y: Any, predicted: Any, metric: None = None, **roles: Any) -> dict[str, Estimate]: ...
def score(  # type: ignore[misc]
    y: Any,
    predicted: Any,
    metric: str | MetricFunction | None = None,
    *,
    groups: Any = None,
    time: Any = None,
    weight: Any = None,
    positive: Any = None,
    task: str | None = None,
    threshold: float | None = None,
    against: Any = None,
) -> Estimate | dict[str, Estimate]:
    """A metric with its interval, or with no `metric` all that suit the task.

    `predicted` holds numbers, labels, the positive class's probability, or a column a class.
    `groups` and `time` say how rows depend on one another, which widens the interval.
    With another model's predictions as `against`, the result is the difference from that model.
    """
    truth = prediction_table(y).cells.rename({PREDICTION: "y"}, strict=False)
    given = {"predicted": predicted} | ({} if against is None else {"against": against})
    models = [(prediction_table(each).cells, None) for each in given.values()]
    for name, (said, _) in zip(given, models, strict=True):
        check_length(name, said.height, truth.height)
    weights = None
    if weight is not None:
        weights = role_values.weight_values(as_series(weight), Column("weight", "number"))
        check_length("weight", len(weights), truth.height)
    roles = Truth(
        np.empty(truth.height),
        weights,
        units_of(groups, truth.height)[0],
        times_of(time, truth.height),
    )
    metrics = [] if metric is None else [metric]
    scored = _scored(truth, models, roles, metrics, positive, task, threshold)
    estimates = scored.metrics if against is None else scored.difference
    return estimates if metric is None else next(iter(estimates.values()))


def score_file(
    path: str,
    truth: Sequence[str],
    predicted: Sequence[str],
    metric: Sequence[str] = (),
    group: Sequence[str] = (),
    time: str | None = None,
    weight: str | None = None,
    positive: str | None = None,
    task: str | None = None,
    date_order: str | None = None,
    threshold: str | None = None,
    against: Sequence[str] = (),
    **written: Any,
) -> Scored:
    reading = Reading.of(written)
    table = read_table(path, [*truth, *predicted], reading)
    for note in table.notes:
        log.info(note)
    true, said, other, group = (
        [*dict.fromkeys(map(table.find, names))] for names in (truth, predicted, against, group)
    )
    order = checked_date_order(date_order)
    inferred = infer_columns(table.cells, table.format.separator, order, reading.decimal)
    columns = {column.name: column for column in inferred}
    groups = [table.column_verbatim(name) for name in group]
    times = weights = None
    if time == ROW_ORDER:
        times = np.arange(len(table))
    elif time:
        times = times_of(table.cells[table.find(time)], len(table), columns[table.find(time)])
    if weight:
        weights = role_values.weight_values(
            table.cells[table.find(weight)], columns[table.find(weight)]
        )
    units = units_of(pl.DataFrame(groups) if groups else None, len(table))[0]
    roles = Truth(np.empty(len(table)), weights, units, times)
    models = [
        _said_in(with_decimal_points(table, reading.decimal), true, names)
        for names in (said, other)
        if names
    ]
    truths, described = table.cells.select(pl.selectors.by_name(true)), [columns[n] for n in true]
    return _scored(truths, models, roles, metric, positive, task, threshold, described)


def _said_in(table: Table, true: Sequence[str], said: list[str]) -> Said:
    cells = table.cells.select(pl.selectors.by_name(said))
    if said == [PREDICTION]:
        # As `predict` writes them. Beside any other column, they may be another model's.
        cells = cells.hstack(table.cells.select(pl.selectors.starts_with(probability_column(""))))
    if len(true) == 1 and len(said) > 1:
        # One probability for each class, in the order given, unless they are named for classes.
        named = all(name.startswith(probability_column("")) for name in said)
        named |= (
            (class_codes(pl.Series(said), classes_of(table.cells[true[0]])[0]) >= 0).all().item()
        )
        cells.columns = said if named else [f"column_{at}" for at in range(1, len(said) + 1)]
    elif len(said) == len(true) > 1:
        cells = cells.rename(
            {name: f"{PREDICTION}_{label}" for name, label in zip(said, true, strict=True)}
        )
    return cells, said[0] if len(said) == 1 else None


def _scored(
    truth: pl.DataFrame,
    models: Sequence[Said],
    roles: Truth,
    metrics: Sequence[str | MetricFunction],
    positive: Any,
    kind: str | None,
    threshold: Any,
    columns: Sequence[Column] | None = None,
) -> Scored:
    if not truth.height:
        raise UnseenError("empty-table", "there are no rows to score. Give at least one.")
    columns = columns or infer_columns(truth)
    models = [
        (said, only or (said.columns[0] if said.width == 1 else None)) for said, only in models
    ]
    task = scored_task(truth, columns, *models[0], metrics, positive, kind)
    values, labelled = target_values(truth, columns, task)
    known = replace(roles, values=values)
    if not labelled.all():
        if not labelled.any():
            raise UnseenError("empty-table", "the true values are all empty. Check the column.")
        log.warning(f"Left out {counted(int((~labelled).sum()), 'row')} with no true value.")
        known, models = (
            known.take(labelled),
            [(said.filter(labelled), only) for said, only in models],
        )
    needs, are_text = needs_of(metrics), truth.dtypes[0] == pl.String
    read = (scored_predictions(*each, task, needs, are_text) for each in models)
    ours, *others = (Scores(task, known, at_given_threshold(p, task, threshold)) for p in read)
    found = [find_metric(each, task, known.values, class_values(task.classes)) for each in metrics]
    found = found or metrics_for(task)
    return Scored(
        task,
        {metric.name: ours.estimate(metric) for metric in found},
        {metric.name: other.estimate(metric) for other in others for metric in found},
        {metric.name: difference(metric, ours, other) for other in others for metric in found},
    )
