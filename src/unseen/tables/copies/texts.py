"""Texts that are copies but for case, spacing, punctuation or a few words.

A text is the set of its words and of its pairs of neighbouring words. Two are near copies if they
share half of all that is in either. MinHash finds the pairs that are worth comparing.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise, starmap
from typing import Any

import numpy as np
import polars as pl

from unseen.core.arrays import GOLDEN, Array, Hashes, Ints, draws_by_position, mix, rank_in_runs
from unseen.tables.cells import WORD, folded
from unseen.tables.keys import hash_labels

_BANDS, _PER_BAND, _SHARED = 24, 3, 0.5
_FEWEST_WORDS = 5
_BYTES_AT_ONCE, _WORDS_AT_ONCE, _PAIRS_AT_ONCE = 1 << 22, 1 << 16, 1 << 14


@dataclass(frozen=True)
class Texts:
    """Text i has `lengths[i]` of the hashed `words`, from `starts[i]` on."""

    words: Hashes
    starts: Ints
    lengths: Ints

    @staticmethod
    def of(cells: pl.Series) -> Texts:
        sizes = cells.str.len_bytes().fill_null(0).to_numpy()
        with ThreadPoolExecutor(2) as pool:
            batches = (cells[some] for some in _batches(sizes, _BYTES_AT_ONCE))
            words, lengths = map(np.concatenate, zip(*pool.map(_words, batches), strict=True))
        return Texts(words, lengths.cumsum() - lengths, lengths)

    def wordings(self) -> Hashes:
        """Equal for the same words in the same order."""
        wordings = np.empty(len(self.starts), np.uint64)
        for some in _batches(self.lengths, _WORDS_AT_ONCE):
            first, lengths = self.starts[some.start], self.lengths[some]
            starts, words = self.starts[some] - first, self.words[first:][: lengths.sum()]
            place = np.arange(len(words)) - starts.repeat(lengths)
            sums = np.append(np.uint64(0), mix(words + place.astype(np.uint64)).cumsum())
            wordings[some] = sums[starts + lengths] - sums[starts]
        return wordings

    def terms(self, texts: Ints) -> tuple[Hashes, Ints]:
        """Beside each word of these texts, its pair with the next; and the text that it is in."""
        owner = np.arange(len(texts)).repeat(self.lengths[texts])
        words = self.words[self.starts[texts][owner] + rank_in_runs(owner)]
        pairs = mix(words * np.uint64(GOLDEN) + np.roll(words, -1))
        is_last = np.diff(owner, append=-1) != 0
        return np.column_stack([words, np.where(is_last, words, pairs)]).ravel(), owner.repeat(2)


def reworded_pairs(texts: Texts, among: Ints) -> tuple[Ints, Ints]:
    """Pairs of positions in `among`, which are texts with distinct wordings."""
    long = np.flatnonzero(texts.lengths[among] >= _FEWEST_WORDS)
    if len(long) < 2:
        return long[:0], long[:0]
    least, pairs = _least_hashes(texts, among[long]), []
    for band in least.reshape(_BANDS, _PER_BAND, -1):
        bucket = draws_by_position(_PER_BAND, 1) @ band.astype(np.uint64)
        # Sorting packed numbers is several times as fast as an argsort.
        packed = np.sort(
            bucket & np.uint64(0xFFFFFFFF << 32) | np.arange(len(long), dtype=np.uint64)
        )
        order, bucket = packed.astype(np.uint32).astype(np.intp), packed >> np.uint64(32)
        # Only with its neighbours in the bucket, so that a large bucket costs no more a text.
        for apart in (1, 2):
            is_met = bucket[apart:] == bucket[:-apart]
            pairs.append(order[:-apart][is_met] * len(long) + order[apart:][is_met])
    one, other = divmod(pl.Series(np.concatenate(pairs)).unique().to_numpy(), len(long))
    by_text, are_copies = np.ascontiguousarray(least.astype(np.uint8).T), np.zeros(len(one), bool)
    for first in range(0, len(one), _PAIRS_AT_ONCE):
        at = slice(first, first + _PAIRS_AT_ONCE)
        agree = (by_text[one[at]] == by_text[other[at]]).mean(axis=1)
        maybe = first + np.flatnonzero(agree > _SHARED - 0.17)
        sides = (among[long[side[maybe]]] for side in (one, other))
        are_copies[maybe] = _shares(texts, *sides) >= _SHARED
    return long[one[are_copies]], long[other[are_copies]]


def _least_hashes(texts: Texts, among: Ints) -> Array:
    factors = draws_by_position(_BANDS * _PER_BAND, 0).astype(np.uint32) | np.uint32(1)
    least = np.empty((len(factors), len(among)), np.uint32)

    def fill(some: slice) -> None:
        terms, owner = texts.terms(among[some])
        short, starts = terms.astype(np.uint32), np.flatnonzero(np.diff(owner, prepend=-1))
        for row, factor in zip(least, factors, strict=True):
            row[some] = np.minimum.reduceat(short * factor, starts)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(fill, _batches(texts.lengths[among], _WORDS_AT_ONCE)))
    return least


def _words(cells: pl.Series) -> tuple[Hashes, Ints]:
    found = folded(cells.fill_null("")).str.extract_all(WORD)
    flat = found.explode(empty_as_null=False)
    known = flat.unique()
    words = hash_labels(known)[flat.cast(pl.Enum(known)).to_physical().to_numpy()]
    return words, found.list.len().to_numpy().astype(np.intp)


def _batches(sizes: Ints, most: int) -> list[slice]:
    """Runs of texts whose sizes add up to about so much."""
    cuts = np.flatnonzero(np.diff(sizes.cumsum(dtype=np.int64) // most)) + 1
    return list(starmap(slice, pairwise([0, *cuts.tolist(), len(sizes)])))


def _shares(texts: Texts, one: Ints, other: Ints) -> Any:
    """For each pair, the terms in both over the terms in either."""
    shift, sets = np.uint64(_PAIRS_AT_ONCE.bit_length()), []
    for side in (one, other):
        terms, owner = texts.terms(side)
        packed = np.sort(terms << shift | owner.astype(np.uint64))
        sets.append(packed[np.diff(packed, prepend=~packed[:1]) != 0])
    together = np.sort(np.concatenate(sets))
    owner = (together & np.uint64((1 << int(shift)) - 1)).astype(np.intp)
    both = np.bincount(owner[1:][np.diff(together) == 0], minlength=len(one))
    return both / (np.bincount(owner, minlength=len(one)) - both)
