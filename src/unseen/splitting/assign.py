"""The one splitter, for parts and folds: units into bins of given sizes, balancing strata."""

from collections.abc import Sequence

import numpy as np

from unseen.core.arrays import Ints, dense_codes, random_stream
from unseen.core.design import UNPLACED
from unseen.splitting.deal import deal
from unseen.splitting.quotas import quotas, shortfall
from unseen.splitting.rows import Rows


def assign(
    rows: Rows, weights: Sequence[int], priority: Sequence[int] = (), placed: Ints | None = None
) -> Ints:
    """Each row's bin. Rows already `placed` stay, and the others restore the shares.

    A class too rare for every bin goes to the bins in the order of `priority`, or else anywhere.
    """
    if rows.unit is not None or (rows.strata is not None and rows.strata.ndim == 2):
        from unseen.splitting.packing import pack

        return pack(rows, weights, priority, placed)
    # Strata can be so small that the first bins take them all. No bin may stay empty for that.
    for strata, first in ((rows, priority), (rows, priority[:1]), (rows.unstratified(), priority)):
        bins = _assign_singly(strata, weights, first, placed)
        if all((bins == at).any() for at in priority):
            break
    return bins


def _assign_singly(
    rows: Rows, weights: Sequence[int], priority: Sequence[int], placed: Ints | None
) -> Ints:
    draw = rows.draw
    stratum: Ints
    counts: Ints
    if rows.strata is None:
        stratum, counts = np.zeros(len(rows), np.intp), np.array([len(rows)])
    else:
        stratum, counts = dense_codes(rows.strata)
        priority = priority if rows.are_classes else ()
    held = np.zeros((len(counts), len(weights)), np.int64)
    if placed is not None:
        new = placed == UNPLACED
        np.add.at(held, (stratum[~new], placed[~new]), 1)
        draw, stratum, counts = draw[new], stratum[new], counts - held.sum(axis=1)
        if rows.strata is not None and not rows.are_classes and len(draw):
            # Quantiles shift as the data grows, so it is the sizes that the new rows restore.
            weights = shortfall(len(draw), weights, held.sum(axis=0).tolist())
            held[:] = 0
    chance = random_stream(int(draw.sum()))
    table = quotas(counts.tolist(), weights, held.tolist(), priority, chance)
    dealt = deal(draw, stratum, np.array(table))
    if placed is None:
        return dealt
    bins = placed.copy()
    bins[new] = dealt
    return bins
