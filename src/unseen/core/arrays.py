"""Array types, and the project's own source of chance.

NumPy's generators and Polars' hashes may change between versions. A split may not, so everything
random in one comes from `mix`.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Floats = NDArray[np.float64]
type Hashes = NDArray[np.uint64]
type Ints = NDArray[np.integer[Any]]
type Mask = NDArray[np.bool_]

GOLDEN = 0x9E3779B97F4A7C15
_ALL_BITS = 2**64 - 1
_ROUNDS = ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB))
_BLOCK, _LONG_BLOCK = 1 << 16, 1 << 20


def blocks(length: int, size: int = _BLOCK) -> Iterator[slice]:
    """Slices short enough that several passes over one stay in the processor's cache."""
    return (slice(start, start + size) for start in range(0, length, size))


def mix(values: Hashes) -> Hashes:
    """Scramble in place with SplitMix64's finaliser, a bijection that keeps 0 at 0."""
    for block in blocks(len(values)):
        bits = values[block]
        for shift, factor in _ROUNDS:
            bits ^= bits >> np.uint64(shift)
            bits *= np.uint64(factor)
        bits ^= bits >> np.uint64(31)
    return values


def random_stream(seed: int) -> Iterator[int]:
    """SplitMix64, one number at a time."""
    while True:
        bits = seed = (seed + GOLDEN) & _ALL_BITS
        for shift, factor in _ROUNDS:
            bits = ((bits ^ bits >> shift) * factor) & _ALL_BITS
        yield bits ^ bits >> 31


def redraw(draws: Hashes, seed: int, in_place: bool = False) -> Hashes:
    """Fresh random numbers for the same rows, unrelated to the given ones."""
    return mix(np.add(draws, np.uint64(next(random_stream(seed))), out=draws if in_place else None))


def draws_by_position(length: int, seed: int) -> Hashes:
    draws = np.arange(length, dtype=np.uint64)
    draws += np.uint64(next(random_stream(seed)))
    return mix(draws)


def shuffled_by_bin(bins: Ints, draws: Hashes, count: int) -> list[Ints]:
    """The positions in each of up to four bins, shuffled by one sort of packed numbers."""
    position_bits = np.uint64(len(bins).bit_length())
    packed = np.arange(len(bins), dtype=np.uint64)
    for block in blocks(len(bins)):
        # The draws' high bits chose the bins, so the order comes from their low ones.
        packed[block] |= (draws[block] << position_bits) & np.uint64(_ALL_BITS >> 2)
        packed[block] |= bins[block].astype(np.uint64) << np.uint64(62)
    packed.sort()
    ends = packed.searchsorted(np.arange(1, count, dtype=np.uint64) << np.uint64(62))
    packed &= (np.uint64(1) << position_bits) - np.uint64(1)
    return list(np.split(packed.view(np.int64), ends))


def dense_codes(values: Array) -> tuple[Ints, Ints]:
    """Number the distinct values from 0 in sorted order; return the codes and their counts."""
    if values.dtype.kind == "b":
        values = values.view(np.uint8)
    if values.dtype.kind in "iu" and len(values):
        low, high = int(values.min()), int(values.max())
        if high - low <= 4 * len(values) and high < 2**63:
            offsets = values.astype(np.intp, copy=False)
            offsets = offsets - low if low else offsets
            counts = np.bincount(offsets)
            if counts.all():
                return offsets, counts
            return (np.cumsum(counts > 0) - 1)[offsets], counts[counts > 0]
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return codes, counts


def narrow_codes(values: Array) -> tuple[Ints, Ints]:
    """Like `dense_codes`; but codes that are dense already keep their type, and are not copied."""
    if (
        values.dtype.kind == "i"
        and len(values)
        and values.min() == 0
        and values.max() < len(values)
    ):
        counts = np.zeros(int(values.max()) + 1, np.int64)
        np.add.at(counts, values, 1)
        if counts.all():
            return values, counts
    return dense_codes(values)


