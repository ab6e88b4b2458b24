"""What the training rows' features looked like, in a form that is small enough to keep."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from unseen.core.arrays import Array, Floats, Ints, dense_codes, even_periods, thinned
from unseen.core.holdout import Holdout
from unseen.tables.cells import comparable

MOST_ROWS = 20_000
_STEADY, _EXTREMES, _RUN = 1.25, 4, 5
_MOST_COLUMNS, _MOST_CATEGORIES, _EDGES, _PERIODS = 100, 2000, 11, 20


@dataclass(frozen=True)
class Spread:
    """One column. Numbers have `edges` from least to greatest, and the `counts` up to each; text
    has its `categories` and their `counts`. With neither, only its missing values are watched.

    `likeness` is the intraclass correlation of its values within clusters, and `importance` its
    share of all features'. `lone` rows have a category that no other cluster has, and of a `series`
    any mix is usual. New numbers are `expected` in a range, and `by_period` has each one's counts.
    """

    name: str
    missing: int
    likeness_of_missing: float
    importance: float
    likeness: float = 0
    counts: tuple[int, ...] = ()
    categories: tuple[str, ...] = ()
    lone: int = 0
    is_series: bool = False
    edges: tuple[float, ...] = ()
    expected: tuple[float, float] = (0, 0)
    by_period: Sequence[Sequence[int]] = ()


@dataclass(frozen=True)
class Profile:
    """The `rows` were in so many `clusters`, groups or periods, of `cluster_size` rows in all."""

    rows: int
    clusters: float
    cluster_size: float
    is_in_time: bool
    spreads: tuple[Spread, ...]


def profile_of(
    features: pl.DataFrame,
    holdout: Holdout,
    unit: Ints | None,
    time: Array | None,
    importance: Mapping[str, float],
) -> Profile:
    rows = thinned(np.arange(features.height), MOST_ROWS)
    whole = unit if time is None else even_periods(time, _PERIODS)
    whole, sizes = dense_codes(np.arange(features.height) if whole is None else whole)
    cluster, in_sample = dense_codes(whole[rows])
    names = [c.name for c in features if not c.dtype.is_nested() and c.name not in holdout.times]
    names = sorted(names, key=lambda name: -importance.get(name, 0))[:_MOST_COLUMNS]
    total, moments = (
        sum(importance.get(name, 0) for name in names),
        None if time is None else time[rows],
    )
    # A batch in time may be a few neighbouring rows, or one series, which are more alike still.
    groupings = [cluster]
    if moments is not None:
        series = (
            features[n].gather(rows).rank("dense").fill_null(0)
            for n in holdout.series
            if n in features
        )
        runs = np.argsort(np.argsort(moments, kind="stable")) // _RUN
        groupings += [runs, *(each.to_numpy() for each in series)]
    clusters, spreads = np.array(groupings, np.intp), []
    for name in names:
        values = features[name].gather(rows)
        is_known = values.is_not_null().to_numpy()
        share = importance.get(name, 0) / total if total else 1 / len(names)
        spread = Spread(
            name, values.null_count(), _share_between(is_known.astype(float), cluster), share
        )
        known, inner = values.drop_nulls(), clusters[:, is_known]
        if values.dtype == pl.String or name in holdout.series:
            spread = _with_categories(
                replace(spread, is_series=name in holdout.series), known, inner
            )
        # Later rows have later dates, whichever date it is, and new areas have other coordinates.
        elif len(known) and not (values.dtype.is_temporal() or name in holdout.named):
            is_clock = moments is not None and _tells_the_time(known, moments[is_known])
            spread = spread if is_clock else _with_numbers(spread, known, inner, time is not None)
        spreads.append(spread)
    # Uneven clusters are worth fewer even ones.
    worth, size = len(rows) ** 2 / (in_sample @ in_sample), sizes @ sizes / features.height
    return Profile(len(rows), float(worth), float(size), time is not None, tuple(spreads))


def as_compared(values: pl.Series) -> pl.Series:
    """Categories as the built-in models tell them apart."""
    return comparable(values.cast(pl.String)).str.strip_suffix(".")


def _with_categories(spread: Spread, known: pl.Series, clusters: Ints) -> Spread:
    table = pl.DataFrame({"category": as_compared(known), "cluster": clusters[0]})
    tally = table.group_by("category").agg(pl.len(), is_lone=pl.col("cluster").n_unique() == 1)
    if not 0 < len(tally) <= min(_MOST_CATEGORIES, max(len(known) // 2, 2)):
        return spread
    tally = tally.sort(["len", "category"], descending=[True, False])
    flags = ((table["category"] == each).to_numpy() for each in tally["category"][:3])
    return replace(
        spread,
        likeness=max(_likeness(each.astype(float), clusters) for each in flags),
        categories=tuple(tally["category"]),
        counts=tuple(tally["len"]),
        lone=int(tally.filter("is_lone")["len"].sum()),
    )


def _with_numbers(spread: Spread, known: pl.Series, clusters: Ints, is_in_time: bool) -> Spread:
    values, cluster = known.to_numpy(), clusters[0]
    edges = np.unique(np.quantile(values, np.linspace(0, 1, _EDGES), method="lower"))
    low, high = (
        edges[0] - _reach(-values, cluster, is_in_time),
        edges[-1] + _reach(values, cluster, is_in_time),
    )
    bins = edges.searchsorted(values)
    by_period: list[list[int]] = []
    # Where a column keeps to its range, some stretch of the past should look like the present.
    if is_in_time and high - low <= _STEADY * (edges[-1] - edges[0]):
        tallies = (
            np.bincount(bins[cluster == each], minlength=len(edges)) for each in np.unique(cluster)
        )
        by_period = [each.cumsum().tolist() for each in tallies]
    return replace(
        spread,
        likeness=_likeness(known.rank().to_numpy(), clusters),
        edges=tuple(edges.tolist()),
        counts=tuple(np.bincount(bins).cumsum().tolist()),
        # A positive quantity in a larger unit is still positive.
        expected=(float(max(low, edges[0] / 2) if edges[0] > 0 else low), float(high)),
        by_period=by_period,
    )


def _reach(values: Floats, cluster: Ints, is_in_time: bool) -> float:
    """How far past the greatest value a new cluster may go, by how far the known ones went."""
    greatest = np.full(cluster.max() + 1, -np.inf)
    np.maximum.at(greatest, cluster, values)
    greatest = greatest[np.isfinite(greatest)]
    if is_in_time:
        return float(greatest.max() - greatest[: len(greatest) // 2 + 1].max())
    return float(np.ptp(np.sort(greatest)[-_EXTREMES:])) if len(greatest) < len(values) else 0


def _tells_the_time(known: pl.Series, time: Array) -> bool:
    """As a year or a running number does."""
    values = known.to_numpy()
    steps = (np.diff(each[np.lexsort((each, time))]) for each in (values, -values))
    return np.ptp(values) > 0 and any((each >= 0).all() for each in steps)


def _likeness(values: Floats, clusters: Ints) -> float:
    """`clusters` has a line for each way of grouping the rows."""
    return max(_share_between(values, each) for each in clusters)


def _share_between(values: Floats, cluster: Ints) -> float:
    sizes = np.bincount(cluster)
    spare = len(values) - np.count_nonzero(sizes)
    if not (spare and values.var()):
        return 0.0
    within = values - (np.bincount(cluster, values) / sizes.clip(1))[cluster]
    return float(max(1 - within @ within / spare / values.var(ddof=1), 0))
