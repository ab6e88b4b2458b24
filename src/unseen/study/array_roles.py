"""Roles that are given as arrays, not as names of columns."""

from collections.abc import Mapping, Set, Sized
from typing import Any

import numpy as np
import polars as pl

from unseen.core.arrays import Array, Ints, Mask
from unseen.core.errors import UnseenError, counted
from unseen.core.schema import Column
from unseen.partitioning import role_values
from unseen.splitting.strata import Stratifier, holds_classes
from unseen.splitting.units import UNLINKED, join
from unseen.tables.columns import infer_columns
from unseen.tables.formats.frames import from_frame
from unseen.tables.formats.series import as_series


def length_of(array: Any) -> int:
    if len(getattr(array, "shape", ())):
        return int(array.shape[0])
    if isinstance(array, Sized) and not isinstance(array, str | Mapping | Set | np.ndarray):
        return len(array)
    raise UnseenError(
        "bad-shape",
        f"cannot count the rows of this {type(array).__name__}. Give an array or a data frame.",
    )


def check_length(name: str, length: int, rows: int) -> None:
    if length != rows:
        raise UnseenError(
            "bad-shape",
            f"{name} has {counted(length, 'row')}, not {rows:,}. Give one for each row.",
        )


def _columns(name: str, values: Any, rows: int) -> list[pl.Series]:
    if isinstance(values, str | bool):
        raise UnseenError(
            "bad-option", f"{name} cannot be {values!r}. Give one value for each row."
        )
    if hasattr(values, "levels"):
        values = values.to_frame()
    check_length(name, length_of(values), rows)
    if hasattr(values, "toarray"):
        values = values.toarray()
    if isinstance(values, list | tuple) and rows and isinstance(values[0], list | tuple):
        values = np.array(values, object)
    if len(getattr(values, "shape", ())) == 2:
        return from_frame(values).cells.get_columns()
    return [as_series(values).alias(name)]


def _described(cells: pl.Series) -> Column:
    return infer_columns(cells.to_frame())[0]


def units_of(groups: Any, rows: int) -> tuple[Ints | None, Mask | None]:
    """Each row's unit, and which rows lack a group, if any do. Those are units of their own."""
    if groups is None or groups is False:
        return None, None
    if isinstance(groups, np.ndarray) and groups.ndim == 1 and groups.dtype.kind in "iu":
        check_length("groups", len(groups), rows)
        return groups, None
    links = [
        role_values.link_of(role_values.group_hashes(cells, Column("groups", "text")))
        for cells in _columns("groups", groups, rows)
    ]
    lacking = np.any([link == UNLINKED for link in links], axis=0)
    return join(links), lacking if lacking.any() else None


def times_of(time: Any, rows: int, column: Column | None = None) -> Array | None:
    if time is None:
        return None
    cells, *others = _columns("time", time, rows)
    times, known = role_values.time_values(cells, column or _described(cells))
    if others:
        raise UnseenError("missing-time", "time has several columns. Give one value for each row.")
    if not known.all():
        raise UnseenError(
            "missing-time",
            f"time is missing in {counted(int((~known).sum()), 'row')}, first in row "
            f"{known.argmin() + 1:,}. Fill in or drop those rows.",
        )
    return times


def stratifiers_of(stratify: Any, rows: int) -> list[Stratifier]:
    if stratify is None or stratify is False:
        return []
    if isinstance(stratify, np.ndarray) and stratify.dtype.kind in "biuf":
        check_length("stratify", length_of(stratify), rows)
        if stratify.ndim == 1:
            return [Stratifier(stratify, holds_classes(stratify))]
        if stratify.ndim == 2 and stratify.shape[1] > 1 and _are_flags(stratify):
            return [Stratifier(stratify, True)]
    found = [
        role_values.stratifier(
            cells, Column("", "text") if cells.dtype == pl.String else _described(cells)
        )
        for cells in _columns("stratify", stratify, rows)
    ]
    matrix = np.column_stack([each.values for each in found])
    # Two yes/no columns are better served by their four combinations.
    return [Stratifier(matrix, True)] if len(found) > 2 and _are_flags(matrix) else found


def _are_flags(matrix: Array) -> bool:
    return bool(((matrix == 0) | (matrix == 1)).all())
