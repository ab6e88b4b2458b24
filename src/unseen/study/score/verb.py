"""`unseen.score`."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, overload

import numpy as np
import polars as pl

from unseen.core.decision import differing, scores_by
from unseen.core.errors import UnseenError
from unseen.core.estimate import Estimate
from unseen.core.predictions import GroundTruth
from unseen.core.schema import Column
from unseen.external.reading import (
    PREDICTION,
    prediction_table,
)
from unseen.partitioning import role_values
from unseen.scoring.functions import MetricFunction
from unseen.study.array_roles import check_length, times_of, units_of
from unseen.study.score.inputs import needs_of
from unseen.study.score.scoring import Scored, scored_items, scored_predictions_of
from unseen.study.score.spec import ScoreSpec
from unseen.study.score.tables import score_table
from unseen.study.score.values import item_scores
from unseen.tables.columns import infer_columns
from unseen.tables.formats.frames import check_same_order, only_counts
from unseen.tables.formats.series import as_series, is_categorical

log = logging.getLogger("unseen")


class Decision(dict[str, Estimate]):
    """The estimates by metric, with the subgroups and the rules as attributes."""

    def __init__(self, scored: Scored) -> None:
        super().__init__(scored.difference or scored.metrics)
        self.by, self.differing = scores_by(scored.slicings), differing(scored.slicings)
        self.requirements = list(scored.requirements)


@overload
def score(y: Any, predicted: Any, metric: str | MetricFunction, **roles: Any) -> Estimate: ...
@overload
def score(
    y: Any = None, predicted: Any = None, metric: None = None, **roles: Any
) -> dict[str, Estimate]: ...
def score(  # type: ignore[misc]
    y: Any = None,
    predicted: Any = None,
    metric: str | MetricFunction | None = None,
    *,
    groups: Any = None,
    time: Any = None,
    weight: Any = None,
    positive: Any = None,
    task: str | None = None,
    threshold: float | None = None,
    against: Any = None,
    values: Any = None,
    by: Any = None,
    require: str | Sequence[str] | None = None,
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
    values : array-like, optional
        In place of `y` and `predicted`, a score for each item. The metric is their "mean", and
        `against` is another system's scores.
    by : array-like or dict of those, optional
        Each row's subgroup.
    require : str or list of str, optional
        Rules such as "auc>=0.8" or "mean>=against", for the whole interval.
    data : path or table, optional
        If given, also as a Spark DataFrame, the arguments above name its columns.

    Returns
    -------
    Estimate, or dict of str to Estimate
        One estimate if `metric` is given. With `by` or `require` it is always a dict, which has the
        attributes `by`, `differing` and `requirements`.

    Examples
    --------
    >>> import unseen
    >>> unseen.score([5, 7, 10], [3, 6, 7], "mae").value
    2.0
    """
    options = {"metric": metric, "positive": positive, "task": task, "threshold": threshold}
    options |= {"require": require}
    if data is not None:
        options |= {"truth": y, "predicted": predicted, "against": against, "group": groups}
        options |= {"time": time, "weight": weight, "values": values, "by": by}
        return _chosen(score_table(data, ScoreSpec.parse(options)), metric)
    if (y is None, predicted is None) != (values is not None,) * 2:
        raise UnseenError("usage", "give `y` and `predicted`, or else `values`.")
    spec, first = ScoreSpec.parse(options), y if values is None else values
    y_true = prediction_table(first).cells.rename({PREDICTION: "y"}, strict=False)
    given = {"predicted": predicted} if values is None else {"values": values}
    given |= {} if against is None else {"against": against}
    models = [(prediction_table(each).cells, None) for each in given.values()]
    for name, (y_pred, _) in zip(given, models, strict=True):
        check_length(name, y_pred.height, y_true.height)
        _check_order(name, given[name], first, "y" if values is None else "values")
    roles, slices = _roles(weight, groups, time, y_true.height), _slices(by, first, y_true.height)
    if values is not None:
        if any(cells.width > 1 for cells, _ in models):
            raise UnseenError("bad-predictions", "give one score for each item, in one column.")
        items = [item_scores(c.to_series(), infer_columns(c)[0]) for c, _ in models]
        scored = scored_items(items, roles, spec, slices)
    else:
        if task is None and is_categorical(y) and "numbers" not in needs_of(spec.metric):
            spec = replace(spec, task="classification")
        scored = scored_predictions_of(y_true, models, roles, spec, slices)
    for note in scored.notes:
        log.warning(note)
    return _chosen(scored, metric)


def _check_order(name: str, given: Any, first: Any, first_name: str) -> None:
    if hasattr(first, "iloc") and hasattr(given, "iloc") and not only_counts(given.index):
        check_same_order(name, given, first_name, first)


def _roles(weight: Any, groups: Any, time: Any, rows: int) -> GroundTruth:
    weights = None
    if weight is not None:
        weights = role_values.weight_values(as_series(weight), Column("weight", "number"))
        check_length("weight", len(weights), rows)
    return GroundTruth(np.empty(rows), weights, units_of(groups, rows)[0], times_of(time, rows))


def _slices(by: Any, first: Any, rows: int) -> list[tuple[pl.Series, Column]]:
    if isinstance(by, str):
        raise UnseenError("bad-option", "`by` names a column. Give `data`, or the values.")
    if hasattr(by, "columns"):
        by = {name: by[name] for name in by.columns}
    named = (
        by
        if isinstance(by, Mapping)
        else {}
        if by is None
        else {getattr(by, "name", None) or "by": by}
    )
    columns = [as_series(each).alias(str(name)) for name, each in named.items()]
    for each, own in zip(columns, named.values(), strict=True):
        check_length("by", len(each), rows)
        _check_order("by", own, first, "the scored rows")
    return [(each, infer_columns(each.to_frame())[0]) for each in columns]


def _chosen(scored: Scored, metric: object) -> Estimate | dict[str, Estimate]:
    if scored.slicings or scored.requirements:
        return Decision(scored)
    estimates = scored.difference or scored.metrics
    return estimates if metric is None else next(iter(estimates.values()))
