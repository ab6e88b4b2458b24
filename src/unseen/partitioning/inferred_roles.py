"""Give the roles that the features show, and say what was done."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from unseen.checks.entities import Entity
from unseen.checks.found import Checklist, Found
from unseen.checks.neighbours import block_length
from unseen.checks.structure import (
    Structure,
    about_entity,
    about_ids,
    about_neighbours,
    about_time,
    structure_of,
)
from unseen.checks.times import Time
from unseen.core.arrays import Mask
from unseen.core.design import TRAIN
from unseen.core.finding import Finding
from unseen.core.holdout import ROW_ORDER, LaterTime, NewBlocks, NewGroups, NewRows
from unseen.core.roles import ID_KINDS, Exclusion, Roles
from unseen.core.schema import Column
from unseen.partitioning import role_values
from unseen.partitioning.holdouts import groups_of, times_in
from unseen.partitioning.plan import Plan
from unseen.partitioning.records import MOST_WITHOUT_ROLE
from unseen.tables.date_orders import is_in_one_order, other_readings
from unseen.tables.table import Table

_OF_THE_DESIGN = ("entity", "time-order", "alike-neighbours")
# Past this, proving that an id never repeats costs more than joining by it is worth.
_MOST_ROWS_FOR_AN_ID = 1_000_000


def find_structure(
    table: Table, columns: dict[str, Column], roles: Roles, checklist: Checklist
) -> Structure:
    holdout = roles.holdout
    aside = {*roles.target, roles.weight, roles.part, *holdout.groups, roles.key}
    looked_at = [each for name, each in columns.items() if name not in aside and each.is_plain]
    unfit, has_order = [*roles.kept, *holdout.times], bool(holdout.groups or holdout.times)
    if not (part := roles.part):
        found = structure_of(table, looked_at, checklist, unfit, has_order)
        is_settled = found.time or found.entity or has_order
        return found if is_settled else _with_time_in_another_order(found, table, looked_at, unfit)

    def is_train(batch: Table) -> Mask:
        return np.asarray(role_values.recorded_parts(batch.cells[part]) == TRAIN)

    # Parts that were made apart may each number their rows from 1.
    found = structure_of(table, looked_at, checklist, unfit, has_order, is_train)
    whole = structure_of(table, looked_at, Checklist(), [*unfit, *found.ids], True)
    return replace(found, time=found.time or whole.time)


def inferred_roles(plan: Plan, with_holdout: bool = True) -> Roles:
    roles, binding = plan.given, plan.request.binding
    if not plan.request.may_infer:
        return roles
    if with_holdout and not binding and roles.holdout == NewRows():
        roles = _with_holdout(plan)
    stored = binding.roles.excluded if binding else {}
    ids = {name: why for name, why in stored.items() if why in ID_KINDS} | plan.structure.ids
    # Taking a feature from an existing study would cost it its tested model.
    staying = {*roles.kept, *(binding.roles.features if binding else ())}
    ids = {name: why for name, why in ids.items() if name not in staying}
    prefixed = roles.holdout.grouping.by_prefix if roles.holdout.grouping else ()
    names = [name for name in (*ids, *prefixed) if name in plan.columns]
    return _with_id(plan.table, roles.without(ids), names)


def _with_holdout(plan: Plan) -> Roles:
    roles, found, spec = plan.given, plan.structure, plan.request.spec
    if found.entity:
        return _by_entity(plan, found.entity)
    if found.time and not (spec.roles.stratify or spec.balance == "all"):
        return _by_time(plan, found.time)
    if found.alike and not (roles.part or _is_explained_by_kept_column(plan)):
        return replace(roles, holdout=NewBlocks(block_length(len(plan.table))), inferred=("block",))
    return roles


def _by_entity(plan: Plan, entity: Entity) -> Roles:
    roles, name = plan.given, entity.name
    groups = NewGroups((name,), by_prefix=(name,) * entity.by_prefix)
    was_dropped = roles.excluded.get(name) == Exclusion.REQUESTED
    grouped = replace(
        roles,
        holdout=groups,
        inferred=("group",),
        features=tuple(each for each in roles.features if each != name),
        excluded=roles.excluded | ({} if was_dropped else {name: Exclusion.GROUP}),
    )
    has_group = groups_of(Table(plan.table.name, plan.table.cells), plan.columns, groups)[name] != 0
    return (
        grouped if _few_lack(plan, has_group) and (grouped.features or not roles.target) else roles
    )


def _by_time(plan: Plan, time: Time) -> Roles:
    roles, first, cells = plan.given, time.columns[0], plan.table.cells
    timed = replace(roles, holdout=LaterTime(time.columns), stratify=(), inferred=("time",))
    if other_readings(cells[first], plan.columns[first]):
        if roles.part:
            return roles
        if time.direction == 1 and not is_in_one_order(cells[first], plan.columns[first]):
            return replace(timed, holdout=LaterTime((ROW_ORDER,)))
    return timed if _few_lack(plan, times_in(cells, plan.columns, timed)[1]) else roles


def _few_lack(plan: Plan, has_role: Mask) -> bool:
    """A row with no group or time is set aside, which no row of an adopted split should be."""
    is_adopted = plan.given.part and not plan.request.is_audit
    return bool(np.mean(~has_role) <= (0 if is_adopted else MOST_WITHOUT_ROLE / 2))


def _is_explained_by_kept_column(plan: Plan) -> bool:
    """Whether a column that was made ordinary with --keep may be why neighbours are alike."""
    if not plan.given.kept:
        return False
    columns = [each for each in plan.columns.values() if each.is_plain]
    unwaived = structure_of(plan.table, columns, Checklist(), (), True)
    return bool(unwaived.entity or unwaived.time)


def _with_id(table: Table, roles: Roles, ids: list[str]) -> Roles:
    """Predictions may be joined by an inferred id; rows are still known by all their cells."""
    inferred = tuple(role for role in roles.inferred if role != "id")
    if roles.key or len(table) > _MOST_ROWS_FOR_AN_ID:
        return roles
    for name in sorted(ids, key=lambda name: roles.excluded.get(name) != Exclusion.LIKE_AN_ID):
        if name not in roles.features and _never_repeats(table.frame([name]).to_series()):
            return replace(roles, id=name, inferred=(*inferred, "id"))
    return replace(roles, id=None, inferred=inferred)


def inference_findings(plan: Plan) -> Iterator[Finding]:
    found, roles, binding = plan.structure, plan.roles, plan.request.binding
    given, holdout = plan.given.holdout, roles.holdout
    ids = {name: kind for name, kind in found.ids.items() if name not in roles.kept}
    if gone := {name: kind for name, kind in ids.items() if roles.excluded.get(name) in ID_KINDS}:
        yield about_ids(gone).finding(not plan.request.is_audit)
    if left := {name: kind for name, kind in ids.items() if name in roles.features}:
        yield about_ids(left).finding()
    for earlier in binding.findings if binding else ():
        if earlier.code in _OF_THE_DESIGN and earlier.status == "fixed":
            yield earlier
    if found.entity and not given.groups:
        yield _finding(plan, about_entity(found.entity), is_taken=bool(holdout.groups))
    if found.time and not given.times:
        yield _finding(plan, about_time(found.time), is_taken=bool(holdout.times))
    if found.alike and not isinstance(given, NewBlocks):
        length = holdout.length if isinstance(holdout, NewBlocks) else 0
        yield _finding(plan, about_neighbours(found.alike, length), is_taken=bool(length))


def _finding(plan: Plan, about: Found, is_taken: bool) -> Finding:
    holdout = plan.roles.holdout
    if is_taken and plan.roles.part:
        # Whether the adopted parts respect it is another finding's matter.
        return replace(about, done="the parts are held to that", severity="note").finding(True)
    if is_taken and not plan.request.is_audit:
        return about.finding(True)
    if holdout.groups and about.code == "time-order":
        return replace(about, severity="note").finding()
    return (about if holdout == NewRows() else replace(about, severity="warning")).finding()


def _with_time_in_another_order(
    found: Structure, table: Table, columns: list[Column], unfit: list[str]
) -> Structure:
    """Dates that were read day first for want of a sign may order the rows when read otherwise."""
    for at, column in enumerate(columns):
        assumed = column.is_order_assumed
        for other in other_readings(table.cells[column.name], column) if assumed else ():
            reread = [*columns[:at], other, *columns[at + 1 :]]
            if time := structure_of(table, reread, Checklist(), unfit, True).time:
                return replace(found, time=time, alike=())
    return found


def _never_repeats(cells: pl.Series) -> bool:
    labels = cells if cells.dtype.is_numeric() else role_values.as_ids(cells)
    return not labels.null_count() and labels.n_unique() == len(labels)
