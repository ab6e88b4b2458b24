"""Units: the rows that must stay together."""

from collections.abc import Sequence

import numpy as np

from unseen.core.arrays import Hashes, Ints, code_type, components, dense_codes, narrow_codes

UNLINKED = -1


def join(links: Sequence[Ints]) -> Ints | None:
    """A unit for each row, such that rows which share a code in any of the links share a unit."""
    if not links:
        return None
    unit = _own_code_if_unlinked(links[0])
    for link in links[1:]:
        # Units and the link's codes are nodes, and a linked row is an edge between the two.
        rows, count = np.flatnonzero(link != UNLINKED), int(unit.max(initial=0)) + 1
        joined = components(unit[rows], count + link[rows], count + int(link.max(initial=0)) + 1)
        unit = dense_codes(joined[:count])[0].astype(unit.dtype)[unit]
    return unit


def shared_units(names: Hashes) -> Ints | None:
    """Units numbered from 0, or None where every row is its own."""
    unit, sizes = dense_codes(names)
    return unit if len(sizes) < len(unit) else None


def _own_code_if_unlinked(link: Ints) -> Ints:
    if (alone := link == UNLINKED).any():
        link = link.astype(code_type(int(link.max()) + len(link)))
        link[alone] = link.max() + 1 + np.arange(np.count_nonzero(alone))
    return narrow_codes(link)[0]
