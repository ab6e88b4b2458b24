"""How much a score would vary on other rows, given how the rows depend on one another."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

from unseen.core.arrays import Array, Floats, Hashes, Ints, dense_codes, redraw
from unseen.core.predictions import Truth
from unseen.scoring.measured import effective_count

_COSINES = 4


@dataclass(frozen=True)
class Spread:
    """A variance with its degrees of freedom. `over` names what was taken to be independent."""

    variance: float
    freedom: float
    over: str = ""

    def quantile(self, level: float) -> float:
        return t_quantile(self.freedom, level)


def t_quantile(freedom: float, level: float) -> float:
    tail = (1 + level) / 2
    return float(ndtri(tail) if freedom == np.inf else stdtrit(max(freedom, 1), tail))


def spread_of(influence: Floats, weight: Floats, truth: Truth, level: float) -> Spread | None:
    """The widest spread that the design calls for; None where one row or group is all there is."""
    spreads = []
    grouped = truth.unit is not None and len(dense_codes(truth.unit)[1]) < len(weight)
    if truth.unit is not None and grouped:
        spreads.append(_over_units(influence, weight, truth.unit))
    if truth.time is not None:
        spreads.append(_over_time(influence, truth.time))
    if not spreads:
        return _over_rows(influence, effective_count(weight))
    found = [spread for spread in spreads if spread is not None]
    return max(found, key=lambda each: each.variance * each.quantile(level) ** 2, default=None)


def _over_rows(influence: Floats, rows: float) -> Spread | None:
    if rows < 1.01:
        return None
    return Spread(float(influence @ influence) * rows / (rows - 1), rows - 1)


def _over_units(influence: Floats, weight: Floats, unit: Ints) -> Spread | None:
    """The jackknife that leaves out one unit at a time, to first order."""
    unit = dense_codes(unit)[0]
    shares = np.bincount(unit, weight) / weight.sum()
    count = np.count_nonzero(shares)
    if count < 2:
        return None
    shifts = np.bincount(unit, influence) / (1 - shares)
    return Spread(
        float(shifts @ shifts) * (count - 1) / count, effective_count(shares) - 1, "groups"
    )


def _over_time(influence: Floats, time: Array) -> Spread | None:
    """The variance at the slowest few frequencies, where dependence between neighbours shows."""
    moment, sizes = dense_codes(time)
    terms = min(_COSINES, len(sizes) - 1)
    if not terms:
        return _over_rows(influence, len(influence))
    along = (sizes.cumsum() - sizes / 2) / len(moment)
    waves = np.cos(np.pi * np.arange(1, terms + 1)[:, None] * along) @ np.bincount(
        moment, influence
    )
    return Spread(2 * float(waves @ waves) / terms, terms, "time")


def blocks_of(truth: Truth, draws: Hashes, most: int, periods: int) -> tuple[Ints, str]:
    """Each row's block, such that blocks are about independent; and what they are made of."""
    unit = None if truth.unit is None else dense_codes(truth.unit)[0]
    # A few copies among the rows do not make time matter less.
    if truth.time is not None and (unit is None or unit.max() >= len(unit) // 2):
        moment, sizes = dense_codes(truth.time)
        if len(sizes) > 1:
            return dense_codes(((sizes.cumsum() - sizes) * periods // len(moment))[moment])[
                0
            ], "time"
    if unit is not None:
        return unit % most, "groups"
    return np.argsort(np.argsort(redraw(draws, 3))) % most, ""
