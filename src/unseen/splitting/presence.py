"""Which classes a part lacks."""

import numpy as np

from unseen.core.arrays import Ints, Mask, blocks, dense_codes
from unseen.core.design import UNUSED


def class_counts(classes: Ints, parts: Ints) -> Ints:
    """The rows of each class, or with each label, in each part that has any."""
    size = classes.shape[1] if classes.ndim == 2 else int(classes.max()) + 1
    counts = np.zeros((UNUSED + 1) * size, np.intp)
    for block in blocks(len(parts)):
        some, part = classes[block], parts[block].astype(np.intp)
        if some.ndim == 2:
            row, some = np.nonzero(some == 1)
            part = part[row]
        counts += np.bincount(part * size + some.clip(min=0), minlength=len(counts))
    by_part = counts.reshape(-1, size)[:UNUSED]
    return by_part[by_part.any(axis=1)]


def lacking_somewhere(counts: Ints) -> Mask:
    return np.asarray((counts == 0).any(axis=0) & counts.any(axis=0))


def some_part_lacks(strata: Ints, parts: Ints) -> bool:
    classes = strata if strata.ndim == 2 else dense_codes(strata)[0]
    return bool(lacking_somewhere(class_counts(classes, parts)).any())
