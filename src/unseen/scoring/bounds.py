"""From a score and its sampling error to the bounds of its interval.

A symmetric interval, the value plus or minus a half-width, covers too seldom on small test sets:
shares are confined between 0 and 1, and losses are skewed to the right. So the metric's `scale`
picks one of two methods, and other scales are mapped to those by the delta method:

- A share, such as accuracy or AUC, gets Wilson's (1927) score interval on an effective number of
  trials. F1 gets that of the Jaccard index, which is a share.
- A loss, such as MAE, gets a t interval with a raised upper bound. RMSE gets that of its square,
  and R² that of 1 - R².

With groups or time, few clusters add a bias of their own: a sample that lacks a bad cluster looks
both better and steadier than the population. Both methods then widen one side. The constants for
that are no theory; they were fitted by simulation (benchmarks/interval_coverage.py).
"""

import math
from dataclasses import replace

from scipy.special import betaincinv

from unseen.scoring.measured import Measured
from unseen.scoring.metrics import Metric
from unseen.scoring.variance import SamplingError, t_quantile

type Bounds = tuple[float, float]

# By simulation. One side is widened by this over the degrees of freedom, as a share of the
# half-width between clusters; for a share, also by up to the second, as clusters differ more.
_FEW_CLUSTERS_SKEW, _UNEQUAL_ODDS_SKEW = 3.5, 0.75
_FEWEST_DEGREES_OF_FREEDOM = 3
# By simulation. With this many failures, the effective trials are the geometric mean of the rows
# and the clusters; and a stretch of time is worth this many independent rows.
_TELLING_FAILURES, _ROWS_A_STRETCH = 3, 1.5
# Up to so many successes, Wilson's lower bound is too high (Brown, Cai and DasGupta 2001).
_FEW_SUCCESSES = 3


def bounds(
    metric: Metric, measured: Measured, error: SamplingError, level: float
) -> tuple[float, float, str]:
    """The lower and upper bound, and the method's name."""
    value = measured.value
    match metric.scale:
        case "share":
            low, high = _share_bounds(measured, error, level)
            return *_allowing_for_classes(low, high, measured), "Wilson"
        case "f1":
            jaccard, slope = value / (2 - value), 2 / (2 - value) ** 2
            ends = _share_bounds(*_by_delta_method(measured, error, jaccard, slope), level)
            low, high = (2 * end / (1 + end) for end in ends)
            return *_allowing_for_classes(low, high, measured), "Wilson on the Jaccard index"
        case "loss":
            return *_loss_bounds(measured, error, level), "skewed t"
        case "root":
            low, high = _loss_bounds(*_by_delta_method(measured, error, value**2, 2 * value), level)
            return math.sqrt(low), math.sqrt(high), "skewed t"
        case "r2":
            low, high = _loss_bounds(*_by_delta_method(measured, error, 1 - value, 1), level)
            return 1 - high, 1 - low, "skewed t"
    method = "t" if metric.scale == "mean" else "jackknife t"
    return value - error.half_width, value + error.half_width, method


def _by_delta_method(
    measured: Measured, error: SamplingError, value: float, slope: float
) -> tuple[Measured, SamplingError]:
    """The same score on another scale, on which it is `value` and changes by `slope`."""
    mapped = replace(measured, value=value, variance=measured.variance * slope**2)
    return mapped, replace(error, half_width=error.half_width * slope)


def _allowing_for_classes(low: float, high: float, measured: Measured) -> Bounds:
    """For a mean over classes. The `unknown` share of them has no row, and could score 0 or 1.

    F1 runs low in small classes, by `shortfall`, which the upper bound makes up for.
    """
    known = 1 - measured.unknown
    return low * known, min(high * known + measured.unknown + measured.shortfall, 1)


