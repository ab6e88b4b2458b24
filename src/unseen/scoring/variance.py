"""How much a score would vary on other rows, given how the rows depend on one another."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtri, stdtrit

from unseen.core.arrays import Array, Hashes, Ints, dense_codes, even_periods, redraw
from unseen.core.predictions import Predictions, Truth
from unseen.scoring.measured import Measured, effective_count
from unseen.tasks.base import Task

_FEWEST_WAVES, _MOST_WAVES, _MEMORIES_IN_A_WAVE = 3, 24, 5
_SLOWEST_WAVES, _SAY_OF_THE_SLOWEST = 4, 0.8
# No wave changes much within one of this many periods.
_PERIODS = 1024


@dataclass(frozen=True)
class Spread:
    """How far a score may be from the truth, before its own scale bends that.

    `over` names what was taken to be independent, and `clusters` is how many of those there were.
    """

    reach: float
    over: str = ""
    clusters: float = math.inf
    freedom: float = math.inf


def t_quantile(freedom: float, level: float) -> float:
    tail = (1 + level) / 2
    return float(ndtri(tail) if freedom == np.inf else stdtrit(max(freedom, 1), tail))


class Dependence:
    """The groups and the time order of some rows, worked out once for all their scores."""

    def __init__(self, task: Task, truth: Truth, predicted: Predictions) -> None:
        self._weight, self._unit, self.order = truth.weight, None, None
        if truth.unit is not None:
            unit, sizes = dense_codes(truth.unit)
            self._unit = unit if len(sizes) < len(unit) else None
        if truth.time is not None and truth.time.min() < truth.time.max():
            self.order = TimeOrder(truth.time, task.serial_signals(truth.values, predicted))

    def spread(self, measured: Measured, level: float) -> Spread | None:
        """The widest that the design calls for; None where one row or group is all there is."""
        rows = measured.rows
        if self._unit is None and self.order is None:
            if rows < 1.01:
                return Spread(math.inf) if len(measured.influence) > 1 else None
            variance = measured.variance * rows / (rows - 1)
            return Spread(t_quantile(rows - 1, level) * math.sqrt(variance))
        in_time = self.order.spread(measured, level) if self.order else None
        spreads = self._over_units(measured, level), in_time
        widest = max(filter(None, spreads), key=lambda each: each.reach, default=None)
        # Dependence that seems to help is more likely chance.
        least = t_quantile(math.inf, level) * math.sqrt(measured.variance)
        return widest and replace(widest, reach=max(widest.reach, least))

    def _over_units(self, measured: Measured, level: float) -> Spread | None:
        """The jackknife that leaves out one unit at a time, to first order."""
        if self._unit is None or self._weighed_units < 2:
            return None
        sizes = np.bincount(self._unit, measured.bearing)
        shares = sizes / (sizes.sum() or 1)
        count, clusters = np.count_nonzero(shares), effective_count(shares)
        if count < 2:
            return Spread(math.inf, "groups", 1, 1)
        shifts = np.bincount(self._unit, measured.influence) / (1 - shares).clip(1e-9)
        reach = t_quantile(clusters - 1, level) * math.sqrt(shifts @ shifts * (count - 1) / count)
        return Spread(reach, "groups", clusters, max(clusters - 1, 1))

    @cached_property
    def _weighed_units(self) -> int:
        assert self._unit is not None
        return int(np.count_nonzero(np.bincount(self._unit, self._weight)))


class TimeOrder:
    """`memories` is how many independent stretches the rows come to, going by these series."""

    def __init__(self, time: Array, series: list[Array]) -> None:
        moment, sizes = dense_codes(time)
        sums = (np.bincount(moment, each - each.mean()) for each in series)
        alike = max(float(each[1:] @ each[:-1] / (each @ each or 1)) for each in sums)
        # A short series looks less alike than it is.
        alike = min(max(alike, 0) * (1 + 4 / len(sizes)), 0.999)
        memory = (1 + alike) / (1 - alike)
        self.memories, self._stretch = len(sizes) / memory, (moment / memory).astype(np.intp)
        self._period = even_periods(moment, _PERIODS)
        sizes = np.bincount(self._period)
        along = (sizes.cumsum() - sizes / 2) / len(moment)
        self._waves = np.cos(
            np.pi * np.arange(1, min(_MOST_WAVES + 1, len(sizes)))[:, None] * along
        )

    def spread(self, measured: Measured, level: float) -> Spread:
        """The variance in the slow waves, where dependence between neighbours shows."""
        powers = 2 * (self._waves @ np.bincount(self._period, measured.influence)) ** 2
        slowest = float(powers[:_SLOWEST_WAVES].mean())
        clusters = effective_count(np.bincount(self._stretch, measured.bearing).astype(float))
        # More waves give a steadier variance, so long as they are slower than the rows' memory.
        # The slowest keep a say, for a drift that neighbours do not show.
        by_drift = len(self._period) * measured.variance / (slowest or 1)
        slow_enough = min(min(self.memories, by_drift) / _MEMORIES_IN_A_WAVE, clusters / 2)
        count = min(max(int(slow_enough), _FEWEST_WAVES), len(powers))
        reach = max(
            t_quantile(count, level) * math.sqrt(powers[:count].mean()),
            t_quantile(math.inf, level) * math.sqrt(slowest) * _SAY_OF_THE_SLOWEST,
        )
        return Spread(reach, "time", max(clusters, 1), count)


def blocks_of(truth: Truth, draws: Hashes, most: int, periods: int) -> tuple[Ints, str]:
    """Each row's block, such that blocks are about independent; and what they are made of."""
    unit = None if truth.unit is None else dense_codes(truth.unit)[0]
    # A few copies among the rows do not make time matter less.
    is_by_time = truth.time is not None and (unit is None or unit.max() >= len(unit) // 2)
    if is_by_time and (period := even_periods(np.asarray(truth.time), periods)).any():
        return period, "time"
    if unit is not None:
        return unit % most, "groups"
    return np.argsort(np.argsort(redraw(draws, 3))) % most, ""
