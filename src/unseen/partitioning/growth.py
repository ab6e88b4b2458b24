"""Step 4 for an existing study: known rows keep their parts, and new ones fit in round them."""

from dataclasses import replace

import numpy as np

from unseen.core.arrays import Ints
from unseen.core.design import TEST, UNPLACED, Design
from unseen.core.errors import UnseenError
from unseen.core.holdout import ROW_ORDER
from unseen.partitioning.copies import Copies
from unseen.partitioning.history import History
from unseen.partitioning.placing import Placing, Split
from unseen.partitioning.plan import Plan
from unseen.partitioning.records import Records
from unseen.splitting.growth import grow, periods_by_count


def grown(plan: Plan, records: Records, design: Design, copies: Copies, history: History) -> Split:
    assert plan.request.binding is not None
    known, tied, before = _earlier_parts(plan, records, copies, history)
    # A row that was set aside to keep the parts apart stays aside.
    status = np.where((records.status == UNPLACED) & (known < UNPLACED), known, records.status)
    placing, periods = Placing(plan, records, design, copies, status), plan.request.binding.periods
    usable, rows, gap = placing.usable, placing.rows, placing.gap
    if records.recorded is None:
        homes = [
            history.of_group(c, each.names)[each.codes[usable]]
            for c, each in records.groups.items()
        ]
        cuts = periods_by_count(known, gap) if plan.roles.holdout.times == (ROW_ORDER,) else periods
        parts = grow(
            rows, known[usable], placing.links, homes, tied[usable], placing.weights, gap, cuts
        )
    else:
        parts = records.recorded[usable]
    split = placing.split(parts)
    belongs = np.where((known >= 0) & (split.outcome < 0), known, split.outcome)
    return replace(split, homes=belongs, before=before, periods=periods, history=history)


def _earlier_parts(
    plan: Plan, records: Records, copies: Copies, history: History
) -> tuple[Ints, Ints, Ints]:
    """Each row's part by its key; the part that it is tied to; and its part by any means."""
    keys, files = records.keys, plan.table.image_names
    known, alike = history.of_rows(keys).astype(np.int8), history.of_lookalikes(keys, copies.sets)
    if files is not None:
        is_new = (known == UNPLACED) & (alike == UNPLACED)
        alike = np.where(is_new, history.of_files(files, keys), alike)
    before = tied = np.where(known == UNPLACED, alike, known)
    if plan.roles.key:
        _check_ids_are_stable(plan, known, alike)
        return known, tied, before
    if files is None:
        edited = history.of_edited(plan.table, plan.pairing, keys, known == UNPLACED)
        before = np.where(before == UNPLACED, edited, before)
    _check_is_same_data(plan, records, history, before)
    # In time, an edited row's period says where it belongs.
    return known, tied if plan.roles.holdout.times else before, before


def _check_ids_are_stable(plan: Plan, known: Ints, alike: Ints) -> None:
    """Row numbers that were made afresh would give each row the part of another."""
    misled = int(((alike == TEST) & (known >= 0) & (known != TEST)).sum())
    if len(plan.compared) > 1 and misled > max(2, int((alike == TEST).sum()) // 4):
        raise UnseenError(
            "other-data",
            f'{misled:,} test rows now have the "{plan.roles.id}" of other rows, as if the rows '
            "were numbered again. Restore their ids, or give --resplit.",
        )


def _check_is_same_data(plan: Plan, records: Records, history: History, before: Ints) -> None:
    """Rows that were all edited would be dealt again, and the test rows would be trained on."""
    recognised = int((before != UNPLACED).sum())
    earlier = int((history.rows["part"] != "unused").sum())
    usable = int((records.status == UNPLACED).sum())
    if 2 * recognised < min(earlier, usable):
        raise UnseenError(
            "other-data",
            f"the study knows only {recognised:,} of the {usable:,} rows in {plan.table.name}. To "
            "add rows, give the old ones with them. For other or edited data, give another --out, "
            "or --resplit (with --id, edited rows will keep their parts).",
        )
