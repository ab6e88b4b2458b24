"""Find a study's columns in new data."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from unseen.core.errors import UnseenError, counted, listed
from unseen.core.schema import READING_VERSION, Column
from unseen.tables.cells import as_numbers, notation, present, undecorated
from unseen.tables.columns import strays_in, typed, values_of
from unseen.tables.date_orders import coherent_order, date_ambiguity, possible_orders
from unseen.tables.dates import as_dates, as_serial_days, looks_like_dates
from unseen.tables.formats.frames import FrameTable, from_frame
from unseen.tables.images.folders import IMAGE, ImageFolder
from unseen.tables.images.paths import image_files
from unseen.tables.images.pictures import open_pictures
from unseen.tables.notes import stray_notes
from unseen.tables.numbers import bare_numbers, evident_decimal
from unseen.tables.rereading import as_written_in
from unseen.tables.table import Table, match_name

log = logging.getLogger("unseen")

_FEWEST_SIGNS = 3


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
    columns = [replace(each, reading_version=READING_VERSION) for each in columns]
    columns = _settled(cells, columns, table)
    for note in stray_notes(strays_in(cells, columns)):
        log.warning(note)
    return typed(cells, columns)


def _settled(cells: pl.DataFrame, known: Sequence[Column], table: Table) -> list[Column]:
    """What the user told, else what the file shows, else what the study read; or a refusal."""
    columns = as_written_in(cells, known, table.format.separator)
    for at, (column, before) in enumerate(zip(columns, known, strict=True)):
        written = cells[column.name]
        if written.dtype != pl.String:
            continue
        if column.kind == "number" and table.told_decimal:
            shown = evident_decimal(written)
            columns[at] = replace(
                column, decimal=shown if shown in (".", ",") else table.told_decimal
            )
        elif column.kind == "date" and table.told_order in possible_orders(written):
            columns[at] = replace(column, date_order=table.told_order)
        elif column.kind == "date" and not column.is_order_assumed:
            _check_is_clear(written, column)
        if column != before and columns[at] == column:
            _say_what_changed(cells, before, column, table.format.separator)
    return columns


def _check_is_clear(cells: pl.Series, column: Column) -> None:
    if ambiguity := date_ambiguity(cells, column):
        raise UnseenError("ambiguous-date", ambiguity)


def _say_what_changed(
    cells: pl.DataFrame, before: Column, now: Column, separator: str | None
) -> None:
    """A stray cell or two must not change what their neighbours mean."""
    own = cells[now.name]
    earlier, later = values_of(own, before), values_of(own, now)
    if not len(rows := (earlier != later).arg_true()):
        return
    example = listed([own[rows[0]]])
    signs = sum(_rule_out(each, before, now) for each in cells.select(pl.selectors.string()))
    is_open = now.kind == "date" and not (before.date_order or before.is_order_assumed)
    if signs < _FEWEST_SIGNS and not (is_open or (now.decimal, separator) == (",", ";")):
        option = "--date-order" if now.kind == "date" else "--decimal"
        raise UnseenError(
            f"ambiguous-{now.kind}",
            f'in "{now.name}", {example} is {earlier[rows[0]]} as the study reads it, but other '
            f"cells suggest {later[rows[0]]}. Correct those, or give {option}.",
        )
    log.warning(
        f'"{now.name}" is written otherwise than in the study\'s data: '
        f"{example} is read as {later[rows[0]]}."
    )


def _rule_out(cells: pl.Series, before: Column, now: Column) -> int:
    """How many of the cells fit the new reading alone."""
    if now.kind == "date":
        return as_dates(cells, now).count() - as_dates(cells, before).count()
    text = undecorated(present(bare_numbers(cells)))
    fits_now, fitted = (text.str.contains(notation(each.decimal)) for each in (now, before))
    return int((fits_now & ~fitted).sum())


def _cells(table: Table, name: str, column: Column) -> pl.Series:
    if column.kind == "image":
        # Beside a study of 8-bit pictures, a 16-bit one has its full range.
        white = column.white or (None if column.reading_version < 2 else 2**16 - 1)
        pictures = open_pictures(image_files(table, name), column.embedding, white=white)
        for note in pictures.notes(table.cells[name]):
            log.warning(note)
        return pictures.rows["features"]
    if column.wide != next((each.wide for each in table.typed if each.name == name), None):
        wanted = f"a sparse matrix of {column.wide:,} columns" if column.wide else "no such matrix"
        raise UnseenError("no-column", f"the study's data was {wanted}. Give the same columns.")
    cells = table.cells[name]
    if column.kind == "number" and name in table.percents:
        return as_numbers(cells) * (100 * column.percent)
    if column.kind == "number" and column.may_count_days and _are_dates(cells):
        dates = Column(name, "date", reading_version=READING_VERSION)
        if cells.dtype == pl.String:
            order = table.told_order if table.told_order in possible_orders(cells) else None
            dates = replace(dates, date_order=order or coherent_order(cells))
            _check_is_clear(cells, dates)
        return as_serial_days(as_dates(cells, dates))
    if column.kind == "number" and cells.dtype.is_temporal():
        is_other = cells.count() > 0
    else:
        are_numbers = column.kind == "date" and cells.dtype.is_numeric()
        is_other = are_numbers and as_dates(cells, column).count() < as_numbers(cells).count()
    if is_other:
        raise UnseenError(
            "no-column",
            f'"{name}" held {column.kind}s in the study\'s data, but is {cells.dtype} here. '
            "Convert it.",
        )
    return cells


def _are_dates(cells: pl.Series) -> bool:
    return cells.dtype.is_temporal() or (
        cells.dtype == pl.String and looks_like_dates(present(cells))
    )
