"""What was assumed in reading a table's cells, in words."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import polars as pl

from unseen.core.errors import counted, listed
from unseen.core.schema import READING_VERSION, Column, DateOrder
from unseen.tables.cells import as_numbers, holds_sentences, present, spread_sample
from unseen.tables.columns import Strays, variants_of
from unseen.tables.date_orders import date_ambiguity, possible_orders
from unseen.tables.dates import as_dates
from unseen.tables.numbers import (
    ambiguous_number,
    currencies,
    evident_decimal,
    number_and_unit,
    numbers_of,
)

_MOST_OF_A_KIND = 3


def stray_notes(found: Strays) -> Iterator[str]:
    for column, (count, example) in found.items():
        yield (
            f'"{column.name}" holds {column.kind}s; {counted(count, "cell")} such as '
            f"{listed([example])} counted as missing."
        )


def decimal_notes(
    cells: pl.DataFrame, columns: Iterable[Column], separator: str | None
) -> Iterator[str]:
    """Where nothing in the table shows whether 1,234 is above a thousand."""
    note = None
    for column in columns:
        if column.kind == "number" and cells[column.name].dtype == pl.String:
            sample = spread_sample(cells[column.name])
            if not sample.str.contains("[.,]").any():
                continue
            if (mark := evident_decimal(sample)) in (".", ","):
                return
            is_unusual = mark or column.decimal == "," or separator == ";"
            if not note and is_unusual and (cell := ambiguous_number(sample)):
                value = numbers_of(pl.Series([cell]), column)[0]
                other = "." if column.decimal == "," else ","
                note = (
                    f'In "{column.name}", "{cell}" is read as {value:.12g}; undo: --decimal {other}'
                )
    yield from filter(None, [note])


def reading_notes(cells: pl.DataFrame, columns: Sequence[Column]) -> Iterator[str]:
    """Of many columns that call for the same note, the first few get it."""
    for kind, note in (("number", _of_numbers), ("date", _of_dates), ("text", _of_spellings)):
        notes = (note(cells[each.name], each) for each in columns if each.kind == kind)
        yield from islice(filter(None, notes), _MOST_OF_A_KIND)


def _of_numbers(cells: pl.Series, column: Column) -> str | None:
    if cells.dtype != pl.String or column.reading_version < 2:
        return None
    if column.unit is None and cells.cast(pl.Float64, strict=False).count() == cells.count():
        return None
    some = present(spread_sample(cells))
    some = some.filter(as_numbers(some).is_null() & numbers_of(some, column).is_not_null()).head(1)
    if some.is_empty():
        return None
    return f'In "{column.name}", {listed(some)} is read as {numbers_of(some, column)[0]:.12g}.'


def _of_dates(cells: pl.Series, column: Column) -> str | None:
    if column.is_order_assumed and (ambiguity := date_ambiguity(cells, column)):
        return f"The day is taken to come first, but {ambiguity}"
    some = present(spread_sample(cells)) if not cells.dtype.is_temporal() else cells.clear()
    # Few would read 17/08/13 year first, so that reading is news only where it was chosen.
    others = {*possible_orders(cells)} - {column.date_order, DateOrder.YEAR_FIRST}
    is_inferred = column.date_order and others
    if some.is_empty() or not (is_inferred or column.first_year or as_numbers(some).count()):
        return None
    first = some.gather(as_dates(some, column).arg_sort(nulls_last=True)[:1])
    if (moment := as_dates(first, column)[0]) is None:
        return None
    undo = "; for another order, --date-order" if is_inferred else ""
    return f'In "{column.name}", {listed(first)} is read as {moment:%Y-%m-%d}{undo}.'


def _of_spellings(cells: pl.Series, column: Column) -> str | None:
    is_current = column.reading_version == READING_VERSION
    if cells.dtype != pl.String or not is_current or holds_sentences(spread_sample(cells)):
        return None
    variants = [each for each in variants_of(cells) if len(max(each, key=len)) < 40]
    if apart := next((each for each in variants if each.keys() <= {*column.words}), None):
        return f'In "{column.name}", {listed(sorted(apart))} are different values.'
    if variants:
        others = f", as are {counted(len(variants) - 1, 'more such set')}" if variants[1:] else ""
        return f'In "{column.name}", {listed(sorted(variants[0]))} are one value{others}.'
    some = present(spread_sample(cells))
    if len(some) and some.str.contains("^[^a-zA-Z]?[0-9]").all() and some.n_unique() > 20:
        units = currencies(some).fill_null(number_and_unit(some)[1])
        if (units != "").all() and 1 < units.n_unique() <= _MOST_OF_A_KIND:
            return (
                f'"{column.name}" mixes the units {listed(units.unique().sort())}, so it is read '
                "as categories. Convert it to one unit."
            )
    return None
