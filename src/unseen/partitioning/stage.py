"""From settled roles to a manifest: choose the design, divide the rows, and check the result."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from unseen.checks.found import in_order_of_stages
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
from unseen.core.roles import Roles
from unseen.core.schema import Column
from unseen.partitioning.checking import check_split
from unseen.partitioning.copies import unsearched_notes
from unseen.partitioning.design import resolve_design
from unseen.partitioning.dividing import Division, Plan, divide
from unseen.partitioning.findings import REUSED_ROWS, growth_notes, reused_rows, split_findings
from unseen.partitioning.forms import divide_as_before
from unseen.partitioning.history import read_history
from unseen.partitioning.options import ReadingOptions, Request
from unseen.partitioning.records import read_records
from unseen.partitioning.role_values import weight_values
from unseen.partitioning.row_keys import identify, scan_for
from unseen.partitioning.scanning import Scanned, gathered
from unseen.partitioning.settling import Settled
from unseen.scoring.forecast import forecast
from unseen.splitting.folds import make_folds
from unseen.splitting.gap import parse_gap
from unseen.splitting.rows import Rows
from unseen.splitting.units import shared_units
from unseen.store import ledger
from unseen.store.base import (
    Store,
)
from unseen.tables.formats.frames import FrameTable
from unseen.tables.keys import KEY_VERSION
from unseen.tables.notes import decimal_notes, reading_notes, stray_notes
from unseen.tables.table import Table

_DESIGN_FAULTS = (
    "empty-part",
    "too-few-rows",
    "time-order",
    "cannot-balance",
)


def planned_split(
    settled: Settled, scans: Iterable[Scanned] | None, store: Store
) -> tuple[Manifest, Plan, Division]:
    """`scans` are those of the table's batches, if an engine has made them."""
    table, request, inference = settled.table, settled.request, settled.inference
    given, checklist, columns, task = (
        request.given,
        settled.checklist,
        inference.columns,
        settled.scan.task,
    )
    try:
        plan, division, remarks = _divided(settled, scans, store)
    except UnseenError as error:
        if error.code not in _DESIGN_FAULTS or request.binding:
            raise
        # The rows allow no split by what was inferred, which the findings then report as unmended.
        plain = scan_for(table, columns, inference.roles(with_design=False), task, None)
        plan, division, remarks = _divided(replace(settled, scan=plain), None, store)
    checked = check_split(plan, division, request, checklist)
    checklist.add(*inference.findings(plan.roles))
    findings = [
        *split_findings(plan, division, checklist),
        *_reused(plan, division, request, store),
    ]
    notes = [*table.notes, *settled.notes, *remarks]
    notes += unsearched_notes(table, plan.identity) if plan.design.infer else ()
    notes += _sample_notes(plan.design, division)
    if "decimal" not in given:
        notes += decimal_notes(table.cells, columns.values(), table.format.separator)
    roles = checked.roles
    in_use = {*roles.features, *roles.group, *roles.times, *roles.target}
    in_use -= {*roles.target} if task and task.kind != "regression" else set()
    notes += reading_notes(table.cells, [each for name, each in columns.items() if name in in_use])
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
        forecast=None if request.is_audit else _forecast(plan, division),
        strongest=checked.strongest,
    )
    return manifest, plan, division


def _divided(
    settled: Settled, scans: Iterable[Scanned] | None, store: Store
) -> tuple[Plan, Division, list[str]]:
    table, request, scan = settled.table, settled.request, settled.scan
    columns, roles, task, by_size = scan.columns, scan.roles, scan.task, settled.is_sized_for_models
    scanned = gathered(scans or map(scan, table.batches()), len(table))
    records = read_records(table, scan, scanned.arrays)
    usable = records.status == UNPLACED
    if records.recorded is not None:
        request = _with_recorded_sizes(request, records.recorded[usable])
    design = resolve_design(request, roles, task, int(usable.sum()), by_size)
    binding = request.binding
    identity = identify(table, scan, scanned.arrays, binding.data if binding else None, design.seed)
    history, periods = (read_history(store), binding.periods) if binding else (None, ())
    plan = Plan(table, columns, roles, task, design, identity, records, history, periods)
    notes = [*stray_notes(scanned.strays)]
    if isinstance(table, FrameTable) and not (request.is_audit or table.pictures):
        division, carried = divide_as_before(plan, store.path is not None, request.resplit)
        notes += [
            f"Known rows keep their parts: those of {counted(carried, 'row')} were carried over "
            "from an earlier form of this table; undo: resplit=True."
        ] * bool(carried)
    else:
        division = divide(plan)
    if not binding:
        plan = replace(plan, design=_with_feasible_folds(plan, division, "folds" in request.given))
    return plan, division, notes


def _sample_notes(design: Design, division: Division) -> Iterator[str]:
    if design.sample and design.sample < np.count_nonzero(division.parts == TRAIN):
        yield (
            f"Models are chosen and fitted on a sample of about {design.sample:,} training rows, "
            "and tested on the whole test set; for another size, --sample ROWS."
        )


def _reused(plan: Plan, division: Division, request: Request, store: Store) -> list[Finding]:
    earlier, parts = request.earlier, division.parts
    if request.binding:
        moved = list(reused_rows(division.before, parts)) if plan.roles.part else []
        return moved or [each for each in request.binding.findings if each.code == REUSED_ROWS]
    if earlier and (earlier.selection or ledger.looks(store)):
        return [*reused_rows(_parts_before(plan.table, plan.columns, earlier, store), parts)]
    return []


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
        weight = weight_values(plan.table.frame([name], test).to_series(), plan.columns[name])
    unit = shared_units(division.unit[test]) if plan.roles.is_grouped else None
    return forecast(plan.task, plan.records.truth[division.parts == TRAIN], unit, weight)


def _parts_before(
    table: Table, columns: dict[str, Column], earlier: Manifest, store: Store
) -> Ints:
    """Where the earlier split had these rows, as far as it can still recognise them."""
    try:
        roles = Roles(id=earlier.roles.key and table.find(earlier.roles.key))
        scan = scan_for(table, columns, roles, None, earlier.data)
        arrays = gathered(map(scan, table.batches()), len(table)).arrays
        return read_history(store).of_rows(identify(table, scan, arrays, earlier.data, 0))
    except UnseenError:
        return np.full(len(table), UNPLACED)
