"""Step 4: give every row its part."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from unseen.core.arrays import Ints, redraw
from unseen.core.design import PARTS, TEST, TRAIN, UNPLACED, Design
from unseen.core.errors import UnseenError, listed
from unseen.core.holdout import NewRows
from unseen.partitioning.copies import Copies, copies_in, unchained, with_interpolated
from unseen.partitioning.design import resolve_design
from unseen.partitioning.growth import grown
from unseen.partitioning.history import read_history
from unseen.partitioning.inferred_roles import inferred_roles
from unseen.partitioning.placing import Placing, Split, part_weights
from unseen.partitioning.plan import Plan
from unseen.partitioning.records import Records, records_of
from unseen.partitioning.scan import Scanned
from unseen.partitioning.table_versions import TableVersion
from unseen.splitting.balance import surplus
from unseen.splitting.folds import make_folds
from unseen.splitting.gap import parse_gap
from unseen.splitting.parts import split_rows
from unseen.splitting.reasons import SURPLUS
from unseen.splitting.rows import Rows
from unseen.splitting.sizes import parse_sizes
from unseen.splitting.units import shared_units
from unseen.store.base import Store

_HOLDOUT_FAULTS = ("empty-part", "too-few-rows", "time-order", "cannot-balance")


def assign(plan: Plan, scans: Iterable[Scanned], store: Store) -> Split:
    records = records_of(plan, scans)
    try:
        return _assigned(plan, records, store)
    except UnseenError as error:
        is_inferred, spec = plan.given.holdout == NewRows() != plan.roles.holdout, plan.request.spec
        needs_time = (
            spec.gap or spec.roles.series is not None or (spec.sizes and spec.sizes.horizon)
        )
        if error.code not in _HOLDOUT_FAULTS or not is_inferred or needs_time:
            raise
    # The rows allow no split by what was inferred, which the findings then report as unmended.
    plain = replace(plan, roles=inferred_roles(plan, with_holdout=False))
    return _assigned(plain, records.without_holdout(plain), store)


def _assigned(plan: Plan, records: Records, store: Store) -> Split:
    usable = int(np.count_nonzero(records.status == UNPLACED))
    design = resolve_design(plan, usable, *map(records.of_usable, (records.recorded, records.time)))
    copies = _copies(plan, records, design, usable)
    if plan.request.binding:
        return _balanced(grown(plan, records, design, copies, read_history(store)))
    version = TableVersion.of(plan, records, design, is_stored=store.path is not None)
    split = (version and version.carried_split(plan, records, design, copies)) or _afresh(
        plan, records, design, copies
    )
    split = _with_feasible_folds(_balanced(split))
    if version:
        version.remember(split)
    return split


def _afresh(plan: Plan, records: Records, design: Design, copies: Copies) -> Split:
    placing = Placing(plan, records, design, copies, records.status)
    if records.recorded is not None:
        return placing.split(records.recorded[placing.usable])
    is_exact = bool(parse_sizes(design.spelled).horizon)
    return placing.split(split_rows(placing.rows, placing.weights, placing.gap, is_exact))


def _copies(plan: Plan, records: Records, design: Design, usable: int) -> Copies:
    if not design.infer:
        return Copies()
    weights = part_weights(plan, records, design)
    largest = max(2, min(usable * weights[TEST] // sum(weights), usable // 5))
    copies, task = copies_in(plan.table, records.keys, largest), plan.task
    # Oversampling fills up a class. In time or within groups, gaps are filled in on lines too.
    if not (plan.roles.holdout.named or (task and task.is_numeric)):
        classes = records.y_true if task and task.is_coded and not plan.roles.part else None
        copies = with_interpolated(copies, plan.table, records.keys, classes, largest)
    return unchained(copies, [group.codes for group in records.groups.values()], largest)


def _balanced(split: Split) -> Split:
    task, keys, outcome = split.plan.task, split.records.keys, split.outcome
    if split.design.balance != "all" or task is None:
        return split
    classes, in_use = split.records.y_true, outcome >= 0
    for part in np.unique(outcome[in_use]):
        if len(lacking := np.setdiff1d(classes[in_use], classes[outcome == part])):
            names = listed(task.classes[code] for code in lacking)
            raise UnseenError(
                "cannot-balance",
                f"the {PARTS[part]} part has no {names}, so it cannot be balanced. "
                "Remove or merge that class, or give --balance train.",
            )
    stays = split.history.were_in_use(keys) if split.history else in_use
    is_surplus = surplus(classes, outcome, redraw(keys.draw, 0), ~stays)
    return replace(split, outcome=np.where(is_surplus, SURPLUS, outcome))


def _with_feasible_folds(split: Split) -> Split:
    """Fewer folds than the default where the training rows allow no more."""
    if not (count := split.design.folds):
        return split
    train = np.flatnonzero(split.outcome == TRAIN)
    feasible = _folds_of_units if split.records.time is None else _folds_in_time
    return replace(split, design=replace(split.design, folds=feasible(split, train, count)))


def _folds_in_time(split: Split, train: Ints, most: int) -> int:
    times = np.asarray(split.records.time)
    draws, unit = split.records.keys.draw[train], shared_units(split.unit[train])
    rows = Rows(draws, unit=unit, time=times[train])
    gap, horizon = parse_gap(split.design.gap, times), parse_sizes(split.design.spelled).horizon
    for count in range(most, 1, -1):
        try:
            made = sum(1 for _ in make_folds(rows, (), count, gap, horizon=horizon))
        except UnseenError:
            if split.plan.request.spec.folds:
                raise
        else:
            return made
    return most


def _folds_of_units(split: Split, train: Ints, most: int) -> int:
    if len(np.unique(split.unit[train[: 4 * most]])) >= most:
        return most
    units = len(np.unique(split.unit[train]))
    if split.plan.request.spec.folds and units < most:
        raise UnseenError(
            "too-few-rows",
            f"{units:,} separate training rows or groups cannot fill {most:,} folds. "
            f"Give at most --folds {units}, which leaves out one at a time.",
        )
    return max(2, min(most, units))
