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
_QUARTERS = {"Q1": "01", "Q2": "04", "Q3": "07", "Q4": "10"}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DIGIT_OR_MONTH = rf"(?i)^\W*\d|{'|'.join(_MONTHS)}"
_MOST_SPELLINGS = 12
_MOMENT = pl.Datetime("us")
# Spreadsheets count days from here, for all dates since March 1900.
_DAY_ZERO, _DAY = datetime(1899, 12, 30), 86_400e6
_SERIAL_DAYS, _COMPACT_DATES = (61, 99_999), (19_000_101, 21_001_231)


def looks_like_dates(text: pl.Series, share: float = 0.95) -> bool:
    return bool(len(text)) and text.str.contains(_LOOKS_LIKE_A_DATE).sum() >= share * len(text)


def as_dates(cells: pl.Series, column: Column) -> pl.Series:
    """Moments in UTC, null where a cell is no date."""
    if isinstance(cells.dtype, pl.Datetime) and cells.dtype.time_zone:
        cells = cells.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    if cells.dtype.is_temporal():
        return cells.cast(_MOMENT)

    def read(some: pl.Series) -> pl.Series:
        moments = _read_any(as_text(some), column)
        if column.reading_version > 1 and moments.null_count() > some.null_count():
            moments = moments.fill_null(from_numbers(as_numbers(as_text(some), column.decimal)))
        return moments

    return (
        from_numbers(as_numbers(cells)) if cells.dtype.is_numeric() else per_distinct(cells, read)
    )


def from_numbers(numbers: pl.Series) -> pl.Series:
    """Moments from 20210211, or from a spreadsheet's serial days. A bare year is neither."""
    number = pl.first()
    is_compact = number.is_between(*_COMPACT_DATES) & (number % 1 == 0)
    digits = pl.when(is_compact).then(number).cast(pl.Int64).cast(pl.String)
    is_year = number.is_between(1800, 2200) & (number % 1 == 0)
    days = pl.when(number.is_between(*_SERIAL_DAYS) & ~is_year).then(number)
    serial = pl.lit(_DAY_ZERO) + pl.duration(seconds=(days * 86_400).round().cast(pl.Int64))
    compact = digits.str.to_datetime("%Y%m%d", time_unit="us", strict=False)
    return numbers.to_frame().select(pl.coalesce(compact, serial).cast(_MOMENT)).to_series()


def as_serial_days(moments: pl.Series) -> pl.Series:
    return (moments - _DAY_ZERO).dt.total_microseconds() / _DAY


def _read_any(text: pl.Series, column: Column) -> pl.Series:
    if text.str.contains("[Qq]").any():
        text = text.str.replace(r"(?i)^(q[1-4])[- /]?([0-9]{4})$", "${2}${1}")
        text = text.str.replace(r"(?i)^([0-9]{4})[- ]?q([1-4])$", "${1}-Q${2}")
        text = text.str.replace_many(_QUARTERS)
    moments = pl.Series(dtype=_MOMENT).extend_constant(None, len(text))
    left = (text != "").arg_true()
    spellings = _spellings(column.date_order or DateOrder.DAY_FIRST)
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
        if column.first_year and "%y" in spelling:
            centuries = (column.first_year + 99 - read.dt.year()) // 100
            read = read.dt.offset_by((100 * centuries).cast(pl.String) + "y")
        moments = moments.scatter(left, read)
        left = left.filter(read.is_null())
        left = left.filter(text.gather(left).str.contains(_LOOKS_LIKE_A_DATE))
    return moments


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
    if order == DateOrder.YEAR_FIRST:
        ordered = [mark.join(("%y", "%m", "%d")) for mark in "/-."]
    days = (_UNAMBIGUOUS[0], *ordered, *_UNAMBIGUOUS[1:])
    with_clock = [f"{day} {clock}" for day in days if "%d" in day for clock in _CLOCKS]
    return [*days, *(f"%Y-%m-%dT{clock}" for clock in _CLOCKS), *with_clock]


def _read(text: pl.Series, spelling: str) -> pl.Series:
    moments = text.str.to_datetime(spelling, time_unit="us", strict=False, cache=False)
    moments = moments.dt.replace_time_zone(None)
    # %Y also takes the 20 of 01/02/20, as the year 20.
    return without(moments, moments < datetime(1000, 1, 1))
