"""Even out a packing by moving and swapping units between two bins at a time.

The aim is first that no bin lacks a class, and then the least chi-squared distance between the
bins' counts and their shares. Every matrix product is of whole numbers, so it is exact anywhere.
"""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from unseen.core.arrays import Floats, Ints, Mask

_POOL = 96
_MOST_SWEEPS = 400
_PATIENCE = 6
_ALL_PAIRS_UP_TO = 10


class Packing:
    """Units in bins. `tally` holds each unit's size in column 0, and then its rows by stratum."""

    def __init__(
        self,
        tally: Any,
        bins: Ints,
        free: Mask,
        weights: Sequence[int],
        priority: Sequence[int],
        are_classes: bool,
    ) -> None:
        self.tally, self.bins, self.free = tally, bins, np.flatnonzero(free)
        self.is_free, self.by_stratum = free, tally.tocsc()
        self.shares = np.array([weight / sum(weights) for weight in weights])
        self.open = [at for at, weight in enumerate(weights) if weight]
        width = tally.shape[1]
        cell = np.repeat(bins, np.diff(tally.indptr)) * width + tally.indices
        self.counts = np.bincount(cell, tally.data, len(weights) * width).reshape(-1, width)
        totals = self.counts.sum(axis=0)
        self.targets = np.outer(self.shares, totals)
        self.scale = np.ceil(16 * np.sqrt(totals[0] / totals))
        # Class shares come before sizes. Quantiles are only a means, and come after.
        self.scale[0] *= 1 / 4 if are_classes else 8
        self.need = np.full(width, float(are_classes))
        self.need[0] = 2.0 ** (len(priority) + 1) * width
        self.claim = (self.shares > 0).astype(float)
        self.claim[list(priority)] = 2.0 ** np.arange(len(priority))[::-1]
        self.holders = np.diff(self.by_stratum.indptr)

    def fault(self) -> tuple[float, float]:
        lacking = self.claim @ (self.counts == 0) @ self.need
        gaps = ((self.counts - self.targets) * self.scale)[self.open] ** 2
        return float(lacking), math.fsum((gaps / self.shares[self.open, None]).ravel())

    def is_even(self) -> bool:
        return bool((abs(self.counts - self.targets) < 1).all()) and not len(self._scarce())

    def even_out(self) -> None:
        window = min(int(_POOL / self.shares[self.open].min()), 64 * _POOL * len(self.open))
        sees_all = len(self.free) <= _POOL
        idle = 0
        for sweep in range(_MOST_SWEEPS):
            units = self.free.take(
                sweep * window + np.arange(min(window, len(self.free))), mode="wrap"
            )
            units = np.roll(units, -sweep * _POOL)
            moves = self._supply_lacking(units)
            moves += sum(self._exchange(one, other, units) for one, other in self._pairs(sweep))
            idle = 0 if moves else idle + 1
            tried_all = sees_all and len(self.open) <= _ALL_PAIRS_UP_TO
            if idle >= (1 if tried_all else _PATIENCE) or (not sees_all and self.is_even()):
                return

    def _scarce(self) -> Ints:
        """The strata that some bin lacks, though they have the units to be in more bins."""
        present = (self.counts > 0).sum(axis=0)
        return np.flatnonzero(self.need * (present < np.minimum(self.holders, len(self.open))))

    def _supply_lacking(self, units: Ints) -> int:
        """Pair each bin that lacks a stratum with the bin that can best spare a unit of it."""
        moves = 0
        for stratum in np.flatnonzero(self.need * (self.counts[self.open] == 0).any(axis=0)):
            ends = self.by_stratum.indptr[stratum : stratum + 2]
            holders = self.by_stratum.indices[ends[0] : ends[1]]
            for at in sorted(self.open, key=lambda at: -self.claim[at]):
                if self.counts[at, stratum]:
                    continue
                held = np.bincount(self.bins[holders], minlength=len(self.claim))
                giver = int(np.lexsort((self.claim, -held))[0])
                if held[giver] == 1 and self.claim[giver] >= self.claim[at]:
                    break
                offered = holders[(self.bins[holders] == giver) & self.is_free[holders]]
                if len(offered):
                    moves += self._exchange(
                        giver, at, np.r_[offered, units[self.bins[units] == at]]
                    )
        return moves

    def _pairs(self, sweep: int) -> list[tuple[int, int]]:
        if len(self.open) <= _ALL_PAIRS_UP_TO:
            return list(combinations(self.open, 2))
        # The fullest with the emptiest, then ever other partners.
        by_size = sorted(self.open, key=lambda at: self.counts[at, 0])
        half = len(by_size) // 2
        return list(zip(by_size[:half], np.roll(by_size[: half - 1 : -1], sweep), strict=False))

    def _exchange(self, one: int, other: int, units: Ints) -> int:
        """Make the best swaps between samples of two bins, while they help; count them."""
        ours, theirs = (units[self.bins[units] == at][:_POOL] for at in (one, other))
        # Row 0 of each side is no unit at all, so that a plain move is a swap too.
        out, back = self._dense(ours), self._dense(theirs)
        touched = np.flatnonzero(out.any(axis=0) | back.any(axis=0))
        out, back, scale = out[:, touched], back[:, touched], self.scale[touched]
        out_scaled, back_scaled = out * scale, back * scale
        distance = (out_scaled**2).sum(axis=1)[:, None] + (back_scaled**2).sum(axis=1)
        distance -= 2 * out_scaled @ back_scaled.T
        pull = self.shares[[other, one]] / self.shares[[one, other]].sum()
        for moves in range(len(ours) + len(theirs)):
            surplus, other_surplus = (self.counts - self.targets)[[one, other]][:, touched]
            ideal = np.trunc((pull[0] * surplus - pull[1] * other_surplus) * scale)
            change = distance - 2 * (out_scaled @ ideal)[:, None] + 2 * (back_scaled @ ideal)
            lacking = self._lacking(one, touched, out, back)
            lacking = lacking + self._lacking(other, touched, back, out).T
            if lacking.any():
                lacking = np.where(np.isfinite(distance), lacking, np.inf)
                change[lacking > lacking.min()] = np.inf
            i, j = divmod(int(change.argmin()), change.shape[1])
            if change[i, j] >= 0 and lacking.min() >= lacking[0, 0]:
                return moves
            self.counts[one, touched] += back[j] - out[i]
            self.counts[other, touched] += out[i] - back[j]
            if i:
                self.bins[ours[i - 1]], distance[i, :] = other, np.inf
            if j:
                self.bins[theirs[j - 1]], distance[:, j] = one, np.inf
        return len(ours) + len(theirs)

    def _lacking(self, at: int, columns: Ints, out: Floats, back: Floats) -> Floats:
        """For each swap, the weight of the classes that this bin would then lack."""
        counts, need = self.counts[at, columns], self.need[columns]
        at_risk = np.flatnonzero(need * (counts <= out.max(axis=0)))
        if not len(at_risk):
            return np.zeros((1, 1))
        emptied = (out[:, at_risk] >= counts[at_risk]) * need[at_risk] * self.claim[at]
        lacking: Floats = emptied @ (back[:, at_risk] == 0).T
        return lacking

    def _dense(self, units: Ints) -> Floats:
        starts = self.tally.indptr[units]
        lengths = self.tally.indptr[units + 1] - starts
        entries = np.repeat(starts - lengths.cumsum() + lengths, lengths) + np.arange(lengths.sum())
        dense = np.zeros((len(units) + 1, self.tally.shape[1]))
        row = np.repeat(np.arange(1, len(units) + 1), lengths)
        dense[row, self.tally.indices[entries]] = self.tally.data[entries]
        return dense
