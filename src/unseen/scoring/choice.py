"""The best of several scores on the same rows: by how much it leads, and how much was luck.

Each candidate's error is the sum of its row of `shifts`, whose columns are independent.
"""

import numpy as np

from unseen.core.arrays import Floats
from unseen.scoring.metrics import Metric
from unseen.scoring.variance import t_quantile

_RESAMPLES = 1000
_LOSSES = ("loss", "root", "r2")
_WILD = 3


def merits_of(metric: Metric, scores: Floats, shifts: Floats) -> tuple[Floats, Floats]:
    """Scores and shifts on a scale where higher is better and errors are about normal."""
    if metric.scale not in _LOSSES:
        sign = 1 if metric.higher_is_better else -1
        return sign * scores, sign * shifts
    losses = abs(scores - metric.perfect).clip(np.finfo(float).tiny)
    return -np.log(losses), shifts / losses[:, None] * (1 if metric.higher_is_better else -1)


def luck_of(metric: Metric, scores: Floats, shifts: Floats, best: int) -> float:
    """What must be taken from the best score to correct it."""
    merits, shifts = merits_of(metric, scores, shifts)
    if metric.scale == "unknown":
        # With no scale to tame it, a wild candidate would win resamples by impossible scores.
        sizes = np.linalg.norm(shifts, axis=1)
        is_wild = sizes > _WILD * sizes[best]
        merits, shifts, best = merits[~is_wild], shifts[~is_wild], int((~is_wild[:best]).sum())
    luck = optimism(merits, shifts, best)
    if metric.scale in _LOSSES:
        luck = abs(scores[best] - metric.perfect) * np.expm1(luck)
    return float(luck if metric.higher_is_better else -luck)


def reaches(shifts: Floats, best: int, freedom: float, level: float) -> Floats:
    """How far chance can put each candidate behind the best, whichever that turned out to be."""
    # Any of the others might have come first, so the risk is divided among them.
    risk = (1 - level) / max((len(shifts) - 1) / 2, 1)
    return np.asarray(t_quantile(freedom, 1 - risk) * np.linalg.norm(shifts - shifts[best], axis=1))


def optimism(scores: Floats, shifts: Floats, best: int) -> float:
    """What the highest score owes to having been chosen, by bootstrap bias correction.

    Tsamardinos et al. choose on a resample of the rows and score on the rest. To first order, a
    resample moves the scores by a normal amount, and moves those of the rest as far the other way.
    """
    chance = np.random.RandomState(0).standard_normal((_RESAMPLES, shifts.shape[1]))
    # Measured from the best, a clear winner's optimism is exactly nothing.
    moves = chance @ (shifts - shifts[best]).T
    moves = np.vstack([moves, -moves])
    chosen = (scores + moves).argmax(axis=1)
    on_the_rest = np.mean(scores[chosen] - moves[np.arange(len(moves)), chosen])
    # Choosing does no worse than taking a candidate at random.
    return float(max(scores[best] - max(on_the_rest, scores.mean()), 0))
