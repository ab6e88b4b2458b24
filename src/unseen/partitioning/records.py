"""A table's records as the splitter needs them: with their roles read."""

from dataclasses import dataclass

import numpy as np

from unseen.core.arrays import Array, Coded, Ints, Mask
from unseen.core.design import UNPLACED
from unseen.core.errors import UnseenError, counted, listed
from unseen.core.limits import LARGEST_TARGET
from unseen.core.roles import ROW_ORDER, Roles, Task
from unseen.core.schema import Column
from unseen.partitioning import role_values
from unseen.partitioning.scanning import Scan
from unseen.splitting.reasons import NO_GROUP, NO_IMAGE, NO_PART, NO_TARGET, NO_TIME
from unseen.tables.table import Table

MOST_WITHOUT_ROLE = 0.2


@dataclass(frozen=True)
class Records:
    """`status` is UNPLACED for a row that a part may hold, else the reason that none may."""

    status: Ints
    truth: Array
    groups: dict[Column, Coded]
    time: Array | None
    recorded: Ints | None


def read_records(table: Table, scan: Scan, arrays: dict[str, Array]) -> Records:
    roles, status = scan.roles, np.full(len(table), UNPLACED, np.int8)
    truth = arrays.pop("truth", status)
    if table.pictures:
        status[table.pictures.rows["fault"].is_not_null().to_numpy()] = NO_IMAGE
    if scan.task:
        labelled = arrays.pop("labelled")
        status = np.where(labelled, status, np.int8(NO_TARGET))
        _check_target(truth if labelled.all() else truth[labelled], roles, scan.task)
    groups = {scan.columns[name]: Coded.of(arrays.pop(f"group {name}")) for name in roles.group}
    if groups:
        has_all = np.all([(each.names != 0)[each.codes] for each in groups.values()], axis=0)
        set_aside(status, ~has_all, NO_GROUP, "group", roles.group)
    time = np.arange(len(table)) if roles.time == ROW_ORDER else arrays.pop("time", None)
    if "timed" in arrays:
        set_aside(status, ~arrays.pop("timed"), NO_TIME, "time", roles.times)
    if (recorded := arrays.pop("recorded", None)) is not None:
        status[(status == UNPLACED) & (recorded < 0)] = NO_PART
    if roles.weight:
        weights = table.frame([roles.weight]).to_series().filter(status == UNPLACED)
        role_values.weight_values(weights, scan.columns[roles.weight])
    return Records(status, truth, groups, time, recorded)


def _check_target(truth: Array, roles: Roles, task: Task) -> None:
    if (
        task.kind == "regression"
        and max(truth.max(initial=0), -truth.min(initial=0)) > LARGEST_TARGET
    ):
        raise UnseenError(
            "too-large",
            f"the target {listed(roles.target)} has numbers past {LARGEST_TARGET:g}. Correct "
            "them, or take its logarithm.",
        )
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
