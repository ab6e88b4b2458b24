"""Read the roles, settle the design, divide the rows, and store the parts."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from unseen.checks.found import Checklist, in_order_of_stages
from unseen.core.arrays import Ints
from unseen.core.design import (
    DEFAULT_FOLDS,
    PARTS,
    TEST,
    TRAIN,
    UNPLACED,
    UNUSED,
    Design,
)
from unseen.core.errors import UnseenError, counted
from unseen.core.finding import Finding
from unseen.core.manifest import FORMAT_VERSION, Data, Manifest
from unseen.core.results import Forecast
from unseen.core.roles import Roles, Task
from unseen.core.schema import Column, Reading, checked_date_order
from unseen.scoring.forecast import forecast
from unseen.splitting.folds import make_folds
from unseen.splitting.gap import parse_gap
from unseen.splitting.rows import Rows
from unseen.splitting.units import shared_units
from unseen.store import ledger
from unseen.store.base import (
    Store,
)
from unseen.study.role_values import weight_values
from unseen.study.split.checking import check_split
from unseen.study.split.dividing import Division, Plan, divide
from unseen.study.split.files import commit_split
from unseen.study.split.findings import REUSED_ROWS, growth_notes, reused_rows, split_findings
from unseen.study.split.history import read_history
from unseen.study.split.identity import identify
from unseen.study.split.images import find_images, with_pictures
from unseen.study.split.inferring import Inference
from unseen.study.split.options import ReadingOptions, Request, resolve_design, resolve_roles
from unseen.study.split.records import read_records
from unseen.tables.columns import decimal_notes, infer_columns, stray_notes
from unseen.tables.keys import KEY_VERSION
from unseen.tables.table import Table
from unseen.tables.target import infer_task

RunCheck = Callable[[Task], None]

_DESIGN_FAULTS = (
    "empty-part",
    "too-few-rows",
    "time-order",
    "cannot-balance",
)


def split_table(
    table: Table, given: dict[str, Any], store: Store, for_run: RunCheck | None
) -> None:
    """`for_run` is given where a model will follow, and raises if the task rules that out."""
    commit_split(store, *planned_split(table, given, store, for_run))


def planned_split(
    table: Table,
    given: dict[str, Any],
    store: Store,
    for_run: RunCheck | None = None,
    is_audit: bool = False,
) -> tuple[Manifest, Plan, Division]:
    if len(table) < 2:
        raise UnseenError(
            "empty-table" if not len(table) else "too-few-rows",
            f"{table.name} has {counted(len(table), 'row')}, too few to split. Give more data.",
        )
    request, checklist = Request(given, store.manifest(), is_audit), Checklist()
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
    divided = partial(
        _divided, table, columns, task, request, store, by_size=bool(for_run) or is_audit
    )
    try:
        plan, division = divided(inference.roles())
    except UnseenError as error:
        if error.code not in _DESIGN_FAULTS or request.binding:
            raise
        # The rows allow no split by what was inferred, which the findings then report as unmended.
        plan, division = divided(inference.roles(with_design=False))
    checked = check_split(plan, division, request, checklist)
    checklist.add(*inference.findings(plan.roles))
    findings = [
        *split_findings(plan, division, checklist),
        *_reused(plan, division, request, store),
    ]
    notes = [*table.notes, *notes, *stray_notes(table.cells, columns.values())]
    if "decimal" not in given:
        notes += decimal_notes(table.cells, columns.values())
    if request.binding:
        notes += growth_notes(plan.roles, division, request.binding.parts)

    identity = plan.identity
    schema, former = tuple(columns.values()), identity.former_columns
    told: dict[str, str | bool] = {
        name: str(given[name]) for name in ReadingOptions.__annotations__ if name in given
    }
    if given.get("link") or (request.earlier and "link" in request.earlier.data.told):
        told |= {"link": True} if table.format.folders else {}
    manifest = Manifest(
        FORMAT_VERSION,
        Data(
            table.name,
            identity.fingerprint,
            table.format,
            schema,
            KEY_VERSION,
            former,
            table.name if table.path else None,
            told,
        ),
        task,
        checked.roles,
        plan.design,
        {name: int(np.count_nonzero(division.parts == part)) for part, name in enumerate(PARTS)},
        tuple(notes),
        tuple(sorted([*checklist, *findings], key=in_order_of_stages)),
        division.periods,
        forecast=None if is_audit else _forecast(plan, division),
        strongest=checked.strongest,
    )
    return manifest, plan, division


def _divided(
    table: Table,
    columns: dict[str, Column],
    task: Task | None,
    request: Request,
    store: Store,
    roles: Roles,
    by_size: bool,
) -> tuple[Plan, Division]:
    records = read_records(table, columns, roles, task)
    usable = records.status == UNPLACED
    if records.recorded is not None:
        request = _with_recorded_sizes(request, records.recorded[usable])
    design = resolve_design(request, roles, task, int(usable.sum()), by_size)
    binding = request.binding
    identity = identify(
        table, columns, roles, binding.data if binding else None, not request.is_audit
    )
    history, periods = (read_history(store), binding.periods) if binding else (None, ())
    plan = Plan(table, columns, roles, task, design, identity, records, history, periods)
    division = divide(plan)
    if not binding:
        plan = replace(plan, design=_with_feasible_folds(plan, division, "folds" in request.given))
    return plan, division


def _reused(plan: Plan, division: Division, request: Request, store: Store) -> list[Finding]:
    earlier, parts = request.earlier, division.parts
    if request.binding:
        moved = list(reused_rows(division.before, parts)) if plan.roles.part else []
        return moved or [each for each in request.binding.findings if each.code == REUSED_ROWS]
    if earlier and (earlier.selection or ledger.looks(store)):
        return [*reused_rows(_parts_before(plan.table, plan.columns, earlier, store), parts)]
    return []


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
    task, notes = infer_task(table.cells, targets, kind, positive)
    before = earlier.task if earlier else None
    if positive is None and before and before.classes == task.classes:
        task = replace(task, positive=before.positive)
    return task, notes


def _with_recorded_sizes(request: Request, recorded: Ints) -> Request:
    """The data's own parts set the sizes, and are read afresh each time."""
    if request.given.keys() & {"sizes", "gap"}:
        raise UnseenError("bad-option", "--part settles the parts. Leave --sizes and --gap out.")
    train, validation, test = np.bincount(recorded, minlength=UNUSED)
    sizes = f"{max(train, 1)}:{validation}:{max(test, 1)}"
    earlier = request.earlier
    if earlier:
        folds = earlier.design.folds or (None if validation else DEFAULT_FOLDS)
        earlier = replace(earlier, design=replace(earlier.design, spelled=sizes, folds=folds))
    return replace(request, given={**request.given, "sizes": sizes}, earlier=earlier)


