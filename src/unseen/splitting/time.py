"""Splits in time order, with or without groups."""

from collections.abc import Sequence

import numpy as np

from unseen.core.arrays import Array, Floats, Hashes, Ints
from unseen.core.errors import UnseenError, counted
from unseen.splitting.gap import Gap
from unseen.splitting.reasons import GAP, OTHER_PERIOD
from unseen.splitting.rows import Rows


def by_time(rows: Rows, times: Array, weights: Sequence[int], gap: Gap, exact: bool) -> Ints:
    """Each row's bin, earliest first, or the reason that it has none. `exact` cuts do not move."""
    shares = np.array(weights, float) / sum(weights)
    ordered = np.sort(times)
    if rows.unit is None:
        return periods(times, cut_times(ordered, shares), gap)
    # Groups that last throughout lose rows to both rules. Cutting time nearer to the square roots
    # of the shares then keeps the most; groups that come and go need no such allowance.
    roots = np.sqrt(shares) / np.sqrt(shares).sum()
    best, best_merit = None, -np.inf
    for blend in (0,) if exact else (0, 1 / 3, 2 / 3, 1):
        period = periods(times, cut_times(ordered, shares + blend * (roots - shares)), gap)
        bins = keep_units_whole(rows, period, shares)
        kept = np.bincount(bins[bins >= 0], minlength=len(shares))
        merit = kept.sum() - 3 * abs(kept - shares * kept.sum()).sum() - 9 * len(rows) * (0 in kept)
        if merit > best_merit:
            best, best_merit = bins, merit
    assert best is not None
    return best


def cut_times(ordered: Array, shares: Floats) -> Array:
    """The time at which each bin after the first starts. Equal times never straddle a cut."""
    changes = np.flatnonzero(ordered[1:] != ordered[:-1]) + 1
    cuts = len(shares) - 1
    if len(changes) < cuts:
        raise UnseenError(
            "too-few-rows",
            f"{counted(len(changes) + 1, 'different time')} cannot fill {cuts + 1} periods. "
            "Give a finer time column, or fewer parts or folds.",
        )
    wanted = shares.cumsum()[:-1] * len(ordered)
    nearest = ((changes[1:] + changes[:-1]) / 2).searchsorted(wanted)
    # No two cuts may fall together, and each leaves room for those after it.
    steps = np.arange(cuts)
    chosen = np.maximum.accumulate((nearest - steps).clip(0, len(changes) - cuts)) + steps
    starts: Array = ordered[changes[chosen]]
    return starts


def periods(times: Array, starts: Array, gap: Gap) -> Ints:
    period = starts.searchsorted(times, "right")
    for start in starts if gap else ():
        period[gap.covers(times, start)] = GAP
    return period


def keep_units_whole(rows: Rows, period: Ints, shares: Floats) -> Ints:
    """Give each unit one period, and set aside its rows in the others."""
    unit, sizes, draws = rows.units()
    timed = period >= 0
    counts = np.bincount(unit[timed] * len(shares) + period[timed], None, len(sizes) * len(shares))
    home = _homes(counts.reshape(len(sizes), -1), draws, shares)
    return np.where(timed & (period != home[unit]), OTHER_PERIOD, period)


def _homes(counts: Ints, draws: Hashes, shares: Floats) -> Ints:
    """From the last period back, take the units that lie most within it until it has its share."""
    bins = range(len(shares) - 1, 0, -1)
    so_far = counts.cumsum(axis=1)
    # Coarse steps, so that among much alike units it is chance that chooses.
    within = np.floor(4 * counts / np.maximum(so_far, 1))
    queues = {at: np.lexsort((draws, -within[:, at])) for at in bins}
    kept = float(counts.sum())
    for _ in range(8):
        home = np.zeros(len(counts), np.intp)
        for at in bins:
            queue = queues[at][((home == 0) & (counts[:, at] > 0))[queues[at]]]
            sizes = counts[queue, at]
            wanted = np.count_nonzero(sizes.cumsum() - sizes / 2 < shares[at] * kept)
            nowhere_earlier = np.count_nonzero(within[queue, at] == 4)
            spare = np.count_nonzero((home == 0) & (so_far[:, at] > 0)) - at
            home[queue[: max(min(wanted, spare), nowhere_earlier, 1)]] = at
        kept = (kept + counts[np.arange(len(counts)), home].sum()) / 2
    return home
