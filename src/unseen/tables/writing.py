"""A table out to a file that the user names."""

import contextlib
import os
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from unseen.core.errors import UnseenError, first_line
from unseen.core.schema import JSON_LINES, WORKBOOK, TableFormat
from unseen.tables.formats.series import supported
from unseen.tables.formats.workbooks import workbook_of

_SUFFIXES = ("", ".csv", ".tsv", ".txt", ".parquet", WORKBOOK, *JSON_LINES)


def write_table(frame: pl.DataFrame, path: Path, like: TableFormat, decimal_comma: bool) -> None:
    """Write in the format that the path's suffix says. CSV is written like the input."""
    suffix = path.suffix.lower()
    if suffix not in _SUFFIXES:
        raise UnseenError(
            "unknown-format",
            f"cannot write {path.name}. Use .csv, .tsv, .xlsx, .jsonl or .parquet.",
        )
    if suffix == ".parquet":
        write_whole(path, frame.write_parquet)
    elif suffix == WORKBOOK:
        write_workbook(frame.columns, frame.select(map(_for_a_workbook, frame)).iter_rows(), path)
    elif suffix in JSON_LINES:
        spelled = frame.with_columns(map(supported, frame.select(pl.selectors.binary())))
        write_whole(path, spelled.write_ndjson)
    else:
        mark = "\t" if suffix == ".tsv" else ";" if like.separator == ";" else ","
        flat = frame.with_columns(supported(each) for each in frame if each.dtype != pl.Time)
        text = flat.write_csv(separator=mark, decimal_comma=decimal_comma and mark != ",")
        # In the input's encoding its cells keep their bytes, even if that was misjudged.
        try:
            content = text.encode(like.encoding)
        except UnicodeEncodeError:
            content = text.encode("utf-8-sig")
        write_whole(path, lambda draft: draft.write_bytes(content))


def write_workbook(names: Sequence[str], rows: Iterable[Iterable[Any]], path: Path) -> None:
    book = workbook_of(chain([names], rows))
    write_whole(path, lambda draft: draft.write_bytes(book))


def _for_a_workbook(cells: pl.Series) -> pl.Series:
    """A workbook has no time zones, nothing finer than a millisecond, and no nested values."""
    if isinstance(cells.dtype, pl.Datetime | pl.Time):
        is_exact = not (cells.dt.nanosecond() % 1_000_000 != 0).any()
        has_zone = getattr(cells.dtype, "time_zone", None)
        return cells if is_exact and not has_zone else cells.dt.to_string("iso")
    return supported(cells) if cells.dtype.is_nested() or cells.dtype == pl.Binary else cells


def check_replaceable(path: Path, is_ours: Callable[[], bool], what: str) -> None:
    """Of files that hold anything, only those that unseen wrote may be replaced."""
    with contextlib.suppress(UnseenError, OSError):
        if not path.is_file() or not path.stat().st_size or is_ours():
            return
    raise UnseenError(
        "cannot-write",
        f"{path} exists, and holds {what}. Remove it, or choose another --out.",
    )


def write_whole(path: Path, write: Callable[[Path], object]) -> None:
    """Replace a file only once its new content is complete."""
    if path.is_dir():
        raise UnseenError("cannot-write", f"{path} is a folder. Give a file's name to --out.")
    is_stream = path.exists() and not path.is_file()
    draft = path if is_stream else path.with_name(f".{path.name}.{os.getpid()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write(draft)
        if not is_stream:
            draft.replace(path.resolve())
    except (OSError, pl.exceptions.PolarsError) as error:
        if not is_stream and draft.exists():
            draft.unlink()
        raise UnseenError(
            "cannot-write",
            f"cannot write {path} ({first_line(error)}). Check for free space, or choose "
            "another --out.",
        ) from error
