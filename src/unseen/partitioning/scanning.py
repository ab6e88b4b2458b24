"""The one pass over every cell: from each batch of rows to a few numbers a row.

Whichever engine moves the batches, this is the work that it does on them.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from unseen.core.arrays import Array
from unseen.core.roles import ROW_ORDER, Roles, Task
from unseen.core.schema import Column
from unseen.partitioning import role_values
from unseen.tables.columns import Strays, strays_in
from unseen.tables.keys import sum_cells
from unseen.tables.table import Table
from unseen.tables.target import target_values

type Columns = tuple[Column, ...]


@dataclass(frozen=True)
class Scanned:
    """Arrays with an entry for each row, by name. Whoever needs one takes it out."""

    arrays: dict[str, Array] = field(default_factory=dict)
    strays: Strays = field(default_factory=dict)


@dataclass(frozen=True)
class Scan:
    """Copies are equal in the `compared` columns. `former` are the study's earlier columns."""

    columns: dict[str, Column]
    roles: Roles
    task: Task | None
    compared: Columns
    former: tuple[Columns, ...] = ()
    hashes: bool = True

    def __call__(self, batch: Table) -> Scanned:
        arrays = dict(self._of_roles(batch)) | dict(self._of_cells(batch) if self.hashes else ())
        return Scanned(arrays, strays_in(batch.cells, self.columns.values()))

    def _of_roles(self, batch: Table) -> Iterator[tuple[str, Array]]:
        roles, columns = self.roles, self.columns
        if self.task:
            targets = [columns[name] for name in roles.target]
            yield from zip(
                ("truth", "labelled"), target_values(batch.cells, targets, self.task), strict=True
            )
        for name, hashes in zip(
            roles.group, role_values.groups_of(batch, columns, roles), strict=True
        ):
            yield f"group {name}", hashes
        if roles.time and roles.time != ROW_ORDER:
            yield from zip(
                ("time", "timed"), role_values.times_in(batch.cells, columns, roles), strict=True
            )
        if roles.part:
            yield "recorded", role_values.recorded_parts(batch.cells[roles.part])
        if roles.key:
            yield "id", role_values.id_hashes(batch.column_verbatim(roles.key))

    def _of_cells(self, batch: Table) -> Iterator[tuple[str, Array]]:
        cells, chosen = batch.hashed, {column.name for column in self.compared}
        yield from vars(sum_cells(cells, [*self.columns.values()], chosen)).items()
        for at, columns in enumerate(self.former):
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
