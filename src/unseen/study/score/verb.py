"""`unseen.score` and the `score` command."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, overload

import numpy as np
import polars as pl

from unseen.core.arrays import Hashes
from unseen.core.errors import UnseenError, counted
from unseen.core.estimate import Estimate
from unseen.core.holdout import ROW_ORDER
from unseen.core.predictions import GroundTruth
from unseen.core.schema import Column
from unseen.external.reading import (
    PREDICTION,
    lone_probability_note,
    prediction_table,
    probability_column,
    with_decimal_points,
)
from unseen.partitioning import role_values
from unseen.scoring.differences import difference
from unseen.scoring.functions import MetricFunction
from unseen.scoring.intervals import Scores, metrics_for
from unseen.scoring.metrics import find_metric
from unseen.scoring.thresholds import at_given_threshold
from unseen.splitting.units import join
from unseen.study.array_roles import check_length, times_of, units_of
from unseen.study.engines.choice import engine_for
from unseen.study.engines.step import Step
from unseen.study.score.inputs import needs_of, scored_predictions, scored_task
from unseen.study.score.spec import ScoreSpec
from unseen.tables.columns import infer_columns
from unseen.tables.formats.frames import check_same_order, only_counts
from unseen.tables.formats.series import as_series, is_categorical
from unseen.tables.reading import read_table
from unseen.tables.spellings import numbered_apart
from unseen.tables.streaming import Streaming, in_memory
from unseen.tables.table import Table
from unseen.tables.target import class_codes, class_values, classes_of, target_values
from unseen.tasks.base import Task

log = logging.getLogger("unseen")

# A model's predictions, and the name of the one column to read, if there is one.
type PredictionCells = tuple[pl.DataFrame, str | None]


@dataclass(frozen=True)
class Scored:
    """`against` has the scores of a second model, if any, and `difference` ours less those."""

    task: Task
    metrics: dict[str, Estimate]
    against: dict[str, Estimate]
    difference: dict[str, Estimate]
    notes: tuple[str, ...] = ()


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
    data: Any = None,
) -> Estimate | dict[str, Estimate]:
    """Score any predictions, with a 95% interval.

    Parameters
    ----------
    y : array-like
        The true values.
    predicted : array-like
        Numbers, labels, one class's probability, or a column for each class.
    metric : str, callable or scorer, optional
        By default every metric that suits the task.
    groups, time : array-like, optional
        How the rows depend on one another, which widens the interval.
    weight : array-like, optional
        Each row's weight.
    positive : label, optional
        The positive class of two, which is then also the class of a lone probability.
    task : {"regression", "classification", "multilabel"}, optional
        In place of the task that the values and the metric suggest.
    threshold : float, optional
        The probability from which its class is predicted.
    against : array-like, optional
        Another model's predictions. The result is then the paired difference from that model.
    data : path or table, optional
        If given, also as a Spark DataFrame, the arguments above name its columns.

    Returns
    -------
    Estimate, or dict of str to Estimate
        One estimate if `metric` is given.

    Examples
    --------
    >>> import unseen
    >>> unseen.score([5, 7, 10], [3, 6, 7], "mae").value
    2.0
    """
    options = {"metric": metric, "positive": positive, "task": task, "threshold": threshold}
    if data is not None:
        options |= {"truth": y, "predicted": predicted, "against": against, "group": groups}
        scored = score_table(data, ScoreSpec.parse(options | {"time": time, "weight": weight}))
        return _chosen(scored, metric, against is not None)
    spec = ScoreSpec.parse(options)
    y_true = prediction_table(y).cells.rename({PREDICTION: "y"}, strict=False)
    given = {"predicted": predicted} | ({} if against is None else {"against": against})
    models = [(prediction_table(each).cells, None) for each in given.values()]
    for name, (y_pred, _) in zip(given, models, strict=True):
        check_length(name, y_pred.height, y_true.height)
        if (
            hasattr(y, "iloc")
            and hasattr(own := given[name], "iloc")
            and not only_counts(own.index)
        ):
            check_same_order(name, own, "y", y)
    weights = None
    if weight is not None:
        weights = role_values.weight_values(as_series(weight), Column("weight", "number"))
        check_length("weight", len(weights), y_true.height)
    roles = GroundTruth(
        np.empty(y_true.height),
        weights,
        units_of(groups, y_true.height)[0],
        times_of(time, y_true.height),
    )
    if task is None and is_categorical(y) and "numbers" not in needs_of(spec.metric):
        spec = replace(spec, task="classification")
    scored = _scored(y_true, models, roles, spec)
    for note in scored.notes:
        log.warning(note)
    return _chosen(scored, metric, against is not None)


def _chosen(scored: Scored, metric: object, is_against: bool) -> Estimate | dict[str, Estimate]:
    estimates = scored.difference if is_against else scored.metrics
    return estimates if metric is None else next(iter(estimates.values()))


def score_table(data: Any, spec: ScoreSpec) -> Scored:
    with engine_for(spec.engine, spec.master, [data]) as engine:
        scored = engine.call(Step(_scored_table, engine.source(data), spec, engine.streaming))
    for note in scored.notes:
        log.warning(note)
    return scored


def _scored_table(source: Any, spec: ScoreSpec, streaming: Streaming) -> Scored:
    reading, time, weight = spec.reading, spec.time, spec.weight
    table = read_table(source, [*spec.truth, *spec.predicted], reading, streaming)
    named = spec.truth, spec.predicted, spec.against, spec.group
    true, y_pred, other, group = ([*dict.fromkeys(map(table.find, names))] for names in named)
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
        table, [*dict.fromkeys([*true, *y_pred, *other, *probability_names, *with_role])]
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
    models = [
        _predictions_in(with_decimal_points(table, reading.decimal), true, names)
        for names in (y_pred, other)
        if names
    ]
    true_cells, described = (
        table.cells.select(pl.selectors.by_name(true)),
        [columns[n] for n in true],
    )
    scored = _scored(true_cells, models, roles, spec, described)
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


def _scored(
    y_true: pl.DataFrame,
    models: Sequence[PredictionCells],
    roles: GroundTruth,
    spec: ScoreSpec,
    columns: Sequence[Column] | None = None,
) -> Scored:
    if not y_true.height:
        raise UnseenError("empty-table", "there are no rows to score. Give at least one.")
    columns = columns or infer_columns(y_true)
    models = [
        (y_pred, only or (y_pred.columns[0] if y_pred.width == 1 else None))
        for y_pred, only in models
    ]
    task = scored_task(y_true, columns, *models[0], spec.metric, spec.positive, spec.task)
    values, labelled = target_values(y_true, columns, task)
    known = replace(roles, values=values)
    notes: tuple[str, ...] = ()
    if not labelled.all():
        if not labelled.any():
            raise UnseenError("empty-table", "the true values are all empty. Check the column.")
        notes = (f"Left out {counted(int((~labelled).sum()), 'row')} with no true value.",)
        known, models = (
            known.take(labelled),
            [(y_pred.filter(labelled), only) for y_pred, only in models],
        )
    found = [
        find_metric(each, task, known.values, class_values(task.classes)) for each in spec.metric
    ]
    needs, are_text = {str(each.needs) for each in found}, y_true.dtypes[0] == pl.String
    read = [scored_predictions(*each, task, needs, are_text) for each in models]
    if task.scored is not None and models[0][1] and read[0].scores is not None:
        notes += (lone_probability_note(task),) * (len(np.unique(read[0].scores)) > 2)
    ours, *others = (Scores(task, known, at_given_threshold(p, task, spec.threshold)) for p in read)
    found = found or metrics_for(task)
    return Scored(
        task,
        {metric.name: ours.estimate(metric) for metric in found},
        {metric.name: other.estimate(metric) for other in others for metric in found},
        {metric.name: difference(metric, ours, other) for other in others for metric in found},
        notes,
    )
