"""A table's rows as the splitter needs them: with their keys, and their roles read."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from unseen.core.arrays import Array, Coded, Ints, Mask
from unseen.core.design import UNPLACED
from unseen.core.errors import UnseenError, counted, listed
from unseen.core.holdout import ROW_ORDER
from unseen.core.limits import LARGEST_TARGET
from unseen.core.roles import Roles
from unseen.core.schema import Column
from unseen.partitioning import role_values
from unseen.partitioning.plan import Plan
from unseen.partitioning.row_keys import RowKeys, row_keys_of
from unseen.partitioning.scan import Scanned, gathered
from unseen.splitting.reasons import NO_GROUP, NO_IMAGE, NO_PART, NO_TARGET, NO_TIME
from unseen.tables.columns import Strays
from unseen.tasks.base import Task

MOST_WITHOUT_ROLE = 0.2


@dataclass(frozen=True)
class Records:
    """`status` is UNPLACED for a row that a part may hold, else the reason that none may."""

    keys: RowKeys
    status: Ints
    y_true: Array
    groups: dict[Column, Coded]
    time: Array | None
    recorded: Ints | None
    strays: Strays

    def of_usable(self, values: Array | None) -> Array | None:
        is_usable = self.status == UNPLACED
        return values if values is None or is_usable.all() else values[is_usable]

    def without_holdout(self, plan: Plan) -> Records:
        status = self.status.copy()
        status[np.isin(status, (NO_GROUP, NO_TIME))] = UNPLACED
        _set_aside_unrecorded(status, self.recorded)
        _check_weights(plan, status)
        return replace(self, status=status, groups={}, time=None)


def records_of(plan: Plan, scans: Iterable[Scanned]) -> Records:
    table, roles, holdout = plan.table, plan.roles, plan.roles.holdout
    scanned = gathered(scans, len(table))
    arrays, status = scanned.arrays, np.full(len(table), UNPLACED, np.int8)
    y_true = arrays.pop("y_true", status)
    if table.pictures:
        status[table.pictures.rows["fault"].is_not_null().to_numpy()] = NO_IMAGE
    if plan.task:
        labelled = arrays.pop("labelled")
        status = np.where(labelled, status, np.int8(NO_TARGET))
        _check_target(y_true if labelled.all() else y_true[labelled], roles, plan.task)
    groups = {plan.columns[name]: Coded.of(arrays.pop(f"group {name}")) for name in holdout.linking}
    if groups:
        has_all = np.all([(each.names != 0)[each.codes] for each in groups.values()], axis=0)
        role = "place" if holdout.places else "group"
        set_aside(status, ~has_all, NO_GROUP, role, holdout.places or holdout.groups)
    time = np.arange(len(table)) if holdout.times == (ROW_ORDER,) else arrays.pop("time", None)
    if "timed" in arrays:
        set_aside(status, ~arrays.pop("timed"), NO_TIME, "time", holdout.times)
    _set_aside_unrecorded(status, recorded := arrays.pop("recorded", None))
    _check_weights(plan, status)
    return Records(
        row_keys_of(plan, arrays), status, y_true, groups, time, recorded, scanned.strays
    )


def _check_weights(plan: Plan, status: Ints) -> None:
    if name := plan.roles.weight:
        weights = plan.table.frame([name]).to_series().filter(status == UNPLACED)
        role_values.weight_values(weights, plan.columns[name])


def _set_aside_unrecorded(status: Ints, recorded: Ints | None) -> None:
    if recorded is not None:
        status[(status == UNPLACED) & (recorded < 0)] = NO_PART


def _check_target(y_true: Array, roles: Roles, task: Task) -> None:
    if task.is_numeric and max(y_true.max(initial=0), -y_true.min(initial=0)) > LARGEST_TARGET:
        raise UnseenError(
            "too-large",
            f"the target {listed(roles.target)} has numbers past {LARGEST_TARGET:g}. Correct "
            "them, or take its logarithm.",
        )
    if not len(y_true):
        fault = "is empty in every row"
    elif (y_true == y_true[0]).all():
        value = task.classes[y_true[0]] if task.is_coded else y_true[0]
        fault = f"is {value} in every row that has one, so there is nothing to predict"
    else:
        return
    raise UnseenError(
        "constant-target", f"the target {listed(roles.target)} {fault}. Check --target."
    )


def set_aside(status: Ints, lacking: Mask, reason: int, role: str, names: tuple[str, ...]) -> None:
    lacking = lacking & (status == UNPLACED)
    count, usable = int(lacking.sum()), int((status == UNPLACED).sum())
    if count > MOST_WITHOUT_ROLE * usable:
        choices = "Fill it in" + (
            " (a new value for each unrelated row)" if role == "group" else ""
        )
        raise UnseenError(
            f"missing-{role}",
            f"{counted(count, 'row')} of {usable:,} have no {role} in {listed(names)}: too many to "
            f"set aside. {choices}, remove those rows, or leave --{role} out.",
        )
    status[lacking] = reason
