"""The hashes by which a study knows a table's rows."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from unseen.core.arrays import Array, Hashes, draws_by_position, redraw, repeated
from unseen.core.errors import UnseenError, listed
from unseen.core.manifest import Data
from unseen.core.roles import DROPPED, ID_KINDS, THE_INDEX, Roles, Task
from unseen.core.schema import Column, DateOrder
from unseen.partitioning.role_values import id_hashes
from unseen.partitioning.scanning import Columns, Scan
from unseen.tables.keys import all_differ, make_distinct
from unseen.tables.streaming import Streamed
from unseen.tables.table import Table, match_name, plain_name

_ALWAYS_HASHED = 100_000


@dataclass(frozen=True)
class Identity:
    """`key` knows a row again and `draw` decides its luck.

    `likeness` sums the `compared` columns, in which copies are equal. `former_keys` are the keys
    that the rows would have had under the study's `former_columns`, each with its width.
    """

    key: Hashes
    draw: Hashes
    fingerprint: str
    compared: Columns
    likeness: Hashes
    width: int
    former_columns: tuple[Columns, ...] = ()
    former_keys: tuple[tuple[int, Hashes], ...] = ()


def scan_for(
    table: Table,
    columns: dict[str, Column],
    roles: Roles,
    task: Task | None,
    earlier: Data | None,
    is_kept: bool = True,
) -> Scan:
    """Unless the split `is_kept`, the rows of a large table with no equal ones go by position."""
    aside = {*roles.target, roles.id, roles.weight, roles.part, *roles.by_prefix}
    aside |= {name for name, why in roles.dropped.items() if why in (DROPPED, THE_INDEX, *ID_KINDS)}
    compared = tuple(column for name, column in columns.items() if name not in aside)
    is_passing = not (is_kept or roles.key or isinstance(table, Streamed))
    hashes = not (is_passing and len(table) > _ALWAYS_HASHED and all_differ(table.hashed, compared))
    former = _former(table, columns, earlier)[1] if earlier and not roles.key else ()
    return Scan(columns, roles, task, compared, former, hashes)


def identify(
    table: Table, scan: Scan, arrays: dict[str, Array], earlier: Data | None, seed: int
) -> Identity:
    width = len(scan.columns)
    if not scan.hashes:
        places = draws_by_position(len(table), seed)
        return Identity(places, places, "", scan.compared, places, width)
    named, nameless, ids = arrays.pop("named"), arrays.pop("nameless"), arrays.pop("id", None)
    if ids is not None and len(twice := repeated(ids)):
        # They are in different batches; together they differ (1.1, 1.10), or raise the usual error.
        ids, twice = ids.copy(), np.sort(twice)
        ids[twice] = id_hashes(table.verbatim(twice, [str(scan.roles.key)]).to_series())
    draw = redraw(
        make_distinct(nameless, named) if ids is None else ids, seed, in_place=ids is None
    )
    key = make_distinct(named)
    identity = Identity(
        key, draw, f"{int(key.sum()):016x}", scan.compared, arrays.pop("named_of_chosen"), width
    )
    if ids is not None or earlier is None:
        return identity if ids is None else replace(identity, key=ids)
    keys = (
        (len(each), make_distinct(arrays.pop(f"former {at}")))
        for at, each in enumerate(scan.former)
    )
    return replace(
        identity, former_columns=_former(table, scan.columns, earlier)[0], former_keys=tuple(keys)
    )


def reading(column: Column) -> str:
    """A column's name, with all else that the hashes of its cells depend on."""
    dates = column.kind == "date" and (column.date_order or DateOrder.DAY_FIRST)
    century = f"|{column.first_year}" if column.first_year else ""
    return f"{plain_name(column.name)}|{dates or column.decimal}{century}"


def _former(
    table: Table, now: dict[str, Column], earlier: Data
) -> tuple[tuple[Columns, ...], tuple[Columns, ...]]:
    """The study's other sets of columns; and those that the table has, under its own names."""

    def readings(columns: Iterable[Column]) -> frozenset[str]:
        return frozenset(map(reading, columns))

    former = {readings(each): each for each in (*earlier.former_columns, earlier.columns)}
    is_familiar = former.pop(readings(now.values()), None) is not None
    present, missing = [], []
    for columns in former.values():
        names = [match_name(column.name, table.cells.columns) for column in columns]
        lacking = [column.name for column, name in zip(columns, names, strict=True) if not name]
        missing.append(lacking)
        if not lacking:
            present.append(
                tuple(replace(c, name=str(n)) for c, n in zip(columns, names, strict=True))
            )
    if not is_familiar and not present:
        raise UnseenError(
            "design-conflict",
            f"{table.name} lacks {listed(missing[0])}, so the study cannot recognise "
            "its rows. Put that back (--drop leaves it unused), or give --resplit or --out.",
        )
    return tuple(former.values()), tuple(present)
