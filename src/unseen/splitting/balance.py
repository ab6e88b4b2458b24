"""Equal classes: by repeating rows that are fitted on, or by setting rows aside."""

import numpy as np

from unseen.core.arrays import Hashes, Ints, Mask, dense_codes, rank_in_runs


def oversampled(classes: Ints, draw: Hashes) -> Ints:
    """Every position, and those of the smaller classes again in turn, until all are equal."""
    codes, counts = dense_codes(classes)
    order = np.lexsort((draw, codes))
    size = counts[codes[order]]
    copies = np.empty(len(codes), np.intp)
    copies[order] = counts.max() // size + (rank_in_runs(codes[order]) < counts.max() % size)
    return np.repeat(np.arange(len(codes)), copies)


def surplus(classes: Ints, parts: Ints, draw: Hashes, gives_way: Mask) -> Mask:
    """The rows beyond the count of their part's smallest class; `gives_way` go first."""
    extra = np.zeros(len(classes), bool)
    for part in np.unique(parts[parts >= 0]):
        rows = np.flatnonzero(parts == part)
        rows = rows[np.lexsort((draw[rows], gives_way[rows], classes[rows]))]
        extra[rows] = rank_in_runs(classes[rows]) >= dense_codes(classes[rows])[1].min()
    return extra
