"""Find a study's columns in new data."""

import logging
from collections.abc import Sequence

import polars as pl

from unseen.core.errors import UnseenError, counted, listed
from unseen.core.schema import Column
from unseen.tables.columns import as_written_in, strays, values_of
from unseen.tables.table import Table, match_name

log = logging.getLogger("unseen")


def matched_values(
    table: Table, columns: Sequence[Column], layouts: Sequence[Sequence[str]]
) -> pl.DataFrame:
    """The typed columns, by name; or, with no header, by the one of `layouts` that is as wide."""
    names: Sequence[str] = table.cells.columns
    if not table.format.header:
        names = next((layout for layout in layouts if len(layout) == len(names)), ())
        if not names:
            raise UnseenError(
                "no-column",
                f"{table.name} has no header and {counted(table.cells.width, 'column')}, where "
                f"the study's data has {len(layouts[0])}. Give the same columns, or name them.",
            )
    position = {name: at for at, name in enumerate(names)}
    found = {c.name: c.name if c.name in position else match_name(c.name, names) for c in columns}
    if missing := [name for name, match in found.items() if match is None]:
        raise UnseenError(
            "no-column",
            f"{table.name} lacks {listed(missing)}, which the model needs. Add "
            f"{'it' if len(missing) == 1 else 'them'}; a cell may be empty.",
        )
    return pl.DataFrame(
        [_values(table.cells.to_series(position[str(found[c.name])]), c) for c in columns]
    )


def _values(cells: pl.Series, column: Column) -> pl.Series:
    values = values_of(cells, as_written_in(cells, column))
    unread = strays(cells, values)
    if column.kind != "text" and len(unread):
        log.warning(
            f'"{column.name}" should hold {column.kind}s; {counted(len(unread), "cell")} such as '
            f"{listed(unread.head(1))} counted as gaps."
        )
    return values
