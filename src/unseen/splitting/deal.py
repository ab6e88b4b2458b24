"""Single rows into bins: in each stratum the lowest draws fill the first bin, and so on."""

import numpy as np

from unseen.core.arrays import Hashes, Ints, blocks


def deal(draw: Hashes, stratum: Ints, quotas: Ints) -> Ints:
    """Each row's bin, where bin b takes `quotas[s, b]` rows of stratum s.

    A histogram of the draws' leading bits places nearly every row, so only the few in a bucket that
    a cut runs through are sorted.
    """
    strata, bins = quotas.shape
    bits = min(max((len(draw) // strata).bit_length() - 5, 1), 12)
    bucket = np.empty(len(draw), np.intp)
    for block in blocks(len(draw)):
        leading = (draw[block] >> np.uint64(64 - bits)).view(np.int64)
        np.add(stratum[block] << bits, leading, out=bucket[block])
    counts = np.bincount(bucket, minlength=strata << bits)
    ends, cuts = counts.cumsum(), quotas.cumsum()
    starts = ends - counts
    first, last = cuts.searchsorted(starts, "right"), cuts.searchsorted(ends - 1, "right")
    is_cut = first < last
    narrow = np.min_scalar_type(-bins)
    placed: Ints = np.where(is_cut, -1, first % bins).astype(narrow).take(bucket)

    undecided = np.flatnonzero(placed < 0)
    undecided = undecided[np.lexsort((draw[undecided], bucket[undecided]))]
    decided_before = ends - (counts * is_cut).cumsum()
    rank = decided_before[bucket[undecided]] + np.arange(len(undecided))
    placed[undecided] = cuts.searchsorted(rank, "right") % bins
    return placed
