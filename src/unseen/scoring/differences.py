"""One model's score less another's on the same rows, with the interval of that difference."""

import math

import numpy as np

from unseen.core.estimate import Estimate
from unseen.scoring.intervals import LEVEL, Scores
from unseen.scoring.measured import Measured
from unseen.scoring.metrics import Metric
from unseen.scoring.variance import Spread, t_quantile

type Arms = tuple[float, float]


def difference(metric: Metric, ours: Scores, theirs: Scores) -> Estimate:
    one, other = ours.estimate(metric), theirs.estimate(metric)
    if one.value is None or other.value is None:
        return one if one.value is None else other
    gap, note = one.value - other.value, one.note or other.note
    if one.low is None or other.low is None:
        return Estimate(gap, None, None, LEVEL, "none", one.n, note)
    if metric.scale == "unknown":
        shifts = ours.shifts(metric), theirs.shifts(metric)
        spread = ours.jackknife_spread(np.subtract(*shifts))  # type: ignore[arg-type]
        assert spread is not None
        down = up = spread.reach
    else:
        spread, down, up = _paired_arms(metric, ours, theirs, _arms(one), _arms(other))
    most = 1 if metric.scale in ("share", "f1") else math.inf
    low, high = max(gap - down, -most), min(gap + up, most)
    return Estimate(
        gap,
        low,
        high,
        LEVEL,
        ours.named("paired", spread),
        one.n,
        note,
        one.is_reliable and other.is_reliable,
    )


def _arms(score: Estimate) -> Arms:
    assert score.value is not None and score.low is not None and score.high is not None
    return score.value - score.low, score.high - score.value


def _paired_arms(
    metric: Metric, ours: Scores, theirs: Scores, our_arms: Arms, their_arms: Arms
) -> tuple[Spread, float, float]:
    """Newcombe's way: put each score's own arms together, allowing for how the two move as one."""
    a, b, level = ours.measured(metric), theirs.measured(metric), ours.level
    both = Measured.of(a.value - b.value, a.influence - b.influence, a.rows, a.bearing)
    spread, *own = (ours.dependence.spread(each, level) or Spread(0) for each in (both, a, b))
    first, second = (each.reach for each in own)
    alike = 0.0
    if 0 < first * second < math.inf and spread.reach < math.inf:
        alike = float(
            np.clip((first**2 + second**2 - spread.reach**2) / (2 * first * second), -1, 1)
        )
    if not b.variance and theirs.is_constant:
        # A constant's AUC or recall is the same on any rows.
        their_arms = 0, 0
    (one, our_lean), (other, their_lean) = _mean_and_lean(our_arms), _mean_and_lean(their_arms)
    reach = math.sqrt(max(one**2 + other**2 - 2 * alike * one * other, 0))
    # Each score lends its skew to the difference so far as the two move together.
    our_say, their_say = (
        abs(x - alike * y) / (reach or 1) for x, y in ((one, other), (other, one))
    )
    lean = our_say**3 * our_lean - their_say**3 * their_lean
    # No arm is cut shorter, against its plain reach, than the scores' own are.
    shares = [min(arms) / each for arms, each in ((our_arms, first), (their_arms, second)) if each]
    least = min(spread.reach, reach) * min([1, *shares])
    down, up = max(reach - lean, least), max(reach + lean, least)
    # Models that agree on all these rows could still differ on a few others.
    z = t_quantile(math.inf, level)
    if metric.scale in ("share", "f1"):
        unmet = z / max(a.trials, 1) * max(alike, 0)
    else:
        miss = math.sqrt(a.miss) if metric.scale == "root" else a.miss
        unmet = miss * z**2 / max(a.rows, 1) * ours.agreement(theirs)
    return spread, math.hypot(down, unmet), math.hypot(up, unmet)


def _mean_and_lean(arms: Arms) -> tuple[float, float]:
    return (arms[0] + arms[1]) / 2, (arms[1] - arms[0]) / 2
