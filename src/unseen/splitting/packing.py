"""Whole units, or rows with several labels, into bins: a random deal, evened out by swaps."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from unseen.core.arrays import (
    Floats,
    Hashes,
    Ints,
    blocks,
    dense_codes,
    draws_by_position,
    narrow_codes,
    redraw,
)
from unseen.core.design import UNPLACED
from unseen.splitting.quotas import shortfall
from unseen.splitting.rows import Rows
from unseen.splitting.swaps import Packing

# With few units, swaps can stall far from the best packing, and fresh deals are cheap.
_FEW_UNITS, _DEALS_OF_FEW = 100, 6
_ROWS_AT_ONCE = 1 << 21


def pack(rows: Rows, weights: Sequence[int], priority: Sequence[int], placed: Ints | None) -> Ints:
    unit, sizes, draws = rows.units()
    # From here on units go in the order of their draws, so the rows' order cannot matter.
    order = np.argsort(draws)
    position = np.empty(len(order), unit.dtype)
    position[order] = np.arange(len(order))
    unit, sizes, draws = position[unit], sizes[order], draws[order]
    tally = _tally(rows, unit, sizes)
    fixed = np.full(len(sizes), UNPLACED)
    if placed is not None:
        np.maximum.at(fixed, unit, placed)
    free = fixed == UNPLACED
    if not free.any():
        return np.asarray(fixed[unit])
    held = np.bincount(fixed[~free], sizes[~free], len(weights)).astype(np.int64).tolist()
    claims = shortfall(int(sizes[free].sum()), weights, held)
    cuts = np.cumsum([claim / sum(claims) for claim in claims])[:-1]
    rarest = _rarest_stratum(tally)[free]

    packings = []
    for attempt in range(_DEALS_OF_FEW if len(rarest) <= _FEW_UNITS else 1):
        bins = fixed.copy()
        bins[free] = _deal(redraw(draws[free], attempt), rarest, sizes[free], cuts)
        packings.append(Packing(tally, bins, free, weights, priority, rows.are_classes))
        packings[-1].even_out()
        if packings[-1].is_even():
            break
    best: Ints = min(packings, key=Packing.fault).bins.astype(np.min_scalar_type(-len(weights)))
    return best[unit]


def _tally(rows: Rows, unit: Ints, sizes: Ints) -> Any:
    """A sparse table of each unit's rows: in all in column 0, and then by stratum."""
    owner, stratum = unit[:0], unit[:0]
    if rows.strata is not None and rows.strata.ndim == 2:
        row, label = np.nonzero(rows.strata)
        owner, stratum = unit[row], dense_codes(label)[0]
    elif rows.strata is not None:
        owner, stratum = unit, narrow_codes(rows.strata)[0]
    shape, each = (len(sizes), int(stratum.max(initial=-1)) + 2), np.arange(len(sizes))
    tally = csr_array((sizes.astype(float), (each, 0 * each)), shape)
    for block in blocks(len(owner), _ROWS_AT_ONCE):
        places = owner[block], stratum[block].astype(np.int32) + 1
        tally = tally + csr_array((np.ones(len(places[0])), places), shape)
    return tally


def _rarest_stratum(tally: Any) -> Ints:
    rank = np.argsort(np.argsort(tally.sum(axis=0), kind="stable"))
    rarest: Ints = np.minimum.reduceat(rank[tally.indices], tally.indptr[:-1])
    return rarest


def _deal(draws: Hashes, stratum: Ints, sizes: Ints, cuts: Floats) -> Ints:
    """Lay each stratum's units round a circle, from a random start, and cut it by the shares."""
    stratum, members = dense_codes(stratum)
    order = np.argsort(draws)
    order = order[
        np.argsort(stratum[order].astype(np.min_scalar_type(len(members))), kind="stable")
    ]
    totals = np.bincount(stratum, sizes)
    start = draws_by_position(len(members), int(draws.sum())) / 2.0**64
    middle = sizes[order].cumsum() - sizes[order] / 2
    along = (middle / totals[stratum[order]] + start[stratum[order]]) % 1
    bins = np.empty(len(draws), np.intp)
    bins[order] = cuts.searchsorted(along, "right")
    return bins
