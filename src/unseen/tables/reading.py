"""The one reader that serves every verb."""

import gzip
import os
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeGuard

import polars as pl

from unseen.core.arrays import Ints
from unseen.core.errors import UnseenError, first_line, suggestion
from unseen.core.schema import TableFormat
from unseen.tables.delimited import read_delimited, read_known
from unseen.tables.table import Table, column_names

_PARQUET, _GZIP = b"PAR1", b"\x1f\x8b"
_OTHER_FORMATS = (".xlsx", ".xls", ".ods", ".json", ".jsonl", ".zip", ".pdf")


@dataclass(frozen=True, kw_only=True)
class ParquetTable(Table):
    """`stored` keeps the file's own types, for the parts."""

    stored: pl.DataFrame = field(repr=False)

    def verbatim(self, rows: Ints | None = None, names: Sequence[str] = ()) -> pl.DataFrame:
        return Table(self.name, self.cells if names else self.stored).verbatim(rows, names)


def is_path(data: object) -> TypeGuard[str | os.PathLike[str]]:
    return isinstance(data, str | os.PathLike)


def read_table(data: Any, hints: Iterable[str] = ()) -> Table:
    """Read a path, or take a table or array from Python. `hints` are names that it may have."""
    if not is_path(data):
        from unseen.tables.frames import from_frame

        return from_frame(data)
    path = Path(data).expanduser()
    content, name = _content(path), path.name
    if content.startswith(_PARQUET):
        return _read_parquet(content, name)
    suffix = Path(name.removesuffix(".gz")).suffix.lower()
    if suffix in _OTHER_FORMATS:
        raise UnseenError("unknown-format", f"cannot read {name}. Save it as CSV or Parquet.")
    return read_delimited(content, name, suffix if suffix[1:].isalnum() else ".csv", hints)


def read_part(content: bytes, name: str, form: TableFormat, names: list[str]) -> Table:
    if form.separator is None:
        return _read_parquet(content, name)
    return read_known(content, name, form, names)


def _content(path: Path) -> bytes:
    if path.is_dir():
        raise UnseenError("not-a-file", f"{path} is a folder. Give a CSV or Parquet file.")
    try:
        content = path.read_bytes()
        return gzip.decompress(content) if content.startswith(_GZIP) else content
    except FileNotFoundError:
        beside = [each.name for each in path.parent.glob("*") if each.is_file()]
        hint = suggestion(path.name, beside)
        next_step = hint if hint.startswith("Did") else "Check the path."
        raise UnseenError("no-file", f"no file {path}. {next_step}") from None
    except (OSError, EOFError, zlib.error) as error:
        raise UnseenError(
            "unreadable", f"cannot read {path} ({first_line(error)}). Check the file."
        ) from error


def _read_parquet(content: bytes, name: str) -> ParquetTable:
    from unseen.tables.frames import PANDAS_INDEX, supported

    try:
        stored = pl.read_parquet(content)
    except (pl.exceptions.PolarsError, OSError) as error:
        raise UnseenError(
            "unreadable", f"cannot read {name} ({first_line(error)}). Save the file again."
        ) from error
    stored.columns = column_names(stored.columns)
    cells = pl.DataFrame([supported(column) for column in stored.drop(PANDAS_INDEX)])
    return ParquetTable(name, cells, stored=stored)
