"""The hashes by which a study knows a table's rows."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from unseen.core.arrays import Array, Hashes, draws_by_position, redraw, repeated
from unseen.core.errors import UnseenError, listed
from unseen.core.schema import Column, DateOrder
from unseen.partitioning.plan import Columns, Plan
from unseen.partitioning.role_values import id_hashes
from unseen.tables.keys import make_distinct
from unseen.tables.table import match_name, plain_name


@dataclass(frozen=True)
class RowKeys:
    """`key` knows a row again, and `draw` is its random number.

    `feature_hash` sums the `compared` columns, in which copies are equal. `known_as` are the keys
    under which an existing study may know the rows, each with its number of columns: first by its
    id or today's columns, and then by each set of former ones.
    """

    key: Hashes
    draw: Hashes
    fingerprint: str
    compared: Columns
    feature_hash: Hashes
    known_as: tuple[tuple[int, Hashes], ...] = ()


def row_keys_of(plan: Plan, arrays: dict[str, Array]) -> RowKeys:
    table, seed = plan.table, plan.request.seed
    if not plan.hashes_cells:
        places = draws_by_position(len(table), seed)
        return RowKeys(places, places, "", plan.compared, places)
    named, nameless, ids = arrays.pop("named"), arrays.pop("nameless"), arrays.pop("id", None)
    if ids is not None and len(twice := repeated(ids)):
        # They are in different batches; together they differ (1.1, 1.10), or raise the usual error.
        ids, twice = ids.copy(), np.sort(twice)
        ids[twice] = id_hashes(table.verbatim(twice, [str(plan.roles.key)]).to_series())
    unseeded = make_distinct(nameless, named) if ids is None else ids
    draw, by_content = redraw(unseeded, seed, in_place=ids is None), make_distinct(named)
    key = by_content if ids is None else ids
    known = key if plan.request.binding else arrays.pop("former id", by_content)
    former = (
        (len(c), make_distinct(arrays.pop(f"former {at}"))) for at, c in enumerate(plan.former)
    )
    fingerprint, known_as = f"{int(by_content.sum()):016x}", ((len(plan.columns), known), *former)
    return RowKeys(key, draw, fingerprint, plan.compared, arrays.pop("features"), known_as)


def hash_signature(column: Column) -> str:
    """A column's name, with all else that the hashes of its cells depend on."""
    dates = column.kind == "date" and (column.date_order or DateOrder.DAY_FIRST)
    century = f"|{column.first_year}" if column.first_year else ""
    return f"{plain_name(column.name)}|{dates or column.decimal}{century}"


def remembered_columns(plan: Plan) -> tuple[Columns, ...]:
    """An existing study's sets of columns, other than today's, unless it knows its rows by id."""
    earlier = plan.request.earlier
    if not earlier or earlier.roles.key:
        return ()
    known = {
        _signatures(each): each for each in (*earlier.data.former_columns, earlier.data.columns)
    }
    known.pop(_signatures(plan.columns.values()), None)
    return tuple(known.values())


def former_columns(plan: Plan) -> tuple[Columns, ...]:
    """Those remembered sets that the table has, under its own names."""
    present, lacking, binding = [], [], plan.request.binding
    for columns in (remembered := remembered_columns(plan)):
        names = {column: match_name(column.name, plan.table.cells.columns) for column in columns}
        lacking.append([column.name for column, name in names.items() if not name])
        if not lacking[-1]:
            present.append(tuple(replace(each, name=str(name)) for each, name in names.items()))
    if binding and remembered and not present:
        known = map(_signatures, (*binding.data.former_columns, binding.data.columns))
        if _signatures(plan.columns.values()) not in known:
            raise UnseenError(
                "design-conflict",
                f"{plan.table.name} lacks {listed(lacking[0])}, so the study cannot recognise "
                "its rows. Put that back (--drop leaves it unused), or give --resplit or --out.",
            )
    return tuple(present)


def _signatures(columns: Iterable[Column]) -> frozenset[str]:
    return frozenset(map(hash_signature, columns))
