"""What is known before any row is placed."""

from dataclasses import dataclass

from unseen.checks.found import Checklist
from unseen.checks.structure import Structure
from unseen.core.roles import ID_KINDS, Exclusion, Roles
from unseen.core.schema import Column
from unseen.partitioning.spec import Request
from unseen.tables.pairing import pairing_columns
from unseen.tables.table import Table
from unseen.tasks.base import Task

type Columns = tuple[Column, ...]


@dataclass(frozen=True)
class Plan:
    """`given` are the roles as they were given or stored, and `roles` those after inference.

    `former` are the sets of columns under which an existing study may know the rows. Unless it
    `hashes_cells`, rows go by position: an audit of a large table with no equal rows needs no keys.
    """

    table: Table
    request: Request
    columns: dict[str, Column]
    task: Task | None
    given: Roles
    structure: Structure
    roles: Roles
    checklist: Checklist
    notes: tuple[str, ...]
    former: tuple[Columns, ...] = ()
    hashes_cells: bool = True

    @property
    def compared(self) -> Columns:
        """The columns in which copies are equal."""
        roles, grouping = self.roles, self.roles.holdout.grouping
        aside = {*roles.target, roles.id, roles.weight, roles.part}
        aside |= {*roles.excluded_as(Exclusion.REQUESTED, Exclusion.INDEX, *ID_KINDS)}
        aside |= {*(grouping.by_prefix if grouping else ())}
        return tuple(column for name, column in self.columns.items() if name not in aside)

    @property
    def pairing(self) -> list[Column]:
        return pairing_columns([*self.columns.values()], self.roles)
