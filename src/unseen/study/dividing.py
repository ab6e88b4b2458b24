"""Give every record its part: afresh, round the rows that a study knows, or as the data says."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from unseen.core.arrays import Hashes, Ints, Mask, redraw
from unseen.core.design import TEST, TRAIN, UNPLACED, UNUSED, Design
from unseen.core.errors import UnseenError
from unseen.core.roles import Roles, Task
from unseen.core.schema import Column
from unseen.splitting.balance import surplus
from unseen.splitting.gap import parse_gap
from unseen.splitting.growth import grow
from unseen.splitting.parts import split_rows
from unseen.splitting.reasons import SURPLUS
from unseen.splitting.rows import Rows
from unseen.splitting.sizes import parse_sizes
from unseen.splitting.strata import stratified
from unseen.splitting.units import join
from unseen.study.history import History
from unseen.study.records import Identity, Records
from unseen.study.role_values import link_of, stratifiers
from unseen.tables.copies import find_copies
from unseen.tables.table import Table


@dataclass(frozen=True)
class Division:
    """`outcome` is each record's part or its reason for none; `homes` is that before balancing."""

    outcome: Ints
    homes: Ints
    draw: Hashes
    unit: Hashes
    is_new: Mask
    copies: Ints | None
    unjoined_copies: int

    @cached_property
    def parts(self) -> Ints:
        return np.where(self.outcome < 0, np.int8(UNUSED), self.outcome)


def divide(
    table: Table,
    columns: dict[str, Column],
    roles: Roles,
    task: Task | None,
    design: Design,
    identity: Identity,
    records: Records,
    history: History | None,
) -> Division:
    homes = records.status.copy()
    known = history.of_rows(identity.key) if history else np.full(len(table), UNPLACED, np.int8)
    if records.recorded is None:
        np.copyto(homes, known, where=(homes == UNPLACED) & (known < UNPLACED), casting="unsafe")
    is_usable = homes == UNPLACED
    usable = slice(None) if is_usable.all() else np.flatnonzero(is_usable)
    count = int(is_usable.sum())
    weights = parse_sizes(design.spelled).weights(
        int((records.status == UNPLACED).sum()), bool(history)
    )
    gap = parse_gap(design.gap, records.time)

    copies, unjoined = None, 0
    if design.infer:
        largest = max(2, count * weights[TEST] // sum(weights))
        copies, unjoined = find_copies(
            table.cells, identity.compared, identity.compared_sums, largest
        )
    links = [link_of(hashes[usable]) for hashes in records.groups.values()]
    links += [] if copies is None else [copies[usable]]
    draw = redraw(identity.lot, design.seed)
    rows = replace(Rows(draw, time=records.time).take(usable), unit=join(links))
    by = stratifiers(
        table.cells, [columns[n] for n in roles.stratify], roles.target, task, records.truth
    )
    rows = stratified(rows, [replace(each, values=each.values[usable]) for each in by], weights)

    if records.recorded is not None:
        homes[usable] = records.recorded[usable]
    elif history:
        of_groups = [
            history.of_group(name, hashes[usable]) for name, hashes in records.groups.items()
        ]
        homes[usable] = grow(rows, known[usable], links, of_groups, weights, gap)
    else:
        homes[usable] = split_rows(rows, weights, gap)
    if not ((homes == TRAIN).any() and (homes == TEST).any()):
        remedy = (
            f'Mark both in "{roles.part}"' if roles.part else "Give the whole data, or --resplit"
        )
        raise UnseenError("empty-part", f"no training row or no test row is left. {remedy}.")

    outcome, is_new = homes, known == UNPLACED
    if design.balance == "all":
        outcome = np.where(surplus(records.truth, homes, redraw(draw, 0), is_new), SURPLUS, homes)
    unit = identity.key
    if rows.unit is not None:
        unit = unit.copy()
        unit[usable] = _least_keys(identity.key[usable], rows.unit, homes[usable])
    return Division(outcome, homes, draw, unit, is_new, copies, unjoined)


def _least_keys(keys: Hashes, unit: Ints, homes: Ints) -> Hashes:
    """Name each unit by the least key among its rows, which no order of the rows can change."""
    within_part = unit * 4 + np.where(homes < 0, UNUSED, homes)
    least = np.full(int(within_part.max()) + 1, np.iinfo(np.uint64).max, np.uint64)
    np.minimum.at(least, within_part, keys)
    return least[within_part]
