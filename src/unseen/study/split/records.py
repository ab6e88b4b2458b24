"""A table's records as the splitter needs them: with their roles read."""

from dataclasses import dataclass

import numpy as np

from unseen.core.arrays import Array, Hashes, Ints, Mask
from unseen.core.design import UNPLACED
from unseen.core.errors import UnseenError, counted, listed
from unseen.core.roles import ROW_ORDER, Roles, Task
from unseen.core.schema import Column
from unseen.splitting.reasons import NO_GROUP, NO_IMAGE, NO_PART, NO_TARGET, NO_TIME
from unseen.study import role_values
from unseen.tables.table import Table
from unseen.tables.target import target_values

MOST_WITHOUT_ROLE = 0.2


@dataclass(frozen=True)
class Records:
    """`status` is UNPLACED for a row that a part may hold, else the reason that none may."""

    status: Ints
    truth: Array
    groups: dict[Column, Hashes]
    time: Array | None
    recorded: Ints | None


def read_records(
    table: Table, columns: dict[str, Column], roles: Roles, task: Task | None
) -> Records:
    status = np.full(len(table), UNPLACED, np.int8)
    truth: Array = status
    if table.pictures:
        status[table.pictures.rows["fault"].is_not_null().to_numpy()] = NO_IMAGE
    if task:
        truth, labelled = target_values(table.cells, [columns[name] for name in roles.target], task)
        status = np.where(labelled, status, np.int8(NO_TARGET))
        _check_target(truth[labelled], roles, task)
    groups = dict(
        zip(
            map(columns.__getitem__, roles.group),
            role_values.groups_of(table, columns, roles),
            strict=True,
        )
    )
    if groups:
        has_all = np.all([hashes != 0 for hashes in groups.values()], axis=0)
        set_aside(status, ~has_all, NO_GROUP, "group", roles.group)
    time: Array | None = None
    if roles.time == ROW_ORDER:
        time = np.arange(len(table))
    elif roles.time:
        time, has_time = role_values.times_in(table.cells, columns, roles)
        set_aside(status, ~has_time, NO_TIME, "time", roles.times)
    recorded = role_values.recorded_parts(table.cells[roles.part]) if roles.part else None
    if recorded is not None:
        status[(status == UNPLACED) & (recorded < 0)] = NO_PART
    if roles.weight:
        role_values.weight_values(
            table.cells[roles.weight].filter(status == UNPLACED), columns[roles.weight]
        )
    return Records(status, truth, groups, time, recorded)


def _check_target(truth: Array, roles: Roles, task: Task) -> None:
    if not len(truth):
        fault = "is empty in every row"
    elif (truth == truth[0]).all():
        value = task.classes[truth[0]] if task.kind == "classification" else truth[0]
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
