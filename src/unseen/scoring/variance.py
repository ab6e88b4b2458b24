"""How much a score would vary on other rows, given how the rows depend on one another."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtri, stdtrit

from unseen.core.arrays import Array, Hashes, Ints, dense_codes, even_periods, redraw
from unseen.core.predictions import GroundTruth, Predictions
from unseen.scoring.measured import Measured, effective_count
from unseen.tasks.base import Task

# How many cosine waves estimate a variance in time. All of these were set by simulation
# (benchmarks/interval_coverage.py).
_FEWEST_WAVES, _MOST_WAVES, _EFFECTIVE_ROWS_A_WAVE = 3, 24, 5
_SLOWEST_WAVES, _WEIGHT_OF_THE_SLOWEST = 4, 0.8
# No wave changes much within one of this many periods.
_PERIODS = 1024


@dataclass(frozen=True)
class SamplingError:
    """The half-width of a score's symmetric interval: its standard error times a t quantile.

    `over` names what was taken to be independent, and `clusters` is how many of those there were.
    """

    half_width: float
    over: str = ""
    clusters: float = math.inf
    degrees_of_freedom: float = math.inf


def t_quantile(degrees_of_freedom: float, level: float) -> float:
    tail = (1 + level) / 2
    return float(
        ndtri(tail) if degrees_of_freedom == np.inf else stdtrit(max(degrees_of_freedom, 1), tail)
    )


class Dependence:
    """The groups and the time order of some rows, worked out once for all their scores."""

    def __init__(self, task: Task, y_true: GroundTruth, predicted: Predictions) -> None:
        self._weight, self._unit, self.order = y_true.weight, None, None
        if y_true.unit is not None:
            unit, sizes = dense_codes(y_true.unit)
            self._unit = unit if len(sizes) < len(unit) else None
        if y_true.time is not None and y_true.time.min() < y_true.time.max():
            self.order = TimeOrder(y_true.time, task.serial_signals(y_true.values, predicted))

    def sampling_error(self, measured: Measured, level: float) -> SamplingError | None:
        """The widest that the design calls for; None where one row or group is all there is."""
        rows = measured.rows
        if self._unit is None and self.order is None:
            if rows < 1.01:
                return SamplingError(math.inf) if len(measured.influence) > 1 else None
            variance = measured.variance * rows / (rows - 1)
            return SamplingError(t_quantile(rows - 1, level) * math.sqrt(variance))
        in_time = self.order.sampling_error(measured, level) if self.order else None
        candidates = self._over_units(measured, level), in_time
        widest = max(filter(None, candidates), key=lambda each: each.half_width, default=None)
        # Dependence that seems to help is more likely chance.
        least = t_quantile(math.inf, level) * math.sqrt(measured.variance)
        return widest and replace(widest, half_width=max(widest.half_width, least))

    def _over_units(self, measured: Measured, level: float) -> SamplingError | None:
        """The cluster jackknife, to first order (MacKinnon, Nielsen and Webb 2023)."""
        if self._unit is None or self._weighed_units < 2:
            return None
        sizes = np.bincount(self._unit, measured.row_weights)
        shares = sizes / (sizes.sum() or 1)
        count, clusters = np.count_nonzero(shares), effective_count(shares)
        if count < 2:
            return SamplingError(math.inf, "groups", 1, 1)
        influence_values = np.bincount(self._unit, measured.influence) / (1 - shares).clip(1e-9)
        half_width = t_quantile(clusters - 1, level) * math.sqrt(
            influence_values @ influence_values * (count - 1) / count
        )
        return SamplingError(half_width, "groups", clusters, max(clusters - 1, 1))

    @cached_property
    def _weighed_units(self) -> int:
        assert self._unit is not None
        return int(np.count_nonzero(np.bincount(self._unit, self._weight)))


class TimeOrder:
    """`effective_rows` is the effective sample size, if these series are AR(1)."""

    def __init__(self, time: Array, series: list[Array]) -> None:
        moment, sizes = dense_codes(time)
        sums = (np.bincount(moment, each - each.mean()) for each in series)
        correlation = max(float(each[1:] @ each[:-1] / (each @ each or 1)) for each in sums)
        # A short series' lag-1 autocorrelation runs low by about 4/n of itself (Kendall 1954).
        correlation = min(max(correlation, 0) * (1 + 4 / len(sizes)), 0.999)
        correlation_time = (1 + correlation) / (1 - correlation)
        self.effective_rows, self._stretch = (
            len(sizes) / correlation_time,
            (moment / correlation_time).astype(np.intp),
        )
        self._period = even_periods(moment, _PERIODS)
        sizes = np.bincount(self._period)
        along = (sizes.cumsum() - sizes / 2) / len(moment)
        self._waves = np.cos(
            np.pi * np.arange(1, min(_MOST_WAVES + 1, len(sizes)))[:, None] * along
        )

    def sampling_error(self, measured: Measured, level: float) -> SamplingError:
        """The long-run variance from low-frequency cosine waves (Müller and Watson 2015)."""
        powers = 2 * (self._waves @ np.bincount(self._period, measured.influence)) ** 2
        slowest = float(powers[:_SLOWEST_WAVES].mean())
        clusters = effective_count(np.bincount(self._stretch, measured.row_weights).astype(float))
        # More waves give a steadier variance, so long as they are slower than the correlation time.
        # The slowest still count, for a drift that neighbours do not show.
        by_drift = len(self._period) * measured.variance / (slowest or 1)
        slow_enough = min(min(self.effective_rows, by_drift) / _EFFECTIVE_ROWS_A_WAVE, clusters / 2)
        count = min(max(int(slow_enough), _FEWEST_WAVES), len(powers))
        half_width = max(
            t_quantile(count, level) * math.sqrt(powers[:count].mean()),
            t_quantile(math.inf, level) * math.sqrt(slowest) * _WEIGHT_OF_THE_SLOWEST,
        )
        return SamplingError(half_width, "time", max(clusters, 1), count)


def blocks_of(y_true: GroundTruth, draws: Hashes, most: int, periods: int) -> tuple[Ints, str]:
    """Each row's block, such that blocks are about independent; and what they are made of."""
    unit = None if y_true.unit is None else dense_codes(y_true.unit)[0]
    # A few copies among the rows do not make time matter less.
    is_by_time = y_true.time is not None and (unit is None or unit.max() >= len(unit) // 2)
    if is_by_time and (period := even_periods(np.asarray(y_true.time), periods)).any():
        return period, "time"
    if unit is not None:
        return unit % most, "groups"
    return np.argsort(np.argsort(redraw(draws, 3))) % most, ""
