"""Before any row is placed: what the columns hold, what they are for, and what is predicted."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from unseen.checks.found import Checklist
from unseen.core.errors import UnseenError, counted
from unseen.core.roles import Roles, Task
from unseen.core.schema import Column, Reading, checked_date_order
from unseen.store.base import Store
from unseen.study.split.identity import scan_for
from unseen.study.split.images import find_images, with_pictures
from unseen.study.split.inferring import Inference
from unseen.study.split.options import Request
from unseen.study.split.roles import resolve_roles
from unseen.study.split.scanning import Scan
from unseen.tables.columns import infer_columns
from unseen.tables.table import Table
from unseen.tables.target import infer_task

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
    columns = _columns(table, request)
    task, notes = _task(table, columns, roles, request)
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


def _columns(table: Table, request: Request) -> dict[str, Column]:
    order = checked_date_order(request.given.get("date_order"))
    if order is None and request.earlier:
        order = next((c.date_order for c in request.earlier.data.columns if c.date_order), None)
    decimal = Reading.of(request.given).decimal
    inferred = infer_columns(table.cells, table.format.separator, order, decimal)
    if request.binding:
        # Other categories would make another model of the same rows.
        words = {column.name: column.words for column in request.binding.data.columns}
        inferred = tuple(replace(c, words=words.get(c.name, c.words)) for c in inferred)
    return {column.name: column for column in (*inferred, *table.typed)}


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
    targets = [columns[name] for name in roles.target]
    task, notes = infer_task(
        table.frame(roles.target), targets, kind, positive, table.format.folders
    )
    before = earlier.task if earlier else None
    if positive is None and before and before.classes == task.classes:
        task = replace(task, positive=before.positive)
    return task, notes
