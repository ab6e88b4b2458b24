"""Metrics for predicted numbers."""

from dataclasses import replace

import numpy as np

from unseen.core.arrays import Floats
from unseen.scoring.measured import Case, Measured, Undefined

# Past it, the variance of R² overflows.
_LARGEST_RATIO = 1e60


def mse(case: Case) -> Measured:
    return case.once(_mse)


def rmse(case: Case) -> Measured:
    squared = mse(case)
    root = squared.value**0.5
    slope = 1 / (2 * root or 1)
    return replace(
        squared,
        value=root,
        influence=squared.influence * slope,
        variance=squared.variance * slope**2,
    )


def mae(case: Case) -> Measured:
    measured = case.mean_of(case.once(misses))
    return replace(measured, miss=measured.value or case.once(_spread).value ** 0.5)


def r2(case: Case) -> Measured:
    counted = case.truth if case.given_weight is None else case.truth[case.weight > 0]
    if counted[0] == counted[-1] and np.ptp(counted) == 0:
        raise Undefined("the true values are all the same")
    error, spread = mse(case), case.once(_spread)
    if not 0 < spread.value < np.inf:
        raise Undefined("the true values are too small or too large to square")
    if error.value > _LARGEST_RATIO * spread.value:
        raise Undefined("the errors are out of all proportion to the true values")
    ratio = error.value / spread.value
    influence = ratio * spread.influence
    influence -= error.influence
    influence /= spread.value
    return Measured.of(1 - ratio, influence, error.rows, error.bearing, miss=ratio or 1, lean=1.5)


def misses(case: Case) -> Floats:
    errors = np.subtract(case.truth, case.predicted.values, dtype=float)
    return np.asarray(np.abs(errors, out=errors))


def _mse(case: Case) -> Measured:
    measured = case.mean_of(case.once(misses) ** 2)
    # Where no row is wrong, a bad one is taken to be as wrong as the mean would be.
    return replace(measured, miss=measured.value or case.once(_spread).value, lean=1.75)


def _spread(case: Case) -> Measured:
    distances = case.truth - np.average(case.truth, weights=case.given_weight)
    return case.mean_of(np.square(distances, out=distances))
