"""Parquet: one file, or a folder of them as Spark, Dask and Arrow write it."""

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
            scan = pl.concat([_in_folder(file, source) for file in files], how="diagonal_relaxed")
        else:
            scan = _scan(source)
        stored = scan.collect()
    except (pl.exceptions.PolarsError, OSError) as error:
        raise UnseenError(
            "unreadable", f"cannot read {name} ({first_line(error)}). Save the file again."
        ) from error
    stored.columns = column_names(stored.columns)
    cells = pl.DataFrame([supported(column) for column in stored.drop(PANDAS_INDEX)])
    return ParquetTable(name, cells, stored=stored)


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
