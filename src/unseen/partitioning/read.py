"""Step 1: the table, with a column for each role."""

from dataclasses import replace
from typing import Any

from unseen.partitioning.spec import RoleSpec, SplitSpec, as_list
from unseen.tables.formats.frames import FrameTable, with_values
from unseen.tables.images.folders import LABEL, PART, ImageFolder
from unseen.tables.reading import read_table
from unseen.tables.streaming import Streaming
from unseen.tables.table import Table

# The table, and a spec whose roles all name columns of it.
type Source = tuple[Table, SplitSpec]


def read(data: Any, spec: SplitSpec, streaming: Streaming | None = None) -> Source:
    roles = spec.roles
    named = (as_list(role)[:50] for role in (roles.target, roles.group, roles.time, roles.id))
    hints = [name for names in named for name in names if isinstance(name, str)]
    table = read_table(data, hints, spec.reading, streaming)
    if isinstance(table, FrameTable):
        table, roles = _with_columns_for_values(table, roles)
    return table, with_roles_of_folders(table, replace(spec, roles=roles))


def _with_columns_for_values(table: FrameTable, roles: RoleSpec) -> tuple[FrameTable, RoleSpec]:
    roles = RoleSpec(**{role: table.named(each) for role, each in roles.given().items()})
    if roles.stratify is roles.target and table.are_values(roles.target):
        roles = replace(roles, stratify=None)
    for role in ("group", "time", "series", "place", "id", "weight", "stratify", "target"):
        if table.are_values(values := getattr(roles, role)):
            table, names = with_values(table, role, values)
            roles = replace(roles, **{role: names})
            if role in ("time", "series", "place", "stratify"):
                # They came beside the table, so new rows will not have them.
                roles = replace(roles, drop=[*as_list(roles.drop), *names])
    return table, roles


def with_roles_of_folders(table: Table, spec: SplitSpec) -> SplitSpec:
    """A folder's subfolders are its classes, and perhaps its parts."""
    if not isinstance(table, ImageFolder):
        return spec
    roles, task = spec.roles, spec.task
    if LABEL in table.cells:
        roles, task = roles.with_defaults(target=LABEL), task or "classification"
    if PART in table.cells:
        # The test images of a competition have no labels.
        is_labelled = {*table.cells.drop_nulls()[PART]} >= {"train", "test"}
        is_adopted = is_labelled and spec.sizes is None and roles.stratify is None
        roles = roles.with_defaults(**{"part" if is_adopted else "drop": PART})
    return replace(spec, roles=roles, task=task)
