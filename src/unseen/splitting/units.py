"""Units: the rows that must stay together."""

from collections.abc import Sequence

import numpy as np

from unseen.core.arrays import Hashes, Ints, components, dense_codes

UNLINKED = -1


def join(links: Sequence[Ints]) -> Ints | None:
    """A unit for each row, such that rows which share a code in any of the links share a unit."""
    if not links:
        return None
    codes = [_own_code_if_unlinked(link) for link in links]
    if len(codes) == 1:
        return codes[0]
    # Each link's codes are nodes; a row is an edge from its first code to each of its others.
    offsets = np.cumsum([0, *(int(code.max(initial=0)) + 1 for code in codes)])
    sources = np.tile(codes[0], len(codes) - 1)
    targets = np.concatenate([code + offsets[at] for at, code in enumerate(codes)][1:])
    return dense_codes(components(sources, targets, offsets[-1])[codes[0]])[0]


def shared_units(names: Hashes) -> Ints | None:
    """Units numbered from 0, or None where every row is its own."""
    unit, sizes = dense_codes(names)
    return unit if len(sizes) < len(unit) else None


def _own_code_if_unlinked(link: Ints) -> Ints:
    own = int(link.max(initial=0)) + 1 + np.arange(len(link))
    return dense_codes(np.where(link == UNLINKED, own, link))[0]
