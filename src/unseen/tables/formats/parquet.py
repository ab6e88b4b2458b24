"""Parquet: one file, or a folder of them as Spark, Dask and Arrow write it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from unseen.core.arrays import Ints
from unseen.core.errors import UnseenError, first_line
from unseen.tables.formats.frames import PANDAS_INDEX, supported
from unseen.tables.table import Table, column_names

SUFFIXES = (".parquet", ".parq", ".pq")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True, kw_only=True)
class ParquetTable(Table):
    """`stored` keeps the file's own types, for the parts."""

    stored: pl.DataFrame = field(repr=False)

    def verbatim(self, rows: Ints | None = None, names: Sequence[str] = ()) -> pl.DataFrame:
        return Table(self.name, self.cells if names else self.stored).verbatim(rows, names)


def read_parquet(source: bytes | Path, name: str, files: Sequence[Path] = ()) -> ParquetTable:
    """`files` are those in the folder `source`, if it is one."""
    try:
        if isinstance(source, Path) and files:
            shards = (_in_folder(file, source) for file in sorted(files, key=_by_number))
            stored = _together(pl.collect_all(shards))
        else:
            stored = _scan(source).collect()
    except (pl.exceptions.PolarsError, OSError) as error:
        raise UnseenError(
            "unreadable", f"cannot read {name} ({first_line(error)}). Save the file again."
        ) from error
    stored.columns = column_names(stored.columns)
    cells = pl.DataFrame([supported(column) for column in stored.drop(PANDAS_INDEX)])
    return ParquetTable(name, cells, stored=stored)


def _by_number(file: Path) -> str:
    """Dask's part.2 comes before its part.10."""
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), file.as_posix())


def _together(shards: list[pl.DataFrame]) -> pl.DataFrame:
    """Where the files' types differ, one that holds every value exactly."""
    # A column of nothing but gaps says nothing of its type.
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
    return pl.scan_parquet(source, glob=False, hive_partitioning=False)


def _in_folder(file: Path, folder: Path) -> pl.LazyFrame:
    """A subfolder named year=2020 gives its rows that column."""
    pairs = (part.split("=", 1) for part in file.relative_to(folder).parts[:-1] if "=" in part)
    scan = _scan(file)
    return scan.with_columns(
        pl.lit(None if value == _NO_VALUE else unquote(value), pl.String).alias(unquote(key))
        for key, value in pairs
        if unquote(key) not in scan.collect_schema()
    )
