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
from unseen.core.schema import JSON_LINES, TableFormat
from unseen.tables.formats.frames import as_series
from unseen.tables.formats.text import Text, lines_of
from unseen.tables.table import Table, column_names


@dataclass(frozen=True, kw_only=True)
class LinesTable(Table):
    """`keys` are the columns' names as they are written."""

    keys: Sequence[str]
    lines: Sequence[str] = field(repr=False)

    def only(self, kept: Mask) -> "LinesTable":
        return replace(self, cells=self.cells.filter(kept), lines=[*compress(self.lines, kept)])

    def encoded(self, rows: Ints, without: Sequence[str] = ()) -> Iterator[bytes]:
        gone = {self.keys[self.cells.columns.index(name)] for name in without}
        for at in rows:
            line = self.lines[at]
            if gone:
                kept = {key: value for key, value in json.loads(line).items() if key not in gone}
                line = json.dumps(kept, ensure_ascii=line.isascii())
            yield f"{line}\n".encode()


def read_lines(text: Text, name: str, form: TableFormat, names: Sequence[str] = ()) -> LinesTable:
    """With `names`, just those columns, also where no line has them."""
    is_a_list = text.read(0, 4096).lstrip().startswith(b"[")
    lines = _items(text, name) if is_a_list else lines_of(text)
    numbered = [(at, line.rstrip()) for at, line in enumerate(lines, 1) if line.strip()]
    form = replace(form, suffix=JSON_LINES[0]) if is_a_list else form
    objects = [_object(line, at, name) for at, line in numbered]
    keys = list(dict.fromkeys(key for each in objects for key in each))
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
    except (ValueError, RecursionError):
        pass
    raise UnseenError(
        "ragged-file",
        f"line {number:,} of {name} is not a whole JSON object. Write each row as one object on "
        "one line, or save a cut-off file again.",
    )


def _column(values: list[Any]) -> pl.Series:
    def plain(value: Any) -> Any:
        if isinstance(value, list | dict):
            return json.dumps(value, ensure_ascii=False, sort_keys=True)
        # Beside fractions, a long id would lose its last digits.
        return str(value) if isinstance(value, int) and abs(value) >= 2**53 else value

    return as_series(np.fromiter(map(plain, values), object, len(values)))
