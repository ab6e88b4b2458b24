"""A study's columns in a later file, which may spell its numbers and dates in another way.

The study's reading holds, unless the file's own cells rule it out.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from unseen.core.schema import Column, DateOrder
from unseen.tables.cells import MISSING_WORDS, as_numbers, present
from unseen.tables.date_orders import coherent_order, possible_orders
from unseen.tables.numbers import ambiguous_number, evident_decimal


def as_written_in(
    cells: pl.DataFrame, columns: Sequence[Column], separator: str | None
) -> list[Column]:
    written = [each for each in columns if each.is_plain and cells[each.name].dtype == pl.String]
    marks = {c: _shown_mark(cells[c.name], c) for c in written if c.kind != "date"}
    orders = {c: _order(cells[c.name], c) for c in written if c.kind == "date"}
    # What one column shows to have changed in the file holds for those that show nothing.
    new_mark = next((mark for c, mark in marks.items() if mark and mark != c.decimal), None)
    new_order = next((order for c, order in orders.items() if order != c.date_order), None)

    def reread(column: Column) -> Column:
        if column in marks:
            mark = marks[column] or new_mark or _usual_mark(cells[column.name], column, separator)
            return replace(column, decimal=mark)
        if column in orders:
            is_open = orders[column] == column.date_order
            is_changed = is_open and new_order in possible_orders(cells[column.name])
            return replace(column, date_order=new_order if is_changed else orders[column])
        return column

    return [*map(reread, columns)]


def _shown_mark(cells: pl.Series, column: Column) -> str | None:
    if column.decimal == "." and not cells.str.contains(r",|\..*\.").any():
        # Most columns of most files, which need no closer look.
        return "." if cells.str.contains(r"\.([0-9]{1,2}|[0-9]{4,})$|^-?0\.").any() else None
    mark = evident_decimal(cells)
    return None if mark == "?" else mark


def _usual_mark(cells: pl.Series, column: Column, separator: str | None) -> str:
    """A mark that the study has met means what it meant. Another goes by the file's separator."""
    if column.decimal == "." and separator != ";":
        return "."
    cell = ambiguous_number(cells)
    if cell is None or column.decimal in cell or (column.thousands and column.thousands in cell):
        return column.decimal
    return "," if separator == ";" else "."


def _order(cells: pl.Series, column: Column) -> DateOrder | None:
    possible = possible_orders(cells)
    own = DateOrder.DAY_FIRST if column.is_order_assumed else column.date_order
    return column.date_order if own in possible or not possible else coherent_order(cells)


def as_kept(
    cells: pl.DataFrame,
    fresh: Sequence[Column],
    stored: Mapping[str, Column],
    separator: str | None,
) -> list[Column]:
    """The columns of a study's data when it is split again. The rows' keys depend on them."""
    known = [replace(stored[each.name], name=each.name) for each in fresh if each.name in stored]
    reread = {each.name: each for each in as_written_in(cells, known, separator)}
    return [
        _kept(cells[each.name], each, stored[each.name], reread[each.name])
        if each.name in stored
        else each
        for each in fresh
    ]


def _kept(cells: pl.Series, fresh: Column, stored: Column, reread: Column) -> Column:
    is_older = stored.reading_version < fresh.reading_version
    if stored.kind != fresh.kind:
        are_numbers = as_numbers(present(cells)).is_not_null().all()
        stays_number = (stored.kind, fresh.kind) == ("number", "date") and are_numbers
        stays_text = (
            is_older and (stored.kind, fresh.kind) == ("text", "number") and not are_numbers
        )
        return reread if stays_number or stays_text else fresh
    if is_older:
        was_day_first = not stored.date_order and DateOrder.DAY_FIRST in possible_orders(cells)
        return replace(reread, date_order=None) if was_day_first else reread
    if fresh.kind == "date":
        order, first_year = reread.date_order or fresh.date_order, stored.first_year
        return replace(fresh, date_order=order, first_year=first_year or fresh.first_year)
    # Other categories would make another model of the same rows.
    words = tuple(
        dict.fromkeys((*stored.words, *(w for w in fresh.words if w.lower() not in MISSING_WORDS)))
    )
    return replace(fresh, decimal=reread.decimal, words=words, unit=stored.unit or fresh.unit)
