"""Before any row is placed: what the columns hold, what they are for, and what is predicted."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from unseen.checks.found import Checklist
from unseen.core.errors import UnseenError, counted, listed
from unseen.core.roles import Roles, Task
from unseen.core.schema import READING_VERSION, Column, Reading, checked_date_order
from unseen.partitioning.images import find_images, with_pictures
from unseen.partitioning.inferring import Inference
from unseen.partitioning.options import Request
from unseen.partitioning.roles import resolve_roles
from unseen.partitioning.row_keys import scan_for
from unseen.partitioning.scanning import Scan
from unseen.store.base import Store
from unseen.tables.cells import as_numbers
from unseen.tables.columns import infer_columns, values_of
from unseen.tables.rereading import as_kept
from unseen.tables.spellings import numbered_apart
from unseen.tables.table import Table, match_name
from unseen.tables.target import class_codes, infer_task, with_positive

type RunCheck = Callable[[Task], None]


@dataclass(frozen=True)
class Settled:
    """`scan` is what has to be read off every row."""

    table: Table
    request: Request
    checklist: Checklist
    inference: Inference
    scan: Scan
    notes: list[str]
    is_sized_for_models: bool


def settle(
    table: Table,
    given: dict[str, Any],
    store: Store,
    for_run: RunCheck | None = None,
    is_audit: bool = False,
) -> Settled:
    """`for_run` is given where a model will follow, and raises if the task rules that out."""
    if len(table) < 2:
        raise UnseenError(
            "empty-table" if not len(table) else "too-few-rows",
            f"{table.name} has {counted(len(table), 'row')}, too few to split. Give more data.",
        )
    request, checklist = Request(given, store.manifest(), is_audit), Checklist()
    if request.binding:
        # An index that the study has done without makes no other data of the same rows.
        table = table.with_index_among([each.name for each in request.binding.data.columns])
    image = find_images(table, request)
    roles = resolve_roles(request, table, image)
    if for_run:
        check_can_fit(roles)
    table = with_pictures(table, image, roles, request, store, bool(for_run))
    columns, notes = _columns(table, roles, request)
    task, about_task = _task(table, columns, roles, request)
    notes += about_task
    if for_run and task:
        for_run(task)
    inference = Inference.of(table, columns, request, roles, checklist)
    earlier = request.binding.data if request.binding else None
    scan = scan_for(table, columns, inference.roles(), task, earlier, is_kept=not is_audit)
    return Settled(table, request, checklist, inference, scan, notes, bool(for_run) or is_audit)


def check_can_fit(roles: Roles) -> None:
    if not roles.target:
        raise UnseenError(
            "no-target",
            "there is no target to predict. Give --target COLUMN, or a folder of images with a "
            "subfolder for each class.",
        )
    if not roles.features:
        raise UnseenError(
            "no-features",
            "no column is left to predict from. Add one, or check --drop and --feature.",
        )


def _columns(table: Table, roles: Roles, request: Request) -> tuple[dict[str, Column], list[str]]:
    """How each column is read, and a note if an existing study reads some as it always has."""
    given, separator = request.given, table.format.separator
    order, decimal = checked_date_order(given.get("date_order")), Reading.of(given).decimal
    columns = {each.name: each for each in infer_columns(table.cells, separator, order, decimal)}
    for name in table.percents:
        columns[name] = replace(columns[name], percent=0.01)
    for name in roles.target:
        if columns[name].kind == "date" and as_numbers(table.cells[name]).count():
            columns[name] = replace(columns[name], kind="number")
    for name in roles.group:
        if columns[name].kind == "number":
            columns[name] = replace(columns[name], words=numbered_apart(table.cells[name]))
    earlier = request.earlier.data.columns if request.earlier else ()
    stored = {n: each for each in earlier if (n := _name_in(columns, each)) and each.is_plain}
    outdated = []
    if request.binding:
        for kept in as_kept(table.cells, [*columns.values()], stored, separator):
            fresh = columns[kept.name]
            kept = replace(kept, decimal=fresh.decimal) if decimal else kept
            columns[kept.name] = kept = (
                replace(kept, date_order=fresh.date_order) if order else kept
            )
            if kept.reading_version < fresh.reading_version and _differ(table, kept, fresh):
                outdated.append(kept.name)
    else:
        for name in (name for name in stored if columns[name].is_order_assumed):
            if known := stored[name].date_order:
                columns[name] = replace(columns[name], date_order=known, is_order_assumed=False)
    note = (
        f"The study goes on reading {listed(outdated, 3)} as an earlier unseen did, which is "
        "probably wrong. Give --resplit to read the data afresh."
    )
    return columns | {each.name: each for each in table.typed}, [note] * bool(outdated)


def _name_in(columns: dict[str, Column], column: Column) -> str | None:
    return column.name if column.name in columns else match_name(column.name, [*columns])


def _differ(table: Table, kept: Column, fresh: Column) -> bool:
    cells = table.cells[kept.name]
    return not values_of(cells, kept).equals(values_of(cells, fresh))


def _task(
    table: Table, columns: dict[str, Column], roles: Roles, request: Request
) -> tuple[Task | None, list[str]]:
    kind, positive = request.given.get("task"), request.given.get("positive")
    if not roles.target:
        if kind or positive is not None:
            raise UnseenError(
                "no-target", "--task and --positive describe a target. Give --target."
            )
        return None, []
    earlier = request.earlier
    if earlier and earlier.task and earlier.roles.target == roles.target:
        request.agree("task", kind, earlier.task.kind)
        kind = kind or earlier.task.kind
    if kind is None and len(roles.target) == 1 and roles.target[0] in table.categorical:
        kind = "classification"
    targets, cells = [columns[name] for name in roles.target], table.frame(roles.target)
    task, notes = infer_task(cells, targets, kind, positive, table.format.folders)
    before = earlier.task if earlier and earlier.task and earlier.task.kind == task.kind else None
    if before and task.kind == "classification" and targets[0].reading_version < READING_VERSION:
        # Spellings that are now told apart were one class when this study was split.
        codes = class_codes(pl.Series(task.classes), before.classes)
        if len(task.classes) > len(before.classes) and {*codes} == {*range(len(before.classes))}:
            task, notes = with_positive(Task(task.kind, before.classes), positive), []
    if positive is None and before and before.classes == task.classes:
        task = before
    return task, notes
