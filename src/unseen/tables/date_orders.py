"""What the dates of a column show together: the order of their fields, and their century."""

from dataclasses import replace

import numpy as np
import polars as pl

from unseen.core.arrays import Floats
from unseen.core.schema import Column, DateOrder
from unseen.tables.dates import as_dates

_FIELDS = r"^\s*([0-9]{1,2})([-/.])([0-9]{1,2})[-/.]([0-9]{4}|[0-9]{2})(?:[^0-9]|$)"
# The positions of the year, the month and the day.
_PLACES = {
    DateOrder.DAY_FIRST: [2, 1, 0],
    DateOrder.MONTH_FIRST: [2, 0, 1],
    DateOrder.YEAR_FIRST: [0, 1, 2],
}
# Even steps: none is longer than this many usual ones, which allows for a weekend.
_LONGEST_STEP, _FEWEST_STEPS = 5, 5
# Polars reads a two-digit year as one of the hundred from this on.
_USUAL_FIRST_YEAR = 1970


def possible_orders(cells: pl.Series) -> list[DateOrder]:
    """Those that make dates of the most cells; none if no cell needs an order."""
    return [*_readings(cells)]


def coherent_order(cells: pl.Series) -> DateOrder | None:
    """The one order that is possible, or else that alone gives even steps or a short span."""
    readings = _readings(cells)
    if len(readings) > 1:
        readings = {order: days for order, days in readings.items() if _are_even(days)} or readings
    if len(readings) > 1 and (by_year := readings.pop(DateOrder.YEAR_FIRST, None)) is not None:
        # Days that are taken for years scatter the dates over three decades.
        span, other = np.ptp(by_year), min(map(np.ptp, readings.values()))
        if len(by_year) > _FEWEST_STEPS and 2 * span < other:
            return DateOrder.YEAR_FIRST
        if other > span / 2 and len(by_year) > 1 and cells.str.contains(r"^\s*[0-9]+-").any():
            # With dashes, the year comes first as often as last.
            return None
    return next(iter(readings)) if len(readings) == 1 else None


def _readings(cells: pl.Series) -> dict[DateOrder, Floats]:
    """Under each possible order, the distinct dates in rough days."""
    if cells.dtype != pl.String:
        return {}
    found = cells.filter(cells.str.contains(r"^\s*[0-9]{1,2}[-/.]")).unique()
    fields = found.str.extract_groups(_FIELDS).struct.unnest().drop_nulls()
    if fields.is_empty():
        return {}
    numbers, readings = fields[:, [0, 2, 3]].cast(pl.Int64).to_numpy(), {}
    for order, places in _PLACES.items():
        year, month, day = numbers[:, places].T
        is_date = (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
        year = np.where(year < 100, (year - _USUAL_FIRST_YEAR) % 100 + _USUAL_FIRST_YEAR, year)
        readings[order] = (365.25 * year + 30.44 * month + day)[is_date]
    most = max(map(len, readings.values()))
    readings = {order: np.unique(days) for order, days in readings.items() if len(days) == most}
    # No country writes the month first with dots, and a year has two digits and is not always 01.
    if DateOrder.DAY_FIRST in readings and (fields[:, 1] == ".").any():
        readings.pop(DateOrder.MONTH_FIRST, None)
    if (fields[:, 0].str.len_chars() == 1).any() or (numbers[:, 0] == 1).all():
        readings.pop(DateOrder.YEAR_FIRST, None)
    return readings


def _are_even(days: Floats) -> bool:
    steps = np.diff(days)
    return len(steps) >= _FEWEST_STEPS and bool(steps.max() <= _LONGEST_STEP * np.median(steps))


def coherent_century(cells: pl.Series, column: Column) -> int | None:
    """The `first_year` that keeps two-digit years together, where the usual one parts them."""
    short = cells.filter(~cells.str.contains("[0-9]{4}")).unique()
    years = np.unique(as_dates(short, column).dt.year().drop_nulls().to_numpy())
    if len(years) < 2:
        return None
    steps, wrapped = np.diff(years), 100 - np.ptp(years)
    if steps.max() <= 2 * wrapped:
        return None
    # The years after the longest step come first. Later files need more room than earlier ones.
    return int(years[steps.argmax() + 1] - 100 - steps.max() // 10)


def other_readings(cells: pl.Series, column: Column) -> list[Column]:
    """For a column whose order nothing shows: those under which some cell is another date."""
    if column.kind != "date" or column.date_order:
        return []
    others = [replace(column, date_order=order) for order in possible_orders(cells)]
    if others[1:] and cells.str.contains(r"^\s*[0-9]+/").any():
        others = [each for each in others if each.date_order != DateOrder.YEAR_FIRST]
    some = cells.unique() if others else cells
    return [each for each in others if (as_dates(some, each) != as_dates(some, column)).any()]


def date_ambiguity(cells: pl.Series, column: Column) -> str | None:
    """The message for a column whose dates could be read in several orders."""
    if not (others := other_readings(cells, column)):
        return None
    some = cells.unique().sort()
    example = str(some.filter(as_dates(some, others[0]) != as_dates(some, column))[0]).strip()
    orders = [DateOrder.DAY_FIRST, *(each.date_order for each in others if each.date_order)]
    firsts = " or the ".join(each.name.removesuffix("_FIRST").lower() for each in orders)
    options = " or ".join(f"--date-order {each}" for each in orders)
    return (
        f'the dates in "{column.name}", such as {example}, could have the {firsts} first. '
        f"Give {options}."
    )


def is_in_one_order(cells: pl.Series, column: Column) -> bool:
    """Whether the dates follow one another alike under every reading."""
    some = cells.drop_nulls().unique()
    ranks = as_dates(some, column).rank("dense")
    return all(
        as_dates(some, other).rank("dense").equals(ranks) for other in other_readings(cells, column)
    )
