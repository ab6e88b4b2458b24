"""Folds: the same splitter with equal bins, or a walk forward in time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from unseen.core.arrays import Array, Ints, redraw
from unseen.core.errors import UnseenError, counted
from unseen.splitting.assign import assign
from unseen.splitting.gap import Gap
from unseen.splitting.horizon import Horizon
from unseen.splitting.rows import Rows
from unseen.splitting.strata import Stratifier, stratified
from unseen.splitting.time import cut_times, keep_units_whole, periods

type Fold = tuple[Ints, Ints]


def make_folds(
    rows: Rows,
    by: Sequence[Stratifier],
    count: int,
    gap: Gap,
    repeats: int = 1,
    horizon: Horizon | None = None,
) -> Iterator[Fold]:
    """The positions to fit on and to score on. As many folds as units leaves out one at a time."""
    if rows.time is not None:
        yield from _walk_forward(rows, rows.time, count, gap, horizon)
        return
    units = rows.unit_count()
    if count > units or units < 2:
        raise UnseenError(
            "too-few-rows",
            f"{counted(units, 'row' if rows.unit is None else 'separate group')} cannot fill "
            f"{max(count, 2)} folds. Give fewer folds, or more data.",
        )
    weights = [1] * count
    rows = stratified(rows, by, weights)
    bins: Ints
    for repeat in range(repeats):
        if count == units:
            unit, _, draws = rows.units()
            bins = np.argsort(np.argsort(draws))[unit]
        else:
            bins = assign(replace(rows, draw=redraw(rows.draw, repeat)), weights)
        for fold in range(count):
            held_out = bins == fold
            yield np.flatnonzero(~held_out), np.flatnonzero(held_out)


def _starts(ordered: Array, count: int, horizon: Horizon | None) -> Array:
    """The last periods of that length that have a past; or else periods with equally many rows."""
    if horizon:
        ends = [horizon.before(ordered, back) for back in range(count, 0, -1)]
        first = np.unique(ordered.searchsorted(np.array(ends), "right"))
        # A fold is fitted on at least half as many rows as the last is scored on.
        first = first[first >= max((len(ordered) - first[-1]) / 2, 1)]
        if len(first):
            return np.asarray(ordered[first])
    return cut_times(ordered, np.full(count + 1, 1 / (count + 1)))


def _walk_forward(
    rows: Rows, times: Array, count: int, gap: Gap, horizon: Horizon | None
) -> Iterator[Fold]:
    """Cut time into one period more than the folds; score each but the first on its past."""
    starts = _starts(np.sort(times), count, horizon)
    period = periods(times, starts, Gap())
    for fold in range(len(starts)):
        so_far = np.flatnonzero(period <= fold + 1)
        side = periods(times[so_far], starts[fold : fold + 1], gap)
        if rows.unit is not None:
            shares = np.array([fold + 1, 1]) / (fold + 2)
            fresh = replace(rows, draw=redraw(rows.draw, fold)).take(so_far)
            side = keep_units_whole(fresh, side, shares)
        if not (side == 0).any():
            raise UnseenError(
                "empty-part",
                f"fold {fold + 1} has no earlier rows to fit on. Give fewer folds"
                f"{' or a shorter gap' if gap else ', or a validation part'}.",
            )
        yield so_far[side == 0], so_far[side == 1]
