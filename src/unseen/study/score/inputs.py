"""With no study to ask, tell the task from the truth, the predictions and the metric."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from unseen.core.predictions import Predictions
from unseen.core.schema import Column
from unseen.external.reading import (
    are_odds,
    numbers_in,
    probability_column,
    read_predictions,
)
from unseen.scoring.functions import MetricFunction
from unseen.scoring.metrics import named_metric
from unseen.tables.target import (
    UNKNOWN_LABEL,
    class_codes,
    classes_of,
    infer_task,
    with_positive,
)
from unseen.tasks import make_task
from unseen.tasks.base import Task

_ODDS = {"scores", "probabilities"}


def needs_of(metrics: Sequence[str | MetricFunction]) -> set[str]:
    return {metric.needs for metric in map(named_metric, metrics) if metric}


def scored_predictions(
    said: pl.DataFrame, column: str | None, task: Task, needs: set[str], labels_are_text: bool
) -> Predictions:
    """As in scikit-learn, any numbers can be ranked, and a label is a certain prediction."""
    positive = task.scored_code
    if column is None or positive is None:
        return read_predictions(said, task, labels_are_text, column)
    margins = numbers_in(said[column])
    is_margin = np.isfinite(margins).all() and not are_odds(said[column])
    if needs == {"scores"} and is_margin and (class_codes(said[column], task.classes) < 0).any():
        scores = np.column_stack([-margins, margins] if positive else [margins, -margins])
        return Predictions(scores.argmax(axis=1), scores, are_probabilities=False)
    read = read_predictions(said, task, labels_are_text, column)
    if read.scores is None and needs & _ODDS:
        return read.as_certain(2)
    return read


def scored_task(
    truth: pl.DataFrame,
    columns: Sequence[Column],
    said: pl.DataFrame,
    column: str | None,
    metrics: Sequence[str | MetricFunction],
    positive: Any,
    kind: str | None,
) -> Task:
    """The metric tells the task; or else the truth and the predictions do together."""
    needs = needs_of(metrics)
    if kind is None and truth.width == 1:
        if needs:
            kind = "regression" if needs == {"numbers"} else "classification"
        elif column is None or positive is not None:
            kind = "classification"
    task = infer_task(truth, columns, kind, None)[0]
    for pair in (("0", "1"), ("false", "true"), ("no", "yes")):
        if len(task.classes) == 1 and task.classes[0].lower() in pair:
            task = make_task(task.kind, pair)
    if task.is_coded and column is not None:
        may_be_numbers = kind is None and columns[0].kind == "number"
        task = _with_predicted_classes(task, truth.to_series(), said[column], needs, may_be_numbers)
    elif task.is_coded and said.width > len(task.classes):
        # There are probabilities for classes that these rows lack.
        prefix, names = probability_column(""), said.columns
        named = all(name.startswith(prefix) for name in names)
        labels = (
            [n.removeprefix(prefix) for n in names] if named else [*map(str, range(len(names)))]
        )
        if {*task.classes} < {*labels} and (named or "0" in task.classes):
            task = make_task(task.kind, classes_of(pl.Series(labels))[0])
    return with_positive(task, positive)


def _with_predicted_classes(
    task: Task, truth: pl.Series, said: pl.Series, needs: set[str], may_be_numbers: bool
) -> Task:
    """A class may be predicted that happens not to be true of any of these rows."""
    codes, numbers = class_codes(said, task.classes), numbers_in(said)
    if UNKNOWN_LABEL not in codes:
        return task
    has_fractions, is_foreign = (numbers[np.isfinite(numbers)] % 1 != 0).any(), (codes < 0).all()
    if len(task.classes) == 2 and (
        needs & _ODDS or (are_odds(said) and (has_fractions or is_foreign))
    ):
        return task
    if may_be_numbers and (has_fractions or is_foreign):
        return make_task("regression")
    if has_fractions or (is_foreign and len(task.classes) > 1):
        return task
    return make_task(
        task.kind, classes_of(pl.concat([truth.cast(pl.String), said.cast(pl.String)]))[0]
    )
