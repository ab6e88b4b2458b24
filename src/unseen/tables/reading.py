"""The one reader that serves every verb."""

import os
import zlib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeGuard

import polars as pl

from unseen.core.errors import UnseenError, counted, first_line, listed, nearest
from unseen.core.limits import MOST_CELL_BYTES, check_limit
from unseen.core.progress import waiting
from unseen.core.schema import JSON_LINES, WORKBOOK, Reading, TableFormat
from unseen.tables.formats import parquet
from unseen.tables.formats.archives import gunzipped
from unseen.tables.formats.delimited import read_delimited, read_known
from unseen.tables.formats.frames import from_frame, with_index
from unseen.tables.formats.json_lines import read_lines
from unseen.tables.formats.layout import expected_names, only_records
from unseen.tables.formats.text import WINDOW, Text, as_utf8, encoding_of
from unseen.tables.formats.workbooks import read_known_workbook, read_workbook
from unseen.tables.images.folders import files_in, is_image, read_image_folder
from unseen.tables.streaming import WHEN_LARGE, Streaming
from unseen.tables.table import Table

_PARQUET, _GZIP, _ZIP, _OLD_EXCEL = b"PAR1", b"\x1f\x8b", b"PK\3\4", b"\xd0\xcf\x11\xe0"
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_HIVES_OWN = ("_SUCCESS", "_metadata", "_common_metadata", "_started", "_committed")
_OTHER_FORMATS = (".zip", ".pdf", ".html", ".xml", ".docx")


def is_path(data: object) -> TypeGuard[str | os.PathLike[str]]:
    return isinstance(data, str | os.PathLike)


def read_table(
    data: Any,
    hints: Iterable[str] = (),
    reading: Reading | None = None,
    streaming: Streaming | None = None,
) -> Table:
    """Read a path, or take a table or array from Python. `hints` are names that it may have.

    With `streaming`, a large file of text or Parquet stays on disk.
    """
    if isinstance(data, parquet.Unordered):
        return parquet.read_unordered(data, "the DataFrame", streaming or WHEN_LARGE)
    if not is_path(data):
        return _within_limits(with_index(from_frame(data)))
    path, reading = Path(data).expanduser(), reading or Reading()
    try:
        with waiting(f"Reading {path.name}"):
            if path.is_dir():
                return replace(_read_folder(path, streaming), path=path)
            if is_image(path) and path.is_file():
                return read_image_folder(path.parent, path.name, [path])
            table = _read_file(_content(path), path.name, expected_names(hints), reading, streaming)
        return replace(_within_limits(table), path=path)
    except FileNotFoundError:
        # By the stem, since a suffix in common makes any two short names alike.
        files = sorted(path.parent.glob("*"), key=lambda f: f.suffix == (path.suffix or ".csv"))
        beside = {each.stem: each.name for each in files if each.suffix != ".study"}
        meant = nearest(path.stem, [*beside])
        next_step = f'Did you mean "{beside[meant]}"?' if meant else "Check the path."
        raise UnseenError("no-file", f"no file {path}. {next_step}") from None
    except UnicodeError as error:
        raise UnseenError(
            "bad-encoding",
            f"{path.name} is not all {getattr(error, 'encoding', 'in one encoding')}. Give its "
            "--encoding, or save it as UTF-8.",
        ) from error
    except (OSError, EOFError, zlib.error) as error:
        raise UnseenError(
            "unreadable", f"cannot read {path} ({first_line(error)}). Check the file."
        ) from error


