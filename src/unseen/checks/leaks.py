"""How the features relate to the target, on training rows alone."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from unseen.checks.formulas import formula
from unseen.checks.found import Found, Skipped
from unseen.checks.sample import Sample, Variable
from unseen.checks.target_leaks import Target, restatement, spelling
from unseen.core.arrays import Array, Floats, Ints, dense_codes
from unseen.core.errors import listed
from unseen.core.shell import flag
from unseen.tasks.base import Task

ROWS = 2000
_FEWEST_ROWS = 10
_MOST_LABELS, _MOST_FORMULAS = 30, 5
# Of tables with no leak, one in this many may seem to have one by chance.
_ODDS = 2000
_VERY_STRONG = 0.8


def leaks(sample: Sample, y_true: Array, task: Task, unit: Ints) -> list[Found]:
    """`y_true` and `unit` are those of the sample's rows."""
    if len(sample) < _FEWEST_ROWS:
        raise Skipped(f"it takes {_FEWEST_ROWS} training rows")
    left, found = dict(sample.variables), []
    labels = y_true.reshape(len(y_true), -1).T[:_MOST_LABELS]
    min_log_odds = math.log(_ODDS * max(len(left), 1) * len(labels))
    for label in labels:
        target = Target(label.astype(float), task.has_classes, dense_codes(unit)[0], min_log_odds)
        for columns, how in _identities(left, target) if np.ptp(label) else ():
            done = f"no feature; undo: {flag('keep', *columns[:3])}"
            remedy = f"Give {flag('drop', *columns[:3])}"
            found.append(
                Found("target-leak", f"{listed(columns)} {how}", remedy, done, (*columns,))
            )
            for name in columns:
                del left[name]
    return found


def _identities(left: dict[str, Variable], target: Target) -> Iterator[tuple[list[str], str]]:
    """The caller takes each find's columns out of `left`."""
    if columns := spelling([*left.values()], target):
        yield columns, f"{'are' if columns[1:] else 'is'} one-to-one with the target"
    for name, variable in [*left.items()]:
        if how := restatement(variable, target):
            yield [name], how
    for _ in range(0 if target.is_class else _MOST_FORMULAS):
        if not (columns := formula([*left.values()], target.numbers)):
            break
        yield columns, f"{'give' if columns[1:] else 'gives'} the target by a formula"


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
