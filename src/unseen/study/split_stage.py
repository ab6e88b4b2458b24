"""The first stage: read the roles, divide the rows, and store the parts."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np
import polars as pl

from unseen.core.arrays import Ints
from unseen.core.design import (
    DEFAULT_FOLDS,
    PARTS,
    TEST,
    TRAIN,
    UNPLACED,
    UNUSED,
    VALIDATION,
    Design,
)
from unseen.core.errors import UnseenError, counted, listed, one_of
from unseen.core.manifest import FORMAT_VERSION, Data, Manifest
from unseen.core.roles import Roles, Task
from unseen.core.schema import Column, DateOrder
from unseen.splitting.reasons import REASONS
from unseen.store import ledger
from unseen.store.base import (
    MEMORY,
    PART_STEMS,
    REPORT,
    ROWS,
    SELECTION_FILES,
    Content,
    Store,
    part_file,
)
from unseen.store.rows import as_parquet
from unseen.study.dividing import Division, divide
from unseen.study.history import read_history, remembered
from unseen.study.options import Request, resolve_design, resolve_roles
from unseen.study.records import Identity, identify, read_records
from unseen.study.split_findings import REUSED_ROWS, growth_notes, reused_rows, split_findings
from unseen.tables.columns import infer_columns, strays, values_of
from unseen.tables.keys import KEY_VERSION
from unseen.tables.table import Table
from unseen.tables.target import infer_task

RunCheck = Callable[[Task], None]


def split_table(
    table: Table, given: dict[str, Any], store: Store, for_run: RunCheck | None
) -> None:
    """`for_run` is given where a model will follow, and raises if the task rules that out."""
    if len(table) < 2:
        raise UnseenError(
            "empty-table" if not len(table) else "too-few-rows",
            f"{table.name} has {counted(len(table), 'row')}, too few to split. Give more data.",
        )
    request = Request(given, store.manifest())
    earlier = request.earlier
    roles = resolve_roles(request, table)
    if for_run:
        check_can_fit(roles)
    columns = _columns(table, request)
    task, notes = _task(table, columns, roles, request)
    records = read_records(table, columns, roles, task)
    if for_run and task:
        for_run(task)
    usable = records.status == UNPLACED
    if records.recorded is not None:
        request = _with_recorded_sizes(request, records.recorded[usable])
    design = resolve_design(request, int(usable.sum()), by_size=bool(for_run))
    if design.balance and (task is None or task.kind != "classification"):
        raise UnseenError("bad-option", "--balance needs one target with classes. Leave it out.")

    identity = identify(table, columns, roles, request.binding.data if request.binding else None)
    history = read_history(store) if request.binding else None
    division = divide(table, columns, roles, task, design, identity, records, history)
    parts = division.parts
    if not request.binding:
        design = _with_feasible_folds(design, division, "folds" in given)
    findings = list(split_findings(roles, task, design, records, division))
    notes = [*table.notes, *notes, *_stray_notes(table, columns.values())]
    if earlier and history:
        notes += growth_notes(roles, division, sum(earlier.parts.values()))
        findings += [finding for finding in earlier.findings if finding.code == REUSED_ROWS]
    elif earlier and (earlier.selection or ledger.looks(store)):
        findings += reused_rows(_parts_before(table, columns, earlier, store), parts)

    schema = tuple(columns.values())
    data = Data(
        table.name, identity.fingerprint, table.format, schema, identity.key_columns, KEY_VERSION
    )
    counts = {name: int(np.count_nonzero(parts == part)) for part, name in enumerate(PARTS)}
    manifest = Manifest(
        FORMAT_VERSION, data, task, roles, design, counts, tuple(notes), tuple(findings)
    )
    memory = remembered(history, identity.key, division.homes, division.outcome, records.groups)
    changes: dict[str, Content | None] = {}
    if earlier:
        changes |= dict.fromkeys(part_file(part, earlier) for part in PART_STEMS)
        if history and _question(earlier) == _question(manifest):
            manifest = replace(manifest, selection=earlier.selection, evaluation=earlier.evaluation)
        else:
            changes |= dict.fromkeys((*SELECTION_FILES, REPORT))
    changes |= _part_files(table, manifest, parts)
    changes[ROWS] = _rows_file(identity, division, parts)
    changes[MEMORY] = None if memory is None else as_parquet(memory)
    store.commit(manifest, changes)


def check_can_fit(roles: Roles) -> None:
    if not roles.target:
        raise UnseenError(
            "no-target",
            "there is no target to predict. Split or run the data with --target COLUMN.",
        )
    if not roles.features:
        raise UnseenError(
            "no-features",
            "no column is left to predict from. Add one, or check --drop and --feature.",
        )


def _columns(table: Table, request: Request) -> dict[str, Column]:
    order = request.given.get("date_order")
    if order is not None:
        one_of("date order", order, ("dmy", "mdy"))
    elif request.earlier:
        order = next((c.date_order for c in request.earlier.data.columns if c.date_order), None)
    inferred = infer_columns(table.cells, table.format.separator, cast(DateOrder | None, order))
    return {column.name: column for column in inferred}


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
    return Request({**request.given, "sizes": sizes}, earlier)


def _with_feasible_folds(design: Design, division: Division, asked: bool) -> Design:
    train = division.unit[division.outcome == TRAIN]
    if not design.folds or len(np.unique(train[: 4 * design.folds])) >= design.folds:
        return design
    units = len(np.unique(train))
    if asked and units < design.folds:
        raise UnseenError(
            "too-few-rows",
            f"{units:,} separate training rows or groups cannot fill {design.folds:,} folds. "
            f"Give at most --folds {units}, which leaves out one at a time.",
        )
    return replace(design, folds=max(2, min(design.folds, units)))


def _stray_notes(table: Table, columns: Iterable[Column]) -> Iterator[str]:
    for column in columns:
        cells = table.cells[column.name]
        if column.kind != "text" and cells.dtype == pl.String:
            unread = strays(cells, values_of(cells, column))
            if len(unread):
                yield (
                    f'"{column.name}" holds {column.kind}s; {counted(len(unread), "cell")} such as '
                    f"{listed(unread.head(1))} counted as gaps."
                )


def _parts_before(
    table: Table, columns: dict[str, Column], earlier: Manifest, store: Store
) -> Ints:
    """Where the earlier split had these rows, as far as it can still recognise them."""
    try:
        roles = Roles(id=earlier.roles.id and table.find(earlier.roles.id))
        return read_history(store).of_rows(identify(table, columns, roles, earlier.data).key)
    except UnseenError:
        return np.full(len(table), UNPLACED)


def _question(manifest: Manifest) -> Sequence[object]:
    """All that a selection depends on."""
    return manifest.data.fingerprint, manifest.task, manifest.roles, manifest.design, manifest.parts


def _part_files(table: Table, manifest: Manifest, parts: Ints) -> dict[str, Iterable[bytes]]:
    files: dict[str, Iterable[bytes]] = {}
    for part in (TRAIN, VALIDATION, TEST, UNUSED):
        rows = np.flatnonzero(parts == part)
        if len(rows):
            files[part_file(PARTS[part], manifest)] = table.encoded(rows)
        if part == TEST and len(manifest.roles.target) < table.cells.width:
            files[part_file("test_inputs", manifest)] = table.encoded(rows, manifest.roles.target)
    return files


def _rows_file(identity: Identity, division: Division, parts: Ints) -> Content:
    columns = {
        "key": identity.key,
        "part": parts,
        "unit": division.unit,
        "reason": division.outcome,
        "draw": division.draw,
    }
    # Lazily, so that the words for parts and reasons never stand in memory for every row.
    rows = pl.LazyFrame(columns).with_row_index("row")
    return as_parquet(
        rows.with_columns(
            pl.col("row").cast(pl.Int64),
            part=pl.col("part").replace_strict(dict(enumerate(PARTS)), return_dtype=pl.String),
            reason=pl.col("reason").replace_strict(REASONS, default=None, return_dtype=pl.String),
        )
    )
