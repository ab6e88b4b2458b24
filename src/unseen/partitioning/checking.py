"""After the split: hold the features against the training targets, and compare the parts."""

from dataclasses import dataclass, replace

import numpy as np

from unseen.checks import leaks, parts
from unseen.checks.found import Found, Skipped
from unseen.checks.sample import Sample, some_rows
from unseen.core.arrays import Ints, redraw
from unseen.core.design import TEST, TRAIN
from unseen.core.errors import counted, listed
from unseen.core.finding import Finding
from unseen.core.roles import Exclusion, Roles
from unseen.partitioning.observing import OF_THE_DESIGN
from unseen.partitioning.placing import Split
from unseen.partitioning.plan import Plan

_OF_COLUMNS = (
    *("id-column", *OF_THE_DESIGN),
    *("target-leak", "strong-feature", "shift", "new-categories"),
)
_STRONGEST = 5
_MOST_ROWS_DRAWN_FROM, _STRETCHES = 100_000, 10


@dataclass(frozen=True)
class Checked:
    """The roles without the leaks, and the features that explain most of the target alone."""

    roles: Roles
    strongest: dict[str, float]


def check_split(split: Split) -> Checked:
    plan = split.plan
    train, test = (np.flatnonzero(split.parts == part) for part in (TRAIN, TEST))
    checked = _against_the_target(split, train)
    roles, task = checked.roles, plan.task
    rows = np.concatenate([_drawn(split, each, parts.ROWS) for each in (train, test)])
    compared = [name for name in roles.features if name not in (*roles.holdout.times, *roles.place)]
    sample, is_test = _sample(plan, compared, rows), split.parts[rows] == TEST
    is_later = bool(roles.holdout.times)
    plan.checklist.report("shift", lambda: parts.shift(sample, is_test, split.unit[rows], is_later))
    plan.checklist.report("new-categories", lambda: parts.new_categories(sample, is_test))
    groups = len(np.unique(split.unit[rows[is_test]])) if roles.holdout.linking else None
    plan.checklist.report("small-test-set", lambda: parts.small_test_set(len(test), groups))
    if task and split.design.balance is None:
        y_true = split.records.y_true
        plan.checklist.report(
            "imbalance", lambda: parts.imbalance(task, y_true[train], roles.target)
        )
    if roles.features and not any(plan.columns[name].is_plain for name in roles.features):
        for code in _OF_COLUMNS:
            plan.checklist.skip(code, "it takes columns of numbers, dates or text")
    return checked


def _against_the_target(split: Split, train: Ints) -> Checked:
    plan = split.plan
    roles, task = plan.roles, plan.task
    if task is None:
        for code in ("target-leak", "strong-feature", "conflicting-copies"):
            plan.checklist.skip(code, "there is no --target")
        return Checked(roles, {})
    rows = _drawn(split, train, leaks.ROWS)
    names = [name for name in roles.features if name not in (*roles.kept, *roles.holdout.times)]
    sample, y_true = _sample(plan, names, rows), split.records.y_true[rows]
    found = plan.checklist.run(
        "target-leak", lambda: leaks.leaks(sample, y_true, task, split.unit[rows])
    )
    for leak in found or ():
        mended = (
            roles.without(dict.fromkeys(leak.columns, Exclusion.LEAK))
            if plan.request.may_infer
            else roles
        )
        is_fixed, roles = mended != roles and not plan.request.is_audit, mended
        plan.checklist.add(leak.finding(is_fixed))
    leaky = {name for leak in found or () for name in leak.columns}
    left = [each for name, each in sample.variables.items() if name not in leaky]
    if not plan.request.is_audit:
        honest = [each.name for each in left]
        roles = replace(roles, revealing=_revealing(split, honest, rows))
    strength = (
        plan.checklist.run("strong-feature", lambda: leaks.strengths(left, y_true, task)) or {}
    )
    if strong := leaks.very_strong(strength):
        plan.checklist.add(strong.finding())
    plan.checklist.report("conflicting-copies", lambda: _conflicting_copies(split, train))
    best = [(name, round(share, 3)) for name, share in strength.items() if share >= 0.01]
    return Checked(roles, dict(best[:_STRONGEST]))


def _revealing(split: Split, honest: list[str], rows: Ints) -> tuple[str, ...]:
    """The columns that the user set aside and that restate the target, alone or with features."""
    plan = split.plan
    roles, task = plan.roles, plan.task
    aside = [*roles.excluded_as(Exclusion.REQUESTED, Exclusion.NOT_CHOSEN)]
    aside = [n for n in (*aside, roles.weight) if n and n not in (*roles.holdout.named, roles.id)]
    if not (aside and task):
        return ()
    sample, y_true = _sample(plan, [*aside, *honest], rows), split.records.y_true[rows]
    found = plan.checklist.run(
        "target-leak", lambda: leaks.leaks(sample, y_true, task, split.unit[rows])
    )
    names = tuple(name for name in aside if any(name in leak.columns for leak in found or ()))
    if names:
        message = f"The test inputs lack {listed(names)}, which would give the target away."
        plan.checklist.add(Finding("withheld-columns", "fixed", "note", message, names))
    return names


def _conflicting_copies(split: Split, train: Ints) -> Found | None:
    plan = split.plan
    if not split.design.infer:
        raise Skipped("--no-infer looks for no copies")
    if split.copies.sets is None:
        return None
    rows = train[split.copies.sets[train] >= 0]
    _, first, sets = np.unique(split.copies.sets[rows], return_index=True, return_inverse=True)
    y_true = split.records.y_true[rows]
    differs = (
        (y_true != y_true[first][sets]).reshape(len(rows), -1).any(axis=1)
        if len(rows)
        else sets > 0
    )
    if not (count := int(np.isin(sets, sets[differs]).sum())):
        return None
    evidence = f"{counted(count, 'training row')} have a copy with another target"
    remedy = "No model can be right on both: check them"
    return Found("conflicting-copies", evidence, remedy, "", plan.roles.target, count)


def _drawn(split: Split, rows: Ints, most: int) -> Ints:
    """Some of these rows, the same whatever the order of a file that is not huge."""
    plan = split.plan
    if len(plan.table.sizes) > _STRETCHES and len(rows) > _MOST_ROWS_DRAWN_FROM:
        # Rows from everywhere would take another pass over the whole file.
        length = _MOST_ROWS_DRAWN_FROM // _STRETCHES
        starts = np.linspace(0, len(rows) - length, _STRETCHES).astype(int)
        rows = rows[(starts[:, None] + np.arange(length)).ravel()]
    rows = some_rows(rows, _MOST_ROWS_DRAWN_FROM)
    draws = redraw(split.records.keys.draw[rows], 4)
    chosen = np.argpartition(draws, most)[:most] if len(rows) > most else np.arange(len(rows))
    return rows[chosen[np.argsort(draws[chosen])]]


def _sample(plan: Plan, names: list[str], rows: Ints) -> Sample:
    columns = [plan.columns[name] for name in names if plan.columns[name].is_plain]
    return Sample.of(plan.table, columns, rows, len(rows))
