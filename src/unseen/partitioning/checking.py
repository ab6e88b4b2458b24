"""After the split: hold the features against the training targets, and compare the parts."""

from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
import polars as pl

from unseen.checks import leaks, parts
from unseen.checks.drift import drift
from unseen.checks.found import Found, Skipped
from unseen.checks.lags import is_a_lag
from unseen.checks.outcome_time import about_follow_up, ends_of, follow_up_times
from unseen.checks.profile import profile_of
from unseen.checks.sample import Sample, Variable, some_rows
from unseen.core.arrays import Array, Ints, redraw
from unseen.core.design import TEST, TRAIN
from unseen.core.errors import counted, listed
from unseen.core.finding import Finding
from unseen.core.roles import LEAK_KINDS, Exclusion, Roles
from unseen.partitioning.observing import OF_THE_DESIGN
from unseen.partitioning.placing import Split
from unseen.partitioning.plan import Plan
from unseen.partitioning.role_values import series_hashes
from unseen.tables.columns import typed

_OF_LEAKS = ("target-leak", "too-good")
_DROPS = {"target-leak": Exclusion.LEAK, "outcome-time": Exclusion.OUTCOME_TIME}
_OF_COLUMNS = (
    *("id-column", *OF_THE_DESIGN),
    *(*_OF_LEAKS, "outcome-time", "strong-feature", "shift", "new-categories"),
)
_STRONGEST, _ROWS_IN_ORDER = 5, 20_000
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
    shift = plan.checklist.run(
        "shift", lambda: parts.shift(sample, is_test, split.unit[rows], is_later)
    )
    if plan.request.is_audit and roles.part:
        drifted = plan.checklist.run("drift", lambda: _drift(split, roles, rows, len(test)))
        plan.checklist.add(*([drifted.finding()] if drifted else []))
        # One warning is enough.
        shift = replace(shift, severity="note") if shift and drifted else shift
    plan.checklist.add(*([shift.finding()] if shift else []))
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


def _drift(split: Split, roles: Roles, rows: Ints, test_rows: int) -> Found | None:
    """The check of `predict`, on these rows of both parts."""
    plan, time = split.plan, split.records.time
    columns = [plan.columns[name] for name in roles.features if plan.columns[name].is_plain]
    features = typed(plan.table.frame([each.name for each in columns], rows), columns)
    if not columns:
        raise Skipped("it takes columns of numbers, dates or text")
    is_test = split.parts[rows] == TEST
    known = rows[~is_test]
    design = roles.holdout, split.unit[known], None if time is None else time[known]
    profile = profile_of(features.filter(~is_test), *design, {})
    if profile.is_in_time or roles.holdout.linking:
        # The profile saw a sample, and so thinner groups or periods than there are.
        thinning = np.count_nonzero(split.parts == TRAIN) / len(known)
        profile = replace(profile, cluster_size=profile.cluster_size * thinning)
    return drift(profile, features.filter(is_test), test_rows)


def _against_the_target(split: Split, train: Ints) -> Checked:
    plan = split.plan
    roles, task = plan.roles, plan.task
    if task is None:
        for code in (*_OF_LEAKS, "outcome-time", "strong-feature", "conflicting-copies"):
            plan.checklist.skip(code, "there is no --target")
        return Checked(roles, {})
    rows = _drawn(split, train, leaks.ROWS)
    sample, y_true = _sample(plan, [*roles.features], rows), split.records.y_true[rows]
    found = plan.checklist.run("outcome-time", lambda: _outcome_times(plan, sample, y_true)) or []
    # A time that was given as the order is the user's word against ours.
    found = [
        replace(f, severity="warning") if f.columns[0] in roles.holdout.times else f for f in found
    ]
    gone = {name for each in found if each.severity == "error" for name in each.columns}
    sample = replace(sample, variables={n: v for n, v in sample.variables.items() if n not in gone})
    # The time and the series are known whenever a row is predicted.
    innocent = *roles.kept, *roles.holdout.times, *roles.series
    is_lag = cache(partial(_is_a_lag, split))
    search = partial(leaks.leaks, sample, y_true, task, split.unit[rows], innocent, is_lag)
    found += plan.checklist.run_together(_OF_LEAKS, search) or []
    roles = _mended(split, found)
    accused = {name for each in found if each.code in _DROPS for name in each.columns}
    left = [v for name, v in sample.variables.items() if name not in (*accused, *innocent)]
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


def _mended(split: Split, found: list[Found]) -> Roles:
    """Report each find, and take the certain ones out of the features."""
    plan = split.plan
    roles, request = plan.roles, plan.request
    earlier = request.binding
    # The same data gets the same features, so that a later release costs no tested model.
    is_settled = bool(
        earlier
        and earlier.was_checked
        and earlier.data.fingerprint == split.records.keys.fingerprint
        and earlier.roles.target == roles.target
        and earlier.roles.kept == roles.kept
        and {*roles.features} == {*earlier.roles.features, *earlier.roles.excluded_as(*LEAK_KINDS)}
    )
    if earlier and is_settled:
        stored = earlier.roles.excluded
        roles = roles.without(
            {name: stored[name] for name in earlier.roles.excluded_as(*LEAK_KINDS)}
        )
        plan.checklist.add(
            *(f for f in earlier.findings if f.code in _DROPS and f.status == "fixed")
        )
    for each in found:
        is_certain = each.code in _DROPS and each.severity != "warning"
        if is_settled and not {*each.columns} & {*roles.features}:
            continue
        before = roles
        if is_certain and request.may_infer and not is_settled:
            roles = roles.without(dict.fromkeys(each.columns, _DROPS[each.code]))
        plan.checklist.add(each.finding(roles != before and not request.is_audit))
    return roles


def _outcome_times(plan: Plan, sample: Sample, y_true: Array) -> list[Found]:
    if not (plan.task and plan.task.is_coded):
        raise Skipped("the target is no event")
    (name,), roles = plan.roles.target, plan.roles
    target = Variable(name, "number", pl.Series(y_true.astype(float)))
    variables = {n: v for n, v in sample.variables.items() if n not in roles.kept}
    found = []
    for each in follow_up_times(variables.values(), target):
        ends = ends_of(variables[each.name], [*variables.values()]) if each.is_sure else []
        found.append(about_follow_up(each, ends, name))
    return found


def _is_a_lag(split: Split, name: str) -> bool:
    plan, records = split.plan, split.records
    if plan.columns[name].kind != "number":
        return False
    columns = [plan.columns[each] for each in plan.roles.series]
    cells = plan.table.frame(plan.roles.series) if columns else pl.DataFrame()
    series = series_hashes(cells, columns, len(split.parts))
    if plan.roles.group:
        series = next(iter(records.groups.values()))[:]
    time = np.arange(len(series)) if records.time is None else records.time
    rows = np.lexsort((time, series))[:_ROWS_IN_ORDER]
    y = np.where(split.parts[rows] == TRAIN, records.y_true[rows], np.nan)
    return is_a_lag(_sample(plan, [name], rows).variables[name].numbers, y, series[rows])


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
    leaky = {n for each in found or () if each.code == "target-leak" for n in each.columns}
    names = tuple(name for name in aside if name in leaky)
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
