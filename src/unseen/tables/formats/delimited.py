"""CSV and its relatives."""

import io
from dataclasses import replace
from itertools import islice

from unseen.core.errors import UnseenError, counted
from unseen.core.limits import MOST_CELL_BYTES, check_limit
from unseen.core.schema import Reading, TableFormat
from unseen.tables.formats.layout import (
    HEAD_ROWS,
    SEPARATORS,
    find_separator,
    find_top,
    only_records,
)
from unseen.tables.formats.long_text import LongText, read_long
from unseen.tables.formats.parsing import read_regular
from unseen.tables.formats.records import parse, regularised
from unseen.tables.formats.text import Text, as_utf8
from unseen.tables.streaming import Streaming
from unseen.tables.table import Table, check_columns, column_names

_HEAD_BYTES = 1 << 20


def read_delimited(
    text: Text,
    name: str,
    form: TableFormat,
    expected: set[str],
    reading: Reading,
    streaming: Streaming | None,
) -> Table:
    """Read text whose layout has to be found out. A row with an `expected` name is a header."""
    head, notes = _head(text), []
    if not head.strip("".join(SEPARATORS) + '"\r\n'):
        raise UnseenError("empty-table", f"{name} is empty. Give a file with a row for each case.")
    separator = reading.separator or find_separator(head, expected)
    lines = io.StringIO(head, newline="").readlines()
    reader, rows, line_of = parse(lines, separator, skipinitialspace=True), [], [0]
    for row in islice(reader, HEAD_ROWS):
        rows.append(row)
        line_of.append(reader.line_num)
    check_columns(max(map(len, rows)))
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
    table = _table(text, name, form, names, streaming, above)
    table = table if isinstance(table, LongText) else only_records(table)
    return replace(table, notes=(*notes, *top.notes, *table.notes))


def _head(text: Text) -> str:
    """Enough for some whole lines, even of a very wide table."""
    size = _HEAD_BYTES
    while (head := text.read(0, size)).count(b"\n") + head.count(b"\r") < 6 and size < len(text):
        check_limit(
            "the first lines have over {} bytes", size, 4 * MOST_CELL_BYTES, "Is it a table?"
        )
        size *= 4
    return head.decode(errors="ignore")


def read_known(
    text: Text, name: str, form: TableFormat, names: list[str], streaming: Streaming | None = None
) -> Table:
    """A part file, whose every line is a record."""
    return _table(as_utf8(text, form.encoding), name, form, names, streaming, None)


def _table(
    text: Text,
    name: str,
    form: TableFormat,
    names: list[str],
    streaming: Streaming | None,
    lines_above: int | None,
) -> Table:
    def read(text: Text) -> Table | None:
        if streaming and len(text) > streaming.from_bytes:
            return read_long(text, name, form, names, streaming, is_known=lines_above is None)
        return read_regular(text, name, form, names)

    table = read(text)
    if table is None:
        table = read(regularised(text, str(form.separator), len(names), name, lines_above or 0))
    if table is None:
        raise UnseenError("unreadable", f"{name} cannot be read as a table. Save it again as CSV.")
    return table
