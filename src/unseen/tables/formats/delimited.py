"""CSV and its relatives."""

import codecs
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path

import numpy as np
import polars as pl

from unseen.core.arrays import Ints, Mask
from unseen.core.errors import UnseenError, counted
from unseen.core.schema import Reading, TableFormat
from unseen.tables.formats.layout import (
    HEAD_ROWS,
    SEPARATORS,
    find_separator,
    find_top,
    only_records,
)
from unseen.tables.formats.records import Records, find_records, parse, regularised, without_fields
from unseen.tables.formats.text import Text, as_utf8
from unseen.tables.table import Table, column_names

Schema = Mapping[str, type[pl.DataType]]

_HEAD_BYTES = 1 << 20
# Below this, reading every column as text costs nothing worth saving.
_PARSE_NUMBERS_FROM_BYTES = 1 << 22
_THOUSANDS = r"^-?[1-9][0-9]{0,2}\.[0-9]{3}$"
_PLAIN_NUMBER = r"^-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][+-]?[0-9]+)?$"


@dataclass(frozen=True, kw_only=True)
class DelimitedTable(Table):
    """Its cells are text, but for a large file's plain numbers; `records` has them as written."""

    records: Records = field(repr=False)
    header_line: bytes

    def only(self, kept: Mask) -> "DelimitedTable":
        records = self.records.take(np.flatnonzero(kept))
        return replace(self, cells=self.cells.filter(kept), records=records)

    def verbatim(self, rows: Ints | None = None, names: Sequence[str] = ()) -> pl.DataFrame:
        if all(self.cells[name].dtype == pl.String for name in names or self.cells.columns):
            return super().verbatim(rows, names)
        body = b"".join(self.records.pieces(np.arange(len(self)) if rows is None else rows))
        schema = dict.fromkeys(self.cells.columns, pl.String)
        return _parse(body, self._separator, schema, only=names)

    def encoded(self, rows: Ints, without: Sequence[str] = ()) -> Iterator[bytes]:
        pieces: Iterable[bytes] = chain([self.header_line], self.records.pieces(rows))
        if without:
            dropped = np.array([name in without for name in self.cells.columns])
            pieces = (without_fields(piece, self._separator, dropped) for piece in pieces if piece)
        if self.format.encoding == "utf-8":
            return iter(pieces)
        return codecs.iterencode((piece.decode() for piece in pieces), self.format.encoding)

    @property
    def _separator(self) -> str:
        return self.format.separator or ","


def read_delimited(
    text: Text, name: str, form: TableFormat, expected: set[str], reading: Reading
) -> Table:
    """Read text whose layout has to be found out. A row with an `expected` name is a header."""
    head, notes = text.read(0, _HEAD_BYTES).decode(errors="ignore"), []
    if not head.strip("".join(SEPARATORS) + '"\r\n'):
        raise UnseenError("empty-table", f"{name} is empty. Give a file with a row for each case.")
    separator = reading.separator or find_separator(head, expected)
    lines = io.StringIO(head, newline="").readlines()
    reader, rows, line_of = parse(lines, separator, skipinitialspace=True), [], [0]
    for row in islice(reader, HEAD_ROWS):
        rows.append(row)
        line_of.append(reader.line_num)
    top = find_top(rows, expected, reading.header, name)
    names = column_names(rows[top.start] if top.has_header else [""] * len(rows[top.start]))

    if not (reading.encoding or form.encoding in ("utf-8", "utf-8-sig")):
        notes.append(
            f"The text is read as {form.encoding}; if letters look wrong, give --encoding."
        )
    if not reading.separator and separator != "," and len(names) > 1:
        notes.append(f"Cells are separated by {SEPARATORS[separator]}.")
    if above := line_of[top.start]:
        text = Text.of(text.pieces(len("".join(lines[:above]).encode())))
        notes.append(f"Skipped {counted(above, 'line')} above the table.")
    form = replace(form, separator=separator, header=top.has_header)
    return only_records(_table(text, name, form, names, [*notes, *top.notes], above))


def read_known(content: bytes, name: str, form: TableFormat, names: list[str]) -> DelimitedTable:
    return _table(as_utf8(Text(content), form.encoding), name, form, names, [], lines_above=0)


def _table(
    text: Text, name: str, form: TableFormat, names: list[str], notes: list[str], lines_above: int
) -> DelimitedTable:
    separator = form.separator or ","
    read = _read_regular(text, separator, names, form.header)
    if read is None:
        text = regularised(text, separator, len(names), name, lines_above)
        read = _read_regular(text, separator, names, form.header)
    if read is None:
        raise UnseenError("unreadable", f"{name} cannot be read as a table. Save it again as CSV.")
    records, cells = read
    header_line = text.read(0, records.ends[0]) if form.header else b""
    first = int(form.header)
    records = Records(text, records.starts[first:], records.ends[first:])
    return DelimitedTable(name, cells, form, tuple(notes), records=records, header_line=header_line)


def _read_regular(
    text: Text, separator: str, names: list[str], header: bool
) -> tuple[Records, pl.DataFrame] | None:
    as_text = dict.fromkeys(names, pl.String)
    with ThreadPoolExecutor(1) as pool:
        finding, cells = pool.submit(find_records, text, separator, len(names)), None
        try:
            if len(text) >= _PARSE_NUMBERS_FROM_BYTES:
                cells = _parse_numbers(text, separator, as_text, header)
            if cells is None:
                cells = _parse(text.source, separator, as_text, header)
        except pl.exceptions.PolarsError:
            return None
    records = finding.result()
    return (records, cells) if records and cells.height == len(records.ends) - header else None


def _parse_numbers(
    text: Text, separator: str, as_text: Schema, header: bool
) -> pl.DataFrame | None:
    """Parse the columns that open with plain numbers as numbers; None if one goes on otherwise."""
    cells = pl.all().drop_nulls()
    dotted = cells.str.contains(".", literal=True).sum()
    are_thousands = (dotted > 0) & (cells.str.contains(_THOUSANDS).sum() == dotted)
    is_plain = (cells.len() > 0) & cells.str.contains(_PLAIN_NUMBER).all() & ~are_thousands
    start = text.read(0, _HEAD_BYTES // 16)
    try:
        head = _parse(start[: start.rfind(b"\n") + 1], separator, as_text, header)
        plain = head.select(is_plain).row(0, named=True)
        schema = {name: pl.Float64 if plain[name] else pl.String for name in as_text}
        return _parse(text.source, separator, schema, header)
    except pl.exceptions.ComputeError:
        return None


def _parse(
    text: bytes | Path,
    separator: str,
    schema: Schema,
    header: bool = False,
    only: Sequence[str] = (),
) -> pl.DataFrame:
    # Columns go by position: Polars would match the schema against the header's untrimmed names.
    scan = pl.scan_csv(
        text,
        separator=separator,
        schema=schema,
        has_header=False,
        skip_rows=int(header),
        raise_if_empty=False,
        glob=False,
    )
    return (scan.select(pl.selectors.by_name(only)) if only else scan).collect()
