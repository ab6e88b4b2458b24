"""The records of delimited text, found in its bytes so that parts can be copied unchanged."""

import csv
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from unseen.core.arrays import Array, Ints, Mask
from unseen.core.errors import UnseenError, counted
from unseen.tables.formats.text import WINDOW, Text, lines_of

_NEWLINE, _QUOTE, _RETURN = b'\n"\r'
_SCAN_BYTES = 1 << 19
_LARGEST_CELL = 2**31 - 1


@dataclass(frozen=True)
class Records:
    """Record i is the text from `starts[i]` to `ends[i]`, UTF-8 with its line end."""

    text: Text
    starts: Ints
    ends: Ints

    def take(self, rows: Ints) -> Records:
        return Records(self.text, self.starts[rows], self.ends[rows])

    def pieces(self, rows: Ints) -> Iterator[bytes]:
        """The text of these records, which are in the file's order, a little at a time."""
        firsts = self.starts.searchsorted(np.arange(0, len(self.text), WINDOW))
        for some in filter(len, np.split(rows, rows.searchsorted(firsts))):
            starts, ends = self.starts[some], self.ends[some]
            window, apart = self.text.view(starts[0], ends[-1]), starts[1:] != ends[:-1]
            runs = starts[np.append(True, apart)], ends[np.append(apart, True)]
            yield _joined(window, *(each - starts[0] for each in runs))


def _joined(text: bytes | memoryview, starts: Ints, ends: Ints) -> bytes:
    """Spans of the text, end to end, with no loop over them.

    Any span is covered by its first and its last 2**k bytes for some k, and NumPy can copy many
    items of one size at once.
    """
    lengths = ends - starts
    targets = lengths.cumsum() - lengths
    joined = np.empty(lengths.sum(), np.uint8)
    powers = np.frexp(lengths)[1] - 1
    for power in np.flatnonzero(np.bincount(powers)).tolist():
        size, spans = 1 << power, np.flatnonzero(powers == power)
        source, target = (
            np.ndarray(len(buffer) - size + 1, f"V{size}", buffer, strides=(1,))
            for buffer in (text, joined.data)
        )
        for shift in (0, lengths[spans] - size):
            target[targets[spans] + shift] = source[starts[spans] + shift]
    return joined.tobytes()


def without_fields(text: bytes, separator: str, dropped: Mask) -> bytes:
    """Regular CSV less the fields that are marked as dropped, and otherwise unchanged."""
    content = np.frombuffer(text, np.uint8)
    is_end = (content == _NEWLINE) | (content == ord(separator))
    if b'"' in text:
        is_end &= ~np.logical_xor.accumulate(content == _QUOTE)
    ends = np.flatnonzero(is_end).reshape(-1, len(dropped))
    line_starts = np.append(0, ends[:-1, -1] + 1)
    ends[:, -1] -= content[ends[:, -1] - 1] == _RETURN
    # A field goes with the separator before it; the leading ones go with the separator after.
    leading = int(dropped.argmin())
    others = leading + np.flatnonzero(dropped[leading:])
    starts = np.column_stack(
        [ends[:, leading - 1] + 1 if leading else line_starts, ends[:, others]]
    )
    stops = np.column_stack([ends[:, others - 1], np.append(line_starts[1:], len(text))])
    lengths = stops - starts
    kept = _joined(text, starts[lengths > 0], stops[lengths > 0])
    # A row whose only cell is empty must not look like an empty line.
    blank = ends[:, leading] == starts[:, 0]
    if dropped.sum() < len(dropped) - 1 or not blank.any():
        return kept
    at = (lengths.sum(axis=1).cumsum() - lengths.sum(axis=1))[blank]
    return np.insert(np.frombuffer(kept, np.uint8), at.repeat(2), _QUOTE).tobytes()


def find_records(text: Text, separator: str, width: int) -> Records | None:
    """The records of regular CSV, or None if quotes stray or the separators do not add up."""
    mark, ends, separators, quotes_before = ord(separator), [], 0, 0
    for start, padded in _blocks(text):
        block = padded[1:-1]
        newlines, marks, is_quote = block == _NEWLINE, block == mark, block == _QUOTE
        if quotes_before % 2 or is_quote.any():
            quotes = np.flatnonzero(is_quote) + 1
            before_opening = padded[quotes[quotes_before % 2 :: 2] - 1]
            after_closing = padded[quotes[1 - quotes_before % 2 :: 2] + 1]
            neighbours = np.concatenate([before_opening, after_closing])
            if not np.isin(neighbours, [mark, _NEWLINE, _QUOTE, _RETURN]).all():
                return None
            outside = np.logical_xor.accumulate(is_quote) == bool(quotes_before % 2)
            newlines &= outside
            marks &= outside
            quotes_before += len(quotes)
        ends.append(np.flatnonzero(newlines) + (start + 1))
        separators += int(np.count_nonzero(marks))
    bounds = np.concatenate([[0], *ends])
    if quotes_before % 2 or separators != (len(bounds) - 1) * (width - 1):
        return None
    return Records(text, bounds[:-1], bounds[1:])


def _blocks(text: Text) -> Iterator[tuple[int, Array]]:
    """Each block's position, and its bytes with one more on either side."""
    for start in range(0, len(text), _SCAN_BYTES):
        end = start + _SCAN_BYTES
        block = np.frombuffer(text.view(max(start - 1, 0), end + 1), np.uint8)
        edges = int(not start), int(end >= len(text))
        yield start, np.pad(block, edges, constant_values=_NEWLINE) if any(edges) else block


def parse(lines: Iterable[str], separator: str, **dialect: Any) -> Any:
    """A reader from the csv module, which takes what Polars refuses and counts lines."""
    csv.field_size_limit(_LARGEST_CELL)
    dialect.setdefault("skipinitialspace", separator == " ")
    return csv.reader(lines, delimiter=separator, **dialect)


class _Fault(Exception):
    """The line before the one at fault, and what is wrong."""


def regularised(text: Text, separator: str, width: int, name: str, lines_above: int) -> Text:
    """The same values as regular CSV, or an error that names the first line at fault."""
    dialects: list[dict[str, Any]] = [{}, {"skipinitialspace": True}]
    if separator == "\t":
        dialects.append({"quoting": csv.QUOTE_NONE})
    faults = []
    for dialect in dialects:
        try:
            reader = parse(lines_of(text), separator, strict=True, **dialect)
            return Text.of(_rewritten(reader, separator, width))
        except _Fault as found:
            faults.append(found.args)
    line, fault = max(faults, key=lambda found: found[0])
    raise UnseenError(
        "ragged-file",
        f"line {line + 1 + lines_above:,} of {name} {fault}. Mend that line, or save a cut-off "
        "file again.",
    )


def _rewritten(reader: Any, separator: str, width: int) -> Iterator[bytes]:
    # writerow returns what its file's write does.
    echo: Any = SimpleNamespace(write=str.encode)
    writer, line = csv.writer(echo, delimiter=separator, lineterminator="\r\n"), 0
    try:
        for row in reader:
            if any(row[width:]) or (len(row) < width and "".join(row).strip()):
                raise _Fault(
                    line, f"has {counted(len(row), 'cell')} where the first row has {width}"
                )
            yield writer.writerow((row + [""] * width)[:width])
            line = reader.line_num
    except csv.Error:
        fault = "has a quotation mark that is not closed, or text after a closing one"
        raise _Fault(line, fault) from None
