"""Step 2: what the columns hold, what they are for, and what is predicted."""

from dataclasses import replace

import polars as pl

from unseen.checks.found import Checklist
from unseen.core.errors import UnseenError, counted, listed
from unseen.core.roles import Roles
from unseen.core.schema import READING_VERSION, Column
from unseen.partitioning.areas import with_areas
from unseen.partitioning.images import find_images, with_pictures
from unseen.partitioning.inferred_roles import inferred_roles
from unseen.partitioning.observing import find_structure
from unseen.partitioning.plan import Plan
from unseen.partitioning.read import Source
from unseen.partitioning.roles import resolve_roles
from unseen.partitioning.row_keys import former_columns
from unseen.partitioning.spec import Request
from unseen.store.base import Store
from unseen.tables.cells import as_numbers
from unseen.tables.columns import infer_columns, values_of
from unseen.tables.keys import all_differ
from unseen.tables.rereading import as_kept
from unseen.tables.spellings import numbered_apart
from unseen.tables.streaming import Streamed
from unseen.tables.table import Table, match_name
from unseen.tables.target import class_codes, infer_task, with_positive
from unseen.tasks import make_task, task_of
from unseen.tasks.base import Task

_ALWAYS_HASHED = 100_000


def infer(source: Source, request: Request, store: Store) -> Plan:
    table, spec = source
    if len(table) < 2:
        raise UnseenError(
            "empty-table" if not len(table) else "too-few-rows",
            f"{table.name} has {counted(len(table), 'row')}, too few to split. Give more data.",
        )
    request, checklist = replace(request, spec=spec), Checklist()
    if request.binding:
        # An index that the study has done without makes no other data of the same rows.
        table = table.with_index_among([each.name for each in request.binding.data.columns])
    image = find_images(table, request, store)
    given = resolve_roles(request, table, image)
    if request.check_task:
        check_can_fit(given)
    table = with_pictures(table, image, given, request, store)
    columns, about_columns = _columns(table, given, request)
    task, about_task = _task(table, columns, given, request)
    if request.check_task and task:
        request.check_task(task)
    if given.holdout.places and not request.binding:
        given = replace(given, holdout=with_areas(given.holdout.places, table, columns, given))
    structure = find_structure(table, columns, given, checklist)
    notes = (*table.notes, *about_columns, *about_task)
    plan = Plan(table, request, columns, task, given, structure, given, checklist, notes)
    plan = replace(plan, roles=inferred_roles(plan))
    return replace(plan, former=former_columns(plan), hashes_cells=_needs_keys(plan))


def _needs_keys(plan: Plan) -> bool:
    table = plan.table
    may_skip = plan.request.is_audit and not (plan.roles.key or isinstance(table, Streamed))
    return not (
        may_skip and len(table) > _ALWAYS_HASHED and all_differ(table.hashed, plan.compared)
    )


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
    separator, reading = table.format.separator, request.spec.reading
    order, decimal = reading.date_order, reading.decimal
    columns = {each.name: each for each in infer_columns(table.cells, separator, order, decimal)}
    for name in table.percents:
        columns[name] = replace(columns[name], percent=0.01)
    for name in roles.target:
        if columns[name].kind == "date" and as_numbers(table.cells[name]).count():
            columns[name] = replace(columns[name], kind="number")
    for name in roles.holdout.groups:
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
    kind, positive = request.spec.task, request.spec.positive
    if not roles.target:
        if kind or positive is not None:
            raise UnseenError(
                "no-target", "--task and --positive describe a target. Give --target."
            )
        return None, []
    earlier = request.earlier
    if earlier and earlier.task and earlier.roles.target == roles.target:
        kind = kind or earlier.task.kind
        request.agree("task", kind, earlier.task.kind)
    if kind is None and len(roles.target) == 1 and roles.target[0] in table.categorical:
        kind = "classification"
    targets, cells = [columns[name] for name in roles.target], table.frame(roles.target)
    task, notes = infer_task(cells, targets, kind, positive, table.format.folders)
    before = earlier.task if earlier and earlier.task and earlier.task.kind == task.kind else None
    if before and task.is_coded and targets[0].reading_version < READING_VERSION:
        # Spellings that are now told apart were one class when this study was split.
        codes = class_codes(pl.Series(task.classes), before.classes)
        if len(task.classes) > len(before.classes) and {*codes} == {*range(len(before.classes))}:
            task, notes = with_positive(make_task(task.kind, before.classes), positive), []
    if positive is None and before and before.classes == task.classes:
        task = task_of(before)
    return task, notes