def names_in(path: Path) -> list[str]:
    """The columns, quickly: from the whole of a small file, and else from its first lines."""
    text = Text(path)
    if len(text) > WINDOW:
        head = text.read(0, WINDOW // 16)
        text = Text(head[: head.rfind(b"\n") + 1])
    return _read_file(text, path.name, set(), Reading(), None).cells.columns


def read_part(
    source: bytes | Path, name: str, form: TableFormat, names: list[str], rows: int
) -> Table:
    """A study's own file, about which nothing is in doubt. A large one stays on disk."""
    if isinstance(source, Path) and source.is_dir():
        return parquet.read_parquet(source, name, WHEN_LARGE, [*source.glob("*.parquet")])
    text = Text(source)
    if form.separator is not None:
        return read_known(text, name, form, names, WHEN_LARGE)
    if form.suffix == WORKBOOK:
        return read_known_workbook(text.read(0, len(text)), name, form, names, rows)
    if form.suffix in JSON_LINES:
        return read_lines(text, name, form, names)
    return parquet.read_parquet(source, name, WHEN_LARGE)


def _within_limits(table: Table) -> Table:
    longest = table.cells.select(pl.selectors.string().str.len_bytes().max().fill_null(0))
    for name, size in (
        longest.row(0, named=True).items() if longest.width and not table.typed else ()
    ):
        what = f"a cell of {listed([name])} has {{}} bytes"
        check_limit(
            what, size, MOST_CELL_BYTES, "Shorten it, or look for an unclosed quotation mark."
        )
    return table


def _content(path: Path) -> Text:
    # A pipe can be read only once.
    text = Text(path if path.is_file() else path.read_bytes())
    return gunzipped(text, path.name) if text.read(0, 2) == _GZIP else text


def _read_file(
    text: Text, name: str, expected: set[str], reading: Reading, streaming: Streaming | None
) -> Table:
    start, suffix = text.read(0, 4), Path(name.lower().removesuffix(".gz")).suffix
    if suffix in _OTHER_FORMATS:
        raise UnseenError(
            "unknown-format", f"cannot read {name}. Unpack it, or save it as CSV, Excel or Parquet."
        )
    if start in (_ZIP, _OLD_EXCEL):
        return read_workbook(text.read(0, len(text)), name, expected, reading)
    if reading.sheet is not None:
        raise UnseenError("bad-option", f"{name} is no workbook. Leave --sheet out.")
    if start == _PARQUET:
        # What was unpacked into a temporary file goes with the text.
        return parquet.read_parquet(text.source, name, None if name.endswith(".gz") else streaming)
    encoding = reading.encoding or encoding_of(text, name)
    text = as_utf8(text, encoding)
    head = text.read(0, 4096).lstrip()
    if suffix in JSON_LINES or (head.startswith(b'{"') and suffix not in (".csv", ".tsv")):
        form = TableFormat(suffix if suffix in JSON_LINES else JSON_LINES[0])
        return only_records(read_lines(text, name, form))
    if suffix in _WORKBOOKS and (head.startswith(b"<") or len(head) < 8):
        raise UnseenError(
            "unreadable", f"{name} is not the workbook that its name says. Save it again as .xlsx."
        )
    suffix = suffix if suffix[1:].isalnum() and suffix not in _WORKBOOKS else ".csv"
    return read_delimited(
        text, name, TableFormat(suffix, encoding=encoding), expected, reading, streaming
    )


def _read_folder(folder: Path, streaming: Streaming | None) -> Table:
    files, name = files_in(folder), folder.resolve().name
    # Spark and Hive keep their own business under such names.
    others = [f for f in files if not is_image(f) and not f.name.startswith(_HIVES_OWN)]
    others = [each for each in others if "_temporary" not in each.relative_to(folder).parts]
    tables = [f for f in others if f.suffix.lower() in parquet.SUFFIXES or _is_parquet(f)]
    if not tables or len(tables) < sum(map(is_image, files)):
        return read_image_folder(folder, name, files)
    table, strays = parquet.read_parquet(folder, name, streaming, tables), len(others) - len(tables)
    return replace(table, notes=(f"Skipped {counted(strays, 'other file')}.",) * bool(strays))


def _is_parquet(file: Path) -> bool:
    return file.is_file() and Text(file).read(0, 4) == _PARQUET
