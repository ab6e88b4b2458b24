"""From true values and predictions, or from a score for each item, to the estimates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from unseen.core.arrays import Floats, Mask
from unseen.core.decision import Requirement, Slicing
from unseen.core.errors import UnseenError, counted
from unseen.core.estimate import Estimate
from unseen.core.predictions import GroundTruth, Predictions
from unseen.core.results import BASELINE
from unseen.core.rules import AGAINST
from unseen.core.schema import Column
from unseen.external.reading import (
    lone_probability_note,
)
from unseen.scoring.differences import difference
from unseen.scoring.intervals import Scores, metrics_for
from unseen.scoring.metrics import BY_NAME, Metric, default_metric, find_metric, mean_metric
from unseen.scoring.requirements import checked_rules, requirements
from unseen.scoring.subgroups import sliced
from unseen.scoring.thresholds import at_given_threshold
from unseen.study.score.inputs import scored_predictions, scored_task
from unseen.study.score.spec import ScoreSpec
from unseen.tables.columns import infer_columns
from unseen.tables.subgroups import subgroups_of
from unseen.tables.target import class_values, target_values
from unseen.tasks import make_task
from unseen.tasks.base import Task

# A model's predictions, and the name of the one column to read, if there is one.
type PredictionCells = tuple[pl.DataFrame, str | None]
# Columns to slice by, each with how it is read.
type Slices = Sequence[tuple[pl.Series, Column]]


@dataclass(frozen=True)
class Scored:
    """`against` has the scores of a second model, if any, and `difference` ours less those.

    Scores of items have no `task`.
    """

    task: Task | None
    metrics: dict[str, Estimate]
    against: dict[str, Estimate]
    difference: dict[str, Estimate]
    slicings: tuple[Slicing, ...] = ()
    requirements: tuple[Requirement, ...] = ()
    notes: tuple[str, ...] = ()


def scored_predictions_of(
    y_true: pl.DataFrame,
    models: Sequence[PredictionCells],
    roles: GroundTruth,
    spec: ScoreSpec,
    slices: Slices,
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
    scores = [Scores(task, known, at_given_threshold(p, task, spec.threshold)) for p in read]
    main = found[0] if found else default_metric(task, read[0].scores is not None)
    scored = _answers(scores, found or metrics_for(task), main, spec, slices, labelled)
    return replace(scored, task=task, notes=notes)


def scored_items(
    values: Sequence[Floats], roles: GroundTruth, spec: ScoreSpec, slices: Slices
) -> Scored:
    """`values` are the scores of one system, or of two."""
    unused = spec.task, spec.positive, spec.threshold, *(m for m in spec.metric if m != "mean")
    if any(each is not None for each in unused):
        raise UnseenError(
            "bad-option",
            "--values gives a mean, with no --metric, --task, --positive or --threshold. Leave "
            "those out.",
        )
    if any(rule.other == BASELINE for rule in spec.question.require):
        raise UnseenError("bad-rule", "--values has no baseline. Give its scores with --against.")
    is_scored = np.isfinite(np.array(values)).all(axis=0)
    if not is_scored.any():
        raise UnseenError("empty-table", "no row has a score. Check the column.")
    left_out = int((~is_scored).sum())
    notes = (f"Left out {counted(left_out, 'row')} with a missing score.",) * bool(left_out)
    known = replace(roles, values=np.zeros(len(is_scored))).take(is_scored)
    metric = mean_metric([each[is_scored] for each in values])
    scores = [Scores(make_task("regression"), known, Predictions(v[is_scored])) for v in values]
    return replace(_answers(scores, [metric], metric, spec, slices, is_scored), notes=notes)


def _answers(
    scores: Sequence[Scores],
    metrics: Sequence[Metric],
    main: Metric,
    spec: ScoreSpec,
    slices: Slices,
    is_scored: Mask,
) -> Scored:
    ours, rival = scores[0], scores[1] if scores[1:] else None
    task, y_true, rules = ours.task, ours.y_true, spec.question.require
    suited = metrics if main.name == "mean" else [*metrics, *metrics_for(task)]
    gate = checked_rules(rules, suited, ours.predicted, rival.predicted if rival else None)
    others = {AGAINST: rival} if rival else {}
    if any(rule.other == BASELINE for rule in rules):
        others[BASELINE] = Scores(task, y_true, task.baseline(y_true, len(y_true.values)))
    of_subgroups = [*dict.fromkeys([main, *metrics, *[BY_NAME["mae"]] * (main.name == "r2")])]
    slicings = []
    for cells, column in slices:
        subgroups = subgroups_of(cells.filter(is_scored), column, column.name in spec.group)
        slicings.append(sliced(column.name, *subgroups, of_subgroups, ours, rival))
    return Scored(
        None,
        {metric.name: ours.estimate(metric) for metric in metrics},
        {metric.name: rival.estimate(metric) for metric in metrics} if rival else {},
        {metric.name: difference(metric, ours, rival) for metric in metrics} if rival else {},
        tuple(slicings),
        requirements(gate, ours, others),
    )