@dataclass(frozen=True)
class Coded:
    """Hashes that repeat, in half the memory: each row's position among the `names`."""

    names: Hashes
    codes: Ints

    @staticmethod
    def of(hashes: Hashes) -> Coded:
        names = np.sort(hashes)
        names = names[np.append(True, names[1:] != names[:-1])[: len(names)]]
        codes = np.empty(len(hashes), code_type(len(names)))
        for block in blocks(len(hashes), _LONG_BLOCK):
            order = np.argsort(hashes[block])
            codes[block][order] = names.searchsorted(hashes[block][order])
        return Coded(names, codes)

    def __getitem__(self, rows: Array | slice) -> Hashes:
        return self.names[self.codes[rows]]


def code_type(count: int) -> type[np.signedinteger[Any]]:
    """One that holds four times so many codes."""
    return np.int32 if count < 2**28 else np.int64


def even_periods(time: Array, most: int) -> Ints:
    """Periods with about equally many rows, numbered from 0. Equal times share one."""
    moment, sizes = dense_codes(time)
    return dense_codes((sizes.cumsum() - sizes) * most // len(moment))[0][moment]


def repeated(values: Hashes) -> Ints:
    """Positions of the values that occur more than once."""
    ordered = np.sort(values)
    twice = ordered[1:][ordered[1:] == ordered[:-1]]
    del ordered
    found = (
        block.start + np.flatnonzero(lookup(twice, values[block]) >= 0)
        for block in blocks(len(values) if len(twice) else 0, max(_LONG_BLOCK, len(twice)))
    )
    return np.concatenate([np.empty(0, np.intp), *found])


def lookup(ordered: Hashes, wanted: Hashes) -> Ints:
    """The first position of each wanted hash in a sorted array, or -1."""
    found = np.full(len(wanted), -1)
    if len(ordered):
        # A table of leading bits rules most values out before the slow binary search.
        seen = np.zeros(1 << 20, bool)
        seen[ordered >> np.uint64(44)] = True
        maybe = np.flatnonzero(seen[(wanted >> np.uint64(44)).view(np.int64)])
        maybe = maybe[np.argsort(wanted[maybe])]
        at = np.searchsorted(ordered, wanted[maybe]).clip(max=len(ordered) - 1)
        found[maybe] = np.where(ordered[at] == wanted[maybe], at, -1)
    return found


def positions_of(wanted: Hashes, among: Hashes) -> Ints:
    """Like `lookup`, among hashes in any order."""
    order = np.argsort(among)
    return np.asarray(np.append(order, -1)[lookup(among[order], wanted)])


def rank_in_runs(ordered: Array) -> Ints:
    """0, 1, 2 ... along each run of equal values."""
    positions = np.arange(len(ordered))
    starts_run = np.ones(len(ordered), bool)
    starts_run[1:] = ordered[1:] != ordered[:-1]
    return positions - np.maximum.accumulate(np.where(starts_run, positions, 0))


def components(one: Ints, other: Ints, count: int) -> Ints:
    """A code for each of so many nodes, the same for those that these edges connect."""
    if not len(one):
        # Importing SciPy's graphs takes a fifth of a second.
        return np.arange(count)
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    edges = coo_array((np.ones(len(one), bool), (one, other)), shape=(count, count))
    return np.asarray(connected_components(edges, directed=False)[1], np.intp)


def thinned[Items: list[Any] | Array](items: Items, most: int) -> Items:
    """At most this many, evenly spaced from the first."""
    return cast(Items, items[:: -(-len(items) // most) or 1])


def standard_deviation(values: Floats) -> Floats:
    """Of each column. Scaled by a power of two first, since huge numbers overflow as squares."""
    exponent = np.frexp(abs(values).max(axis=0))[1]
    return np.asarray(np.ldexp(np.ldexp(values, -exponent).std(axis=0), exponent))