def _loss_bounds(measured: Measured, error: SamplingError, level: float) -> Bounds:
    """The upper bound is the t interval's, plus the largest of three allowances."""
    loss, half_width, rows = max(measured.value, 0), error.half_width, measured.rows
    clusters = min(error.clusters, rows)
    in_time = error.over == "time"
    effective_rows = (
        min(_ROWS_A_STRETCH * clusters, rows) if in_time else math.sqrt(rows * clusters)
    )
    # As in Wilson's interval, z² of n rows could each lose `miss_loss`, though none seen does.
    for_unseen_misses = measured.miss_loss * _z(level) ** 2 / effective_rows
    if not loss:
        return 0.0, for_unseen_misses
    # A larger true loss would have a proportionally larger half-width h. Solving
    # high = loss + h * high / loss gives loss + h + h² / loss + ..., and this is that third term.
    for_skewness = measured.skewness * half_width * min(half_width / loss, 1)
    for_few_clusters = _between_clusters(measured, error, level) * _few_clusters_skew(error)
    # On the log scale, the lower bound stays above 0.
    low = loss * math.exp(-half_width / loss)
    return low, loss + half_width + max(for_skewness, for_few_clusters, for_unseen_misses)


def _share_bounds(measured: Measured, error: SamplingError, level: float) -> Bounds:
    share, most_trials = min(max(measured.value, 0), 1), measured.trials
    if most_trials <= 0:
        return 0.0, 1.0
    # With no failure, the variance shows nothing, and a cluster counts as one trial. As failures
    # (or successes, if those are rarer) add up, the count moves towards that of the rows.
    shrinkage = 1 / (1 + min(share, 1 - share) * most_trials / _TELLING_FAILURES)
    trials = most_trials ** (1 - shrinkage) * min(error.clusters, most_trials) ** shrinkage
    variance_of_one = share * (1 - share)
    variance = (error.half_width / _z(level)) ** 2 if error.over else measured.variance
    if variance_of_one < 1e-12 or not variance:
        return _wilson(share, trials, level)
    # No more trials than would give the observed variance: Kish's (1965) effective sample size.
    low, high = _wilson(share, min(trials, max(variance_of_one / variance, 1)), level)
    if not (between := _between_clusters(measured, error, level)):
        return low, high
    # Clusters differ on the scale of odds, which widens the side that faces a half: not at all at a
    # share of a half, and by `skew` at 0 or 1. That error and the rows' own add as squares.
    skew = _few_clusters_skew(error) + _UNEQUAL_ODDS_SKEW * min(between / variance_of_one, 1)
    inward = between * (1 + abs(2 * share - 1) * skew)
    own_low, own_high = _wilson(share, most_trials, level)
    if share > 0.5:
        return max(min(low, share - math.hypot(inward, share - own_low)), 0), high
    return low, min(max(high, share + math.hypot(inward, own_high - share)), 1)


def _between_clusters(measured: Measured, error: SamplingError, level: float) -> float:
    """The part of the half-width that dependence adds to that of independent rows."""
    of_rows = _z(level) ** 2 * measured.variance
    return math.sqrt(max(error.half_width**2 - of_rows, 0)) if error.over else 0


def _few_clusters_skew(error: SamplingError) -> float:
    return _FEW_CLUSTERS_SKEW / max(error.degrees_of_freedom, _FEWEST_DEGREES_OF_FREEDOM)


def _wilson(share: float, trials: float, level: float) -> Bounds:
    return _wilson_low(share, trials, level), 1 - _wilson_low(1 - share, trials, level)


def _wilson_low(share: float, trials: float, level: float) -> float:
    z = _z(level)
    half_width = z * math.sqrt(share * (1 - share) / trials + z**2 / (4 * trials**2))
    low = max((share + z**2 / (2 * trials) - half_width) / (1 + z**2 / trials), 0.0)
    successes = share * trials
    if 0 < successes <= _FEW_SUCCESSES + 1e-9:
        # The exact one-sided bound of Clopper and Pearson (1934).
        return min(low, float(betaincinv(successes, trials - successes + 1, 1 - level)))
    return low


def _z(level: float) -> float:
    return t_quantile(math.inf, level)
