"""What a whole column holds, and its cells as values of that kind."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from unseen.core.schema import READING_VERSION, Column, DateOrder
from unseen.tables.cells import (
    as_categories,
    as_numbers,
    as_text,
    folded,
    labels_like_missing,
    per_distinct,
    present,
    spread_sample,
    without,
)
from unseen.tables.date_orders import (
    coherent_century,
    coherent_order,
    other_readings,
    possible_orders,
)
from unseen.tables.dates import as_dates, from_numbers, looks_like_dates
from unseen.tables.formats.sparse import as_entries
from unseen.tables.numbers import (
    evident_decimal,
    likely_decimal,
    numbers_of,
    usual_currency,
    usual_unit,
)
from unseen.tables.spellings import distinct_spellings, variants_in

# By column, how many cells gave no value, and one of them.
type Strays = dict[Column, tuple[int, str]]

# A measurement may hold a few words ("refused"). In a short scale, a word ("3+") is a level.
_MOST_STRAY_SHARE, _MOST_STRAY_WORDS = 0.05, 3
_FEWEST_MEASUREMENTS, _FEWEST_WITH_A_UNIT = 20, 8
_SAYS_MISSING = (
    r"^(unk(nown)?|missing|n\.?/?d\.?|n\.?/?k\.?|tbd|no (data|answer)|"
    r"not (available|known|measured|recorded|reported|given|applicable)|unbekannt|inconnu)$"
)
# A spreadsheet's days from 1950 to 2050, and the names that tell them from other such numbers.
_SERIAL_DAYS = 18_264, 54_789
_NAMES_A_DATE = re.compile(
    r"(?<!to )\b(date|datum|fecha|dob|birthdate)$|^(date|fecha)\b|^\w+(ed|old|orn) (at|on)$|"
    r"^(day|born|joined|hired|created|updated|listed|posted|published|registered|started)$"
)
_ROWS_FOR_RANGES, _ROWS_FOR_SPELLINGS = 200, 100_000
_EVIDENT_POINT = re.compile(r"\.([0-9]{0,2}|[0-9]{4,})$|^-?(0|[0-9]{4,})\.|[eE]")


def infer_columns(
    cells: pl.DataFrame,
    separator: str | None = None,
    date_order: DateOrder | None = None,
    decimal: str | None = None,
) -> tuple[Column, ...]:
    """`date_order` and `decimal` settle what the cells do not."""
    plain = {column.name for column in cells.select(pl.selectors.string()) if _is_plain(column)}
    marks, usual = _decimal_marks(cells, plain, separator, decimal)
    ranges = _ranges(cells)

    def infer(column: pl.Series) -> Column:
        mark = marks.get(column.name, usual) if column.dtype == pl.String else "."
        blank = Column(column.name, "text", mark, reading_version=READING_VERSION)
        if column.dtype == pl.String and pads_codes(column):
            return blank
        if column.name in plain or column.dtype.is_numeric():
            return _of_plain_numbers(column, replace(blank, kind="number"), *ranges[column.name])
        if column.dtype == pl.String:
            return _of_text(column, blank, date_order)
        return replace(blank, kind="date") if column.dtype in (pl.Date, pl.Datetime) else blank

    return _with_one_date_order(cells, tuple(map(infer, cells)))


def _is_plain(cells: pl.Series) -> bool:
    """Whether every cell is empty or a number as a program writes it."""
    sample = spread_sample(cells)
    return all(
        some.cast(pl.Float64, strict=False).null_count() == some.null_count()
        for some in ([sample] if sample is cells else [sample, cells])
    )


def _decimal_marks(
    cells: pl.DataFrame, plain: set[str], separator: str | None, given: str | None
) -> tuple[dict[str, str], str]:
    """The mark of each column that shows one, and that of the others."""
    written = cells.select(pl.selectors.string())
    marks = {each.name: evident_decimal(each) for each in written if each.name not in plain}
    dots = "." in marks.values() or any(dtype.is_float() for dtype in cells.dtypes)
    # One cell is enough to show a point, and spares a wide table the search.
    firsts = (each.drop_nulls().head(5) for each in written if each.name in plain)
    dots = dots or any(_EVIDENT_POINT.search(cell) for some in firsts for cell in some)
    if "," in marks.values() or "?" in marks.values() or given == "," or not dots:
        dotted = (name for name in plain if cells[name].str.contains(".", literal=True).any())
        marks |= {name: evident_decimal(cells[name]) or "?." for name in dotted}
    shown = {name: mark for name, mark in marks.items() if mark in (".", ",")}
    signs = {*shown.values(), *(["."] if dots else [])}
    if not (given or signs):
        ambiguous = (cells[name] for name, mark in marks.items() if mark or name not in plain)
        signs = {*filter(None, (likely_decimal(each, separator) for each in ambiguous))}
    if not signs and separator == ";" and "?" in marks.values():
        signs = {","}
    return shown, given or ("," if signs == {","} else ".")


def _ranges(cells: pl.DataFrame) -> dict[str, tuple[float, float]]:
    """The least and greatest plain number in some rows of each column, or NaN."""
    some = cells[np.arange(0, len(cells), len(cells) // _ROWS_FOR_RANGES + 1)]
    texts = [each for each in some if each.dtype == pl.String]
    others = [each for each in some if each.dtype.is_numeric()]
    # All text is cast in one call, since on a wide table the calls cost more than the work.
    joined = pl.concat([pl.Series(dtype=pl.String), *texts], rechunk=True)
    parsed = joined.cast(pl.Float64, strict=False).to_numpy().reshape(len(texts), len(some))
    lines = [*parsed, *(each.to_numpy() for each in others)]
    numbers = np.array(lines, float).reshape(len(lines), len(some)).T
    least, most = (end.reduce(numbers, initial=np.nan).tolist() for end in (np.fmin, np.fmax))
    return dict(
        zip((each.name for each in texts + others), zip(least, most, strict=True), strict=True)
    )


def _of_plain_numbers(cells: pl.Series, column: Column, least: float, most: float) -> Column:
    if column.decimal == ",":
        return _with_thousands(cells, column)
    if least >= -1 and most <= 1:
        return replace(column, percent=0.01)
    is_serial = _SERIAL_DAYS[0] <= least and most <= _SERIAL_DAYS[1]
    is_compact = least >= 19_000_101 and most <= 21_001_231
    if is_compact or (is_serial and _NAMES_A_DATE.search(_spaced(column.name))):
        numbers = as_numbers(cells)
        if from_numbers(numbers).count() == numbers.count():
            return replace(column, kind="date")
    return replace(column, may_count_days=True) if is_serial else column


def _spaced(name: str) -> str:
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name).strip().lower()


def _with_thousands(cells: pl.Series, column: Column) -> Column:
    mark = "." if column.decimal == "," else ","
    return (
        replace(column, thousands=mark) if cells.str.contains(mark, literal=True).any() else column
    )


def _of_text(cells: pl.Series, column: Column, date_order: DateOrder | None) -> Column:
    sample = present(spread_sample(cells.drop_nulls()))
    are_numbers = 2 * as_numbers(sample).count() >= len(sample)
    if not are_numbers and looks_like_dates(sample, 0.5) and looks_like_dates(present(cells)):
        possible = possible_orders(cells)
        is_told = date_order and (date_order in possible or not possible)
        dates = replace(column, kind="date", decimal=".")
        dates = replace(dates, date_order=date_order if is_told else coherent_order(cells))
        if as_dates(sample, dates).count() > len(sample) // 2:
            return replace(dates, first_year=coherent_century(cells, dates))
    elif 5 * sample.str.contains("^[^a-zA-Z]{0,3}[0-9]").sum() >= len(sample) or are_numbers:
        numbers = replace(
            column, kind="number", unit=usual_unit(sample), currency=usual_currency(sample)
        )
        if 5 * numbers_of(sample, numbers).count() >= len(sample) and _holds_numbers(
            cells, numbers
        ):
            ends = _ranges(as_numbers(sample, column.decimal).to_frame())[column.name]
            is_fraction = ends[0] >= -1 and ends[1] <= 1 and not cells.str.contains("%").any()
            return _with_thousands(cells, replace(numbers, percent=0.01 if is_fraction else 1))
    return replace(
        column, words=(*labels_like_missing(cells), *distinct_spellings(variants_of(cells)))
    )


def variants_of(cells: pl.Series) -> list[Counter[str]]:
    return variants_in(cells.gather_every(len(cells) // _ROWS_FOR_SPELLINGS + 1))


def _holds_numbers(cells: pl.Series, column: Column) -> bool:
    numbers = numbers_of(cells, column)
    words = folded(strays(cells, numbers))
    are_bare = numbers.count() == as_numbers(cells, column.decimal).count()
    if are_bare and words.is_empty():
        return True
    words, values = (
        words.filter(~words.str.contains(_SAYS_MISSING)),
        numbers.drop_nulls().n_unique(),
    )
    if are_bare and words.is_empty():
        return values > 2
    is_scale = column.unit is None and (numbers % 1 == 0).all()
    are_few = len(words) <= _MOST_STRAY_SHARE * numbers.count()
    recur = words.n_unique() <= _MOST_STRAY_WORDS and not words.str.contains("[0-9]").any()
    return values >= (_FEWEST_MEASUREMENTS if is_scale else _FEWEST_WITH_A_UNIT) and (
        are_few or recur
    )


def _with_one_date_order(cells: pl.DataFrame, columns: tuple[Column, ...]) -> tuple[Column, ...]:
    """A column that shows no order takes that of the table's other dates."""
    shown = {each.date_order for each in columns if each.date_order}

    def settled(column: Column) -> Column:
        if column.kind != "date" or not other_readings(cells[column.name], column):
            return column
        if len(shown) == 1 and shown <= {*possible_orders(cells[column.name])}:
            return replace(column, date_order=min(shown))
        return replace(column, is_order_assumed=True)

    return tuple(map(settled, columns))