def _with_feasible_folds(plan: Plan, division: Division, asked: bool) -> Design:
    """Fewer folds than the default where the training rows allow no more."""
    design, times = plan.design, plan.records.time
    if not design.folds:
        return design
    train = np.flatnonzero(division.outcome == TRAIN)
    if times is not None:
        rows = Rows(
            division.draw[train], unit=shared_units(division.unit[train]), time=times[train]
        )
        for count in range(design.folds, 1, -1):
            try:
                deque(make_folds(rows, (), count, parse_gap(design.gap, times)), maxlen=0)
            except UnseenError:
                if asked:
                    raise
            else:
                return replace(design, folds=count)
        return design
    if len(np.unique(division.unit[train[: 4 * design.folds]])) >= design.folds:
        return design
    units = len(np.unique(division.unit[train]))
    if asked and units < design.folds:
        raise UnseenError(
            "too-few-rows",
            f"{units:,} separate training rows or groups cannot fill {design.folds:,} folds. "
            f"Give at most --folds {units}, which leaves out one at a time.",
        )
    return replace(design, folds=max(2, min(design.folds, units)))


def _forecast(plan: Plan, division: Division) -> Forecast | None:
    if plan.task is None:
        return None
    test, name = np.flatnonzero(division.parts == TEST), plan.roles.weight
    weight = np.ones(len(test))
    if name:
        weight = weight_values(plan.table.cells[name].gather(test), plan.columns[name])
    unit = shared_units(division.unit[test]) if plan.roles.is_grouped else None
    return forecast(plan.task, plan.records.truth[division.parts == TRAIN], unit, weight)


def _parts_before(
    table: Table, columns: dict[str, Column], earlier: Manifest, store: Store
) -> Ints:
    """Where the earlier split had these rows, as far as it can still recognise them."""
    try:
        roles = Roles(id=earlier.roles.key and table.find(earlier.roles.key))
        return read_history(store).of_rows(identify(table, columns, roles, earlier.data))
    except UnseenError:
        return np.full(len(table), UNPLACED)
