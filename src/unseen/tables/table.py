"""A table, whatever it was read from."""

import io
import unicodedata
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, TYPE_CHECKING

import polars as pl

from unseen.core.arrays import Ints, Mask
from unseen.core.errors import UnseenError, suggestion
from unseen.core.limits import MOST_COLUMNS, check_limit
from unseen.core.schema import Column, DateOrder, TableFormat

if TYPE_CHECKING:
    from unseen.tables.images.pictures import Pictures

# A file's content in pieces, or a function that writes it.
type Encoded = Iterable[bytes] | Callable[[IO[bytes]], None]


@dataclass(frozen=True)
class Table:
    """`cells` has one row a record. `notes` say what the reader assumed.

    `typed` are the columns whose kind is known, and need not be inferred from their cells. The rows
    of a Spark DataFrame have no order; its `cells` are a sample that their content chose. The first
    columns, `index_names`, may stand for a pandas index. `categorical` columns were declared so,
    and `percents` hold fractions that a workbook shows as per cent.
    """

    name: str
    cells: pl.DataFrame
    format: TableFormat = field(default_factory=TableFormat)
    notes: tuple[str, ...] = ()
    path: Path | None = None
    typed: tuple[Column, ...] = ()
    pictures: Pictures | None = None
    is_ordered: bool = True
    index_names: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    percents: tuple[str, ...] = ()
    told_decimal: str | None = None
    told_order: DateOrder | None = None

    @property
    def hashed(self) -> pl.DataFrame:
        """The cells by which a row is known. An image is its content, whatever its name."""
        if self.pictures is None:
            return self.cells
        name = self.typed[0].name
        return self.cells.with_columns(
            self.pictures.rows["digest"].fill_null(self.cells[name]).alias(name)
        )

    def __len__(self) -> int:
        return sum(self.sizes)

    @property
    def sizes(self) -> Sequence[int]:
        """The rows in each batch. A table in memory is its own only batch."""
        return [self.cells.height]

    def batch(self, at: int, names: Sequence[str] = ()) -> Table:
        """It has at least the columns `names`; by default, all."""
        return self

    def batches(self, names: Sequence[str] = ()) -> Iterator[Table]:
        return (self.batch(at, names) for at in range(len(self.sizes)))

    def frame(self, names: Sequence[str], rows: Ints | None = None) -> pl.DataFrame:
        """These columns of all rows, or of some in any order."""
        chosen = pl.DataFrame([self.cells[name] for name in names])
        if rows is None or not names:
            return chosen
        return chosen[pl.Series(rows, dtype=pl.get_index_type())]

    @property
    def image_names(self) -> pl.Series | None:
        return self.cells[self.typed[0].name] if self.pictures else None

    def only(self, kept: Mask) -> Table:
        return replace(self, cells=self.cells.filter(kept))

    def with_index_among(self, names: Container[str]) -> Table:
        """Without the other levels of its index."""
        if not (others := [name for name in self.index_names if name not in names]):
            return self
        kept = tuple(name for name in self.index_names if name in names)
        return replace(self, cells=self.cells.drop(pl.selectors.by_name(others)), index_names=kept)

    def verbatim(self, rows: Ints | None = None, names: Sequence[str] = ()) -> pl.DataFrame:
        """Rows with the values exactly as the input had them; by default, all of it."""
        chosen = self.cells.select(pl.selectors.by_name(names)) if names else self.cells
        return chosen if rows is None else chosen[rows]

    def column_verbatim(self, name: str) -> pl.Series:
        cells = self.cells[name]
        return cells if cells.dtype == pl.String else self.verbatim(names=[name]).to_series()

    def encoded(self, rows: Ints, without: Sequence[str] = ()) -> Encoded:
        """The content of a file that holds these rows, in the table's own format."""
        buffer = io.BytesIO()
        self.verbatim(rows).drop(pl.selectors.by_name(without)).write_parquet(
            buffer, compression="snappy"
        )
        return [buffer.getvalue()]

    def is_blank(self, name: str) -> bool:
        """As the column is that a separator at the end of each line adds."""
        return name.startswith("column_") and self.format.header and not self.cells[name].count()

    def find(self, wanted: object) -> str:
        """The column that a user means: by name, in any case, or by 1-based position or `last`."""
        names, word = self.cells.columns, str(wanted).strip()
        found = match_name(word, names)
        if found is not None:
            return found
        if word.lower() == "last":
            # A separator at the end of each line adds a column that holds nothing.
            return next((name for name in reversed(names) if self.cells[name].count()), names[-1])
        if word.isdecimal() and len(word) < 9 and 1 <= int(word) <= len(names):
            return names[int(word) - 1]
        next_step = (
            suggestion(word, names)
            if self.format.header
            else f'It has no header: give a position from 1 to {len(names)}, or "last".'
        )
        raise UnseenError("no-column", f'no column "{word}" in {self.name}. {next_step}')


def match_name(wanted: str, names: Sequence[str]) -> str | None:
    if wanted in names:
        return wanted
    alike = [name for name in names if plain_name(name) == plain_name(wanted)]
    return alike[0] if len(alike) == 1 else None


def plain_name(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).replace("_", " ").lower().split())


def check_columns(count: int) -> None:
    next_step = "Give fewer, or a sparse matrix from Python."
    check_limit("the table has {} columns", count, MOST_COLUMNS, next_step)


def column_names(header: Iterable[str]) -> list[str]:
    """Trimmed and distinct: an empty name becomes column_N, and a repeated one gains a number."""
    given = [name.strip() or f"column_{position}" for position, name in enumerate(header, 1)]
    check_columns(len(given))
    # Polars would take ^name$ for a pattern.
    given = [f"{name}_" if name[0] + name[-1] == "^$" else name for name in given]
    reserved = set(given)
    names: dict[str, None] = {}
    for name in given:
        candidate, number = name, 1
        while candidate in names or (number > 1 and candidate in reserved):
            number += 1
            candidate = f"{name}_{number}"
        names[candidate] = None
    return list(names)


def stacked(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """One below the other. A column whose types differ becomes a type that holds them all."""
    return pl.concat(frames, how="vertical_relaxed")
