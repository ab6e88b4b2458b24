"""About how wide a test set's interval will be, from its size alone."""

import math

import numpy as np

from unseen.core.arrays import Floats, Ints
from unseen.core.results import Forecast
from unseen.scoring.measured import effective_count
from unseen.tasks.base import Task

# A fair model's score, and the usual part of its errors that a group's rows have in common.
# Both are round assumptions, which docs/scores.md states.
_SCORE, _WITHIN_GROUPS = 0.8, 0.2


def forecast(task: Task, known: Ints, unit: Ints | None, weight: Floats) -> Forecast | None:
    """`known` are the training rows' targets; `unit` and `weight` are of the test rows."""
    rows = effective_count(weight)
    clusters = rows if unit is None else effective_count(np.bincount(unit, weight).astype(float))
    if clusters < 2:
        return None
    worth = rows / (1 + (rows / clusters - 1) * _WITHIN_GROUPS)
    metric, variance = task.typical_variance(known, _SCORE)
    # Student's quantile by its series, since importing SciPy would double the time of a split.
    degrees_of_freedom = clusters - 1
    quantile = 1.96 + 2.37 / degrees_of_freedom + 2.82 / degrees_of_freedom**2
    return Forecast(metric, _SCORE, min(quantile * math.sqrt(variance / worth), 1))
