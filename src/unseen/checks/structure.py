"""What the features alone say about how the rows belong together."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from unseen.checks.entities import Entity, find_entity
from unseen.checks.found import Checklist, Found, Skipped
from unseen.checks.id_columns import identifiers
from unseen.checks.neighbours import alike_columns
from unseen.checks.sample import Sample, some_rows
from unseen.checks.times import Time, find_time
from unseen.core.arrays import Mask
from unseen.core.errors import counted, listed
from unseen.core.roles import Exclusion
from unseen.core.schema import Column
from unseen.core.shell import as_typed
from unseen.tables.table import Table

_ROWS = 10_000


@dataclass(frozen=True)
class Structure:
    """`ids` says what each such column is; `alike` are the columns in which neighbours are."""

    ids: dict[str, Exclusion] = field(default_factory=dict)
    entity: Entity | None = None
    time: Time | None = None
    alike: Sequence[str] = ()


def structure_of(
    table: Table,
    columns: Sequence[Column],
    checklist: Checklist,
    unfit: Sequence[str] = (),
    order_is_known: bool = False,
    is_wanted: Callable[[Table], Mask] | None = None,
) -> Structure:
    """`unfit` columns already have a role, or are ordinary on request.

    Only the rows that `is_wanted` marks in each batch are looked at.
    """
    drawn_from = table if table.is_ordered else Table(table.name, table.cells)
    among = (
        len(drawn_from)
        if is_wanted is None
        else np.flatnonzero(np.concatenate([*map(is_wanted, drawn_from.batches())]))
    )
    total = (among if isinstance(among, int) else len(among)) * len(table) // len(drawn_from)
    # With this many rows, even an entity of two rows is met twice some dozens of times.
    sample = Sample.of(
        drawn_from, columns, some_rows(among, max(_ROWS, int(10 * math.sqrt(total)))), total
    )
    ids = checklist.run("id-column", lambda: identifiers(sample)) or {}
    entity = checklist.run("entity", lambda: find_entity(sample, [*ids], unfit))
    not_times = [*unfit, *([entity.name] if entity else [])]
    time = checklist.run("time-order", lambda: find_time(sample, [*ids], not_times))
    if time:
        ids = {name: kind for name, kind in ids.items() if name not in time.columns}

    def neighbours() -> list[str]:
        if entity or time or order_is_known:
            raise Skipped("groups or a time account for the order of the rows")
        if is_wanted:
            raise Skipped("the parts were made elsewhere")
        return alike_columns(table, [each for each in columns if each.name not in ids])

    return Structure(ids, entity, time, checklist.run("alike-neighbours", neighbours) or ())


def about_ids(ids: dict[str, Exclusion]) -> Found:
    first, *others = ids
    what = f"{listed(ids, 3)} are ids" if others else f"{listed(ids)} is {ids[first].phrase}"
    return Found(
        "id-column", what, "Give --drop", f"no feature; undo: {flag('keep', first)}", (*ids,)
    )


def about_entity(entity: Entity) -> Found:
    what = f"the start of {listed([entity.name])}" if entity.by_prefix else listed([entity.name])
    remedy = "Keep them together" if entity.by_prefix else f"Give {flag('group', entity.name)}"
    done = f"each stays in one part; undo: {flag('keep', entity.name)}"
    return Found("entity", f"Rows belong to {what} ({entity.reason})", remedy, done, (entity.name,))


def about_time(time: Time) -> Found:
    verb = "order" if time.columns[1:] else "orders"
    evidence = f"{listed(time.columns)} {verb} the rows ({time.reason})"
    remedy = f"To test on the future, give {flag('time', *time.columns)}"
    done = f"the latest are the test; undo: {flag('keep', time.columns[0])}"
    return Found("time-order", evidence, remedy, done, time.columns)


def about_neighbours(alike: Sequence[str], block: int) -> Found:
    evidence = f"Neighbouring rows are alike in {counted(len(alike), 'column')}"
    done = f"blocks of {block:,} stay together (for a time order, --time @row); undo: --no-infer"
    remedy = "Keep neighbours together, or give --time @row if the file is in time order"
    return Found("alike-neighbours", evidence, remedy, done, tuple(alike))


def flag(option: str, *columns: str) -> str:
    return " ".join(f"--{option} {as_typed(name)}" for name in columns)
