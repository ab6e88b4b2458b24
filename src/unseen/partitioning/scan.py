"""Step 3, the one pass over every cell: from each batch of rows to a few numbers a row.

Whichever engine moves the batches, this is the work that it does on them.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from unseen.core.arrays import Array
from unseen.partitioning import role_values
from unseen.partitioning.holdouts import scan_holdout
from unseen.partitioning.plan import Plan
from unseen.tables.columns import Strays, strays_in
from unseen.tables.keys import hash_labels, sum_cells
from unseen.tables.table import Table, match_name
from unseen.tables.target import target_values


@dataclass(frozen=True)
class Scanned:
    """Arrays with an entry for each row, by name. Whoever needs one takes it out."""

    arrays: dict[str, Array] = field(default_factory=dict)
    strays: Strays = field(default_factory=dict)


def scan(plan: Plan, batch: Table) -> Scanned:
    arrays = dict(_of_roles(plan, batch)) | dict(
        _of_cells(plan, batch) if plan.hashes_cells else ()
    )
    return Scanned(arrays, strays_in(batch.cells, plan.columns.values()))


def _of_roles(plan: Plan, batch: Table) -> Iterator[tuple[str, Array]]:
    roles, earlier = plan.roles, plan.request.earlier
    if plan.task:
        encoded = target_values(batch.cells, [plan.columns[n] for n in roles.target], plan.task)
        yield from zip(("y_true", "labelled"), encoded, strict=True)
    yield from scan_holdout(batch, plan.columns, roles)
    if roles.part:
        yield "recorded", role_values.recorded_parts(batch.cells[roles.part])
    if roles.key:
        yield "id", role_values.id_hashes(batch.column_verbatim(roles.key))
    former_id = earlier.roles.key if earlier and plan.request.spec.resplit else None
    if name := former_id and match_name(former_id, [*plan.columns]):
        yield "former id", hash_labels(role_values.as_ids(batch.column_verbatim(name)))


def _of_cells(plan: Plan, batch: Table) -> Iterator[tuple[str, Array]]:
    cells, compared = batch.hashed, {column.name for column in plan.compared}
    sums = sum_cells(cells, [*plan.columns.values()], compared)
    yield from {
        "named": sums.named,
        "nameless": sums.nameless,
        "features": sums.named_of_chosen,
    }.items()
    for at, columns in enumerate(plan.former):
        yield f"former {at}", sum_cells(cells, columns).named


def gathered(pieces: Iterable[Scanned], rows: int) -> Scanned:
    """End to end, with no more than one piece in memory beside the whole."""
    whole, start = Scanned(), 0
    for piece in pieces:
        size = max(map(len, piece.arrays.values()), default=rows)
        if size == rows:
            return piece
        for name, values in piece.arrays.items():
            known = (
                whole.arrays[name] if start else np.empty((rows, *values.shape[1:]), values.dtype)
            )
            known = whole.arrays[name] = known.astype(np.result_type(known, values), copy=False)
            known[start : start + size] = values
        for column, (count, example) in piece.strays.items():
            before, example = whole.strays.get(column, (0, example))
            whole.strays[column] = before + count, example
        start += size
    return whole
