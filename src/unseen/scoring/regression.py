"""Metrics for predicted numbers."""

import numpy as np

from unseen.scoring.measured import Case, Measured, Undefined, mean_of


def mse(case: Case) -> Measured:
    return mean_of((case.truth - case.predicted.values) ** 2, case.weight)


def rmse(case: Case) -> Measured:
    squared = mse(case)
    root = squared.value**0.5
    return Measured(root, squared.influence / (2 * root or 1))


def mae(case: Case) -> Measured:
    return mean_of(np.abs(case.truth - case.predicted.values), case.weight)


def r2(case: Case) -> Measured:
    if np.ptp(case.truth[case.weight > 0]) == 0:
        raise Undefined("the true values are all the same")
    error, spread = (
        mse(case),
        mean_of((case.truth - np.average(case.truth, weights=case.weight)) ** 2, case.weight),
    )
    if not 0 < spread.value < np.inf:
        raise Undefined("the true values are too small or too large to square")
    ratio = error.value / spread.value
    return Measured(1 - ratio, (ratio * spread.influence - error.influence) / spread.value)
