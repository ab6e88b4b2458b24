"""Metrics with intervals for any predictions, outside a study."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, overload

import numpy as np
import polars as pl

from unseen.core.errors import UnseenError, counted
from unseen.core.estimate import Estimate
from unseen.core.predictions import Truth
from unseen.core.roles import ROW_ORDER, Task
from unseen.core.schema import Column, checked_date_order
from unseen.scoring.intervals import estimate, estimate_all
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
from unseen.tables.frames import as_series
from unseen.tables.reading import read_table
from unseen.tables.target import (
    class_codes,
    class_values,
    classes_of,
    target_values,
)

log = logging.getLogger("unseen")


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
) -> Estimate | dict[str, Estimate]:
    """A metric with its interval, or with no `metric` all that suit the task.

    `predicted` holds numbers, labels, the positive class's probability, or a column a class.
    `groups` and `time` say how rows depend on one another, which widens the interval.
    """
    truth, said = prediction_table(y).cells, prediction_table(predicted).cells
    truth = truth.rename({PREDICTION: "y"}, strict=False)
    check_length("predicted", said.height, truth.height)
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
    estimates = _scores(truth, said, None, roles, metrics, positive, task, None, threshold)[1]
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
) -> tuple[Task, dict[str, Estimate]]:
    table = read_table(path, [*truth, *predicted])
    true, said, group = (
        [*dict.fromkeys(map(table.find, names))] for names in (truth, predicted, group)
    )
    order = checked_date_order(date_order)
    columns = {c.name: c for c in infer_columns(table.cells, table.format.separator, order)}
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
    cells = with_decimal_points(table).cells.select(pl.selectors.by_name(said))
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
    column = said[0] if len(said) == 1 else None
    truths = table.cells.select(pl.selectors.by_name(true))
    return _scores(
        truths,
        cells,
        column,
        roles,
        metric,
        positive,
        task,
        [columns[name] for name in true],
        threshold,
    )


def _scores(
    truth: pl.DataFrame,
    said: pl.DataFrame,
    column: str | None,
    roles: Truth,
    metrics: Sequence[str | MetricFunction],
    positive: Any,
    kind: str | None,
    columns: Sequence[Column] | None,
    threshold: Any,
) -> tuple[Task, dict[str, Estimate]]:
    if not truth.height:
        raise UnseenError("empty-table", "there are no rows to score. Give at least one.")
    columns = columns or infer_columns(truth)
    column = column or (said.columns[0] if said.width == 1 else None)
    task = scored_task(truth, columns, said, column, metrics, positive, kind)
    values, labelled = target_values(truth, columns, task)
    if not labelled.any():
        raise UnseenError("empty-table", "the true values are all empty. Check the column.")
    if not labelled.all():
        log.warning(f"Left out {counted(int((~labelled).sum()), 'row')} with no true value.")
    said = said.filter(labelled)
    predictions = scored_predictions(
        said, column, task, needs_of(metrics), truth.dtypes[0] == pl.String
    )
    predictions = at_given_threshold(predictions, task, threshold)
    known = replace(roles, values=values).take(labelled)
    if not metrics:
        return task, estimate_all(task, known, predictions)
    found = [find_metric(each, task, known.values, class_values(task.classes)) for each in metrics]
    return task, {metric.name: estimate(metric, task, known, predictions) for metric in found}
