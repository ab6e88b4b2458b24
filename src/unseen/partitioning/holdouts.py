"""From a holdout to what the kernels know of it: each row's groups and time."""

import re
from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from unseen.core.arrays import Array, Hashes, Ints, Mask
from unseen.core.errors import UnseenError, listed
from unseen.core.holdout import ROW_ORDER, Holdout, NewBlocks, NewGroups, NewPlaces
from unseen.core.roles import Roles
from unseen.core.schema import Column
from unseen.partitioning.areas import area_hashes
from unseen.partitioning.role_values import group_hashes, time_values
from unseen.tables.cells import prefixes
from unseen.tables.dates import from_calendar
from unseen.tables.table import Table


def scan_holdout(
    batch: Table, columns: Mapping[str, Column], roles: Roles
) -> Iterator[tuple[str, Array]]:
    """What is read off each row's cells."""
    holdout = roles.holdout
    yield from ((f"group {n}", each) for n, each in links_in(batch, columns, holdout).items())
    if holdout.times not in ((), (ROW_ORDER,)):
        yield from zip(("time", "timed"), times_in(batch.cells, columns, roles), strict=True)


def links_in(table: Table, columns: Mapping[str, Column], holdout: Holdout) -> dict[str, Hashes]:
    """For each of the holdout's `linking` columns, a hash of each row's unit; 0 for none."""
    if isinstance(holdout, NewPlaces):
        coordinates = [columns[name] for name in holdout.places]
        return {holdout.places[0]: area_hashes(table.cells, coordinates, holdout)}
    return _groups_of(table, columns, holdout.grouping) if holdout.grouping else {}


def links_by_position(holdout: Holdout, rows: int) -> list[Ints]:
    """Codes that tie rows together whatever their cells hold."""
    return [np.arange(rows) // holdout.length] if isinstance(holdout, NewBlocks) else []


def times_in(
    cells: pl.DataFrame, columns: Mapping[str, Column], roles: Roles
) -> tuple[Array, Mask]:
    """Each row's time, from one column or from a year, a month and so on; and which have one."""
    first, *rest = times = roles.holdout.times
    if not rest:
        return time_values(cells[first], columns[first], only_order="time" in roles.inferred)
    moments = from_calendar([cells[name] for name in times])
    return moments.to_numpy(), moments.is_not_null().to_numpy()


def _groups_of(table: Table, columns: Mapping[str, Column], groups: NewGroups) -> dict[str, Hashes]:
    written = {name: table.column_verbatim(name) for name in groups.columns}
    written |= {name: prefixes(written[name]).fill_null(written[name]) for name in groups.by_prefix}
    if groups.pattern:
        written = {name: _matched(cells, groups.pattern) for name, cells in written.items()}
    return {name: group_hashes(cells, columns[name]) for name, cells in written.items()}


def _matched(paths: pl.Series, pattern: str) -> pl.Series:
    """The pattern's match in each file's name, or else its path. With none, the file is alone."""
    try:
        search = re.compile(pattern).search
    except (re.error, OverflowError, RecursionError) as error:
        raise UnseenError(
            "bad-option", f"--group {pattern} is no column and no regular expression ({error})."
        ) from error
    found = [search(re.split(r"[/\\]", path or "")[-1]) for path in paths]
    if not any(found):
        found = [search((path or "").replace("\\", "/")) for path in paths]
    if not any(found):
        raise UnseenError(
            "bad-option",
            f"--group {pattern} is no column, and as a regular expression matches no file's name, "
            f"such as {listed(paths.head(1))}. For p12 of p12_3.png, give --group '^(.+?)_'.",
        )
    names = (
        f"match {match.groups() or match[0]}" if match else f"file {path}"
        for match, path in zip(found, paths, strict=True)
    )
    return pl.Series(names, dtype=pl.String)
