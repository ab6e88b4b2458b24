"""From a metric and some rows to an Estimate. The metric and the design pick the method."""

import copy
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from unseen.core.arrays import Floats, Ints, draws_by_position
from unseen.core.estimate import NO_FORECAST, Estimate
from unseen.core.predictions import GroundTruth, Predictions
from unseen.scoring.bounds import bounds
from unseen.scoring.measured import Case, Measured, Undefined
from unseen.scoring.metrics import METRICS, Metric
from unseen.scoring.reliability import unreliability
from unseen.scoring.variance import Dependence, SamplingError, blocks_of, t_quantile
from unseen.tasks.base import Task

LEVEL = 0.95
# A user's function is called once for each block, so these weigh its cost against the t quantile.
_JACKKNIFE_BLOCKS, _JACKKNIFE_PERIODS = 20, 5


class Scores:
    """One model's scores on some rows. After several `looks`, intervals hold for them all."""

    def __init__(
        self,
        task: Task,
        y_true: GroundTruth,
        predicted: Predictions,
        looks: int = 1,
        level: float = LEVEL,
    ) -> None:
        self.task, self.y_true, self.predicted, self.looks = task, y_true, predicted, looks
        self.level = 1 - (1 - level) / looks
        self.dependence = Dependence(task, y_true, predicted)
        self._estimates: dict[Metric, Estimate] = {}

    def of_rows(self, rows: Ints) -> Scores:
        return Scores(self.task, self.y_true.take(rows), self.predicted.take(rows), self.looks)

    def among(self, comparisons: int) -> Scores:
        """With intervals that hold jointly with those of so many others."""
        wider = copy.copy(self)
        wider.level, wider._estimates = 1 - (1 - self.level) / comparisons, {}
        return wider

    def all(self, first: Metric | None = None) -> dict[str, Estimate]:
        return {each.name: self.estimate(each) for each in metrics_for(self.task, first)}

    def estimate(self, metric: Metric) -> Estimate:
        if metric not in self._estimates:
            self._estimates[metric] = self._estimate(metric)
        return self._estimates[metric]

    def _estimate(self, metric: Metric) -> Estimate:
        try:
            return self._with_interval(metric, self.measured(metric))
        except Undefined as reason:
            return Estimate(None, None, None, LEVEL, "none", len(self.y_true.values), str(reason))

    def measured(self, metric: Metric) -> Measured:
        return metric.measure(self._case)

    def agreement(self, other: Scores) -> float:
        """The share of the rows of which the two models say just the same."""
        ours, theirs = self.predicted, other.predicted
        has_scores = ours.scores is not None and theirs.scores is not None
        return float(
            np.mean(ours.scores == theirs.scores if has_scores else ours.values == theirs.values)
        )

    @property
    def is_constant(self) -> bool:
        y_pred = self.predicted
        return all(
            each is None or (each == each[0]).all() for each in (y_pred.values, y_pred.scores)
        )

    def _with_interval(self, metric: Metric, measured: Measured) -> Estimate:
        value, rows = measured.value, len(self.y_true.values)
        if metric.scale == "unknown":
            sampling_error = self.jackknife_error(self.influence_values(metric))
        else:
            sampling_error = self.dependence.sampling_error(measured, self.level)
        low, high, method = bounds(metric, measured, sampling_error or SamplingError(0), self.level)
        if sampling_error is None or not math.isfinite(high - low):
            note = "there are too few independent rows or groups"
            return Estimate(value, None, None, LEVEL, "none", rows, note)
        if metric.name == "brier":
            is_summed = self.task.is_coded and self.task.positive is None
            high = min(high, 2 if is_summed else 1)
        low, high = float(min(low, value)), float(max(high, value))
        order = self.dependence.order
        warning = unreliability(metric, self._case, order)
        notes = warning, measured.note, NO_FORECAST if order else None
        told = "; ".join(filter(None, notes)) or None
        return Estimate(
            value, low, high, LEVEL, self.named(method, sampling_error), rows, told, not warning
        )

    def named(self, method: str, sampling_error: SamplingError) -> str:
        method += f" over {sampling_error.over}" if sampling_error.over else ""
        return method + (f", held jointly over {self.looks} looks" if self.looks > 1 else "")

    def influence_values(self, metric: Metric) -> Floats | None:
        return jackknifed(metric, self.task, self.y_true, self.predicted, self._blocks[0])

    def jackknife_error(self, influence_values: Floats | None) -> SamplingError | None:
        if influence_values is None:
            return None
        degrees_of_freedom = len(influence_values) - 1
        # Which way a function's errors are skewed is not known, so both bounds allow for it.
        half_width = (
            t_quantile(degrees_of_freedom, self.level)
            * np.linalg.norm(influence_values)
            * (1 + 2 / (degrees_of_freedom + 3))
        )
        return SamplingError(float(half_width), self._blocks[1])

    @cached_property
    def _case(self) -> Case:
        return Case.of(self.task, self.y_true, self.predicted)

    @cached_property
    def _blocks(self) -> tuple[Ints, str]:
        draws = draws_by_position(len(self.y_true.values), 0)
        return blocks_of(self.y_true, draws, _JACKKNIFE_BLOCKS, _JACKKNIFE_PERIODS)


def metrics_for(task: Task, first: Metric | None = None) -> list[Metric]:
    suited = [metric for metric in METRICS if metric.suits(task) and metric != first]
    return [first, *suited] if first else suited


def measured_or_none(
    metric: Metric, task: Task, y_true: GroundTruth, predicted: Predictions
) -> Measured | None:
    try:
        return metric.measure(Case.of(task, y_true, predicted))
    except Undefined:
        return None


def value_of(
    metric: Metric, task: Task, y_true: GroundTruth, predicted: Predictions
) -> float | None:
    measured = measured_or_none(metric, task, y_true, predicted)
    return None if measured is None else measured.value


def jackknifed(
    metric: Metric, task: Task, y_true: GroundTruth, predicted: Predictions, block: Ints
) -> Floats | None:
    """For a user's function: each block's part of the error, from calls without each in turn."""
    kept = [block != left_out for left_out in np.unique(block)]
    values = [value_of(metric, task, y_true.take(rest), predicted.take(rest)) for rest in kept]
    if None in values:
        return None
    scores = np.array(values)
    return np.asarray((scores.mean() - scores) * math.sqrt(1 - 1 / len(scores)))


def within_range(metric: Metric, value: float) -> float:
    least = -math.inf if metric.scale in ("r2", "mean", "unknown") else 0.0
    return min(max(value, least), 1.0 if metric.scale in ("share", "f1", "r2") else math.inf)


def over_folds(metric: Metric, scores: Sequence[float], pooled: Estimate, fitted: int) -> Estimate:
    """The mean of the folds' scores. Folds share training rows, so it is widened.

    That is Nadeau and Bengio's (2003) correction.
    A few folds may agree by chance, so it is no narrower than that of their rows `pooled`.
    """
    count, mean = len(scores), float(np.mean(scores))
    variance = float(np.var(scores, ddof=1)) * (1 / count + pooled.n / fitted)
    down = up = t_quantile(count - 1, LEVEL) * math.sqrt(variance)
    if pooled.value is not None and pooled.low is not None and pooled.high is not None:
        down, up = max(down, pooled.value - pooled.low), max(up, pooled.high - pooled.value)
    low, high = within_range(metric, mean - down), within_range(metric, mean + up)
    method = "corrected t over folds"
    return replace(pooled, value=mean, low=min(low, mean), high=max(high, mean), method=method)
