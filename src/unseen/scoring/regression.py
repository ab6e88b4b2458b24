"""Metrics for predicted numbers."""

from dataclasses import replace

import numpy as np

from unseen.core.arrays import Floats
from unseen.scoring.measured import Case, Measured, Undefined

# Past it, the variance of R² overflows.
_LARGEST_RATIO = 1e60
# Set by simulation. R² needs less, since its denominator has large values where its errors do.
_SKEWNESS_OF_MSE, _SKEWNESS_OF_R2 = 1.75, 1.5


def mean(case: Case) -> Measured:
    return case.mean_of(case.predicted.values)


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
    return replace(measured, miss_loss=measured.value or case.once(_variance).value ** 0.5)


def r2(case: Case) -> Measured:
    counted = case.y_true if case.given_weight is None else case.y_true[case.weight > 0]
    if counted[0] == counted[-1] and np.ptp(counted) == 0:
        raise Undefined("the true values are all the same")
    error, variance = mse(case), case.once(_variance)
    if not 0 < variance.value < np.inf:
        raise Undefined("the true values are too small or too large to square")
    if error.value > _LARGEST_RATIO * variance.value:
        raise Undefined("the errors are out of all proportion to the true values")
    ratio = error.value / variance.value
    influence = ratio * variance.influence
    influence -= error.influence
    influence /= variance.value
    return Measured.of(
        1 - ratio,
        influence,
        error.rows,
        error.row_weights,
        miss_loss=ratio or 1,
        skewness=_SKEWNESS_OF_R2,
    )


def misses(case: Case) -> Floats:
    errors = np.subtract(case.y_true, case.predicted.values, dtype=float)
    return np.asarray(np.abs(errors, out=errors))


def _mse(case: Case) -> Measured:
    measured = case.mean_of(case.once(misses) ** 2)
    # Where no row is wrong, a bad one is taken to be as wrong as the mean would be.
    return replace(
        measured, miss_loss=measured.value or case.once(_variance).value, skewness=_SKEWNESS_OF_MSE
    )


def _variance(case: Case) -> Measured:
    distances = case.y_true - np.average(case.y_true, weights=case.given_weight)
    return case.mean_of(np.square(distances, out=distances))
