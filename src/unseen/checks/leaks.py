"""How the features relate to the target, on training rows alone."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from unseen.checks.formulas import NEARLY_ALL, close_fits
from unseen.checks.found import Found, Skipped
from unseen.checks.probe import best_rule, left_by_a_linear_fit
from unseen.checks.rounding import judge
from unseen.checks.sample import Sample, Variable
from unseen.checks.target_leaks import Target, restatement, spelling
from unseen.core.arrays import Array, Floats, Ints, dense_codes
from unseen.core.errors import listed
from unseen.core.shell import flag
from unseen.tasks.base import Task

ROWS = 2000
_FEWEST_ROWS = 10
_MOST_LABELS, _MOST_LABELS_PROBED, _MOST_ROUNDS = 30, 3, 6
# Of tables with no leak, one in this many may seem to have one by chance.
_ODDS = 2000
_VERY_STRONG = 0.8
# The other columns come near if they leave less of the variance than this.
_NEAR, _TWINS = 0.4, 0.98

type IsLag = Callable[[str], bool]


@dataclass(frozen=True)
class _Relation:
    """These columns give the target. The `innocent` among them would not by themselves."""

    columns: Sequence[str]
    how: str
    innocent: Collection[str] = ()
    is_exact: bool = True


def leaks(
    sample: Sample,
    y_true: Array,
    task: Task,
    unit: Ints,
    kept: Collection[str] = (),
    is_lag: IsLag = lambda name: False,
) -> list[Found]:
    """Leaks, and columns that are too good. `y_true` and `unit` are those of the sample's rows.

    A `kept` column is never accused, but may show that another one leaks.
    """
    if len(sample) < _FEWEST_ROWS:
        raise Skipped(f"it takes {_FEWEST_ROWS} training rows")
    left, found = dict(sample.variables), []
    labels = y_true.reshape(len(y_true), -1).T[:_MOST_LABELS]
    min_log_odds = math.log(_ODDS * max(len(left), 1) * len(labels))
    for at, label in enumerate(labels):
        target = Target(label.astype(float), task.has_classes, dense_codes(unit)[0], min_log_odds)
        is_probed = at < _MOST_LABELS_PROBED
        for each in _relations(left, target, is_lag, is_probed) if np.ptp(label) else ():
            accused = [name for name in each.columns if name not in each.innocent]
            if guilty := [name for name in accused if name not in kept]:
                found.append(_about(each, guilty))
            for name in guilty or accused:
                del left[name]
    return found


def _about(relation: _Relation, guilty: list[str]) -> Found:
    evidence, drop = f"{listed(relation.columns)} {relation.how}", flag("drop", *guilty[:8])
    if not relation.is_exact:
        remedy = f"If that is not known when you predict, give {drop}; if it is, "
        remedy += flag("keep", *guilty[:8])
        return Found("too-good", evidence, remedy, columns=(*guilty,))
    undo = " or ".join(flag("keep", name) for name in guilty[:4])
    which = (
        ""
        if len(guilty) == len(relation.columns)
        else f"{listed(guilty)} {'are' if guilty[1:] else 'is'} "
    )
    return Found(
        "target-leak", evidence, f"Give {drop}", f"{which}no feature; undo: {undo}", (*guilty,)
    )


def _relations(
    left: dict[str, Variable], target: Target, is_lag: IsLag, is_probed: bool
) -> Iterator[_Relation]:
    """The caller takes columns of each out of `left`, so what remains is searched again."""
    if columns := spelling([*left.values()], target):
        yield _Relation(columns, f"{'are' if columns[1:] else 'is'} one-to-one with the target")
    for name, variable in [*left.items()]:
        if (how := restatement(variable, target)) and (target.is_class or not is_lag(name)):
            yield _Relation([name], how)
    for _ in range(_MOST_ROUNDS * is_probed):
        variables = [*left.values()]
        found = _rule(variables, target) if target.is_class else _formula(variables, target, is_lag)
        if not found:
            break
        yield found
        if not found.is_exact:
            break


def _formula(variables: list[Variable], target: Target, is_lag: IsLag) -> _Relation | None:
    close: list[str] | None = None
    for formula in close_fits(variables, target.numbers):
        verdict, names = judge(formula, target.numbers), formula.names
        if verdict.is_exact:
            lags = {*filter(is_lag, names)}
            innocent = next(
                (each for each in (lags | {*verdict.measured}, lags) if len(each) < len(names)),
                None,
            )
            if innocent is not None:
                return _Relation(names, f"{_give(names)} the target by a formula", innocent)
        elif verdict.unexplained < NEARLY_ALL and (close is None or len(names) < len(close)):
            close = names
    found = _too_good(close, variables, target) if close else None
    return found and replace(found, innocent={*filter(is_lag, found.columns)})


def _rule(variables: list[Variable], target: Target) -> _Relation | None:
    rule = best_rule(variables, target)
    if rule.is_identity:
        return _Relation(rule.columns, f"{_give(rule.columns)} the class by an exact rule")
    return _too_good(rule.columns, variables, target) if rule.is_near else None


def _too_good(names: Sequence[str], variables: list[Variable], target: Target) -> _Relation | None:
    """Unless the problem is merely easy, so that the other columns come near."""
    ranks = {each.name: np.nan_to_num(each.ranks) for each in variables}
    # A model's output may be there twice, as the probability of each class.
    twins = [
        n for n in ranks if any(abs(ranks[n] @ ranks[m]) > _TWINS * len(ranks[n]) for m in names)
    ]
    names = [*dict.fromkeys([*names, *twins])]
    rest = [each for each in variables if each.name not in names]
    # Where it takes most of the columns, the target is simply a function of the features.
    if not rest[1:] or len(names) > max(len(rest), 3):
        return None
    y = target.variable.codes
    aims = np.eye(y.max() + 1)[y] if target.is_class else target.numbers[:, None]
    by_tree = best_rule(rest, target).unexplained if target.is_class else 1
    if min(by_tree, left_by_a_linear_fit(rest, aims)) < _NEAR:
        return None
    how = f"{_give(names)} the target almost exactly, and the other columns come nowhere near"
    return _Relation(names, how, is_exact=False)


def _give(names: Sequence[str]) -> str:
    return "give" if names[1:] else "gives"


def strengths(variables: Sequence[Variable], y_true: Array, task: Task) -> dict[str, float]:
    """The share of the target's variance that each column explains alone, strongest first."""
    if len(y_true) < _FEWEST_ROWS:
        raise Skipped(f"it takes {_FEWEST_ROWS} training rows")
    aims = task.as_columns(y_true)[:, :_MOST_LABELS].astype(float)
    aims /= abs(aims).max() or 1
    aims = np.ascontiguousarray((aims - aims.mean(axis=0)).T)
    found = {each.name: _explained(each, aims, task.is_numeric) for each in variables}
    return dict(sorted(found.items(), key=lambda each: -each[1]))


