"""Excel and OpenDocument workbooks. Each cell keeps its type, and text never becomes a formula."""

import contextlib
import datetime as dt
import io
import re
import warnings
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from itertools import compress, zip_longest
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
import polars as pl

from unseen.core.arrays import Ints, Mask
from unseen.core.errors import UnseenError, counted, first_line, listed, suggestion
from unseen.core.schema import WORKBOOK, Reading, TableFormat
from unseen.tables.formats.archives import check_archive
from unseen.tables.formats.layout import HEAD_ROWS, find_top, named_row, only_records
from unseen.tables.formats.series import as_series
from unseen.tables.table import Table, column_names, match_name

type Row = Sequence[Any]

_DATE_FORMATS = {
    dt.datetime: "yyyy-mm-dd hh:mm:ss",
    dt.date: "yyyy-mm-dd",
    dt.time: "hh:mm:ss",
    dt.timedelta: "[h]:mm:ss",
}
# With today's date in it, the same rows would be another file each time.
_CREATED = dt.datetime(2000, 1, 1)
# Excel itself stores the newer ones, such as #SPILL!, as #VALUE!.
_ERRORS = ("#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!")


class _Error(str):
    """Such as #DIV/0!. Calamine's own class cannot be pickled, as Spark needs."""


@dataclass(frozen=True, kw_only=True)
class SheetTable(Table):
    """`rows` hold each cell in its own type, where a column of `cells` has one for all."""

    top: Sequence[Row] = field(repr=False)
    rows: Sequence[Row] = field(repr=False)

    def only(self, kept: Mask) -> SheetTable:
        rows = [*compress(self.rows, kept)]
        return replace(self, cells=_cells(rows, self.cells.columns), rows=rows)

    def encoded(self, rows: Ints, without: Sequence[str] = ()) -> Iterator[bytes]:
        kept = [name not in without for name in self.cells.columns]
        chosen = (*self.top, *(self.rows[at] for at in rows))
        yield workbook_of(compress(row, kept) for row in chosen)


def read_workbook(content: bytes, name: str, expected: set[str], reading: Reading) -> Table:
    sheet, rows, notes = _sheet(_open(content, name), name, expected, reading.sheet)
    top = find_top(_as_words(rows), expected, reading.header, name)
    rows = rows[top.start :]
    # A table need not start in column A.
    margin = next(
        (at for at, cells in enumerate(zip(*rows, strict=True)) if any(map(str, cells))), 0
    )
    rows = [row[margin:] for row in rows] if margin else rows
    header = rows[: top.has_header]
    names = column_names(_as_words(header)[0] if header else [""] * len(rows[0]))
    notes += [f"Skipped {counted(top.start, 'row')} above the table."] if top.start else []
    form, body = TableFormat(WORKBOOK, header=top.has_header, sheet=sheet), rows[len(header) :]
    table = SheetTable(name, _cells(body, names), form, (*notes, *top.notes), top=header, rows=body)
    shown = _percent_columns(content, sheet, top.start + len(header))
    percents = (name for at, name in enumerate(names, margin) if at in shown)
    return only_records(replace(table, percents=tuple(percents)))


def _percent_columns(content: bytes, sheet: str, first_row: int) -> set[int]:
    """The positions of those that an .xlsx shows as per cent. Calamine reads no formats."""
    with contextlib.suppress(BadZipFile, KeyError), ZipFile(io.BytesIO(content)) as archive:
        if re.search(rb'numFmtId="(9|10)"|formatCode="[^"]*%', archive.read("xl/styles.xml")):
            return _shown_as_percent(content, sheet, first_row)
    return set()


def _shown_as_percent(content: bytes, sheet: str, first_row: int) -> set[int]:
    from openpyxl import load_workbook

    votes = Counter[int]()
    with warnings.catch_warnings(action="ignore"):
        book = load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        for row in book[sheet].iter_rows(first_row + 1, first_row + HEAD_ROWS):
            for at, cell in enumerate(row):
                if type(cell.value) in (int, float):
                    # A sign in quotes or after a backslash is only text, and scales nothing.
                    votes[at] += 1 if "%" in re.sub(r'"[^"]*"|\\.', "", cell.number_format) else -1
    return {*+votes}


def read_known_workbook(
    content: bytes, name: str, form: TableFormat, names: list[str], count: int
) -> Table:
    """A part of `count` rows. A sheet does not keep empty rows or columns at its end."""
    rows = _rows(_open(content, name), 0, name)[form.header :]
    rows += [[]] * (count - len(rows))
    return Table(
        name, _cells([[*row, *[""] * (len(names) - len(row))] for row in rows], names), form
    )


def _is_before_the_calendar(cell: object) -> bool:
    """A workbook counts days from 1900. XlsxWriter takes a moment on the first for a bare time."""
    first = (1900, 1, 2 if isinstance(cell, dt.datetime) else 1)
    return isinstance(cell, dt.date) and (cell.year, cell.month, cell.day) < first


def _fits_a_double(cell: object) -> bool:
    """A long id stays text, since a spreadsheet keeps 15 of its digits."""
    if isinstance(cell, int | Decimal):
        return -(10**15) < cell < 10**15 and Decimal(repr(float(cell))) == cell
    return isinstance(cell, float) and bool(np.isfinite(cell))


