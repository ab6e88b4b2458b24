"""The best of several scores on the same rows: its lead, and its selection bias.

Each candidate's error is the sum of its row of `influence_values`, whose columns are independent.
"""

import numpy as np

from unseen.core.arrays import Floats
from unseen.scoring.metrics import Metric
from unseen.scoring.variance import t_quantile

# As in Tsamardinos et al. (2018).
_RESAMPLES = 1000
_LOSSES = ("loss", "root", "r2")
# A standard error of so many times the winner's marks a candidate as erratic; a judgement.
_WILD = 3


def on_common_scale(
    metric: Metric, scores: Floats, influence_values: Floats
) -> tuple[Floats, Floats]:
    """Scores and influence values on a scale where higher is better and errors are about normal."""
    if metric.scale not in _LOSSES:
        sign = 1 if metric.higher_is_better else -1
        return sign * scores, sign * influence_values
    losses = abs(scores - metric.perfect).clip(np.finfo(float).tiny)
    return -np.log(losses), influence_values / losses[:, None] * (
        1 if metric.higher_is_better else -1
    )


def selection_bias(metric: Metric, scores: Floats, influence_values: Floats, best: int) -> float:
    """What must be taken from the best score to correct it."""
    scaled, influence_values = on_common_scale(metric, scores, influence_values)
    if metric.scale == "unknown":
        # With no scale to tame it, a wild candidate would win resamples by impossible scores.
        sizes = np.linalg.norm(influence_values, axis=1)
        is_wild = sizes > _WILD * sizes[best]
        scaled, influence_values, best = (
            scaled[~is_wild],
            influence_values[~is_wild],
            int((~is_wild[:best]).sum()),
        )
    bias = optimism(scaled, influence_values, best)
    if metric.scale in _LOSSES:
        bias = abs(scores[best] - metric.perfect) * np.expm1(bias)
    return float(bias if metric.higher_is_better else -bias)


def half_widths_from_best(
    influence_values: Floats, best: int, degrees_of_freedom: float, level: float
) -> Floats:
    """How far chance can put each candidate behind the best, whichever that turned out to be."""
    # Any of the others might have come first, so the risk is divided among them (Bonferroni).
    risk = (1 - level) / max((len(influence_values) - 1) / 2, 1)
    return np.asarray(
        t_quantile(degrees_of_freedom, 1 - risk)
        * np.linalg.norm(influence_values - influence_values[best], axis=1)
    )


def optimism(scores: Floats, influence_values: Floats, best: int) -> float:
    """What the highest score owes to having been chosen, by bootstrap bias correction.

    Tsamardinos et al. choose on a resample of the rows and score on the rest. To first order, a
    resample moves the scores by a normal amount, and moves those of the rest as far the other way.
    """
    chance = np.random.RandomState(0).standard_normal((_RESAMPLES, influence_values.shape[1]))
    # Measured from the best, a clear winner's optimism is exactly nothing.
    moves = chance @ (influence_values - influence_values[best]).T
    moves = np.vstack([moves, -moves])
    chosen = (scores + moves).argmax(axis=1)
    on_the_rest = np.mean(scores[chosen] - moves[np.arange(len(moves)), chosen])
    # Choosing does no worse than taking a candidate at random.
    return float(max(scores[best] - max(on_the_rest, scores.mean()), 0))
