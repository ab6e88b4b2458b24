"""What a whole column holds, and its cells as values of that kind."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import polars as pl

from unseen.core.errors import counted, listed
from unseen.core.schema import Column, DateOrder
from unseen.tables.cells import (
    as_categories,
    as_numbers,
    as_text,
    is_gap,
    named_gaps,
    notation,
    per_distinct,
    spread_sample,
    undecorated,
    without,
)
from unseen.tables.dates import as_dates, evident_order, looks_like_dates
from unseen.tables.formats.sparse import as_entries

# By column, how many cells gave no value, and one of them.
type Strays = dict[Column, tuple[int, str]]

# A measurement may hold a few words ("refused"). In a short scale, a word ("3+") is a level.
_MOST_STRAY_SHARE = 0.05
_FEWEST_MEASUREMENTS = 20


def infer_columns(
    cells: pl.DataFrame,
    separator: str | None = None,
    date_order: DateOrder | None = None,
    decimal: str | None = None,
) -> tuple[Column, ...]:
    """`date_order` and `decimal` settle what the cells do not."""
    written = cells.select(pl.selectors.string())
    plain = {column.name for column in written if _is_plain(column)}
    marks = {column.name: evident_decimal(column) for column in written if column.name not in plain}
    commas = "," in marks.values() or (separator == ";" and "?" in marks.values())
    if commas or decimal == ",":
        marks |= {name: evident_decimal(cells[name]) for name in plain}
    dots = "." in marks.values() or any(dtype.is_float() for dtype in cells.dtypes)
    usual = decimal or ("," if commas and not dots else ".")

    def infer(column: pl.Series) -> Column:
        mark = marks.get(column.name)
        mark = mark if mark in (".", ",") else usual
        if column.dtype == pl.String and pads_codes(column):
            return Column(column.name, "text", mark)
        if column.name in plain:
            return Column(column.name, "number", mark)
        return _infer(column, mark, date_order)

    return tuple(map(infer, cells))


def _is_plain(cells: pl.Series) -> bool:
    """Whether every cell is empty or a number as a program writes it."""
    sample = spread_sample(cells)
    return all(
        some.cast(pl.Float64, strict=False).null_count() == some.null_count()
        for some in ([sample] if sample is cells else [sample, cells])
    )


def evident_decimal(cells: pl.Series) -> str | None:
    """The decimal mark that a column of numbers shows: "?" for 1,234, and None for no sign."""
    if not _mostly_numbers(_present(spread_sample(cells.drop_nulls()))):
        return None
    text = undecorated(as_text(cells.filter(cells.str.contains("[.,]"))))
    dot, comma = text.str.contains(notation(".")), text.str.contains(notation(","))
    if (comma & ~dot).sum() > (dot & ~comma).sum():
        return ","
    if (dot & ~comma).any():
        return "."
    return "?" if (dot & text.str.contains(",")).any() else None


def _infer(cells: pl.Series, decimal: str, date_order: DateOrder | None) -> Column:
    name = cells.name
    if cells.dtype.is_numeric():
        return Column(name, "number")
    if cells.dtype in (pl.Date, pl.Datetime):
        return Column(name, "date")
    if cells.dtype != pl.String:
        return Column(name, "text")
    sample = _present(spread_sample(cells.drop_nulls()))
    if _mostly_numbers(sample):
        numbers = as_numbers(cells, decimal)
        stray = len(strays(cells, numbers))
        few = stray <= _MOST_STRAY_SHARE * numbers.count()
        if not stray or (few and numbers.n_unique() > _FEWEST_MEASUREMENTS):
            return Column(name, "number", decimal)
    elif looks_like_dates(sample, share=0.5) and looks_like_dates(_present(cells)):
        order = evident_order(cells) or date_order
        if as_dates(sample, order).count() > len(sample) // 2:
            return Column(name, "date", date_order=order)
    return Column(name, "text", decimal, words=named_gaps(cells))


def pads_codes(cells: pl.Series) -> bool:
    """Whether the column has codes such as 007 and 7 that only their zeros tell apart."""
    is_padded = cells.str.contains("^0[0-9]+$")
    if not is_padded.any():
        return False
    padded = cells.filter(is_padded).unique()
    bare = padded.str.replace("^0+([0-9])", "${1}")
    # Hours and months are typed both ways, and mean the same.
    return bool(padded.str.contains("^0..").any() and cells.is_in(bare.implode()).any())


def _present(cells: pl.Series) -> pl.Series:
    text = as_text(cells)
    return text.filter(~is_gap(text))


def _mostly_numbers(text: pl.Series) -> bool:
    return 2 * as_numbers(text).count() >= len(text)


def strays(cells: pl.Series, values: pl.Series) -> pl.Series:
    """The cells that are no gap, and yet gave no value."""
    if values.null_count() == cells.null_count():
        return pl.Series(dtype=pl.String)
    text = _present(cells.filter(values.is_null()))
    return text.filter(text.cast(pl.Float64, strict=False).is_null())


def strays_in(cells: pl.DataFrame, columns: Iterable[Column]) -> Strays:
    written = [(c, cells[c.name]) for c in columns if c.kind in ("number", "date")]
    unread = {c: strays(each, values_of(each, c)) for c, each in written if each.dtype == pl.String}
    return {column: (len(words), words[0]) for column, words in unread.items() if len(words)}


def stray_notes(found: Strays) -> Iterator[str]:
    for column, (count, example) in found.items():
        yield (
            f'"{column.name}" holds {column.kind}s; {counted(count, "cell")} such as '
            f"{listed([example])} counted as gaps."
        )


def decimal_notes(cells: pl.DataFrame, columns: Iterable[Column]) -> Iterator[str]:
    """Where nothing in the table shows whether 1,234 is above a thousand."""
    unclear = None
    for column in columns:
        if column.kind == "number" and cells[column.name].dtype == pl.String:
            mark = evident_decimal(spread_sample(cells[column.name]))
            if mark in (".", ","):
                return
            unclear = unclear or (column if mark else None)
    if unclear:
        written = cells[unclear.name].filter(cells[unclear.name].str.contains(",")).head(1)
        reading = f"{listed(written)} is read as {as_numbers(written, unclear.decimal)[0]:.12g}"
        other = "." if unclear.decimal == "," else ","
        yield f'In "{unclear.name}", {reading}; undo: --decimal {other}'


def values_of(cells: pl.Series, column: Column) -> pl.Series:
    """Floats, moments or trimmed text; null for a gap. An image's features are values already."""
    if not column.is_plain:
        return as_entries(cells) if column.kind == "sparse" else cells
    if column.kind == "number":
        return as_numbers(cells, column.decimal).alias(column.name)
    if column.kind == "date":
        return as_dates(cells, column.date_order).alias(column.name)
    return per_distinct(cells, partial(as_categories, words=column.words)).alias(column.name)


