"""Dates as people write them."""

import polars as pl

from unseen.core.schema import DateOrder
from unseen.tables.cells import as_text, is_gap

_LOOKS_LIKE_A_DATE = (
    r"^(\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{4}-\d\d$|"
    r"(\w+,? )?(\d{1,2}[- ])?[A-Za-z]{3,9}[- ](\d{1,2},? )?\d{2,4})"
)
_UNAMBIGUOUS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y-%m"),
    *("%d %B %Y", "%d-%B-%Y", "%d-%B-%y", "%d %B %y", "%B %d, %Y", "%B %d %Y", "%B %Y", "%B-%Y"),
    *("%A, %B %d, %Y", "%A, %d %B %Y", "%A %d %B %Y"),
)
_CLOCKS = ("%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p", "%H:%M:%S%.f%#z", "%H:%M%#z")
_MOST_SPELLINGS = 12
_MOMENT = pl.Datetime("us")


def looks_like_dates(text: pl.Series) -> bool:
    return bool(len(text)) and text.str.contains(_LOOKS_LIKE_A_DATE).sum() >= 0.9 * len(text)


def as_dates(cells: pl.Series, order: DateOrder | None) -> pl.Series:
    """Moments in UTC, null where a cell is no date. `order` settles 01/02/2020."""
    if isinstance(cells.dtype, pl.Datetime) and cells.dtype.time_zone:
        cells = cells.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    if cells.dtype.is_temporal():
        return cells.cast(_MOMENT)
    text = as_text(cells)
    left = text.filter(~is_gap(text) & text.str.contains(_LOOKS_LIKE_A_DATE)).unique().sort()
    spellings = _spellings(order or "dmy")
    known = [pl.DataFrame(schema={"text": pl.String, "moment": _MOMENT})]
    for _ in range(_MOST_SPELLINGS):
        if left.is_empty():
            break
        first = left.head(1).to_frame()
        fitting = (spelling for spelling in spellings if first.select(_read(spelling)).item())
        spelling = next(fitting, None)
        if spelling is None:
            left = left.slice(1)
            continue
        read = left.to_frame("text").with_columns(moment=_read(spelling))
        known.append(read.drop_nulls())
        left = read.filter(pl.col("moment").is_null())["text"]
    found = pl.concat(known)
    return text.replace_strict(found["text"], found["moment"], default=None, return_dtype=_MOMENT)


def evident_order(text: pl.Series) -> DateOrder | None:
    """Whether day or month comes first, if any cell shows it."""
    numbers = text.str.extract_groups(r"^(\d{1,2})([-/.])(\d{1,2})[-/.]\d").struct.unnest()
    first, mark, second = numbers.drop_nulls().get_columns()
    day_first, month_first = (first.cast(int) > 12).sum(), (second.cast(int) > 12).sum()
    if day_first or month_first:
        return "dmy" if day_first >= month_first else "mdy"
    # No country writes the month first with dots.
    return "dmy" if len(mark) and (mark == ".").all() else None


def ambiguous_date(cells: pl.Series) -> str | None:
    """A cell that is another date with the month first, if there is one."""
    differing = cells.filter(as_dates(cells, "dmy") != as_dates(cells, "mdy"))
    return str(differing[0]) if len(differing) else None


def _spellings(order: DateOrder) -> list[str]:
    fields = ("%d", "%m") if order == "dmy" else ("%m", "%d")
    ordered = [mark.join((*fields, year)) for year in ("%Y", "%y") for mark in "/-."]
    days = (_UNAMBIGUOUS[0], *ordered, *_UNAMBIGUOUS[1:])
    with_clock = [f"{day} {clock}" for day in days if "%d" in day for clock in _CLOCKS]
    return [*days, *(f"%Y-%m-%dT{clock}" for clock in _CLOCKS), *with_clock]


def _read(spelling: str) -> pl.Expr:
    moment = pl.first().str.to_datetime(spelling, time_unit="us", strict=False)
    moment = moment.dt.replace_time_zone(None)
    # %Y also takes the 20 of 01/02/20, as the year 20.
    return pl.when(moment.dt.year().is_between(1000, 9999)).then(moment)
