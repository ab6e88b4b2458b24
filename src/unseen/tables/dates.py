"""Dates as people write them."""

import re
from collections.abc import Sequence
from datetime import datetime

import polars as pl

from unseen.core.schema import Column, DateOrder
from unseen.tables.cells import as_numbers, as_text, per_distinct, without

_LOOKS_LIKE_A_DATE = (
    r"^(\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{4}-\d\d$|\d{4}[- ]?[Qq][1-4]$|[Qq][1-4][- /]?\d{4}$|"
    r"(\w+,? )?(\d{1,2}[- ])?[A-Za-z]{3,9}[- ](\d{1,2},? )?\d{2,4})"
)
_UNAMBIGUOUS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y-%m"),
    *("%d %B %Y", "%d-%B-%Y", "%d-%B-%y", "%d %B %y", "%B %d, %Y", "%B %d %Y", "%B %Y", "%B-%Y"),
    *("%A, %B %d, %Y", "%A, %d %B %Y", "%A %d %B %Y"),
)
_CLOCKS = ("%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p", "%H:%M:%S%.f%#z", "%H:%M%#z")
_NO_MONTH = "(1[3-9]|[23][0-9])"
_QUARTERS = {"Q1": "01", "Q2": "04", "Q3": "07", "Q4": "10"}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DIGIT_OR_MONTH = rf"(?i)^\W*\d|{'|'.join(_MONTHS)}"
_MOST_SPELLINGS = 12
_MOMENT = pl.Datetime("us")


def looks_like_dates(text: pl.Series, share: float = 0.95) -> bool:
    return bool(len(text)) and text.str.contains(_LOOKS_LIKE_A_DATE).sum() >= share * len(text)


def as_dates(cells: pl.Series, order: DateOrder | None) -> pl.Series:
    """Moments in UTC, null where a cell is no date. `order` settles 01/02/2020."""
    if isinstance(cells.dtype, pl.Datetime) and cells.dtype.time_zone:
        cells = cells.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    if cells.dtype.is_temporal():
        return cells.cast(_MOMENT)
    return per_distinct(cells, lambda some: _read_any(as_text(some), order))


def _read_any(text: pl.Series, order: DateOrder | None) -> pl.Series:
    if text.str.contains("[Qq]").any():
        text = text.str.replace(r"(?i)^(q[1-4])[- /]?([0-9]{4})$", "${2}${1}")
        text = text.str.replace(r"(?i)^([0-9]{4})[- ]?q([1-4])$", "${1}-Q${2}")
        text = text.str.replace_many(_QUARTERS)
    moments = pl.Series(dtype=_MOMENT).extend_constant(None, len(text))
    left = (text != "").arg_true()
    spellings = _spellings(order or DateOrder.DAY_FIRST)
    # Each round takes the spelling of the first cell that is left, and reads all that share it.
    for _ in range(_MOST_SPELLINGS):
        some = text.gather(left)
        if some.is_empty():
            break
        # Trying every spelling on a label such as "class 12" would take long.
        tried = spellings if re.search(_DIGIT_OR_MONTH, some[0]) else ()
        spelling = next((each for each in tried if _read(some[:1], each).count()), None)
        if spelling is None:
            left = left.filter(some.str.contains(_LOOKS_LIKE_A_DATE) & (some != some[0]))
            continue
        read = _read(some, spelling)
        moments = moments.scatter(left, read)
        left = left.filter(read.is_null())
        left = left.filter(text.gather(left).str.contains(_LOOKS_LIKE_A_DATE))
    return moments


def evident_order(cells: pl.Series) -> DateOrder | None:
    """Whether day or month comes first, if any cell shows it."""

    def count(pattern: str) -> int:
        return int(cells.str.contains(rf"^\s*{pattern}[-/.][0-9]").sum())

    day_first, month_first = (
        count(f"{_NO_MONTH}[-/.][0-9]{{1,2}}"),
        count(f"[0-9]{{1,2}}[-/.]{_NO_MONTH}"),
    )
    if day_first or month_first:
        return DateOrder.DAY_FIRST if day_first >= month_first else DateOrder.MONTH_FIRST
    # No country writes the month first with dots.
    return DateOrder.DAY_FIRST if count(r"[0-9]{1,2}\.[0-9]{1,2}") else None


def _ambiguous_date(cells: pl.Series) -> str | None:
    """A cell that is another date with the month first, if there is one."""
    cells = cells.filter(cells.str.contains(r"^\s*[0-9]{1,2}[-/][0-9]")).unique().sort()
    differing = cells.filter(
        as_dates(cells, DateOrder.DAY_FIRST) != as_dates(cells, DateOrder.MONTH_FIRST)
    )
    return str(differing[0]) if len(differing) else None


def is_ambiguous(cells: pl.Series, column: Column) -> str | None:
    """A cell of a column whose dates could have the day or the month first."""
    is_unsure = column.kind == "date" and column.date_order is None and cells.dtype == pl.String
    return _ambiguous_date(cells) if is_unsure else None


def month_numbers(names: pl.Series) -> pl.Series:
    """1 for January or Jan; null for what is no month's name."""
    numbers = {month: number for number, month in enumerate(_MONTHS, 1)}
    starts = as_text(names).str.head(3).str.to_lowercase()
    return starts.replace_strict(numbers, default=None, return_dtype=pl.Float64)


def from_calendar(numbers: Sequence[pl.Series]) -> pl.Series:
    """Moments from a year, a month, and perhaps a day, an hour and a minute; else null."""
    year, month, day, hour, minute = (
        *(pl.lit(_as_count(each)).cast(pl.Int32, strict=False) for each in numbers),
        *(pl.lit(each) for each in (1, 0, 0)[len(numbers) - 2 :]),
    )
    is_sound = year.is_between(1, 9999) & month.is_between(1, 12) & day.is_between(1, 31)
    first = pl.datetime(pl.when(is_sound).then(year), pl.when(is_sound).then(month), 1)
    return pl.select(first + pl.duration(days=day - 1, hours=hour, minutes=minute)).to_series()


def _as_count(cells: pl.Series) -> pl.Series:
    numbers = as_numbers(cells)
    return numbers.fill_null(month_numbers(cells)) if numbers.has_nulls() else numbers


def _spellings(order: DateOrder) -> list[str]:
    fields = ("%d", "%m") if order == DateOrder.DAY_FIRST else ("%m", "%d")
    ordered = [mark.join((*fields, year)) for year in ("%Y", "%y") for mark in "/-."]
    days = (_UNAMBIGUOUS[0], *ordered, *_UNAMBIGUOUS[1:])
    with_clock = [f"{day} {clock}" for day in days if "%d" in day for clock in _CLOCKS]
    return [*days, *(f"%Y-%m-%dT{clock}" for clock in _CLOCKS), *with_clock]


def _read(text: pl.Series, spelling: str) -> pl.Series:
    moments = text.str.to_datetime(spelling, time_unit="us", strict=False, cache=False)
    moments = moments.dt.replace_time_zone(None)
    # %Y also takes the 20 of 01/02/20, as the year 20.
    return without(moments, moments < datetime(1000, 1, 1))
