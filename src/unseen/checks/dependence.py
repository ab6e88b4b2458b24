"""How alike the rows are that share a candidate's value, or that have neighbouring values."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from unseen.checks.candidates import Candidate
from unseen.checks.sample import Sample, Variable
from unseen.core.arrays import Floats, Ints, Mask, thinned

_MOST_WITNESSES = 24
_CONSTANT, _ALIKE, _CLOSER, _RESTATES = 0.98, 0.2, 0.6, 0.99
_TINY = 1e-3


@dataclass(frozen=True)
class Witnesses:
    """The columns in which dependence can show, as standardised ranks of the distinct `rows`.

    The first two are the target, and what a linear fit on the others leaves of it.
    """

    variables: list[Variable]
    rows: Ints
    ranks: Floats
    has_target: bool

    @staticmethod
    def of(sample: Sample, target: Variable | None, ids: Collection[str]) -> Witnesses:
        # Copies would make any column look like a group.
        rows = np.sort(sample.distinct_rows(ids, target))
        if target is not None:
            rows = rows[target.codes[rows] >= 0]
        variables = thinned(sample.compared(ids), _MOST_WITNESSES)
        y = np.zeros(len(sample)) if target is None else target.ranks
        ranks = np.nan_to_num(np.array([y, y, *(each.ranks for each in variables)]).T[rows])
        ranks -= ranks.sum(axis=0) / max(len(rows), 1)
        products = ranks.T @ ranks
        # A column that restates the target would leave nothing of it.
        spread = np.sqrt(products.diagonal())
        used = 2 + np.flatnonzero(abs(products[0, 2:]) < 0.95 * spread[0] * spread[2:])
        ridge = (1 + 0.01 * len(rows)) * np.eye(len(used))
        slopes = np.linalg.solve(products[np.ix_(used, used)] + ridge, products[used, 0])
        ranks[:, 1] -= ranks[:, used] @ slopes
        ranks /= np.sqrt((ranks**2).sum(axis=0) / max(len(rows), 1)) + 1e-9
        return Witnesses(variables, rows, ranks, target is not None)

    def within(self, runs: Ints) -> Witnesses:
        """Less the mean of each of these runs of rows."""
        sizes = np.bincount(runs)
        means = np.add.reduceat(self.ranks, sizes.cumsum() - sizes) / sizes[:, None]
        return replace(self, ranks=self.ranks - means[runs])


def dependence(candidate: Candidate, witnesses: Witnesses) -> dict[str, float]:
    """Empty if too few rows are left to measure it."""
    codes = candidate.variable.codes[witnesses.rows]
    order = np.argsort(codes, kind="stable")[np.count_nonzero(codes < 0) :]
    starts = np.flatnonzero(np.diff(codes[order], prepend=-1))
    count, rows = len(starts), len(order)
    if count < 4:
        return {}
    sizes, ranks = np.diff(starts, append=rows), witnesses.ranks[order]
    means = ranks if count == rows else np.add.reduceat(ranks, starts) / sizes[:, None]
    squares, mean = np.einsum("ij,ij->j", ranks, ranks), sizes @ means / rows
    variance = np.maximum(squares / rows - mean**2, _TINY)
    # One-way analysis of variance. Where nothing repeats, the rows of a value count as unrelated.
    within = (squares - sizes @ means**2 + variance) / (rows - count + 1) / variance
    correlation = 1 - within
    near, far = (_semivariance(means, sizes, lag) / variance for lag in (1, max(count // 12, 3)))
    # What the means of neighbouring values would differ by if only their rows varied.
    noise = within * (count - 1) / _pair_weights(sizes, 1).sum()
    roughness, closeness = near - noise, (near + _TINY) / (far + _TINY)
    significance = np.log((near + _TINY / 10) / (noise + _TINY / 10))
    significance *= np.sqrt(count * (rows - count) / rows)
    position = np.arange(count) - sizes @ np.arange(count) / rows
    trend = abs((sizes * position) @ means) / np.sqrt(rows * (sizes @ position**2) * variance)

    is_own = np.array([each.name in candidate.columns for each in witnesses.variables], bool)
    is_recoding = np.array([len(each.counts) == count for each in witnesses.variables], bool)
    is_recoding &= (correlation[2:] > _CONSTANT) | (trend[2:] > _RESTATES)
    # Two dates of one event, such as its start and end, say nothing of other rows.
    is_recoding |= np.array([each.kind == "date" for each in witnesses.variables], bool) & (
        candidate.variable.kind == "date"
    )
    others = 2 + np.flatnonzero(~(is_own | is_recoding))
    measures = {
        "intraclass_correlation": correlation,
        "roughness": roughness,
        "roughness_significance": significance,
        "neighbour_distance": near,
        "near_to_far_ratio": closeness,
        "trend": trend,
    }
    found = {
        "has_target": witnesses.has_target,
        "other_columns": len(others),
        "recodings": np.count_nonzero(is_recoding & ~is_own),
        "constant_columns": np.count_nonzero(correlation[others] > _CONSTANT),
        "share_of_columns_constant": _share(correlation[others] > _CONSTANT),
        "share_of_columns_alike": _share(roughness[others] > _ALIKE),
        "share_of_columns_serial": _share(closeness[others] < _CLOSER),
        "target_serial_significance": -np.log(closeness[0]) * np.sqrt(count),
        "residual_serial_significance": -np.log(closeness[1]) * np.sqrt(count),
    }
    table = np.array([*measures.values()])
    of_others = table[:, others] if len(others) else np.full((len(table), 1), np.nan)
    summaries = {
        "target": table[:, 0],
        "residual": table[:, 1],
        "mean": of_others.mean(axis=1),
        "least": of_others.min(axis=1),
        "most": of_others.max(axis=1),
    }
    for subject, values in summaries.items():
        found |= {f"{subject}_{name}": each for name, each in zip(measures, values, strict=True)}
    if not witnesses.has_target:
        found |= {name: np.nan for name in found if name.startswith(("target", "residual"))}
    return found


def _pair_weights(sizes: Ints, lag: int) -> Floats:
    """The precision of the difference between two means."""
    return np.asarray(2 / (1 / sizes[lag:] + 1 / sizes[:-lag]))


def _semivariance(means: Floats, sizes: Ints, lag: int) -> Floats:
    """Half the mean squared difference between the means of values that are `lag` apart."""
    weights = _pair_weights(sizes, lag)
    return np.asarray(weights @ (means[lag:] - means[:-lag]) ** 2 / (2 * weights.sum()))


def _share(holds: Mask) -> float:
    return float(np.count_nonzero(holds) / len(holds)) if len(holds) else np.nan
