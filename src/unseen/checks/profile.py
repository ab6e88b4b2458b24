"""What the training rows' features looked like, in a form that is small enough to keep."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from unseen.core.arrays import Array, Floats, Ints, dense_codes, even_periods, thinned
from unseen.core.holdout import Holdout
from unseen.tables.cells import comparable

MOST_ROWS = 20_000
_MOST_COLUMNS, _MOST_CATEGORIES, _EDGES, _PERIODS = 100, 2000, 11, 20


@dataclass(frozen=True)
class Spread:
    """One column. Numbers have `edges` from least to greatest, and the `counts` up to each; text
    has its `categories` and their `counts`. With neither, only its missing values are watched.

    `likeness` is the intraclass correlation, within groups or periods, of its being missing and of
    its values. `importance` is its share of all features'. Of a `series`, any mix is usual.
    `lone` rows have a category that no other cluster has.
    """

    name: str
    missing: int
    likeness: tuple[float, float]
    importance: float
    edges: tuple[float, ...] = ()
    categories: tuple[str, ...] = ()
    counts: tuple[int, ...] = ()
    is_series: bool = False
    lone: int = 0


@dataclass(frozen=True)
class Profile:
    """The `rows` were in so many `clusters`, groups or periods, of `cluster_size` rows in all."""

    rows: int
    clusters: int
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
    whole = np.arange(features.height) if whole is None else whole
    cluster, sizes = dense_codes(whole[rows])
    names = [c.name for c in features if not c.dtype.is_nested() and c.name not in holdout.times]
    names = sorted(names, key=lambda name: -importance.get(name, 0))[:_MOST_COLUMNS]
    total = sum(importance.get(name, 0) for name in names)
    spreads = (
        _spread(
            features[name].gather(rows),
            cluster,
            importance.get(name, 0) / total if total else 1 / len(names),
            holdout.series,
            None if time is None else pl.Series(time[rows]),
        )
        for name in names
    )
    size = features.height / max(len(np.unique(whole)), 1)
    return Profile(len(rows), len(sizes), size, time is not None, tuple(spreads))


def as_compared(values: pl.Series) -> pl.Series:
    """Categories as the built-in models tell them apart."""
    return comparable(values.cast(pl.String)).str.strip_suffix(".")


def _spread(
    values: pl.Series,
    cluster: Ints,
    importance: float,
    series: Collection[str],
    time: pl.Series | None,
) -> Spread:
    name, is_known = values.name, values.is_not_null().to_numpy()
    known, inner = values.drop_nulls(), cluster[is_known]
    missing, of_missing = len(values) - len(known), _likeness(is_known.astype(float), cluster)
    if values.dtype == pl.String or name in series:
        known = as_compared(known).alias("category")
        tally = known.value_counts().sort(["count", "category"], descending=[True, False])
        if 0 < len(tally) <= min(_MOST_CATEGORIES, max(len(known) // 2, 2)):
            flags = ((known == each).to_numpy().astype(float) for each in tally["category"][:3])
            likeness = of_missing, max(_likeness(each, inner) for each in flags)
            places = known.to_frame().with_columns(cluster=inner).group_by("category")
            each = places.agg(pl.len(), is_lone=pl.col("cluster").n_unique() == 1)
            lone = int(each.filter("is_lone")["len"].sum())
            categories, counts = (tuple(each.to_list()) for each in tally)
            return Spread(
                name, missing, likeness, importance, (), categories, counts, name in series, lone
            )
    # Later rows have later dates, whichever date it is.
    elif len(known) and not (values.dtype.is_temporal() or _tells_the_time(values, time)):
        ordered = known.sort().to_numpy()
        edges = np.unique(ordered[np.linspace(0, len(ordered) - 1, _EDGES).astype(int)])
        counts = tuple(ordered.searchsorted(edges, "right").tolist())
        likeness = of_missing, _likeness(known.rank().to_numpy(), inner)
        return Spread(name, missing, likeness, importance, tuple(edges.tolist()), (), counts)
    return Spread(name, missing, (of_missing, 0), importance)


def _tells_the_time(values: pl.Series, time: pl.Series | None) -> bool:
    """As a year or a running number does."""
    if time is None or values.n_unique() < 2:
        return False
    pairs = pl.DataFrame({"time": time, "value": values}).drop_nulls()
    steps = (
        pairs.sort(pairs.columns, descending=[False, down])["value"].diff()
        for down in (False, True)
    )
    return bool((next(steps) >= 0).all() or (next(steps) <= 0).all())


def _likeness(values: Floats, cluster: Ints) -> float:
    """The share of the variance that lies between clusters."""
    sizes = np.bincount(cluster)
    spare = len(values) - np.count_nonzero(sizes)
    if not (spare and values.var()):
        return 0.0
    within = values - (np.bincount(cluster, values) / sizes.clip(1))[cluster]
    return float(max(1 - within @ within / spare / values.var(ddof=1), 0))
