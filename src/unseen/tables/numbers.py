"""Numbers as people write them in a column: with marks, units, bounds and per cent signs."""

from functools import partial

import polars as pl

from unseen.core.schema import Column
from unseen.tables.cells import (
    as_numbers,
    as_text,
    folded,
    notation,
    per_distinct,
    present,
    spread_sample,
    undecorated,
    without,
)

# A bound such as <0.3 or 90+, a number, and a unit.
_MEASUREMENT = (
    r"^(?:[<>≤≥~≈]=?\s*)?(?P<number>[^a-zA-Z]*?[0-9][.,]?\)?%?)\+?\s*"
    r"(?P<unit>[a-zA-Z°µμ][a-zA-Z°µμ/·. ]{0,11}[23²³]?)?$"
)
_MULTIPLIERS = {"": 1, "k": 1e3, "m": 1e6, "b": 1e9, "bn": 1e9}
# Each family's units, in terms of one of them.
_UNITS: tuple[dict[str, float], ...] = (
    {"mg": 1e-3, "g": 1, "kg": 1e3, "oz": 28.349523125, "lb": 453.59237, "lbs": 453.59237},
    {"mm": 1e-3, "cm": 1e-2, "m": 1, "km": 1e3, "in": 0.0254, "ft": 0.3048, "mi": 1609.344},
    {"ml": 1, "cc": 1, "cl": 10, "l": 1e3},
    {"kb": 1, "mb": 1e3, "gb": 1e6, "tb": 1e9},
    {"ms": 1e-3, "s": 1, "sec": 1, "min": 60, "mins": 60, "h": 3600, "hr": 3600, "hrs": 3600},
    {
        f"{name}{plural}": days
        for name, days in {"day": 1, "week": 7, "month": 30.4375, "year": 365.25}.items()
        for plural in ("", "s")
    },
)


def numbers_of(cells: pl.Series, column: Column) -> pl.Series:
    """Floats in the column's unit, null where a cell is none. A bound is the number in it."""
    numbers = as_numbers(cells, column.decimal)
    if cells.dtype != pl.String or column.reading_version < 2:
        return numbers
    if numbers.null_count() > cells.null_count():
        rest = numbers.is_null().arg_true()
        read = per_distinct(cells.gather(rest), partial(_measurements, column=column))
        numbers = numbers.scatter(rest, read)
    if column.currency:
        numbers = without(numbers, (currencies(cells) != column.currency).fill_null(False))
    if column.percent != 1:
        has_sign = cells.str.contains("%", literal=True).fill_null(False)
        numbers = (numbers * column.percent).zip_with(has_sign, numbers)
    return numbers


def _measurements(cells: pl.Series, column: Column) -> pl.Series:
    numbers, units = number_and_unit(cells)
    sizes = _MULTIPLIERS if column.unit == "" else {column.unit or "": 1}
    sizes = next((family for family in _UNITS if column.unit in family), sizes)
    factors = {"": 1.0} | {unit: size / sizes[column.unit or ""] for unit, size in sizes.items()}
    factor = units.replace_strict(factors, default=None, return_dtype=pl.Float64)
    return as_numbers(numbers, column.decimal) * factor


def number_and_unit(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The number as it is written, or null; and its unit in lower case, or ""."""
    parts = as_text(cells).str.extract_groups(_MEASUREMENT).struct.unnest()
    return parts["number"], folded(parts["unit"].fill_null("")).str.strip_chars_end(". ")


def currencies(cells: pl.Series) -> pl.Series:
    return cells.str.extract("([$€£¥₹])")


def usual_currency(text: pl.Series) -> str | None:
    signs = currencies(text).drop_nulls()
    return str(signs.mode().sort()[0]) if len(signs) else None


def usual_unit(text: pl.Series) -> str | None:
    """The commonest, if enough of the cells have one."""
    numbers, units = number_and_unit(text)
    named = units.filter(units != "")
    if (
        len(named)
        and {*named} <= _MULTIPLIERS.keys()
        and text.str.contains("[0-9] ?(M|bn|k)$").any()
    ):
        return ""
    if "k" in named and len({*units.filter(numbers.is_not_null())}) > 1:
        return "" if {*named} <= _MULTIPLIERS.keys() else str(named.mode().sort()[0])
    return str(named.mode().sort()[0]) if 20 * len(named) > numbers.count() else None


def bare_numbers(cells: pl.Series) -> pl.Series:
    """The cells less their units and bounds, if they are numbers for the most part."""
    sample = present(spread_sample(cells.drop_nulls()))
    if 2 * as_numbers(sample).count() >= len(sample):
        return cells
    if 5 * sample.str.contains("^[^a-zA-Z]{0,3}[0-9]").sum() < len(sample):
        return cells.clear()
    numbers = as_numbers(number_and_unit(sample)[0])
    return number_and_unit(cells)[0] if 5 * numbers.count() >= len(sample) else cells.clear()


def evident_decimal(cells: pl.Series) -> str | None:
    """The decimal mark that a column of numbers shows: "?" for 1,234, and None for no sign."""
    cells = bare_numbers(cells)
    text = undecorated(as_text(cells.filter(cells.str.contains("[.,]"))))
    dot, comma = text.str.contains(notation(".")), text.str.contains(notation(","))
    if (comma & ~dot).sum() > (dot & ~comma).sum():
        return ","
    if (dot & ~comma).any():
        return "."
    return "?" if (dot & text.str.contains(",")).any() else None


def likely_decimal(cells: pl.Series, separator: str | None) -> str | None:
    """Of a column that shows none: 850 beside 2.469 is no number three hundred times its size."""
    text = undecorated(present(bare_numbers(cells)))
    whole = text.filter(text.str.contains("^-?[1-9][0-9]*$")).unique().cast(pl.Float64).abs()
    # One such value may be a code for a missing one, such as 999.
    if len(whole) < 2 or (whole >= 1000).any():
        return None
    for mark, other in (".,", ",."):
        marked = as_numbers(text.filter(text.str.contains(mark, literal=True)), mark).abs()
        # Some programs write 62.819 and 104: there the two kinds of cell meet in size.
        do_meet = 3 * (marked.quantile(0.9) or 0) > (whole.quantile(0.1) or 0)
        if mark == "." and separator != ";" and do_meet:
            continue
        if marked.count() and _median(whole) > max(3 * _median(marked), 100):
            return other
    return None


def _median(numbers: pl.Series) -> float:
    return numbers.quantile(0.5, "lower") or 0


def ambiguous_number(cells: pl.Series) -> str | None:
    """A cell such as 1,234 or 1.234, whose value depends on the decimal mark."""
    shaped = cells.filter(cells.str.contains(r"^[^0-9.,]*[1-9][0-9]{0,2}[.,][0-9]{3}([^0-9.,]|$)"))
    shaped = shaped.filter(~shaped.str.contains(r"[0-9][eE][+-]?[0-9]"))
    return str(shaped[0]) if len(shaped) else None
