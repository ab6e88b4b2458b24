"""The rows from which a table's structure is inferred."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from unseen.checks.evidence import Observed
from unseen.checks.found import Checklist, Skipped
from unseen.checks.id_columns import identifiers
from unseen.checks.outcome_time import follow_up_times
from unseen.checks.sample import Sample, some_rows
from unseen.checks.structure import Structure, structure_of
from unseen.core.arrays import Ints, thinned
from unseen.core.design import TRAIN
from unseen.core.roles import Roles
from unseen.core.schema import Column
from unseen.partitioning import role_values
from unseen.tables.date_orders import other_readings
from unseen.tables.table import Table

OF_THE_DESIGN = ("entity", "time-order", "place", "alike-neighbours")
_ACCOUNTED_FOR = "groups, places or a time account for the order of the rows"
_ROWS, _ROWS_IN_ORDER, _COLUMNS_IN_ORDER = 10_000, 4000, 80


def find_structure(
    table: Table, columns: dict[str, Column], roles: Roles, checklist: Checklist
) -> Structure:
    holdout = roles.holdout
    aside = {*roles.target, roles.weight, roles.part, roles.key}
    looked_at = [each for name, each in columns.items() if name not in aside and each.is_plain]
    target = [columns[name] for name in roles.target[:1] if columns[name].is_plain]
    unfit = [*roles.kept]
    observed = observe(table, looked_at, target, roles.part)
    ids = checklist.run("id-column", lambda: identifiers(observed.sample)) or {}
    ids = {n: why for n, why in ids.items() if n not in {*holdout.groups} - {*roles.by_prefix}}
    # Split by follow-up time, the test set would be the longest survivors.
    variables = observed.sample.variables
    spans = follow_up_times(variables.values(), observed.target) if observed.target else []
    outcome_times = [each.name for each in spans if each.is_sure]
    is_by_outcome = any(variables[name].is_sorted for name in outcome_times)
    unfit += [*outcome_times, *(ids if is_by_outcome else ())]

    def in_order() -> Observed:
        if is_by_outcome:
            raise Skipped("the file is sorted by the outcome's own time")
        if holdout.linking or holdout.times:
            raise Skipped(_ACCOUNTED_FOR)
        if roles.part:
            raise Skipped("the parts were made elsewhere")
        if not table.is_ordered:
            raise Skipped("the rows have no order")
        if len(observed.sample) == len(table):
            return observed
        some = thinned(sorted(looked_at, key=lambda each: each.name), _COLUMNS_IN_ORDER)
        return _observed(table, some, target, np.arange(_ROWS_IN_ORDER), len(table))

    neighbours = checklist.run("alike-neighbours", in_order)

    def found_in(rows: Observed, in_order: Observed | None = None) -> Structure:
        return structure_of(rows, in_order, ids, unfit, holdout)

    def structure() -> Structure:
        found = found_in(observed, neighbours)
        if _has_a_column_for(found) or holdout.times:
            return found
        if roles.part:
            # Parts that were made apart may each number their rows from 1.
            whole = structure_of(observe(table, looked_at, []), None, ids, [*unfit, *ids], holdout)
            time = whole.of_role("time")
            return replace(found, proposals=(time,)) if time else found
        # Dates that were read day first for want of a sign may order the rows when read otherwise.
        for at, column in enumerate(looked_at):
            is_assumed = column.is_order_assumed
            for other in other_readings(table.cells[column.name], column) if is_assumed else ():
                reread = [*looked_at[:at], other, *looked_at[at + 1 :]]
                if _has_a_column_for(again := found_in(observe(table, reread, target))):
                    return again
        return found

    found = checklist.run_together(OF_THE_DESIGN[:3], structure)
    if found and _has_a_column_for(found):
        checklist.skip("alike-neighbours", _ACCOUNTED_FOR)
    if found and roles.kept and found.proposals and not _has_a_column_for(found):
        # A column that was made ordinary with --keep may be why neighbours are alike.
        unwaived = structure_of(observed, neighbours, ids, (), holdout)
        found = replace(found, proposals=()) if _has_a_column_for(unwaived) else found
    return found or Structure(ids)


def observe(
    table: Table,
    columns: Sequence[Column],
    target: Sequence[Column],
    part: str | None = None,
    most: int = _ROWS,
) -> Observed:
    """Where the column `part` records a split, only training rows are read."""
    drawn_from = table if table.is_ordered else Table(table.name, table.cells)
    among: Ints | int = len(drawn_from)
    if part:
        parts = [role_values.recorded_parts(each.cells[part]) for each in drawn_from.batches()]
        among = np.flatnonzero(np.concatenate(parts) == TRAIN)
    total = (among if isinstance(among, int) else len(among)) * len(table) // len(drawn_from)
    # With this many rows, even an entity of two rows is met twice some dozens of times.
    rows = some_rows(among, max(most, int(10 * math.sqrt(total))))
    return _observed(drawn_from, columns, target, rows, total)


def _observed(
    table: Table, columns: Sequence[Column], target: Sequence[Column], rows: Ints, total: int
) -> Observed:
    sample = Sample.of(table, [*columns, *target], rows, total)
    y = sample.variables.pop(target[0].name) if target else None
    return Observed(sample, y if y and len(y.counts) > 1 else None)


def _has_a_column_for(found: Structure) -> bool:
    return any(not each.statistics.get("is_row_order") for each in found.proposals)
