"""The hashes by which a study knows a table's rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from unseen.core.arrays import Hashes, draws_by_position
from unseen.core.errors import UnseenError, listed
from unseen.core.manifest import Data
from unseen.core.roles import DROPPED, ID_KINDS, Roles
from unseen.core.schema import Column
from unseen.study.role_values import id_hashes
from unseen.tables.keys import all_differ, make_distinct, sum_cells
from unseen.tables.table import Table, match_name, plain_name

Columns = tuple[Column, ...]

_ALWAYS_HASHED = 100_000


@dataclass(frozen=True)
class Identity:
    """`key` knows a row again and `lot` decides its luck.

    `likeness` sums the `compared` columns, in which copies are equal. `former_keys` are the keys
    that the rows would have had under the study's `former_columns`, each with its width.
    """

    key: Hashes
    lot: Hashes
    fingerprint: str
    compared: Columns
    likeness: Hashes
    width: int
    former_columns: tuple[Columns, ...] = ()
    former_keys: tuple[tuple[int, Hashes], ...] = ()


def identify(
    table: Table,
    columns: dict[str, Column],
    roles: Roles,
    earlier: Data | None,
    is_kept: bool = True,
) -> Identity:
    """Unless the split `is_kept`, the rows of a large table with no equal ones go by position."""
    aside = {*roles.target, roles.id, roles.weight, roles.part}
    aside |= {name for name, why in roles.dropped.items() if why in (DROPPED, *ID_KINDS)}
    aside |= {*roles.by_prefix}
    compared = tuple(column for name, column in columns.items() if name not in aside)
    is_passing = not (is_kept or roles.key) and len(table) > _ALWAYS_HASHED
    if is_passing and all_differ(table.hashed, compared):
        places = draws_by_position(len(table), 0)
        return Identity(places, places, "", compared, places, len(columns))
    sums = sum_cells(table.hashed, list(columns.values()), columns.keys() - aside)
    ids = id_hashes(table.column_verbatim(roles.key)) if roles.key else None
    lot = make_distinct(sums.nameless, tie_break=sums.named) if ids is None else ids
    key = make_distinct(sums.named)
    identity = Identity(
        key, lot, f"{int(key.sum()):016x}", compared, sums.named_of_chosen, len(columns)
    )
    if ids is not None:
        return replace(identity, key=ids)
    return (
        _with_former_keys(identity, table, tuple(columns.values()), earlier)
        if earlier
        else identity
    )


def reading(column: Column) -> str:
    """A column's name, with all else that the hashes of its cells depend on."""
    dates = column.kind == "date" and (column.date_order or "dmy")
    return f"{plain_name(column.name)}|{dates or column.decimal}"


def _with_former_keys(identity: Identity, table: Table, now: Columns, earlier: Data) -> Identity:
    def readings(columns: Sequence[Column]) -> frozenset[str]:
        return frozenset(map(reading, columns))

    former = {readings(each): each for each in (*earlier.former_columns, earlier.columns)}
    is_familiar = former.pop(readings(now), None) is not None
    keys, missing = [], []
    for columns in former.values():
        names = [match_name(column.name, table.cells.columns) for column in columns]
        lacking = [column.name for column, name in zip(columns, names, strict=True) if not name]
        missing.append(lacking)
        if not lacking:
            renamed = [replace(c, name=str(name)) for c, name in zip(columns, names, strict=True)]
            keys.append((len(columns), make_distinct(sum_cells(table.hashed, renamed).named)))
    if not is_familiar and not keys:
        raise UnseenError(
            "design-conflict",
            f"{table.name} lacks {listed(missing[0])}, so the study cannot recognise "
            "its rows. Put that back (--drop leaves it unused), or give --resplit or --out.",
        )
    return replace(identity, former_columns=tuple(former.values()), former_keys=tuple(keys))
