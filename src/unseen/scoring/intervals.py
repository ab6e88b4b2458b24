"""From a metric and some rows to an Estimate. The metric and the design pick the method."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from unseen.core.arrays import Floats, Ints, draws_by_position
from unseen.core.estimate import Estimate
from unseen.core.predictions import Predictions, Truth
from unseen.core.roles import Task
from unseen.scoring.measured import Case, Measured, Undefined
from unseen.scoring.metrics import METRICS, Metric
from unseen.scoring.spread import Spread, blocks_of, spread_of, t_quantile

LEVEL = 0.95
_JACKKNIFE_BLOCKS, _JACKKNIFE_PERIODS = 20, 5
# A sample that lacks the rare large errors looks both better and steadier than it is.
_MOST_UPPER_STRETCH = 1.5


def measured_or_none(
    metric: Metric, task: Task, truth: Truth, predicted: Predictions
) -> Measured | None:
    try:
        return metric.measure(_case(task, truth, predicted))
    except Undefined:
        return None


def value_of(metric: Metric, task: Task, truth: Truth, predicted: Predictions) -> float | None:
    measured = measured_or_none(metric, task, truth, predicted)
    return None if measured is None else measured.value


def jackknifed(
    metric: Metric, task: Task, truth: Truth, predicted: Predictions, block: Ints
) -> Floats | None:
    """For a user's function: each block's part of the error, from calls without each in turn."""
    kept = [block != left_out for left_out in np.unique(block)]
    values = [value_of(metric, task, truth.take(rest), predicted.take(rest)) for rest in kept]
    if None in values:
        return None
    scores = np.array(values)
    return np.asarray((scores.mean() - scores) * math.sqrt(1 - 1 / len(scores)))


def within_range(metric: Metric, value: float) -> float:
    least = -math.inf if metric.scale in ("r2", "unknown") else 0.0
    return min(max(value, least), math.inf if metric.scale in ("loss", "unknown") else 1.0)


def estimate_all(
    task: Task, truth: Truth, predicted: Predictions, first: Metric | None = None, looks: int = 1
) -> dict[str, Estimate]:
    """Every metric that suits the task."""
    metrics = [metric for metric in METRICS if metric.suits(task) and metric != first]
    return {
        metric.name: estimate(metric, task, truth, predicted, looks)
        for metric in ([first] if first else []) + metrics
    }


def estimate(
    metric: Metric, task: Task, truth: Truth, predicted: Predictions, looks: int = 1
) -> Estimate:
    """After several `looks` at the same rows, the interval widens to hold for them all."""
    rows, level = len(truth.values), 1 - (1 - LEVEL) / looks
    try:
        case = _case(task, truth, predicted)
        measured = metric.measure(case)
    except Undefined as reason:
        return Estimate(None, None, None, LEVEL, "none", rows, str(reason))
    if metric.scale == "unknown":
        spread = _jackknife_spread(metric, task, truth, predicted)
    else:
        spread = spread_of(measured.influence, case.weight, truth, level)
    if spread is None:
        note = "there are too few independent rows or groups"
        return Estimate(measured.value, None, None, LEVEL, "none", rows, note)
    low, high, method = _bounds(metric, measured, spread, level)
    if metric.name == "brier":
        high = min(high, 2 if task.kind == "classification" and task.positive is None else 1)
    method += f" over {spread.over}" if spread.over else ""
    method += f", held jointly over {looks} looks" if looks > 1 else ""
    low, high = float(min(low, measured.value)), float(max(high, measured.value))
    return Estimate(measured.value, low, high, LEVEL, method, rows, measured.note)


def over_folds(metric: Metric, scores: Sequence[float], scored: int, fitted: int) -> Estimate:
    """The mean of the folds' scores. Folds share training rows, so Nadeau and Bengio widen it."""
    count, mean = len(scores), float(np.mean(scores))
    variance = float(np.var(scores, ddof=1)) * (1 / count + scored / fitted)
    reach = t_quantile(count - 1, LEVEL) * math.sqrt(variance)
    low, high = within_range(metric, mean - reach), within_range(metric, mean + reach)
    return Estimate(mean, min(low, mean), max(high, mean), LEVEL, "corrected t over folds", scored)


def _case(task: Task, truth: Truth, predicted: Predictions) -> Case:
    weight = np.ones(len(truth.values)) if truth.weight is None else truth.weight
    if not weight.any():
        raise Undefined("no row has any weight")
    return Case(task, truth.values, predicted, weight / weight.max())


def _bounds(
    metric: Metric, measured: Measured, spread: Spread, level: float
) -> tuple[float, float, str]:
    value = measured.value
    reach = spread.quantile(level) * math.sqrt(spread.variance)
    if metric.scale == "share":
        return *_wilson(measured, spread, level), "Wilson"
    if metric.scale == "f1":
        # F1 is no share of trials, but the Jaccard index that it maps to is.
        slope = 2 / (2 - value) ** 2
        jaccard = replace(measured, value=value / (2 - value), influence=measured.influence * slope)
        low, high = _wilson(jaccard, replace(spread, variance=spread.variance * slope**2), level)
        return 2 * low / (1 + low), 2 * high / (1 + high), "Wilson on the Jaccard index"
    if metric.scale == "unknown":
        return value - reach, value + reach, "jackknife t"
    loss = 1 - value if metric.scale == "r2" else value
    arm = min(reach / loss, 50) if loss > 0 else 0
    stretch = _MOST_UPPER_STRETCH if spread.freedom < 40 else _stretch(measured.influence)
    low, high = loss * math.exp(-arm), loss * math.exp(arm * stretch)
    return (1 - high, 1 - low, "log t") if metric.scale == "r2" else (low, high, "log t")


def _stretch(influence: Floats) -> float:
    """More for a score that a few rows dominate."""
    scaled = influence / (np.abs(influence).max() or 1)
    skew = abs((scaled**3).sum()) / max(float(scaled @ scaled), 1) ** 1.5
    return float(min(1 + skew, _MOST_UPPER_STRETCH))


def _wilson(measured: Measured, spread: Spread, level: float) -> tuple[float, float]:
    share, trials = min(max(measured.value, 0), 1), measured.trials
    per_trial = share * (1 - share)
    if per_trial > 1e-12:
        independent = float(measured.influence @ measured.influence)
        variance = max(spread.variance, independent) if spread.over else independent
        trials = min(trials, per_trial / variance) if variance > 0 else trials
    elif spread.over == "groups":
        # With no miss to learn from, a group counts as one trial.
        trials = min(trials, spread.freedom + 1)
    if trials <= 0:
        return 0.0, 1.0
    z = t_quantile(spread.freedom if spread.over and per_trial > 1e-12 else math.inf, level)
    centre = (share + z**2 / (2 * trials)) / (1 + z**2 / trials)
    reach = z * math.sqrt(per_trial / trials + z**2 / (4 * trials**2)) / (1 + z**2 / trials)
    return max(centre - reach, 0.0), min(centre + reach, 1.0)


def _jackknife_spread(
    metric: Metric, task: Task, truth: Truth, predicted: Predictions
) -> Spread | None:
    draws = draws_by_position(len(truth.values), 0)
    block, over = blocks_of(truth, draws, _JACKKNIFE_BLOCKS, _JACKKNIFE_PERIODS)
    shifts = jackknifed(metric, task, truth, predicted, block)
    return None if shifts is None else Spread(float(shifts @ shifts), len(shifts) - 1, over)
