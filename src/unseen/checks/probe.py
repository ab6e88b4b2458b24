"""Whether a few columns together give a class almost exactly, and whether the others come near.

The probe is a small tree over the columns, their missingness and their differences.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np

from unseen.checks.sample import Variable
from unseen.checks.target_leaks import Target
from unseen.core.arrays import Floats, Ints, dense_codes, standard_deviation

_MOST_COLUMNS, _MOST_SUBTRACTED, _MOST_LEVELS, _MOST_CLASSES = 16, 5, 30, 12
_MOST_SPLITS, _MOST_USED, _FEW_VALUES = 6, 5, 10
_MOST_FOR_THE_REST, _LEVELS_FOR_THE_REST = 40, 8
# The share of the target's variance that may be left: by cuts in measurements, whose misses are
# ordinary noise; by flags and categories; and by a column that only one class ever has.
_LEFT_BY_CUTS, _LEFT_BY_FLAGS, _LEFT_BY_PRESENCE, _PURE = 0.01, 0.08, 0.35, 0.995
_NEAR_A_TIE, _SHARE_NEAR = 0.35, 0.1

type Kind = Literal["flag", "category", "presence", "difference", "measurement"]


@dataclass(frozen=True, eq=False)
class _Input:
    """`codes` are in the order in which a cut divides them. `choices` is the log of the cuts."""

    columns: tuple[str, ...]
    kind: Kind
    codes: Ints
    choices: float


@dataclass(frozen=True)
class Rule:
    """`unexplained` is the share of the variance that is left. An identity has no exception."""

    columns: tuple[str, ...]
    unexplained: float
    is_near: bool
    is_identity: bool


def best_rule(variables: Sequence[Variable], target: Target) -> Rule:
    classes = target.variable.codes
    counts = np.bincount(classes)
    if len(counts) > _MOST_CLASSES:
        return Rule((), 1, False, False)
    inputs, total = [*_inputs(variables, classes, len(counts))], _impurity(counts)
    # A group whose rows share a class is one piece of evidence, not many.
    share = len(np.unique(target.unit * len(counts) + classes)) / len(classes)
    leaves = [np.arange(len(classes))]
    cuts, used = [_best_cut(inputs, classes, leaves[0], len(counts))], list[_Input]()
    while len(used) < _MOST_SPLITS:
        at = int(np.argmax([each[0] for each in cuts]))
        gain, chosen, last = cuts[at]
        if chosen is None or gain * share < chosen.choices + math.log(len(inputs)):
            break
        if len({name for each in (*used, chosen) for name in each.columns}) > _MOST_USED:
            break
        rows = leaves.pop(at)
        is_low = chosen.codes[rows] <= last
        used.append(chosen)
        del cuts[at]
        for side in (rows[is_low], rows[~is_low]):
            leaves.append(side)
            cuts.append(_best_cut(inputs, classes, side, len(counts)))
        if used == [chosen] and chosen.kind == "presence" and _is_one_sided(classes, leaves, total):
            break
    left = sum(_impurity(np.bincount(classes[rows])) for rows in leaves) / total
    kinds = {each.kind for each in used}
    most = _LEFT_BY_CUTS if kinds & {"measurement", "difference"} else _LEFT_BY_FLAGS
    is_near = left <= most or (kinds == {"presence"} and _is_one_sided(classes, leaves, total))
    is_sure = is_near and target.is_beyond_chance(classes, 0, choices=sum(u.choices for u in used))
    # Classes that a margin or a category sets apart may be just that, and are only doubted.
    is_identity = is_sure and not left and kinds <= {"flag", "presence", "difference"}
    columns = tuple(dict.fromkeys(name for each in used for name in each.columns))
    return Rule(columns, left, is_sure, is_identity)


def left_by_a_linear_fit(variables: Sequence[Variable], aims: Floats) -> float:
    """The share of the variance of these columns that is left, adjusted for the fit's size."""
    aims = aims - aims.mean(axis=0)
    columns = []
    for each in _most_telling(variables, aims, _MOST_FOR_THE_REST):
        if each.kind == "text":
            levels = np.argsort(-each.counts)[:_LEVELS_FOR_THE_REST]
            columns += [each.codes == level for level in levels]
        else:
            columns += [
                np.nan_to_num(each.numbers, nan=each.known.mean()),
                np.nan_to_num(each.ranks),
            ]
    if not columns:
        return 1.0
    matrix = np.array(columns[: len(aims) // 3], float).T
    matrix = (matrix - matrix.mean(axis=0)) / (matrix.std(axis=0) + 1e-300)
    slopes, _, rank, _ = np.linalg.lstsq(matrix, aims)
    left = ((aims - matrix @ slopes) ** 2).sum() / (aims**2).sum()
    return float(left * len(aims) / (len(aims) - rank))


def _inputs(variables: Sequence[Variable], classes: Ints, count: int) -> Iterator[_Input]:
    aims = np.eye(count)[classes]
    telling = _most_telling(variables, aims - aims.mean(axis=0), _MOST_COLUMNS)
    for each in telling:
        name, values = (each.name,), len(each.counts)
        if len(each.known) < len(classes):
            yield _Input(name, "presence", (each.codes >= 0).astype(np.intp), 0)
        if each.kind != "text" or values <= 2:
            kind: Kind = (
                "flag" if values <= 2 else "category" if values <= _FEW_VALUES else "measurement"
            )
            yield _Input(name, kind, each.codes + 1, math.log(values))
        elif values <= _MOST_LEVELS:
            # The categories in the order of their commonest class, and of its share.
            table = _table(each.codes + 1, classes, count)
            order = table.argmax(axis=1) + table[:, -1] / (table.sum(axis=1) + 1)
            yield _Input(
                name, "category", dense_codes(order)[0][each.codes + 1], values * math.log(2)
            )
    numbers = [each for each in telling if each.kind != "text" and len(each.counts) > 2]
    for one, other in combinations(numbers[:_MOST_SUBTRACTED], 2):
        # Only its sign, since a cut anywhere in a difference is just a slanted boundary.
        difference = one.numbers - other.numbers
        sign = np.nan_to_num(np.sign(difference) + 2).astype(np.intp)
        if _comes_near_a_tie(difference[~np.isnan(difference)]):
            yield _Input((one.name, other.name), "difference", sign, math.log(3))


def _comes_near_a_tie(differences: Floats) -> bool:
    """If it does not, one column just happens to be the larger in a class."""
    if len(distinct := np.unique(differences)) < 2:
        return False
    nearest = np.quantile(abs(differences), _SHARE_NEAR)
    spread = float(standard_deviation(differences))
    return bool(nearest <= max(_NEAR_A_TIE * spread, np.diff(distinct).min()))


def _most_telling(variables: Sequence[Variable], aims: Floats, most: int) -> list[Variable]:
    """By how much of these centred columns each explains alone, or by being missing."""

    def explained(each: Variable) -> float:
        if each.kind == "text":
            sums = (np.bincount(each.codes + 1, aim) for aim in aims.T[:3])
            sizes = np.bincount(each.codes + 1) + 10
            return float(sum((one**2 / sizes).sum() for one in sums))
        found = ((np.nan_to_num(each.ranks) @ aims) ** 2).sum() / len(aims)
        if missing := len(aims) - len(each.known):
            found += ((each.codes < 0) @ aims) @ ((each.codes < 0) @ aims) / missing
        return float(found)

    return sorted((v for v in variables if len(v.known)), key=lambda v: -explained(v))[:most]


def _table(codes: Ints, classes: Ints, count: int) -> Ints:
    return np.bincount(codes * count + classes, None, (int(codes.max()) + 1) * count).reshape(
        -1, count
    )


def _best_cut(
    inputs: Sequence[_Input], classes: Ints, rows: Ints, count: int
) -> tuple[float, _Input | None, int]:
    """Its gain in log-likelihood, its input, and the last code on its low side."""
    own = classes[rows]
    best: tuple[float, _Input | None, int] = 0, None, 0
    if (own == own[0]).all():
        return best
    counts = np.bincount(own, minlength=count)
    sizes = np.arange(len(rows) + 1)
    n_log_n = sizes * np.log(sizes.clip(1))
    before, merit = n_log_n[len(rows)] - n_log_n[counts].sum(), 0.0
    for each in inputs:
        low = _table(each.codes[rows], own, count).T.cumsum(axis=1)
        size = low.sum(axis=0)
        after = n_log_n[size] + n_log_n[len(rows) - size]
        after -= (n_log_n[low] + n_log_n[counts[:, None] - low]).sum(axis=0)
        last = int(after.argmin())
        if (gain := before - after[last]) - each.choices > merit + 1e-9:
            best, merit = (gain, each, last), gain - each.choices
    return best


def _impurity(counts: Ints) -> float:
    """The sum of squares round the classes' shares (Gini's impurity, times the rows)."""
    return float(counts.sum() - counts @ counts / counts.sum())


def _is_one_sided(classes: Ints, leaves: Sequence[Ints], total: float) -> bool:
    counts = [np.bincount(classes[rows]) for rows in leaves]
    is_pure = any(each.max() >= _PURE * each.sum() for each in counts)
    return is_pure and sum(map(_impurity, counts)) <= _LEFT_BY_PRESENCE * total
