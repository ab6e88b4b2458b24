"""A later split of changed data: known rows stay in their parts, and new ones fit in round them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from unseen.core.arrays import Array, Ints
from unseen.core.design import TEST, UNPLACED, UNUSED, Period
from unseen.core.errors import UnseenError
from unseen.splitting.assign import assign
from unseen.splitting.gap import Gap
from unseen.splitting.parts import priority
from unseen.splitting.reasons import GAP, LINKS_PARTS, OTHER_PERIOD
from unseen.splitting.rows import Rows
from unseen.splitting.sizes import Weights
from unseen.splitting.units import UNLINKED, join

_MOST_OUT_OF_PERIOD = 0.2
_MOST_MOVED = 0.05
# A set of parts is a bit mask; this is the part that each mask comes to.
_PART_OF_SET = np.array([UNPLACED, 0, 1, LINKS_PARTS, 2, LINKS_PARTS, LINKS_PARTS, LINKS_PARTS])


def grow(
    rows: Rows,
    known: Ints,
    links: Sequence[Ints],
    group_homes: Sequence[Ints],
    alike: Ints,
    weights: Weights,
    gap: Gap,
    periods: Sequence[Period],
) -> Ints:
    """Each row's part, or the reason that it has none.

    `known` is the part that a row had before, and `group_homes` those that its groups had, and
    `alike` that of a row with its features. `links` join rows: by each group, and then as copies.
    """
    parts = _follow(known, links, group_homes, alike)
    if rows.time is not None:
        return _into_periods(rows, rows.time, parts, known, periods, gap)
    if (parts == UNPLACED).any():
        usable = np.flatnonzero(parts >= UNPLACED)
        unit = join([np.where(parts == UNPLACED, link, UNLINKED)[usable] for link in links])
        others = replace(rows.take(usable), unit=unit)
        parts[usable] = assign(others, weights, priority(weights), parts[usable])
    return parts


def carry(rows: Rows, earlier: Ints, links: Sequence[Ints], weights: Weights, gap: Gap) -> Ints:
    """Like `grow`, for rows whose units or times may have changed with their columns.

    A unit that now spans two parts goes to the later, so that no test row is trained on.
    """
    parts = earlier
    if rows.unit is not None and rows.time is None:
        unit, sizes, _ = rows.units()
        latest = np.full(len(sizes), UNPLACED)
        np.maximum.at(latest, unit, earlier)
        parts = latest[unit]
    periods = () if rows.time is None else periods_of(rows.time, parts)
    is_in_order = all(before.last < after.first for before, after in pairwise(periods))
    if not is_in_order or (parts != earlier)[earlier >= 0].mean() > _MOST_MOVED:
        raise UnseenError("design-conflict", "the earlier parts no longer fit the rows.")
    return grow(rows, parts, links, [], parts, weights, gap, periods)


def _as_set(parts: Ints) -> Ints:
    return np.where(parts >= 0, 1 << parts.clip(min=0), 0)


def _shared(sets: Ints, link: Ints) -> Ints:
    """For each row, the union of the sets of the rows that it is linked to."""
    union = np.zeros(int(link.max(initial=0)) + 2, np.intp)
    np.bitwise_or.at(union, link, sets)
    return np.where(link == UNLINKED, sets, union[link])


def _follow(known: Ints, links: Sequence[Ints], group_homes: Sequence[Ints], alike: Ints) -> Ints:
    """The part that its past ties each row to, if any; a row tied to two is in neither."""
    ties = _as_set(known) | _as_set(alike)
    for home in group_homes:
        ties |= _as_set(home)
    settled = (known >= 0) & (_PART_OF_SET[ties] >= 0)
    for link in links[: len(group_homes)]:
        # Where an edit has merged groups of two parts, the later part keeps the group.
        merged = _shared(np.where(settled, ties, 0), link)
        gives_way = settled & (merged >= 2 * ties)
        ties, settled = np.where(gives_way, merged, ties), settled & ~gives_way
    anchors = np.where(settled, ties, 0)
    for link in links:
        ties = np.where(settled, ties, ties | _shared(anchors, link))
    # Rows that link two parts drop out first, so that they take no other new row with them.
    loose = ~settled & (_PART_OF_SET[ties] != LINKS_PARTS)
    unit = join([np.where(loose, link, UNLINKED) for link in links])
    parts: Ints = _PART_OF_SET[ties if unit is None else _shared(ties, unit)]
    return parts


def periods_of(times: Array, parts: Ints) -> tuple[Period, ...]:
    spans = ((part, _as_numbers(times)[parts == part]) for part in range(UNUSED))
    return tuple(
        Period(part, own.min().item(), own.max().item()) for part, own in spans if len(own)
    )


def periods_by_count(known: Ints, gap: Gap) -> tuple[Period, ...]:
    """Periods in the file's order, where positions shift: each part has as many known rows."""
    positions = np.flatnonzero(known >= 0)
    periods = periods_of(positions, np.sort(known[positions]))
    if gap:
        return periods
    # A row between two periods may be an edited test row, so it joins the later one.
    later = (replace(this, first=before.last + 1) for before, this in pairwise(periods))
    return (*periods[:1], *later)


def _as_numbers(times: Array) -> Array:
    return times.astype("M8[us]").view(np.int64) if times.dtype.kind == "M" else times


def _into_periods(
    rows: Rows, times: Array, parts: Ints, known: Ints, periods: Sequence[Period], gap: Gap
) -> Ints:
    """The periods stay as they were; the first has no start, and the last no end."""
    times, period = _as_numbers(times), np.full(len(rows), periods[0].part if periods else TEST)
    for earlier, later in pairwise(periods):
        if gap:
            period[times > earlier.last] = GAP
        period[times >= later.first] = later.part
    if (known != period)[known >= 0].sum() > _MOST_OUT_OF_PERIOD * (known >= 0).sum():
        raise UnseenError(
            "time-order",
            "the study's rows are no longer in the time order that they were split in. Restore "
            "that order, or give --resplit to cut the data afresh.",
        )
    if rows.unit is not None:
        # A new unit goes to the period that holds most of its rows, the later of equals.
        unit, sizes, _ = rows.units()
        counts = np.zeros((len(sizes), 3), np.intp)
        np.add.at(counts, (unit[period >= 0], period[period >= 0]), 1)
        parts = np.where(parts == UNPLACED, TEST - counts[:, ::-1].argmax(axis=1)[unit], parts)
    strayed = (parts >= 0) & (period >= 0) & (parts != period)
    return np.where(strayed, OTHER_PERIOD, np.where(parts == LINKS_PARTS, parts, period))
