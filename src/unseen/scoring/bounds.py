"""From a score's spread to the ends of its interval, on the scale that suits the metric."""

import math
from dataclasses import replace

from scipy.special import betaincinv

from unseen.scoring.measured import Measured
from unseen.scoring.metrics import Metric
from unseen.scoring.variance import Spread, t_quantile

# Few clusters, if they lack a bad one, look both better and steadier than they are. This much over
# their degrees of freedom is added to the far arm, as a share of the reach between clusters.
_LEAN_OF_CLUSTERS, _FEWEST_FREEDOM = 3.5, 3
_LEAN_OF_ODDS = 0.75
# With this many misses, they and the count of clusters have an equal say in the number of trials.
_TELLING_MISSES = 3
_FEW_HITS = 3


def bounds(
    metric: Metric, measured: Measured, spread: Spread, level: float
) -> tuple[float, float, str]:
    """The ends, and the method's name."""
    value = measured.value
    if metric.scale == "unknown":
        return value - spread.reach, value + spread.reach, "jackknife t"
    if metric.scale in ("share", "f1"):
        low, high, method = (_share if metric.scale == "share" else _f1)(measured, spread, level)
        # A class with no row could have any score.
        known = 1 - measured.unknown
        return low * known, min(high * known + measured.unknown + measured.shortfall, 1), method
    if metric.scale == "root":
        low, high = _loss(*_mapped(measured, spread, value**2, 2 * value), level)
        return math.sqrt(low), math.sqrt(high), "skewed t"
    if metric.scale == "r2":
        low, high = _loss(*_mapped(measured, spread, 1 - value, 1), level)
        return 1 - high, 1 - low, "skewed t"
    return *_loss(measured, spread, level), "skewed t"


def _share(measured: Measured, spread: Spread, level: float) -> tuple[float, float, str]:
    return *_of_trials(measured, spread, level), "Wilson"


def _f1(measured: Measured, spread: Spread, level: float) -> tuple[float, float, str]:
    """F1 is no share of trials, but the Jaccard index that it maps to is."""
    rest = 2 - measured.value
    low, high = _of_trials(*_mapped(measured, spread, measured.value / rest, 2 / rest**2), level)
    return 2 * low / (1 + low), 2 * high / (1 + high), "Wilson on the Jaccard index"


def _mapped(
    measured: Measured, spread: Spread, value: float, slope: float
) -> tuple[Measured, Spread]:
    mapped = replace(measured, value=value, variance=measured.variance * slope**2)
    return mapped, replace(spread, reach=spread.reach * slope)


def _loss(measured: Measured, spread: Spread, level: float) -> tuple[float, float]:
    loss, reach, rows = max(measured.value, 0), spread.reach, measured.rows
    clusters = min(spread.clusters, rows)
    worth = min(1.5 * clusters, rows) if spread.over == "time" else math.sqrt(rows * clusters)
    # As in Wilson's interval, a few rows could be bad although none of these is.
    unmet = measured.miss * t_quantile(math.inf, level) ** 2 / worth
    if not loss:
        return 0.0, unmet
    of_rows = measured.lean * reach * min(reach / loss, 1)
    of_clusters = _between(measured, spread, level) * _lean(spread)
    return loss * math.exp(-reach / loss), loss + reach + max(of_rows, of_clusters, unmet)


def _of_trials(measured: Measured, spread: Spread, level: float) -> tuple[float, float]:
    share, most = min(max(measured.value, 0), 1), measured.trials
    if most <= 0:
        return 0.0, 1.0
    # With no miss to learn from, a cluster counts as one trial.
    doubt = 1 / (1 + min(share, 1 - share) * most / _TELLING_MISSES)
    trials, per_trial = (
        most ** (1 - doubt) * min(spread.clusters, most) ** doubt,
        share * (1 - share),
    )
    variance = (
        (spread.reach / t_quantile(math.inf, level)) ** 2 if spread.over else measured.variance
    )
    if per_trial < 1e-12 or not variance:
        return _wilson(share, trials, level)
    low, high = _wilson(share, min(trials, max(per_trial / variance, 1)), level)
    if between := _between(measured, spread, level):
        # Clusters differ in their odds, which stretches the arm towards a half.
        stretch = _lean(spread) + _LEAN_OF_ODDS * min(between / per_trial, 1)
        inward = between * (1 + abs(2 * share - 1) * stretch)
        own_low, own_high = _wilson(share, most, level)
        if share > 0.5:
            low = max(min(low, share - math.hypot(inward, share - own_low)), 0)
        else:
            high = min(max(high, share + math.hypot(inward, own_high - share)), 1)
    return low, high


def _between(measured: Measured, spread: Spread, level: float) -> float:
    """The part of the reach that dependence adds."""
    own = t_quantile(math.inf, level) ** 2 * measured.variance
    return math.sqrt(max(spread.reach**2 - own, 0)) if spread.over else 0


def _lean(spread: Spread) -> float:
    return _LEAN_OF_CLUSTERS / max(spread.freedom, _FEWEST_FREEDOM)


def _wilson(share: float, trials: float, level: float) -> tuple[float, float]:
    return _wilson_low(share, trials, level), 1 - _wilson_low(1 - share, trials, level)


def _wilson_low(share: float, trials: float, level: float) -> float:
    z = t_quantile(math.inf, level)
    reach = z * math.sqrt(share * (1 - share) / trials + z**2 / (4 * trials**2))
    low = max((share + z**2 / (2 * trials) - reach) / (1 + z**2 / trials), 0.0)
    hits = share * trials
    if 0 < hits <= _FEW_HITS + 1e-9:
        # Brown, Cai and DasGupta: after a hit or two, Wilson's bound is too high.
        return min(low, float(betaincinv(hits, trials - hits + 1, 1 - level)))
    return low
