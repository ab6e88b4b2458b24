"""Check a split, and describe it in a manifest."""

import contextlib
from collections.abc import Iterator

import numpy as np

from unseen.checks.found import in_order_of_stages
from unseen.core.design import PARTS, TEST, TRAIN, UNPLACED
from unseen.core.errors import UnseenError, counted
from unseen.core.finding import Finding
from unseen.core.manifest import FORMAT_VERSION, Data, Manifest
from unseen.core.results import Forecast
from unseen.core.roles import Roles
from unseen.partitioning.checking import check_split
from unseen.partitioning.copies import unsearched_notes
from unseen.partitioning.findings import REUSED_ROWS, growth_notes, reused_rows, split_findings
from unseen.partitioning.history import read_history
from unseen.partitioning.inferred_roles import inference_findings, rival_holdouts
from unseen.partitioning.placing import Split
from unseen.partitioning.role_values import weight_values
from unseen.partitioning.row_keys import remembered_columns
from unseen.scoring.forecast import forecast
from unseen.splitting.units import shared_units
from unseen.store import ledger
from unseen.store.base import Store
from unseen.tables.keys import KEY_VERSION
from unseen.tables.notes import decimal_notes, reading_notes, stray_notes


def manifest_of(split: Split, store: Store) -> Manifest:
    plan, request = split.plan, split.plan.request
    checked = check_split(split)
    plan.checklist.add(*inference_findings(plan))
    findings = [*split_findings(split), *_reused(split, store)]
    has_new_rows = ((split.before == UNPLACED) & (split.homes >= 0)).any()
    has_grown = request.binding and (has_new_rows or request.binding.has_inherited_parts)
    return Manifest(
        FORMAT_VERSION,
        _data(split),
        plan.task.spec if plan.task else None,
        checked.roles,
        split.design,
        {name: int(np.count_nonzero(split.parts == part)) for part, name in enumerate(PARTS)},
        tuple(_notes(split, checked.roles)),
        tuple(sorted([*plan.checklist, *findings], key=in_order_of_stages)),
        split.periods,
        forecast=None if request.is_audit else _forecast(split),
        strongest=checked.strongest,
        has_inherited_parts=bool(has_grown or split.carried_rows),
        rivals=() if request.is_audit else rival_holdouts(plan),
    )


def _data(split: Split) -> Data:
    plan, table, request = split.plan, split.plan.table, split.plan.request
    links = request.spec.link or bool(request.earlier and request.earlier.data.links)
    return Data(
        table.name,
        split.records.keys.fingerprint,
        table.format,
        tuple(plan.columns.values()),
        KEY_VERSION,
        remembered_columns(plan) if request.binding else (),
        table.name if table.path else None,
        request.spec.reading,
        links and table.format.folders,
    )


def _notes(split: Split, roles: Roles) -> Iterator[str]:
    plan, table, design = split.plan, split.plan.table, split.design
    yield from plan.notes
    yield from stray_notes(split.records.strays)
    if split.carried_rows:
        yield (
            f"Known rows keep their parts: those of {counted(split.carried_rows, 'row')} were "
            "carried over from an earlier version of this table; undo: resplit=True."
        )
    if design.infer:
        yield from unsearched_notes(table, split.records.keys)
    if design.sample and design.sample < np.count_nonzero(split.parts == TRAIN):
        yield (
            f"Models are chosen and fitted on a sample of about {design.sample:,} training rows, "
            "and tested on the whole test set; for another size, --sample ROWS."
        )
    if not plan.request.spec.reading.decimal:
        yield from decimal_notes(table.cells, plan.columns.values(), table.format.separator)
    in_use = {*roles.features, *roles.holdout.named}
    in_use |= {*roles.target} if plan.task and plan.task.is_numeric else set()
    yield from reading_notes(table.cells, [c for name, c in plan.columns.items() if name in in_use])
    if binding := plan.request.binding:
        yield from growth_notes(plan.roles, split, binding.parts)


def _reused(split: Split, store: Store) -> list[Finding]:
    request = split.plan.request
    if request.binding:
        moved = [*reused_rows(split.before, split.parts)] if split.plan.roles.part else []
        return moved or [each for each in request.binding.findings if each.code == REUSED_ROWS]
    if request.earlier and (request.earlier.selection or ledger.looks(store)):
        # A resplit is also how a damaged study is mended.
        with contextlib.suppress(UnseenError):
            return [*reused_rows(read_history(store).of_rows(split.records.keys), split.parts)]
    return []


def _forecast(split: Split) -> Forecast | None:
    plan = split.plan
    if plan.task is None:
        return None
    test, name = np.flatnonzero(split.parts == TEST), plan.roles.weight
    weight = np.ones(len(test))
    if name:
        weight = weight_values(plan.table.frame([name], test).to_series(), plan.columns[name])
    unit = shared_units(split.unit[test]) if plan.roles.holdout.is_clustered else None
    return forecast(plan.task, split.records.y_true[split.parts == TRAIN], unit, weight)
