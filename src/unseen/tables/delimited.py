"""CSV and its relatives."""

import codecs
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import chain, islice

import numpy as np
import polars as pl

from unseen.core.arrays import Ints
from unseen.core.errors import UnseenError, counted
from unseen.core.schema import TableFormat
from unseen.tables.layout import (
    SEPARATORS,
    ends_in_total,
    find_separator,
    first_row,
    is_header,
    named_row,
)
from unseen.tables.records import Records, find_records, parse, regularised, without_fields
from unseen.tables.table import Table, column_names, plain_name

Schema = Mapping[str, type[pl.DataType]]

_HEAD_BYTES = 1 << 20
_HEAD_ROWS = 200
# Below this, reading every column as text costs nothing worth saving.
_PARSE_NUMBERS_FROM_BYTES = 1 << 22


@dataclass(frozen=True, kw_only=True)
class DelimitedTable(Table):
    """Its cells are text, but for a large file's plain numbers; `records` has them as written."""

    records: Records = field(repr=False)
    header_line: bytes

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


def read_delimited(content: bytes, name: str, suffix: str, hints: Iterable[str]) -> DelimitedTable:
    """Read a file whose layout has to be found out. A row that holds one of `hints` is a header."""
    expected = {plain_name(hint) for hint in hints if not _is_position(hint)}
    encoding = _encoding(content, name)
    text, notes = _as_utf8(content, encoding), []
    head = text[:_HEAD_BYTES].decode(errors="ignore")
    if not head.strip("".join(SEPARATORS) + '"\r\n'):
        raise UnseenError("empty-table", f"{name} is empty. Give a file with a row for each case.")
    separator = find_separator(head, expected)
    reader = parse(head, separator, skipinitialspace=True)
    rows, lines = [], [0]
    for row in islice(reader, _HEAD_ROWS):
        rows.append(row)
        lines.append(reader.line_num)
    named = named_row(rows, expected)
    start = first_row(rows) if named is None else named
    header = named is not None or is_header(rows[start], rows[start + 1 :])
    names = column_names(rows[start] if header else [""] * len(rows[start]))

    if encoding not in ("utf-8", "utf-8-sig"):
        notes.append(f"The text is read as {encoding}; if letters look wrong, save it as UTF-8.")
    if separator != "," and len(names) > 1:
        notes.append(f"Cells are separated by {SEPARATORS[separator]}.")
    if start:
        text = text[len("".join(islice(io.StringIO(head, newline=""), lines[start])).encode()) :]
        notes.append(f"Skipped {counted(lines[start], 'line')} above the table.")
    if not header:
        notes.append("The first row looks like data, so columns are named by position.")
    form = TableFormat(suffix, separator, encoding, header)
    return _only_records(_table(text, name, form, names, notes, lines_above=lines[start]))


def read_known(content: bytes, name: str, form: TableFormat, names: list[str]) -> DelimitedTable:
    """Read a part file, about which nothing is in doubt."""
    return _table(_as_utf8(content, form.encoding), name, form, names, [], lines_above=0)


def _is_position(hint: str) -> bool:
    return hint.lower() == "last" or (hint.isdecimal() and len(hint) < 4)


def _only_records(table: DelimitedTable) -> DelimitedTable:
    """Without empty rows, and without a closing total."""
    kept, notes = ~_empty_rows(table.cells), table.notes
    if not kept.all():
        notes += (f"Skipped {counted(len(table) - int(kept.sum()), 'empty row')}.",)
    if ends_in_total(table.cells if kept.all() else table.cells.filter(kept)):
        kept = kept.scatter(kept.arg_true()[-1], False)
        notes += ("Skipped the last row, which is the total of the others.",)
    if kept.all():
        return table
    records = table.records.take(np.flatnonzero(kept.to_numpy()))
    return replace(table, cells=table.cells.filter(kept), records=records, notes=notes)


def _encoding(content: bytes, name: str) -> str:
    if content.isascii() and b"\0" not in content[:_HEAD_BYTES]:
        return "utf-8"
    import chardet

    era = chardet.EncodingEra.MODERN_WEB
    guess = chardet.detect(content, encoding_era=era, max_bytes=len(content), prefer_superset=True)
    found = guess["encoding"]
    if found is None:
        raise UnseenError("unknown-format", f"{name} is not text. Save it as CSV or Parquet.")
    return codecs.lookup(found).name


def _as_utf8(content: bytes, encoding: str) -> bytes:
    text = content if encoding == "utf-8" else content.decode(encoding).encode()
    return text if text.endswith(b"\n") else text + b"\n"


def _table(
    text: bytes, name: str, form: TableFormat, names: list[str], notes: list[str], lines_above: int
) -> DelimitedTable:
    separator = form.separator or ","
    read = _read_regular(text, separator, names, form.header)
    if read is None:
        text = regularised(text.decode(), separator, len(names), name, lines_above)
        read = _read_regular(text, separator, names, form.header)
    if read is None:
        raise UnseenError("unreadable", f"{name} cannot be read as a table. Save it again as CSV.")
    records, cells = read
    header_line = text[: records.ends[0]] if form.header else b""
    first = int(form.header)
    records = Records(text, records.starts[first:], records.ends[first:])
    return DelimitedTable(name, cells, form, tuple(notes), records=records, header_line=header_line)


def _read_regular(
    text: bytes, separator: str, names: list[str], header: bool
) -> tuple[Records, pl.DataFrame] | None:
    as_text = dict.fromkeys(names, pl.String)
    with ThreadPoolExecutor(1) as pool:
        finding, cells = pool.submit(find_records, text, separator, len(names)), None
        try:
            if len(text) >= _PARSE_NUMBERS_FROM_BYTES:
                cells = _parse_numbers(text, separator, as_text, header)
            if cells is None:
                cells = _parse(text, separator, as_text, header)
        except pl.exceptions.PolarsError:
            return None
    records = finding.result()
    return (records, cells) if records and cells.height == len(records.ends) - header else None


def _parse_numbers(
    text: bytes, separator: str, as_text: Schema, header: bool
) -> pl.DataFrame | None:
    """Parse the columns that open with plain numbers as numbers; None if one goes on otherwise."""

    def is_plain(cells: pl.Series) -> bool:
        cells = cells.drop_nulls()
        dotted = cells.filter(cells.str.contains(".", literal=True))
        thousands = len(dotted) and dotted.str.contains(r"^-?[1-9]\d{0,2}\.\d{3}$").all()
        numbers = cells.str.contains(r"^-?(0|[1-9]\d{0,14})(\.\d+)?([eE][+-]?\d+)?$").all()
        return bool(len(cells) and numbers and not thousands)

    try:
        head = _parse(
            text[: text.rfind(b"\n", 0, _HEAD_BYTES // 8) + 1], separator, as_text, header
        )
        schema = {cells.name: pl.Float64 if is_plain(cells) else pl.String for cells in head}
        return _parse(text, separator, schema, header)
    except pl.exceptions.ComputeError:
        return None


def _parse(
    text: bytes,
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
    )
    return (scan.select(pl.selectors.by_name(only)) if only else scan).collect()


def _empty_rows(cells: pl.DataFrame) -> pl.Series:
    empty = pl.repeat(True, cells.height, eager=True)
    for column in sorted(cells, key=lambda column: column.dtype == pl.String):
        if not empty.any():
            break
        is_text = column.dtype == pl.String
        empty &= (column.str.strip_chars() == "").fill_null(True) if is_text else column.is_null()
    return empty
