"""What every way of giving rows their parts has in common: before it, and after."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from unseen.core.arrays import Coded, Hashes, Ints, Mask, blocks, code_type
from unseen.core.design import TEST, TRAIN, UNPLACED, UNUSED, Design, Period
from unseen.core.errors import UnseenError
from unseen.partitioning.copies import Copies
from unseen.partitioning.history import History
from unseen.partitioning.holdouts import links_by_position
from unseen.partitioning.plan import Plan
from unseen.partitioning.records import Records
from unseen.partitioning.role_values import stratifiers
from unseen.splitting.gap import parse_gap
from unseen.splitting.growth import periods_of
from unseen.splitting.rows import Rows
from unseen.splitting.sizes import Weights, parse_sizes
from unseen.splitting.strata import Stratifier, stratified
from unseen.splitting.units import join


@dataclass(frozen=True)
class Split:
    """For each row: its `outcome`, a part or the reason for none; and its part `before`, if any.

    `homes` is where each belongs, also if balancing or an edit has set it aside for now.
    """

    plan: Plan
    records: Records
    design: Design
    copies: Copies
    outcome: Ints
    homes: Ints
    before: Ints
    unit: Hashes | Coded
    periods: tuple[Period, ...]
    history: History | None = None
    carried_rows: int = 0

    @cached_property
    def parts(self) -> Ints:
        return np.where(self.outcome < 0, np.int8(UNUSED), self.outcome)


class Placing:
    """The rows that may be placed, as the kernels take them. `links` tie them into units."""

    def __init__(
        self, plan: Plan, records: Records, design: Design, copies: Copies, status: Ints
    ) -> None:
        self._plan, self._records, self._design, self._copies = plan, records, design, copies
        self._status, self._is_usable = status, status == UNPLACED
        self.usable: slice | Mask = slice(None) if self._is_usable.all() else self._is_usable
        self.weights, self.gap = (
            part_weights(plan, records, design),
            parse_gap(design.gap, records.time),
        )
        links = [group.codes for group in records.groups.values()]
        links += [] if copies.sets is None else [copies.sets]
        links += links_by_position(plan.roles.holdout, len(status))
        self.links = [each[self.usable] for each in links]
        rows = Rows(records.keys.draw, time=records.time).take(self.usable)
        by = [replace(each, values=each.values[self.usable]) for each in strata_of(plan, records)]
        self.rows = stratified(replace(rows, unit=join(self.links)), by, self.weights)

    def split(self, parts: Ints) -> Split:
        """With these parts for the usable rows. The Placing is spent, which frees its memory."""
        plan, records, outcome, codes = (
            self._plan,
            self._records,
            self._status.copy(),
            self.rows.unit,
        )
        del self.rows, self.links
        outcome[self.usable] = parts
        if not ((outcome == TRAIN).any() and (outcome == TEST).any()):
            part = plan.roles.part
            remedy = f'Mark both in "{part}"' if part else "Give the whole data, or --resplit"
            raise UnseenError("empty-part", f"no training row or no test row is left. {remedy}.")
        keys, before = records.keys.key, np.full(len(outcome), UNPLACED, np.int8)
        unit = keys if codes is None else _named(keys, self._is_usable, codes, outcome)
        has_periods = records.time is not None and records.recorded is None
        periods = periods_of(np.asarray(records.time), outcome) if has_periods else ()
        return Split(
            plan, records, self._design, self._copies, outcome, outcome, before, unit, periods
        )


def part_weights(plan: Plan, records: Records, design: Design) -> Weights:
    usable = int((records.status == UNPLACED).sum())
    times = records.of_usable(records.time)
    return parse_sizes(design.spelled).weights(
        usable, bool(plan.request.binding), times, design.gap
    )


def strata_of(plan: Plan, records: Records) -> list[Stratifier]:
    roles = plan.roles
    cells = plan.table.frame([name for name in roles.stratify if name not in roles.target])
    columns = [plan.columns[name] for name in roles.stratify]
    return stratifiers(cells, columns, roles.target, plan.task, records.y_true)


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
