"""One model's score less another's on the same rows, with the interval of that difference."""

import math

import numpy as np

from unseen.core.estimate import Estimate
from unseen.scoring.intervals import LEVEL, Scores
from unseen.scoring.measured import Measured
from unseen.scoring.metrics import Metric
from unseen.scoring.variance import SamplingError, t_quantile

# On one table, honest models seldom differ by more than this share of the error.
SUSPECT_SHARE = 0.8
# How far an interval extends below and above its value.
type Margins = tuple[float, float]


def difference(metric: Metric, ours: Scores, theirs: Scores) -> Estimate:
    one, other = ours.estimate(metric), theirs.estimate(metric)
    if one.value is None or other.value is None:
        return one if one.value is None else other
    value, note = one.value - other.value, one.note or other.note
    if one.low is None or other.low is None:
        return Estimate(value, None, None, LEVEL, "none", one.n, note)
    if metric.scale == "unknown":
        by_block = ours.influence_values(metric), theirs.influence_values(metric)
        error = ours.jackknife_error(np.subtract(*by_block))  # type: ignore[arg-type]
        assert error is not None
        below = above = error.half_width
    else:
        error, below, above = _paired_margins(metric, ours, theirs, _margins(one), _margins(other))
    most = 1 if metric.scale in ("share", "f1") else math.inf
    low, high = max(value - below, -most), min(value + above, most)
    is_reliable = one.is_reliable and other.is_reliable
    return Estimate(value, low, high, LEVEL, ours.named("paired", error), one.n, note, is_reliable)


def _margins(score: Estimate) -> Margins:
    assert score.value is not None and score.low is not None and score.high is not None
    return score.value - score.low, score.high - score.value


def _paired_margins(
    metric: Metric, ours: Scores, theirs: Scores, our_margins: Margins, their_margins: Margins
) -> tuple[SamplingError, float, float]:
    """Combine the two scores' intervals and their correlation, after Newcombe (1998)."""
    a, b, level = ours.measured(metric), theirs.measured(metric), ours.level
    both = Measured.of(a.value - b.value, a.influence - b.influence, a.rows, a.row_weights)
    error, *own = (
        ours.dependence.sampling_error(m, level) or SamplingError(0) for m in (both, a, b)
    )
    first, second = (each.half_width for each in own)
    correlation = 0.0
    if 0 < first * second < math.inf and error.half_width < math.inf:
        covariance = (first**2 + second**2 - error.half_width**2) / 2
        correlation = float(np.clip(covariance / (first * second), -1, 1))
    if not b.variance and theirs.is_constant and metric.needs != "values":
        # A constant's AUC or recall is the same on any rows.
        their_margins = 0, 0
    (one, our_skew), (other, their_skew) = map(_half_width_and_skew, (our_margins, their_margins))
    half_width = math.sqrt(max(one**2 + other**2 - 2 * correlation * one * other, 0))
    # Each score passes on its skew by the cube of its correlation with the difference.
    our_part, their_part = (
        abs(x - correlation * y) / (half_width or 1) for x, y in ((one, other), (other, one))
    )
    skew = our_part**3 * our_skew - their_part**3 * their_skew
    # Skew may shorten a side by no greater a share than it does in the scores' own intervals.
    pairs = (our_margins, first), (their_margins, second)
    shares = [min(margins) / symmetric for margins, symmetric in pairs if symmetric]
    least = min(error.half_width, half_width) * min([1, *shares])
    below, above = max(half_width - skew, least), max(half_width + skew, least)
    # Models that agree on all these rows could still differ on a few others.
    z = t_quantile(math.inf, level)
    if metric.scale in ("share", "f1"):
        for_unseen_rows = z / max(a.trials, 1) * max(correlation, 0)
    else:
        miss_loss = math.sqrt(a.miss_loss) if metric.scale == "root" else a.miss_loss
        for_unseen_rows = miss_loss * z**2 / max(a.rows, 1) * ours.agreement(theirs)
    return error, math.hypot(below, for_unseen_rows), math.hypot(above, for_unseen_rows)


def _half_width_and_skew(margins: Margins) -> tuple[float, float]:
    return (margins[0] + margins[1]) / 2, (margins[1] - margins[0]) / 2
