"""Parquet: one file, or a folder of them as Spark, Dask and Arrow write it."""

import base64
import binascii
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote

import numpy as np
import polars as pl
from polars.io.plugins import register_io_source

from unseen.core.arrays import Ints
from unseen.core.errors import UnseenError, first_line
from unseen.tables.formats.frames import PANDAS_INDEX
from unseen.tables.formats.series import is_categorical, supported
from unseen.tables.streaming import WHEN_LARGE, Streamed, Streaming
from unseen.tables.table import Encoded, Table, column_names, stacked

SUFFIXES = (".parquet", ".parq", ".pq")
_ROWS_WEIGHED, _MOST_DIGITS = 1000, 38
# A text of six letters in Arrow's note of its types, which is a FlatBuffer.
_ARROWS_TYPES, _ODD_ZONE = "ARROW:schema", re.compile(rb"\x06\0\0\0([+-]\d\d:(?!00)\d\d)\0")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
_NANOSECONDS, _SPARKS_TYPES = pl.Datetime("ns"), "org.apache.spark.sql.parquet.row.metadata"


@dataclass(frozen=True, kw_only=True)
class ParquetTable(Table):
    """`stored` keeps the file's own types, for the parts."""

    stored: pl.DataFrame = field(repr=False)

    def verbatim(self, rows: Ints | None = None, names: Sequence[str] = ()) -> pl.DataFrame:
        return Table(self.name, self.cells if names else self.stored).verbatim(rows, names)


@dataclass(frozen=True)
class Unordered:
    """A folder of Parquet whose rows are in no order."""

    folder: Path


@dataclass(frozen=True, kw_only=True)
class LongParquet(Streamed):
    """Each batch is so many rows of one file, from its `first` on. All are read as `types`."""

    folder: Path
    files: Sequence[Path] = field(repr=False)
    firsts: Sequence[int] = field(repr=False)
    types: pl.Schema = field(repr=False)

    def batch(self, at: int, names: Sequence[str] = ()) -> Table:
        written = dict(zip(column_names(self.types), self.types, strict=True))
        types = {written[name]: self.types[written[name]] for name in names or written}
        with _readable(self.name):
            scan = _in_folder(self.files[at], self.folder).slice(self.firsts[at], self.sizes[at])
            rows = scan.select(pl.selectors.by_name(types, require_all=False)).collect()
        for column in rows.select(pl.col(pl.Int64)):
            if types[column.name].is_float() and (column.abs() >= 2**53).any():
                raise UnseenError(
                    "unreadable",
                    f'"{column.name}" is whole numbers in some files of {self.name}, and fractions '
                    "in others, which cannot hold them. Save the files with one type.",
                )
        alike = (
            rows[name].cast(kind)
            if name in rows
            else pl.repeat(None, self.sizes[at], dtype=kind, eager=True)
            for name, kind in types.items()
        )
        return _table(pl.DataFrame(dict(zip(names or written, alike, strict=True))), self.name)

    def encoded(self, rows: Ints, without: Sequence[str] = ()) -> Encoded:
        frames = (self.taken(at, some, ()) for at, some in self.by_batch(rows))
        return partial(
            write_frames,
            (each.drop(pl.selectors.by_name(without)) for each in frames),
            compression="snappy",
        )


def read_parquet(
    source: bytes | Path, name: str, streaming: Streaming | None, files: Sequence[Path] = ()
) -> Table:
    """`files` are those in the folder `source`, if it is one."""
    with _readable(name):
        if isinstance(source, bytes):
            return _table(_scan(source).collect(), name)
        folder, files = (
            (source, sorted(files, key=_by_number)) if files else (source.parent, [source])
        )
        if streaming and (long := _long(folder, files, name, streaming)):
            stride = streaming.stride(len(long), len(long.sizes) * streaming.batch_bytes)
            sample = (each.cells.gather_every(stride) for each in long.batches())
            return replace(long, cells=stacked([*sample]).rechunk())
        return _table(_together(pl.collect_all(_in_folder(file, folder) for file in files)), name)


def read_unordered(source: Unordered, name: str, streaming: Streaming) -> Table:
    files = sorted(source.folder.glob("*.parquet"))
    long = _long(source.folder, files, name, replace(streaming, from_bytes=0))
    if long is None:
        return read_parquet(source.folder, name, None, files)
    # By their content, so that the sample does not depend on how the rows were partitioned.
    most = streaming.sample_rows // 5
    sample = long.batch(0).cells.clear()
    for batch in long.batches():
        sample = _least(stacked([sample, _least(batch.cells, most)]), most)
    return replace(long, cells=sample, is_ordered=False)


def _least(cells: pl.DataFrame, count: int) -> pl.DataFrame:
    hashes = cells.hash_rows().to_numpy()
    some = np.argpartition(hashes, count)[:count] if len(hashes) > count else np.arange(len(hashes))
    return cells.gather(some[np.argsort(hashes[some])])


def write_frames(frames: Iterable[pl.DataFrame], file: IO[bytes], **settings: Any) -> None:
    """One below the other, with only a few in memory at a time."""
    frames = iter(frames)
    first, *second = islice(frames, 2)
    batches, whole = chain([first], second, frames), first.lazy()
    if second:
        whole = register_io_source(lambda *_: batches, schema=first.schema)
    try:
        whole.sink_parquet(file, **settings)
    except pl.exceptions.ComputeError as error:
        # Polars may call a full disk a "File out of specification", and drop the system's words.
        raise OSError(None, f"the disk may be full ({first_line(error)})") from error


