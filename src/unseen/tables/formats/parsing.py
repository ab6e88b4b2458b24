"""Regular delimited text as cells, and some of its records as text again."""

import codecs
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl

from unseen.core.arrays import Ints, Mask
from unseen.core.schema import TableFormat
from unseen.tables.formats.records import Records, find_records, without_fields
from unseen.tables.formats.text import Text
from unseen.tables.table import Table

type Schema = Mapping[str, type[pl.DataType]]

_HEAD_BYTES, _HEAD_BYTES_A_COLUMN = 1 << 16, 1 << 7
# Below this, reading every column as text costs nothing worth saving.
_PARSE_NUMBERS_FROM_BYTES = 1 << 22
_THOUSANDS = r"^-?[1-9][0-9]{0,2}\.[0-9]{3}$"
_PLAIN_NUMBER = r"^-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][+-]?[0-9]+)?$"


@dataclass(frozen=True, kw_only=True)
class DelimitedTable(Table):
    """Its cells are text, but for a large file's plain numbers; `records` has them as written."""

    records: Records = field(repr=False)
    header_line: bytes

    def only(self, kept: Mask) -> DelimitedTable:
        records = self.records.take(np.flatnonzero(kept))
        return replace(self, cells=self.cells.filter(kept), records=records)

    def verbatim(self, rows: Ints | None = None, names: Sequence[str] = ()) -> pl.DataFrame:
        if all(self.cells[name].dtype == pl.String for name in names or self.cells.columns):
            return super().verbatim(rows, names)
        body = b"".join(self.records.pieces(np.arange(len(self)) if rows is None else rows))
        schema = dict.fromkeys(self.cells.columns, pl.String)
        return parse_cells(body, str(self.format.separator), schema, only=names)

    def encoded(self, rows: Ints, without: Sequence[str] = ()) -> Iterator[bytes]:
        return encoded_lines(self, self.header_line, self.records.pieces(rows), without)


def encoded_lines(
    table: Table, header_line: bytes, lines: Iterable[bytes], without: Sequence[str]
) -> Iterator[bytes]:
    pieces, form = chain([header_line], lines), table.format
    if without:
        dropped = np.array([name in without for name in table.cells.columns])
        pieces = chain(
            without_fields(piece, str(form.separator), dropped) for piece in pieces if piece
        )
    if form.encoding == "utf-8":
        return pieces
    return codecs.iterencode((piece.decode() for piece in pieces), form.encoding)


def read_regular(
    text: Text, name: str, form: TableFormat, names: list[str]
) -> DelimitedTable | None:
    """None if quotes stray, or rows differ in width."""
    separator, as_text = str(form.separator), dict.fromkeys(names, pl.String)
    with ThreadPoolExecutor(1) as pool:
        finding, cells = pool.submit(find_records, text, separator, len(names)), None
        try:
            if len(text) >= _PARSE_NUMBERS_FROM_BYTES:
                cells = _parse_numbers(text, separator, as_text, form.header)
            if cells is None:
                cells = parse_cells(text.source, separator, as_text, form.header)
        except pl.exceptions.PolarsError:
            return None
    records, first = finding.result(), int(form.header)
    if records is None or cells.height != len(records.ends) - first:
        return None
    header_line = text.read(0, records.ends[0]) if first else b""
    records = Records(text, records.starts[first:], records.ends[first:])
    return DelimitedTable(name, cells, form, records=records, header_line=header_line)


def _parse_numbers(
    text: Text, separator: str, as_text: Schema, header: bool
) -> pl.DataFrame | None:
    """Parse the columns that open with plain numbers as numbers; None if one goes on otherwise."""
    dotted = pl.col("dotted").sum()
    are_thousands = (dotted > 0) & (pl.col("thousands").sum() == dotted)
    start = text.read(0, max(_HEAD_BYTES, _HEAD_BYTES_A_COLUMN * len(as_text)))
    try:
        head = parse_cells(start[: start.rfind(b"\n") + 1], separator, as_text, header)
        # As one long column, the cells of a wide table compile each pattern once.
        cells, long = pl.col("cell").str, head.rename(lambda name: f"_{name}").unpivot()
        signs = (
            long.drop_nulls()
            .rename({"value": "cell"})
            .select(
                name=pl.col("variable").str.slice(1),
                dotted=cells.contains(".", literal=True),
                thousands=cells.contains(_THOUSANDS),
                plain=cells.contains(_PLAIN_NUMBER),
                padded=cells.contains(r"\.[0-9]*[1-9]0+$"),
                places=cells.extract(r"\.([0-9]+)$").str.len_bytes(),
            )
        )
        # 1.10 beside 1.1 may be another label.
        are_uneven = pl.col("padded").any() & (pl.col("places").drop_nulls().n_unique() > 1)
        is_plain = pl.col("plain").all() & ~are_thousands & ~are_uneven
        found = signs.group_by("name").agg(is_plain, dotted > 0)
        plain = {*found.filter("plain")["name"]}
        schema = {name: pl.Float64 if name in plain else pl.String for name in as_text}
        parsed = parse_cells(text.source, separator, schema, header)
        # Small whole numbers may go on as thousands, such as 2.469.
        whole = parsed.select(
            pl.selectors.by_name(found.filter("plain", ~pl.col("dotted"))["name"])
        )
        if later := [each.name for each in whole if (each != each.floor()).any()]:
            written = parse_cells(text.source, separator, as_text, header, later)
            return parsed.with_columns(written.get_columns())
        return parsed
    except pl.exceptions.ComputeError:
        return None


def parse_cells(
    text: bytes | Path,
    separator: str,
    schema: Schema,
    header: bool = False,
    only: Sequence[str] = (),
) -> pl.DataFrame:
    skipped = int(header)
    if _opens_like_zlib(text):
        text, skipped = (
            b"_\n" + (text if isinstance(text, bytes) else text.read_bytes()),
            skipped + 1,
        )
    # Columns go by position: Polars would match the schema against the header's untrimmed names.
    scan = pl.scan_csv(
        text,
        separator=separator,
        schema=schema,
        has_header=False,
        skip_rows=skipped,
        raise_if_empty=False,
        glob=False,
    )
    return (scan.select(pl.selectors.by_name(only)) if only else scan).collect()


def _opens_like_zlib(text: bytes | Path) -> bool:
    """As `x^2,y` does. Polars would try to unpack it, and has no option against that."""
    if isinstance(text, Path):
        with text.open("rb") as file:
            text = file.read(2)
    return text.startswith((b"x\x01", b"x^", b"x\x9c", b"x\xda"))
