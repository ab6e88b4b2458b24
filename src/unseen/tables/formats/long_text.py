"""Delimited text that is streamed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from unseen.core.arrays import Ints
from unseen.core.errors import UnseenError
from unseen.core.schema import TableFormat
from unseen.tables.formats.layout import no_records, skipped_notes
from unseen.tables.formats.parsing import DelimitedTable, encoded_lines, parse_cells, read_regular
from unseen.tables.formats.records import Records, find_records
from unseen.tables.formats.text import Text
from unseen.tables.streaming import Streamed, Streaming
from unseen.tables.table import Table, stacked


@dataclass(frozen=True)
class _Span:
    """Some whole lines of the text, and the positions of those that are no records."""

    start: int
    end: int
    skipped: Ints


@dataclass(frozen=True, kw_only=True)
class LongText(Streamed):
    text: Text = field(repr=False)
    header_line: bytes
    spans: Sequence[_Span] = field(repr=False)

    def batch(self, at: int, names: Sequence[str] = ()) -> Table:
        lines, skipped = self._lines(at), self.spans[at].skipped
        if names:
            table = Table(self.name, self._parsed(lines.read(0, len(lines)), names), self.format)
        else:
            form = replace(self.format, header=False)
            table = read_regular(lines, self.name, form, self.cells.columns) or self._changed()
        return table.only(~np.isin(np.arange(len(table)), skipped)) if len(skipped) else table

    def taken(self, at: int, rows: Ints, names: Sequence[str]) -> pl.DataFrame:
        return self._parsed(b"".join(self._records(at).pieces(rows)), names)

    def encoded(self, rows: Ints, without: Sequence[str] = ()) -> Iterator[bytes]:
        pieces = (p for at, some in self.by_batch(rows) for p in self._records(at).pieces(some))
        return encoded_lines(self, self.header_line, pieces, without)

    def _lines(self, at: int) -> Text:
        return Text(self.text.read(self.spans[at].start, self.spans[at].end))

    def _records(self, at: int) -> Records:
        found = find_records(self._lines(at), str(self.format.separator), self.cells.width)
        records = found or self._changed().records
        return records.take(np.delete(np.arange(len(records.starts)), self.spans[at].skipped))

    def _parsed(self, lines: bytes, names: Sequence[str]) -> pl.DataFrame:
        schema = dict.fromkeys(self.cells.columns, pl.String)
        return parse_cells(lines, str(self.format.separator), schema, only=names)

    def _changed(self) -> DelimitedTable:
        raise UnseenError("unreadable", f"{self.name} changed while it was read. Run this again.")


def read_long(
    text: Text, name: str, form: TableFormat, names: list[str], streaming: Streaming, is_known: bool
) -> LongText | None:
    """One pass, which checks every line and draws the sample. None if the text is not regular."""
    spans: list[_Span] = []
    sizes: list[int] = []
    sample, header_line, stride = [], b"", 0
    skipped = Counter[str]()

    def so_far(cells: pl.DataFrame) -> LongText:
        notes = skipped_notes(skipped)
        return LongText(
            name,
            cells,
            form,
            notes,
            batch_sizes=sizes,
            text=text,
            header_line=header_line,
            spans=spans,
        )

    blank = pl.DataFrame(schema=dict.fromkeys(names, pl.String))
    for start, lines in _whole_lines(text, streaming.batch_bytes):
        has_header = form.header and not start
        table = read_regular(Text(lines), name, replace(form, header=has_header), names)
        if table is None:
            return None
        header_line = header_line or table.header_line
        is_last = not text.read(start + len(lines), start + len(lines) + 4096).strip()
        earlier = (lambda: (each.cells for each in so_far(blank).batches())) if spans else None
        found = {} if is_known else no_records(table.cells, has_header, is_last, earlier)
        skipped.update({kind: len(rows) for kind, rows in found.items()})
        gone = np.unique(np.concatenate([np.empty(0, np.intp), *found.values()]))
        kept = np.delete(np.arange(len(table)), gone)
        stride = stride or streaming.stride(len(table) * len(text) // len(lines), len(text))
        if len(kept):
            # From the lines again, so that the sample has every cell as it is written.
            some = b"".join(table.records.pieces(kept[::stride]))
            sample.append(parse_cells(some, str(form.separator), dict.fromkeys(names, pl.String)))
            spans.append(_Span(start + len(table.header_line), start + len(lines), gone))
            sizes.append(len(kept))
    return so_far(stacked([blank, *sample]).rechunk())


def _whole_lines(text: Text, size: int) -> Iterator[tuple[int, bytes]]:
    """Pieces that end where a record does. A stray quote shows when the piece is read."""
    start, length = 0, size
    while start < len(text):
        piece = text.read(start, start + length)
        end = piece.rfind(b"\n") + 1
        if piece.count(b'"', 0, end) % 2:
            content = np.frombuffer(piece, np.uint8)
            is_end = (content == ord("\n")) & ~np.logical_xor.accumulate(content == ord('"'))
            end = int(np.flatnonzero(is_end).max(initial=-1)) + 1
        if not end and start + length < len(text) and length < max(16 * size, 1 << 26):
            length *= 2
            continue
        # The last rows come together, since they may be totals.
        if start + length < len(text) < start + length + min(size, 1 << 16):
            length = len(text) - start
            continue
        yield start, piece[:end] or piece
        start, length = start + (end or len(piece)), size
