"""With no study to ask, tell the task from the truth, the predictions and the metric."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from unseen.core.predictions import Predictions
from unseen.core.schema import Column
from unseen.external.reading import (
    are_probabilities,
    numbers_in,
    probability_column,
    read_predictions,
)
from unseen.scoring.functions import MetricFunction
from unseen.scoring.metrics import named_metric
from unseen.tables.target import UNKNOWN_LABEL, class_codes, classes_of, infer_task, with_positive
from unseen.tasks import make_task
from unseen.tasks.base import Task

_SCORES = {"scores", "probabilities"}


def needs_of(metrics: Sequence[str | MetricFunction]) -> set[str]:
    return {metric.needs for metric in map(named_metric, metrics) if metric}


def scored_predictions(
    y_pred: pl.DataFrame, column: str | None, task: Task, needs: set[str], labels_are_text: bool
) -> Predictions:
    """As in scikit-learn, any numbers can be ranked, and a label is a certain prediction."""
    positive = task.scored_code
    if column is None or positive is None:
        return read_predictions(y_pred, task, labels_are_text, column)
    margins = numbers_in(y_pred[column])
    is_margin = np.isfinite(margins).all() and not are_probabilities(y_pred[column])
    if needs == {"scores"} and is_margin and (class_codes(y_pred[column], task.classes) < 0).any():
        scores = np.column_stack([-margins, margins] if positive else [margins, -margins])
        return Predictions(scores.argmax(axis=1), scores, are_probabilities=False)
    read = read_predictions(y_pred, task, labels_are_text, column)
    if read.scores is None and needs & _SCORES:
        return read.as_certain(2)
    return read


def scored_task(
    y_true: pl.DataFrame,
    columns: Sequence[Column],
    y_pred: pl.DataFrame,
    column: str | None,
    metrics: Sequence[str | MetricFunction],
    positive: Any,
    kind: str | None,
) -> Task:
    """The metric tells the task; or else the truth and the predictions do together."""
    needs = needs_of(metrics)
    if kind is None and y_true.width == 1:
        if needs:
            kind = "regression" if needs == {"numbers"} else "classification"
        elif column is None or positive is not None:
            kind = "classification"
    task = infer_task(y_true, columns, kind, None)[0]
    for pair in (("0", "1"), ("false", "true"), ("no", "yes")):
        if len(task.classes) == 1 and task.classes[0].lower() in pair:
            task = make_task(task.kind, pair)
    if task.is_coded and column is not None:
        may_be_numbers = kind is None and columns[0].kind == "number"
        task = _with_predicted_classes(
            task, y_true.to_series(), y_pred[column], needs, may_be_numbers
        )
    elif task.is_coded and y_pred.width > len(task.classes):
        # There are probabilities for classes that these rows lack.
        prefix, names = probability_column(""), y_pred.columns
        named = all(name.startswith(prefix) for name in names)
        labels = (
            [n.removeprefix(prefix) for n in names] if named else [*map(str, range(len(names)))]
        )
        if {*task.classes} < {*labels} and (named or "0" in task.classes):
            task = make_task(task.kind, classes_of(pl.Series(labels))[0])
    return with_positive(task, positive)


def _with_predicted_classes(
    task: Task, y_true: pl.Series, y_pred: pl.Series, needs: set[str], may_be_numbers: bool
) -> Task:
    """A class may be predicted that happens not to be true of any of these rows."""
    codes, numbers = class_codes(y_pred, task.classes), numbers_in(y_pred)
    if UNKNOWN_LABEL not in codes:
        return task
    has_fractions, is_foreign = (numbers[np.isfinite(numbers)] % 1 != 0).any(), (codes < 0).all()
    if len(task.classes) == 2 and (
        needs & _SCORES or (are_probabilities(y_pred) and (has_fractions or is_foreign))
    ):
        return task
    if may_be_numbers and (has_fractions or is_foreign):
        return make_task("regression")
    if has_fractions or (is_foreign and len(task.classes) > 1):
        return task
    return make_task(
        task.kind, classes_of(pl.concat([y_true.cast(pl.String), y_pred.cast(pl.String)]))[0]
    )