def pads_codes(cells: pl.Series) -> bool:
    """Whether the column has codes such as 007 and 7 that only their zeros tell apart."""
    is_padded = cells.str.contains("^0[0-9]+$")
    if not is_padded.any():
        return False
    padded = cells.filter(is_padded).unique()
    bare = padded.str.replace("^0+([0-9])", "${1}")
    # Hours and months are typed both ways, and mean the same.
    return bool(padded.str.contains("^0..").any() and cells.is_in(bare.implode()).any())


def strays(cells: pl.Series, values: pl.Series) -> pl.Series:
    """The cells that are no missing value, and yet gave no value."""
    if values.null_count() == cells.null_count():
        return pl.Series(dtype=pl.String)
    text = present(cells.filter(values.is_null()))
    return text.filter(text.cast(pl.Float64, strict=False).is_null())


def strays_in(cells: pl.DataFrame, columns: Iterable[Column]) -> Strays:
    written = [(c, cells[c.name]) for c in columns if c.kind in ("number", "date")]
    unread = {c: strays(each, values_of(each, c)) for c, each in written if each.dtype == pl.String}
    return {column: (len(words), words[0]) for column, words in unread.items() if len(words)}


def values_of(cells: pl.Series, column: Column) -> pl.Series:
    """Floats, moments or trimmed text, or null. An image's features are values already."""
    if not column.is_plain:
        return as_entries(cells) if column.kind == "sparse" else cells
    if column.kind == "number":
        return numbers_of(cells, column).alias(column.name)
    if column.kind == "date":
        return as_dates(cells, column).alias(column.name)
    return per_distinct(cells, partial(as_categories, words=column.words)).alias(column.name)


def typed(cells: pl.DataFrame, columns: Sequence[Column]) -> pl.DataFrame:
    return pl.DataFrame([values_of(cells[column.name], column) for column in columns])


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
