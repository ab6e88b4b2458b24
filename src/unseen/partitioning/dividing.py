"""Give every record its part: afresh, round the rows that a study knows, or as the data says."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from unseen.core.arrays import Coded, Hashes, Ints, Mask, blocks, code_type, redraw
from unseen.core.design import PARTS, TEST, TRAIN, UNPLACED, UNUSED, Design, Period
from unseen.core.errors import UnseenError, listed
from unseen.core.roles import ROW_ORDER, Roles, Task
from unseen.core.schema import Column
from unseen.partitioning.copies import Copies, copies_in
from unseen.partitioning.history import History
from unseen.partitioning.records import Records
from unseen.partitioning.role_values import stratifiers
from unseen.partitioning.row_keys import Identity
from unseen.splitting.balance import surplus
from unseen.splitting.gap import parse_gap
from unseen.splitting.growth import carry, grow, periods_by_count, periods_of
from unseen.splitting.parts import split_rows
from unseen.splitting.reasons import SURPLUS
from unseen.splitting.rows import Rows
from unseen.splitting.sizes import parse_sizes
from unseen.splitting.strata import Stratifier, stratified
from unseen.splitting.units import join
from unseen.tables.pairing import pairing_columns
from unseen.tables.table import Table


@dataclass(frozen=True)
class Plan:
    """What is to be split, and how. `periods` are those of a time design that was split before.

    `carried` has each row's part in an earlier form of a table in memory.
    """

    table: Table
    columns: dict[str, Column]
    roles: Roles
    task: Task | None
    design: Design
    identity: Identity
    records: Records
    history: History | None
    periods: tuple[Period, ...]
    carried: Ints | None = None

    @property
    def pairing(self) -> list[Column]:
        return pairing_columns([*self.columns.values()], self.roles)

    @cached_property
    def stratifiers(self) -> list[Stratifier]:
        columns, roles = [self.columns[name] for name in self.roles.stratify], self.roles
        cells = self.table.frame([name for name in roles.stratify if name not in roles.target])
        return stratifiers(cells, columns, roles.target, self.task, self.records.truth)


@dataclass(frozen=True)
class Division:
    """For each record: its part or reason for none, where it belongs, and where it was before."""

    outcome: Ints
    homes: Ints
    before: Ints
    draw: Hashes
    unit: Hashes | Coded
    periods: tuple[Period, ...]
    copies: Ints | None
    unjoined_copies: int

    @cached_property
    def parts(self) -> Ints:
        return np.where(self.outcome < 0, np.int8(UNUSED), self.outcome)


def divide(plan: Plan) -> Division:
    design, identity, records, history = plan.design, plan.identity, plan.records, plan.history
    count = int((records.status == UNPLACED).sum())
    weights = parse_sizes(design.spelled).weights(count, growing=bool(history))
    gap = parse_gap(design.gap, records.time)
    found = Copies()
    if design.infer:
        largest = max(2, min(count * weights[TEST] // sum(weights), count // 5))
        found = copies_in(plan.table, identity, largest, design.near_copies)
    copies = found.sets

    outcome = records.status.copy()
    before = known = np.full(len(outcome), UNPLACED, np.int8)
    if history:
        known, alike = (
            history.of_rows(identity).astype(np.int8),
            history.of_lookalikes(identity, copies),
        )
        if (files := plan.table.image_names) is not None:
            is_new = (known == UNPLACED) & (alike == UNPLACED)
            alike = np.where(is_new, history.of_files(files, identity), alike)
        before = tied = np.where(known == UNPLACED, alike, known)
        if plan.roles.key:
            _check_ids_last(plan, known, alike)
        else:
            if files is None:
                edited = history.of_edited(plan.table, plan.pairing, identity, known == UNPLACED)
                before = np.where(before == UNPLACED, edited, before)
            # In time, a row's period says where it belongs.
            tied = tied if plan.roles.time else before
            _check_is_same_data(plan, history, before)
        np.copyto(outcome, known, where=(outcome == UNPLACED) & (known < UNPLACED))
    is_usable = outcome == UNPLACED
    usable = slice(None) if is_usable.all() else is_usable
    links = [group.codes[usable] for group in records.groups.values()]
    links += [] if copies is None else [copies[usable]]
    links += [np.arange(len(outcome))[usable] // plan.roles.block] if plan.roles.block else []
    draw = identity.draw
    rows = replace(Rows(draw, time=records.time).take(usable), unit=join(links))
    rows = stratified(
        rows, [replace(by, values=by.values[usable]) for by in plan.stratifiers], weights
    )

    periods = plan.periods
    if records.recorded is not None:
        outcome[usable] = records.recorded[usable]
    elif history:
        ties = [
            history.of_group(column, group.names)[group.codes[usable]]
            for column, group in records.groups.items()
        ]
        by_position = plan.roles.time == ROW_ORDER
        now = periods_by_count(known, gap) if by_position else periods
        outcome[usable] = grow(rows, known[usable], links, ties, tied[usable], weights, gap, now)
    elif plan.carried is not None:
        outcome[usable] = carry(rows, plan.carried[usable], links, weights, gap)
        periods = () if records.time is None else periods_of(records.time, outcome)
    else:
        outcome[usable] = split_rows(rows, weights, gap)
        periods = () if records.time is None else periods_of(records.time, outcome)
    if not ((outcome == TRAIN).any() and (outcome == TEST).any()):
        part = plan.roles.part
        remedy = f'Mark both in "{part}"' if part else "Give the whole data, or --resplit"
        raise UnseenError("empty-part", f"no training row or no test row is left. {remedy}.")

    codes = rows.unit
    del rows
    unit = identity.key if codes is None else _named(identity.key, is_usable, codes, outcome)
    homes = np.where((known >= 0) & (outcome < 0), known, outcome) if history else outcome
    if design.balance == "all":
        outcome = _balanced(plan, outcome, draw)
    return Division(outcome, homes, before, draw, unit, periods, copies, found.unjoined)


def _check_ids_last(plan: Plan, known: Ints, alike: Ints) -> None:
    """Row numbers that were made afresh would give each row the part of another."""
    misled = int(((alike == TEST) & (known >= 0) & (known != TEST)).sum())
    if len(plan.identity.compared) > 1 and misled > max(2, int((alike == TEST).sum()) // 4):
        raise UnseenError(
            "other-data",
            f'{misled:,} test rows now have the "{plan.roles.id}" of other rows, as if the rows '
            "were numbered again. Restore their ids, or give --resplit.",
        )


def _check_is_same_data(plan: Plan, history: History, before: Ints) -> None:
    """Rows that were all edited would be dealt again, and the test rows would be trained on."""
    recognised = int((before != UNPLACED).sum())
    earlier = int((history.rows["part"] != "unused").sum())
    usable = int((plan.records.status == UNPLACED).sum())
    if 2 * recognised < min(earlier, usable):
        raise UnseenError(
            "other-data",
            f"the study knows only {recognised:,} of the {usable:,} rows in {plan.table.name}. To "
            "add rows, give the old ones with them. For other or edited data, give another --out, "
            "or --resplit (with --id, edited rows will keep their parts).",
        )


def _balanced(plan: Plan, outcome: Ints, draw: Hashes) -> Ints:
    assert plan.task is not None
    classes, in_use = plan.records.truth, outcome >= 0
    for part in np.unique(outcome[in_use]):
        if len(lacking := np.setdiff1d(classes[in_use], classes[outcome == part])):
            names = listed(plan.task.classes[code] for code in lacking)
            raise UnseenError(
                "cannot-balance",
                f"the {PARTS[part]} part has no {names}, so it cannot be balanced. "
                "Remove or merge that class, or give --balance train.",
            )
    stays = plan.history.were_in_use(plan.identity) if plan.history else in_use
    return np.where(surplus(classes, outcome, redraw(draw, 0), ~stays), SURPLUS, outcome)


def _named(keys: Hashes, is_usable: Mask, unit: Ints, parts: Ints) -> Coded:
    """Name each unit by the least key among its rows, which no order of the rows can change.

    `unit` is that of the usable rows. Each other row is a unit by itself.
    """
    count, others = 4 * (int(unit.max(initial=0)) + 1), keys[~is_usable]
    codes = np.empty(len(keys), code_type(count + len(others)))
    codes[is_usable] = unit
    for block in blocks(len(keys)):
        codes[block] = 4 * codes[block] + np.where(parts[block] < 0, UNUSED, parts[block])
    codes[~is_usable] = count + np.arange(len(others))
    least = np.full(count + len(others), np.iinfo(np.uint64).max, np.uint64)
    np.minimum.at(least, codes, keys)
    return Coded(least, codes)
