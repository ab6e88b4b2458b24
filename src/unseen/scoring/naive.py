"""Naive forecasts from earlier rows alone."""

import numpy as np

from unseen.core.arrays import Array, Floats, Hashes, Ints, dense_codes
from unseen.core.predictions import GroundTruth
from unseen.core.results import MEAN

_DAY = 86_400 * 10**6
_YEAR = 365.2425 * _DAY


def naive_forecasts(
    known: GroundTruth, names: Hashes, later: Array, later_names: Hashes
) -> dict[str, list[Floats]]:
    """By name, the simplest first. A seasonal forecast has one version for each cycle.

    Where a method knows nothing of a row's series or season, a simpler one stands in.
    """
    assert known.time is not None
    codes = dense_codes(np.concatenate([names, later_names]))[0]
    series, later_series = codes[: len(names)], codes[len(names) :]
    mean = np.full(len(later), np.average(known.values, weights=known.weight))
    last = _or(_latest(known, series, later_series), mean)
    found = {MEAN: [mean]}
    if codes.any():
        found["series mean"] = [_or(_means(known, series, later_series), mean)]
    found["last value"] = [last]
    seasonal = []
    for season in _seasons(np.concatenate([known.time, later])):
        cells = dense_codes(codes * (int(season.max()) + 1) + season)[0]
        seasonal.append(_or(_latest(known, cells[: len(series)], cells[len(series) :]), last))
    return found | ({"seasonal": seasonal} if seasonal else {})


def _or(forecast: Floats, otherwise: Floats) -> Floats:
    return np.where(np.isnan(forecast), otherwise, forecast)


def _means(known: GroundTruth, codes: Ints, wanted: Ints) -> Floats:
    weight = np.ones(len(codes)) if known.weight is None else known.weight
    length = int(wanted.max(initial=0)) + 1
    sums, weights = (np.bincount(codes, each, length) for each in (weight * known.values, weight))
    return np.asarray(sums / np.where(weights > 0, weights, np.nan))[wanted]


def _latest(known: GroundTruth, codes: Ints, wanted: Ints) -> Floats:
    """The mean at the last time of each code."""
    assert known.time is not None
    moment, last = dense_codes(known.time)[0], np.zeros(int(codes.max()) + 1, np.intp)
    np.maximum.at(last, codes, moment)
    rows = np.flatnonzero(moment == last[codes])
    return _means(known.take(rows), codes[rows], wanted)


def _seasons(times: Array) -> list[Ints]:
    """Each time's place in a year, a week and a day, as far as the times are finer than those."""
    if times.dtype.kind != "M":
        are_years = times.min() > 1000 and times.max() < 3000 and (times % 1).any()
        return [np.round(times % 1 * 12).astype(np.intp)] if are_years else []
    ticks = times.astype("M8[us]").view(np.int64)
    steps = np.diff(np.unique(ticks))
    step = np.median(steps) if len(steps) else _YEAR
    if step > _YEAR * 0.6:
        return []
    months = times.astype("M8[M]").view(np.int64)
    if step > 20 * _DAY:
        return [months % 12]
    days = ticks // _DAY
    if step > 3 * _DAY:
        # Fifty-two weeks back is the same week of the year, on the same weekday.
        return [(days - days.min() + 3) // 7 % 52]
    of_the_day = dense_codes(ticks % _DAY // max(int(step), _DAY // 24))[0]
    cycles = (364, 7, 1) if of_the_day.any() else (364, 7)
    return [days % length * (int(of_the_day.max()) + 1) + of_the_day for length in cycles]