def typed(cells: pl.DataFrame, columns: Sequence[Column]) -> pl.DataFrame:
    return pl.DataFrame([values_of(cells[column.name], column) for column in columns])


def as_written_in(cells: pl.Series, column: Column, separator: str | None) -> Column:
    """A known column in another file, which may spell its numbers and dates in another way."""
    if cells.dtype != pl.String or column.kind not in ("number", "date"):
        return column
    if column.kind == "date":
        return replace(column, date_order=evident_order(cells) or column.date_order)
    mark = evident_decimal(cells)
    usual = {",": ".", ";": "," if mark == "?" else column.decimal}.get(
        str(separator), column.decimal
    )
    return replace(column, decimal=mark if mark in (".", ",") else usual)


def readable(cells: pl.DataFrame, columns: Sequence[Column]) -> pl.DataFrame:
    """A text file's columns in the types that a user expects, where those lose nothing."""
    return cells.with_columns(_readable(cells[column.name], column) for column in columns)


def _readable(cells: pl.Series, column: Column) -> pl.Series:
    text = as_text(cells)
    if column.kind not in ("number", "date") or text.str.contains(r"^(0[0-9]+|[0-9]{19,})$").any():
        return without(text, text == "")
    values = values_of(cells, column)
    whole = text.cast(pl.Int64, strict=False)
    return whole if column.kind == "number" and whole.count() == values.count() else values
