"""JSON Lines: an object a line. Parts keep the lines as they were."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any

import numpy as np
import polars as pl

from unseen.core.arrays import Ints, Mask
from unseen.core.errors import UnseenError
from unseen.core.limits import MOST_CELLS, check_limit
from unseen.core.schema import JSON_LINES, TableFormat
from unseen.tables.formats.series import as_series
from unseen.tables.formats.text import Text, lines_of
from unseen.tables.table import Table, column_names

_DECODER = json.JSONDecoder()


@dataclass(frozen=True, kw_only=True)
class LinesTable(Table):
    """`keys` are the columns' names as they are written."""

    keys: Sequence[str]
    lines: Sequence[str] = field(repr=False)

    def only(self, kept: Mask) -> LinesTable:
        return replace(self, cells=self.cells.filter(kept), lines=[*compress(self.lines, kept)])

    def encoded(self, rows: Ints, without: Sequence[str] = ()) -> Iterator[bytes]:
        gone = {self.keys[self.cells.columns.index(name)] for name in without}
        for at in rows:
            line = self.lines[at]
            if gone:
                line = f"{{{', '.join(text for key, text in _members(line) if key not in gone)}}}"
            yield f"{line}\n".encode()

    def beside(self, added: pl.DataFrame) -> bytes:
        """The lines as they were, each with more members."""
        both = zip(self.lines, added.write_ndjson().split("\n")[:-1], strict=True)
        return "".join(f"{line[:-1]},{more[1:]}\n" for line, more in both).encode()


def _members(line: str) -> Iterator[tuple[str, str]]:
    """An object's keys, each with its text and its value's as they are written."""
    end = 0
    while (start := line.find('"', end)) >= 0:
        key, end = _DECODER.raw_decode(line, start)
        _, end = _DECODER.raw_decode(line, len(line) - len(line[end:].lstrip(": \t")))
        yield key, line[start:end]


def read_lines(text: Text, name: str, form: TableFormat, names: Sequence[str] = ()) -> LinesTable:
    """With `names`, just those columns, also where no line has them."""
    is_a_list = text.read(0, 4096).lstrip().startswith(b"[")
    lines = _items(text, name) if is_a_list else lines_of(text)
    numbered = [(at, line.rstrip()) for at, line in enumerate(lines, 1) if line.strip()]
    form = replace(form, suffix=JSON_LINES[0]) if is_a_list else form
    objects = [_object(line, at, name) for at, line in numbered]
    keys = list(dict.fromkeys(key for each in objects for key in each))
    check_limit(
        f"{name} has {{}} cells", len(keys) * len(objects), MOST_CELLS, "Save it as CSV or Parquet."
    )
    found = dict(zip(column_names(keys), keys, strict=True))
    cells = {
        column: _column([each.get(found.get(column, column)) for each in objects])
        for column in names or found
    }
    return LinesTable(name, pl.DataFrame(cells), form, keys=keys, lines=[n[1] for n in numbered])


def _items(text: Text, name: str) -> Iterator[str]:
    """A list of objects, as lines."""
    try:
        return (json.dumps(each) for each in json.loads(text.read(0, len(text))))
    except (ValueError, RecursionError) as error:
        raise UnseenError(
            "ragged-file", f"{name} is not JSON ({error}). Mend it, or save it again."
        ) from error


def _object(line: str, number: int, name: str) -> dict[str, Any]:
    try:
        if isinstance(found := json.loads(line), dict):
            return found
    except ValueError, RecursionError:
        pass
    raise UnseenError(
        "ragged-file",
        f"line {number:,} of {name} is not a whole JSON object. Write each row as one object on "
        "one line, or save a cut-off file again.",
    )


def _column(values: list[Any]) -> pl.Series:
    def plain(value: Any) -> Any:
        if isinstance(value, list | dict):
            value = json.dumps(value, ensure_ascii=False, sort_keys=True)
        if isinstance(value, str):
            # Text that was cut short may end in half an emoji.
            return value.encode(errors="replace").decode()
        # Beside fractions, a long id would lose its last digits.
        return str(value) if isinstance(value, int) and abs(value) >= 2**53 else value

    return as_series(np.fromiter(map(plain, values), object, len(values)))