def _long(
    folder: Path, files: Sequence[Path], name: str, streaming: Streaming
) -> LongParquet | None:
    """With no sample yet. None for a table that is small enough to be read whole."""
    scans = [_in_folder(file, folder) for file in files]
    counts = [each.item() for each in pl.collect_all(scan.select(pl.len()) for scan in scans)]
    head = scans[counts.index(max(counts))].head(_ROWS_WEIGHED).collect()
    # Polars counts the letters of a text, but not the 16 bytes that point to them.
    row_bytes = (
        head.estimated_size() / max(head.height, 1) + 16 * head.dtypes.count(pl.String()) or 1
    )
    if sum(counts) * row_bytes <= streaming.from_bytes:
        return None
    step = max(int(streaming.batch_bytes / row_bytes), 1)
    slices = [
        (file, first, min(step, count - first))
        for file, count in zip(files, counts, strict=True)
        for first in range(0, count, step)
    ]
    paths, firsts, sizes = zip(*slices, strict=True)
    types = pl.concat(scans, how="diagonal_relaxed").collect_schema()
    return LongParquet(
        name,
        pl.DataFrame(),
        categorical=tuple(
            column_names(head.columns)[at] for at, c in enumerate(head) if is_categorical(c)
        ),
        batch_sizes=sizes,
        folder=folder,
        files=paths,
        firsts=firsts,
        types=types,
    )


def _table(stored: pl.DataFrame, name: str) -> ParquetTable:
    stored.columns = column_names(stored.columns)
    cells = pl.DataFrame([supported(column) for column in stored.drop(PANDAS_INDEX)])
    categorical = tuple(each.name for each in stored if is_categorical(each))
    return ParquetTable(name, cells, categorical=categorical, stored=stored)


@contextmanager
def _readable(name: str) -> Iterator[None]:
    try:
        yield
    except (
        pl.exceptions.PolarsError,
        pl.exceptions.PanicException,
        OSError,
        binascii.Error,
    ) as error:
        raise UnseenError(
            "unreadable", f"cannot read {name} ({first_line(error)}). Save the file again."
        ) from error


def _by_number(file: Path) -> str:
    """Dask's part.2 comes before its part.10."""
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), file.as_posix())


def _together(shards: list[pl.DataFrame]) -> pl.DataFrame:
    """Where the files' types differ, one that holds every value exactly."""
    if len(shards) == 1:
        return shards[0]
    # A column of nothing but missing values says nothing of its type.
    filled = [
        shard.with_columns(pl.lit(None).alias(each.name) for each in shard if not each.count())
        for shard in shards
    ]
    types = {(each.name, each.dtype) for shard in filled for each in shard}
    for name in {name for name, dtype in types if dtype.is_float() or dtype == pl.UInt64}:
        whole = (shard[name] for shard in filled if shard.schema.get(name) == pl.Int64)
        if any((each.abs() >= 2**53).any() for each in whole):
            filled = [s.cast({name: pl.String}) if name in s else s for s in filled]
    return pl.concat(filled, how="diagonal_relaxed")


def _scan(source: bytes | Path) -> pl.LazyFrame:
    metadata = pl.read_parquet_metadata(source)
    if zone := _ODD_ZONE.search(base64.b64decode(metadata.get(_ARROWS_TYPES, ""))):
        source = _without_arrows_types(source, zone[1].decode())
    scan = partial(pl.scan_parquet, source, glob=False, hive_partitioning=False)
    types = dict((plain := scan()).collect_schema())
    for name, kind in types.items():
        if isinstance(kind, pl.Decimal) and (kind.precision or 0) > _MOST_DIGITS:
            raise UnseenError(
                "unreadable",
                f'"{name}" holds decimals of {kind.precision} digits, and {_MOST_DIGITS} is the '
                "most. Save it as a double, as text, or with fewer digits.",
            )
    if _NANOSECONDS not in types.values():
        return plain
    # Spark stores microseconds as INT96, which Polars reads as nanoseconds: only from 1677 to 2262.
    sparks = "" if _ARROWS_TYPES in metadata else metadata.get(_SPARKS_TYPES, "")
    for name, kind in types.items():
        if kind == _NANOSECONDS and f'"name":"{name}","type":"timestamp"' in sparks:
            types[name] = pl.Datetime("us")
    return scan(schema=types)


def _without_arrows_types(source: bytes | Path, zone: str) -> bytes:
    """Polars panics on a zone such as +05:30. Only Arrow's note has it; the moments are in UTC."""
    if isinstance(source, Path) and source.stat().st_size > WHEN_LARGE.from_bytes:
        raise UnseenError(
            "unreadable", f"{source.name} has times in the zone {zone}. Save them in UTC."
        )
    content = source if isinstance(source, bytes) else source.read_bytes()
    before, key, after = content.rpartition(_ARROWS_TYPES.encode())
    return before + key.lower() + after


def _in_folder(file: Path, folder: Path) -> pl.LazyFrame:
    """A subfolder named year=2020 gives its rows that column."""
    pairs = (part.split("=", 1) for part in file.relative_to(folder).parts[:-1] if "=" in part)
    scan = _scan(file)
    return scan.with_columns(
        pl.lit(None if value == _NO_VALUE else unquote(value), pl.String).alias(unquote(key))
        for key, value in pairs
        if unquote(key) not in scan.collect_schema()
    )