def very_strong(strength: dict[str, float]) -> Found | None:
    strong = [name for name, share in strength.items() if share >= _VERY_STRONG]
    if not strong:
        return None
    evidence = f"{listed(strong[:1])} alone explains {strength[strong[0]]:.0%} of the target"
    evidence += f", and {listed(strong[1:], 2)} nearly as much" if strong[1:] else ""
    remedy = f"Is it known when you predict? If not, give {flag('drop', strong[0])}"
    return Found("strong-feature", evidence, remedy, columns=tuple(strong))


def _explained(variable: Variable, aims: Floats, is_number: bool) -> float:
    """`aims` has a centred line for each label."""
    codes, counts, known = variable.codes, variable.counts, variable.codes >= 0
    if len(variable.known) < max(_FEWEST_ROWS, len(known) / 2):
        return 0.0
    if len(variable.known) < len(known):
        codes, aims = codes[known], aims[:, known] - aims[:, known].mean(1, keepdims=True)
    if not (total := np.vdot(aims, aims)):
        return 0.0
    most = min(max(len(codes) // 10, 2), 20)
    if variable.kind != "text" and len(counts) > most:
        codes = ((counts.cumsum() - counts) * most // len(codes))[codes]
    # Each row is predicted by the others of its level, so that many levels gain nothing by chance.
    others = np.maximum(np.bincount(codes) - 1, 1)[codes]
    errors = (each - (np.bincount(codes, each)[codes] - each) / others for each in aims)
    share = 1 - sum(each @ each for each in errors) / total
    if is_number and variable.kind != "text" and len(counts) > 1:
        ranks = Variable("", "number", pl.Series(aims[0])).ranks
        share = max(
            share, 1 - (1 - np.mean(ranks * variable.ranks[known]) ** 2) * (1 + 4 / len(codes))
        )
    return max(float(share), 0.0)
