"""Before the split: give the roles that the features show, and say what was done."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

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
from unseen.core.roles import AN_ID, DROPPED, ID_KINDS, ROW_ORDER, THE_GROUP, Roles
from unseen.core.schema import Column
from unseen.partitioning import role_values
from unseen.partitioning.options import Request
from unseen.partitioning.records import MOST_WITHOUT_ROLE
from unseen.tables.date_orders import is_in_one_order, other_readings
from unseen.tables.table import Table

_OF_THE_DESIGN = ("entity", "time-order", "alike-neighbours")
# Past this, proving that an id never repeats costs more than joining by it is worth.
_MOST_ROWS_FOR_AN_ID = 1_000_000


@dataclass(frozen=True)
class Inference:
    """What the features show, and the roles as they were given or stored."""

    table: Table
    columns: dict[str, Column]
    request: Request
    given: Roles
    found: Structure

    @staticmethod
    def of(
        table: Table, columns: dict[str, Column], request: Request, roles: Roles, checks: Checklist
    ) -> Inference:
        aside = {*roles.target, roles.weight, roles.part, *roles.group, roles.key}
        looked_at = [
            column for name, column in columns.items() if name not in aside and column.is_plain
        ]
        unfit = [*roles.kept, *roles.times]
        has_order = bool(roles.group or roles.time)
        if part := roles.part:
            # Parts that were made apart may each number their rows from 1.
            def is_train(batch: Table) -> Mask:
                return np.asarray(role_values.recorded_parts(batch.cells[part]) == TRAIN)

            found = structure_of(table, looked_at, checks, unfit, has_order, is_train)
            whole = structure_of(table, looked_at, Checklist(), [*unfit, *found.ids], True)
            found = replace(found, time=found.time or whole.time)
        else:
            found = structure_of(table, looked_at, checks, unfit, has_order)
            if not (found.time or found.entity or has_order):
                found = _with_time_in_another_order(found, table, looked_at, unfit)
        return Inference(table, columns, request, roles, found)

    def roles(self, with_design: bool = True) -> Roles:
        roles, request = self.given, self.request
        if not request.may_infer:
            return roles
        if with_design and not (request.binding or roles.group or roles.time):
            roles = self._with_design(roles)
        stored = request.binding.roles.dropped if request.binding else {}
        ids = {n: why for n, why in stored.items() if why in ID_KINDS} | self.found.ids
        ids = {name: why for name, why in ids.items() if name not in roles.kept}
        return self._with_id(
            roles.without(ids), [n for n in (*ids, *roles.by_prefix) if n in self.columns]
        )

    def findings(self, roles: Roles) -> Iterator[Finding]:
        """`roles` are those of the split that was made. An audit mends nothing."""
        found, given, binding = self.found, self.given, self.request.binding
        ids = {name: kind for name, kind in found.ids.items() if name not in roles.kept}
        if gone := {n: kind for n, kind in ids.items() if roles.dropped.get(n) in ID_KINDS}:
            yield about_ids(gone).finding(not self.request.is_audit)
        if left := {name: kind for name, kind in ids.items() if name in roles.features}:
            yield about_ids(left).finding()
        for earlier in binding.findings if binding else ():
            if earlier.code in _OF_THE_DESIGN and earlier.status == "fixed":
                yield earlier
        if found.entity and not given.group:
            yield self._finding(about_entity(found.entity), bool(roles.group), roles)
        if found.time and not given.time:
            yield self._finding(about_time(found.time), bool(roles.time), roles)
        if found.alike and not given.block:
            about = about_neighbours(found.alike, roles.block or 0)
            yield self._finding(about, bool(roles.block), roles)

    def _finding(self, about: Found, is_taken: bool, roles: Roles) -> Finding:
        if is_taken and roles.part:
            # Whether the adopted parts respect it is another finding's matter.
            return replace(about, done="the parts are held to that", severity="note").finding(True)
        if is_taken and not self.request.is_audit:
            return about.finding(True)
        if roles.group and about.code == "time-order":
            return replace(about, severity="note").finding()
        is_settled = roles.is_grouped or roles.time
        return (replace(about, severity="warning") if is_settled else about).finding()

    def _with_design(self, roles: Roles) -> Roles:
        found, given = self.found, self.request.given
        if found.entity:
            return self._by_entity(roles, found.entity)
        if found.time and not (given.get("stratify") or given.get("balance") == "all"):
            return self._by_time(roles, found.time)
        if found.alike and not (roles.part or self._is_waived):
            return replace(roles, block=block_length(len(self.table)), inferred=("block",))
        return roles

    def _by_entity(self, roles: Roles, entity: Entity) -> Roles:
        name = entity.name
        grouped = replace(
            roles,
            group=(name,),
            by_prefix=(name,) * entity.by_prefix,
            inferred=("group",),
            features=tuple(each for each in roles.features if each != name),
            dropped=roles.dropped
            | {name: DROPPED if roles.dropped.get(name) == DROPPED else THE_GROUP},
        )
        has_one = (
            role_values.groups_of(Table(self.table.name, self.table.cells), self.columns, grouped)[
                0
            ]
            != 0
        )
        return (
            grouped if self._few_lack(has_one) and (grouped.features or not roles.target) else roles
        )

    def _by_time(self, roles: Roles, time: Time) -> Roles:
        (first, *rest), cells = time.columns, self.table.cells
        timed = replace(roles, time=first, time_parts=(*rest,), stratify=(), inferred=("time",))
        if other_readings(cells[first], self.columns[first]):
            if roles.part:
                return roles
            if time.direction == 1 and not is_in_one_order(cells[first], self.columns[first]):
                return replace(timed, time=ROW_ORDER)
        return (
            timed if self._few_lack(role_values.times_in(cells, self.columns, timed)[1]) else roles
        )

    def _few_lack(self, has_role: Mask) -> bool:
        """A row with no group or time is set aside, which no row of an adopted split should be."""
        is_adopted = self.given.part and not self.request.is_audit
        return bool(np.mean(~has_role) <= (0 if is_adopted else MOST_WITHOUT_ROLE / 2))

    @property
    def _is_waived(self) -> bool:
        """Whether a column that was made ordinary with --keep may be why neighbours are alike."""
        kept = self.given.kept
        if not kept:
            return False
        unwaived = structure_of(
            self.table,
            [c for c in self.columns.values() if c.is_plain],
            Checklist(),
            (),
            True,
        )
        return bool(unwaived.entity or unwaived.time)

    def _with_id(self, roles: Roles, ids: list[str]) -> Roles:
        """Predictions may be joined by an inferred id; rows are still known by all their cells."""
        inferred = tuple(role for role in roles.inferred if role != "id")
        if roles.key or len(self.table) > _MOST_ROWS_FOR_AN_ID:
            return roles
        for name in sorted(ids, key=lambda name: roles.dropped.get(name) != AN_ID):
            if name not in roles.features and _never_repeats(self.table.frame([name]).to_series()):
                return replace(roles, id=name, inferred=(*inferred, "id"))
        return replace(roles, id=None, inferred=inferred)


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
