"""Find a study's columns in new data."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from unseen.core.errors import UnseenError, counted, listed
from unseen.core.schema import Column
from unseen.tables.columns import as_written_in, stray_notes, strays_in, typed
from unseen.tables.formats.frames import FrameTable, from_frame
from unseen.tables.images.folders import IMAGE, ImageFolder
from unseen.tables.images.paths import image_files
from unseen.tables.images.pictures import open_pictures
from unseen.tables.table import Table, match_name

log = logging.getLogger("unseen")


def matched_values(
    table: Table, columns: Sequence[Column], layouts: Sequence[Sequence[str]]
) -> pl.DataFrame:
    """The typed columns, by name; or, with no header, by the one of `layouts` that is as wide."""
    if isinstance(table, FrameTable) and table.is_array and columns[0].wide and not table.typed:
        from scipy.sparse import csr_array

        table = from_frame(csr_array(table.cells.cast(pl.Float64, strict=False).to_numpy()))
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
    if isinstance(table, ImageFolder):
        found |= {column.name: IMAGE for column in columns if column.kind == "image"}
    if missing := [name for name, match in found.items() if match is None]:
        raise UnseenError(
            "no-column",
            f"{table.name} lacks {listed(missing)}, which the model needs. Add "
            f"{'it' if len(missing) == 1 else 'them'}; a cell may be empty.",
        )
    given = {name: table.cells.columns[position[str(match)]] for name, match in found.items()}
    cells = pl.DataFrame({c.name: _cells(table, given[c.name], c) for c in columns})
    told = {(each.name, each.kind): each for each in table.typed if each.is_plain}
    columns = [
        replace(told[given[c.name], c.kind], name=c.name)
        if (given[c.name], c.kind) in told
        else as_written_in(cells[c.name], c, table.format.separator)
        for c in columns
    ]
    for note in stray_notes(strays_in(cells, columns)):
        log.warning(note)
    return typed(cells, columns)


def _cells(table: Table, name: str, column: Column) -> pl.Series:
    if column.kind == "image":
        pictures = open_pictures(image_files(table, name), column.embedding)
        for note in pictures.notes(table.cells[name]):
            log.warning(note)
        return pictures.rows["features"]
    if column.wide != next((each.wide for each in table.typed if each.name == name), None):
        wanted = f"a sparse matrix of {column.wide:,} columns" if column.wide else "no such matrix"
        raise UnseenError("no-column", f"the study's data was {wanted}. Give the same columns.")
    cells = table.cells[name]
    is_other = {"number": cells.dtype.is_temporal(), "date": cells.dtype.is_numeric()}
    if is_other.get(column.kind) and cells.count():
        raise UnseenError(
            "no-column",
            f'"{name}" held {column.kind}s in the study\'s data, but is {cells.dtype} here. '
            "Convert it.",
        )
    return cells