def workbook_of(rows: Iterable[Iterable[Any]]) -> bytes:
    from xlsxwriter import Workbook

    written = io.BytesIO()
    with Workbook(written, {"in_memory": True, "remove_timezone": True}) as book:
        book.set_properties({"created": _CREATED})
        sheet = book.add_worksheet()
        formats = {kind: book.add_format({"num_format": f}) for kind, f in _DATE_FORMATS.items()}
        for at, row in enumerate(rows):
            for column, cell in enumerate(row):
                if cell is None or cell == "" or cell != cell:
                    continue
                if isinstance(cell, bool):
                    fault = sheet.write_boolean(at, column, cell)
                elif isinstance(cell, _Error):
                    fault = sheet.write_error(at, column, cell if cell in _ERRORS else "#VALUE!")
                elif _fits_a_double(cell):
                    fault = sheet.write_number(at, column, _InFull(cell))
                elif type(cell) in formats and not _is_before_the_calendar(cell):
                    fault = sheet.write_datetime(at, column, cell, formats[type(cell)])
                else:
                    fault = sheet.write_string(at, column, str(cell))
                if fault:
                    raise UnseenError(
                        "cannot-write",
                        f"row {at + 1:,} is past what a workbook can hold. Use .csv or .parquet.",
                    )
    return written.getvalue()


def is_as_written(content: bytes) -> bool:
    """Whether `workbook_of` made it. A program that saves it again records the date of that."""
    with contextlib.suppress(BadZipFile, KeyError), ZipFile(io.BytesIO(content)) as archive:
        sheets = [name for name in archive.namelist() if name.startswith("xl/worksheets/sheet")]
        stamp = f">{_CREATED.isoformat()}Z</dcterms:modified>".encode()
        return len(sheets) == 1 and stamp in archive.read("docProps/core.xml")
    return False


class _InFull(float):
    """XlsxWriter formats a number to 16 digits, and a double may need 17."""

    def __format__(self, _: str) -> str:
        return repr(self).removesuffix(".0")


def _open(content: bytes, name: str) -> Any:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if content.startswith(b"PK"):
            check_archive(content, name)
        return CalamineWorkbook.from_filelike(io.BytesIO(content))
    except (CalamineError, BadZipFile, zlib.error, RuntimeError, EOFError, ValueError) as error:
        raise _unreadable(name, error) from error


def _rows(book: Any, position: int, name: str) -> list[Row]:
    from python_calamine import CalamineError, CellError, MergedCellsNotSupported

    try:
        try:
            sheet = book.get_sheet_by_index(position, load_merged_cells=True)
        except MergedCellsNotSupported:
            sheet = book.get_sheet_by_index(position, load_merged_cells=False)
        rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    except (CalamineError, OverflowError) as error:
        raise _unreadable(name, error) from error
    for row in (row for row in rows if CellError in map(type, row)):
        row[:] = [_Error(cell.value) if isinstance(cell, CellError) else cell for cell in row]
    # A cell that is merged down over several rows is the value of each.
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1] if left == right else ():
            row[left : left + 1] = rows[top][left : left + 1]
    return list(rows)


def _unreadable(name: str, error: Exception) -> UnseenError:
    return UnseenError(
        "unreadable",
        f"cannot read {name} as a workbook ({first_line(error)}). Unpack an archive, remove a "
        "password, or save the file again.",
    )


def _sheet(
    book: Any, name: str, expected: set[str], wanted: str | None
) -> tuple[str, list[Row], list[str]]:
    """The sheet that was asked for, or the only one that could be meant; its rows; and a note."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    names = book.sheet_names
    if wanted is not None:
        by_position = {str(at): each for at, each in enumerate(names, 1)}
        if (found := match_name(wanted, names) or by_position.get(wanted)) is None:
            hint = suggestion(wanted, names)
            raise UnseenError("no-sheet", f'no sheet "{wanted}" in {name}. {hint}')
        choices = [found]
    else:
        choices = [
            each.name
            for each in book.sheets_metadata
            if (each.typ, each.visible) == (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
        ]
    sheets = {each: _rows(book, names.index(each), name) for each in choices}
    filled = {each: rows for each, rows in sheets.items() if any(map(any, _as_words(rows)))}
    if not filled:
        raise UnseenError("empty-table", f"{name} is empty. Give a sheet with a row for each case.")
    named = [each for each in filled if named_row(_as_words(filled[each]), expected) is not None]
    # A sheet of a few notes in one column is no rival to a table.
    tables = [each for each, rows in filled.items() if _is_a_table(rows)]
    first, *others = named or tables or filled
    if others:
        raise UnseenError(
            "ambiguous-sheet",
            f"{name} has several sheets that could be the table: {listed([first, *others], 12)}. "
            "Give one with --sheet.",
        )
    notes = [f"Read the sheet {listed([first])}; for another, --sheet."] if len(filled) > 1 else []
    return first, filled[first], notes


def _is_a_table(rows: Sequence[Row]) -> bool:
    return sum(sum(map(bool, row)) > 1 for row in _as_words(rows)) > 1


def _as_words(rows: Sequence[Row]) -> list[list[str]]:
    """The first rows, as a text file would have them."""
    return [[str(_plain(cell)) for cell in row] for row in rows[:HEAD_ROWS]]


def _plain(cell: Any) -> Any:
    """A workbook holds every number as a float. An error is a missing value."""
    if isinstance(cell, _Error):
        return ""
    return int(cell) if isinstance(cell, float) and cell % 1 == 0 and abs(cell) < 2**53 else cell


def _cells(rows: Sequence[Row], names: list[str]) -> pl.DataFrame:
    columns = zip_longest(names, zip(*rows, strict=True), fillvalue=())
    return pl.DataFrame({str(name): _column(cells) for name, cells in columns})


def _column(cells: Sequence[Any]) -> pl.Series:
    values = [None if cell == "" else cell for cell in map(_plain, cells)]
    if dt.datetime in set(map(type, values)):
        # A moment at midnight comes as a date.
        values = [dt.datetime.combine(v, dt.time()) if type(v) is dt.date else v for v in values]
    return as_series(np.fromiter(values, object, len(values)))
