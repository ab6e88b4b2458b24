"""Whether new rows differ from the training rows, by more than chance and by enough to matter.

Every sign is the share of some event, such as being missing or under the training median. One test
serves them all: the likelihood ratio of the two shares, on as many rows as each side is worth.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view

from unseen.checks.found import Found
from unseen.checks.profile import Profile, Spread, as_compared
from unseen.core.arrays import Floats, thinned
from unseen.core.errors import counted, listed

_MOST_ROWS, _MOST_TOLD = 2000, 4
# The chance of any false alarm in a batch, by Bonferroni's bound.
_RISK = 0.03
# The least change in a share that is worth a word: of missing values; and of new and of known
# values, in a column that has this much of the importance, and in any other.
_LEAST_MISSING, _IMPORTANT = 0.05, 0.02
_LEAST_IF_IMPORTANT, _LEAST_OTHERWISE = (0.05, 0.15), (0.2, 0.4)
# In time, how far a share must lie beyond those of all past stretches, of up to so many periods.
_BEYOND_SEASONS, _MOST_PERIODS = 0.25, 5


@dataclass(frozen=True)
class _Event:
    """The rows that it befell and the rows in all, in training and now."""

    before: tuple[float, int]
    now: tuple[int, int]
    likeness: float
    least: float
    told: Callable[[], str]

    @property
    def change(self) -> float:
        return abs(self.now[0] / self.now[1] - self.before[0] / self.before[1])


def drift(profile: Profile, features: pl.DataFrame, rows: int | None = None) -> Found | None:
    """`features` may be a sample of so many `rows`."""
    periods = (rows or features.height) / profile.cluster_size
    # Later periods move together, so however many there are, they count as one.
    clusters = 1 if profile.is_in_time else max(periods, 1)
    if features.height > _MOST_ROWS:
        features = features[thinned(np.arange(features.height), _MOST_ROWS)]
    found = []
    for spread in profile.spreads:
        events = [*_events(spread, features[spread.name], profile, periods)]
        # Half of the risk is shared equally, and half by importance.
        risk = _RISK * (1 / len(profile.spreads) + spread.importance) / 2 / (len(spread.counts) + 2)
        for event in (each for each in events if each.change >= each.least):
            if _evidence(event, profile.clusters, clusters) > -math.log(risk):
                found.append(((spread.importance + 1e-6) * event.change, spread, event))
                break
    if not found:
        return None
    found.sort(key=lambda each: -each[0])
    told = [f"{listed([spread.name])} {event.told()}" for _, spread, event in found[:_MOST_TOLD]]
    told += [f"and {counted(more, 'more column')}"] if (more := len(found[_MOST_TOLD:])) else []
    evidence = f"The new rows differ from the training rows: {'; '.join(told)}"
    if len({each.importance for each in profile.spreads}) > 1:
        share = sum(spread.importance for _, spread, _ in found)
        told_share = f"{share:.0%}" if share >= 0.01 else "under 1%"
        evidence += f". That is {told_share} of the importance of the model's features"
    names = tuple(spread.name for _, spread, _ in found)
    return Found("drift", evidence, "Check their source, units and spelling", "", names, rows)


def _events(
    spread: Spread, values: pl.Series, profile: Profile, periods: float
) -> Iterator[_Event]:
    """The plainest first. Of the events that are about the mix of values, only the likeliest."""
    missing, rows = values.null_count(), len(values)
    if missing / rows > spread.missing / profile.rows:
        before, now = (spread.missing, profile.rows), (missing, rows)
        told = f"is missing in {missing / rows:.0%} of them, and was in {before[0] / before[1]:.0%}"
        yield _Event(before, now, spread.likeness_of_missing, _LEAST_MISSING, lambda: told)
    if spread.counts and missing < rows:
        is_important = spread.importance >= _IMPORTANT
        least_new, least = _LEAST_IF_IMPORTANT if is_important else _LEAST_OTHERWISE
        kind = _of_categories if spread.categories else partial(_of_numbers, periods=periods)
        yield from kind(spread, values.drop_nulls() if missing else values, least_new, least)


def _of_numbers(
    spread: Spread, values: pl.Series, least_new: float, least: float, periods: float
) -> Iterator[_Event]:
    ordered, edges, known = np.sort(values.to_numpy()), spread.edges, spread.counts[-1]
    counts, rows = ordered.searchsorted(edges, "right"), len(ordered)
    low, high = spread.expected
    if outside := int(ordered.searchsorted(low) + rows - ordered.searchsorted(high, "right")):

        def beyond() -> str:
            span = f"{edges[0]:.6g} to {edges[-1]:.6g}"
            share = (ordered.searchsorted(edges[0]) + rows - counts[-1]) / rows
            return f"is outside the training range of {span} in {share:.0%} of them"

        yield _Event((0, known), (outside, rows), 0, least_new, beyond)

    def moved(at: int, likeness: float) -> _Event:
        before, now = (spread.counts[at], known), (int(counts[at]), rows)
        shares = f"{now[0] / rows:.0%} of them, and was in {before[0] / known:.0%}"
        return _Event(
            before, now, likeness, least, lambda: f"is at most {edges[at]:.6g} in {shares}"
        )

    yield moved(int(abs(counts / rows - np.divide(spread.counts, known)).argmax()), spread.likeness)
    if length := min(round(periods), _MOST_PERIODS, len(spread.by_period) // 3):
        beyond_seasons = _beyond_any_stretch(spread.by_period, counts / rows, length)
        if beyond_seasons.max() >= _BEYOND_SEASONS:
            yield moved(int(beyond_seasons.argmax()), 0)


def _beyond_any_stretch(by_period: Sequence[Sequence[int]], shares: Floats, length: int) -> Floats:
    """At each edge, how far these shares lie outside those of every stretch of so many periods."""
    counts = sliding_window_view(np.array(by_period), length, axis=0).sum(axis=2)
    usual = counts / counts[:, -1:]
    return np.asarray(np.maximum(usual.min(axis=0) - shares, shares - usual.max(axis=0)))


def _of_categories(
    spread: Spread, values: pl.Series, least_new: float, least: float
) -> Iterator[_Event]:
    written, repeats = zip(*sorted(Counter(values.to_list()).items()), strict=True)
    codes = _codes(written, spread.categories)
    counts = np.bincount(np.add(codes, 1), repeats, len(spread.categories) + 1).astype(int)
    unknown, counts, rows, known = int(counts[0]), counts[1:], len(values), sum(spread.counts)

    def strange() -> str:
        new = sorted(
            (-int(n), name) for n, name, at in zip(repeats, written, codes, strict=True) if at < 0
        )
        examples = listed([name for _, name in new], 2)
        return f"has unknown categories, such as {examples}, in {unknown / rows:.0%} of them"

    # Good and Turing: a new cluster brings a new category as often as a known one had its own.
    if unknown / rows > spread.lone / known:
        likeness = spread.likeness if spread.lone else 0
        yield _Event((spread.lone, known), (unknown, rows), likeness, least_new, strange)
    at = int(abs(counts / rows - np.divide(spread.counts, known)).argmax())

    def moved() -> str:
        shares = f"{counts[at] / rows:.0%} of them, and was in {spread.counts[at] / known:.0%}"
        return f"is {listed([spread.categories[at]])} in {shares}"

    if not spread.is_series:
        before, now = (spread.counts[at], known), (counts[at], rows)
        yield _Event(before, now, spread.likeness, least, moved)


@lru_cache(256)
def _codes(written: tuple[object, ...], categories: tuple[str, ...]) -> tuple[int, ...]:
    """-1 for a category that is unknown. One batch after another mostly has the same ones."""
    position = {name: at for at, name in enumerate(categories)}
    return tuple(position.get(name, -1) for name in as_compared(pl.Series(written)))


def _evidence(event: _Event, clusters_before: float, clusters_now: float) -> float:
    """Less the logarithm of about the chance that equal shares would differ as much."""
    table = []
    for (count, rows), clusters in ((event.before, clusters_before), (event.now, clusters_now)):
        design_effect = 1 + event.likeness * max(rows / clusters - 1, 0)
        table.append([count / design_effect, (rows - count) / design_effect])
    # What never befell a training row could well befall the next one.
    counts = np.array(table) + np.array([[1], [0]])
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    return float((counts * np.log(counts.clip(1e-300) / expected)).sum())
