"""Where the table starts in a file, and whether its first row names the columns."""

import math
import re
from collections import Counter
from collections.abc import Sequence

import polars as pl

from unseen.tables.cells import as_numbers, as_text, is_gap
from unseen.tables.dates import looks_like_dates

_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt|合计|合計|итого):?", re.IGNORECASE)


def first_row(rows: Sequence[Sequence[str]]) -> int:
    """The position of the first row that is no title: it fills about as many cells as the rest."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = Counter(count for count in reversed(filled) if count).most_common(1)[0][0]
    width = Counter(len(row) for row in reversed(rows) if row).most_common(1)[0][0]
    for position, (row, count) in enumerate(zip(rows, filled, strict=True)):
        # A header may leave its first cell empty, above the rows' numbers.
        numbered = count == usual - 1 > 0 and len(row) == width and not row[0].strip()
        if count >= usual or numbered or (count > max(1, usual // 2) and len(row) >= width - 1):
            return position
    return 0


def is_header(first: Sequence[str], body: Sequence[Sequence[str]]) -> bool:
    """A first row is data if each of its cells could stand in the column below it."""
    body = [row for row in body if len(row) == len(first)]
    top = as_text(pl.Series(first, dtype=pl.String))
    top_is_number, top_is_gap = as_numbers(top).is_not_null(), is_gap(top)
    if not body or _counts_up(first):
        return bool(body) or not top_is_number.any()
    like_data = unseen_words = 0
    for position, cells in enumerate(zip(*body, strict=True)):
        if top_is_gap[position]:
            continue
        below = as_text(pl.Series(cells, dtype=pl.String))
        below = below.filter(~is_gap(below))
        if len(below) and as_numbers(below).count() >= 0.9 * len(below):
            if not top_is_number[position]:
                return True
            like_data += 1
        elif looks_like_dates(below):
            if not looks_like_dates(top.slice(position, 1)):
                return True
            like_data += 1
        elif top[position] in below:
            like_data += 1
        elif below.n_unique() <= len(below) // 5:
            unseen_words += 1
    return like_data <= unseen_words


def _counts_up(first: Sequence[str]) -> bool:
    """Columns named 0, 1, 2 or 2019, 2020, 2021, perhaps beside a few named in words."""
    numbers = [int(cell) for cell in first if cell.strip().isdecimal() and len(cell) < 9]
    if len(numbers) < max(3, len(first) - 2):
        return False
    return numbers == list(range(numbers[0], numbers[0] + len(numbers)))


def ends_in_total(cells: pl.DataFrame) -> bool:
    """Whether the last row calls itself a total, and holds the sum of some column."""
    words = (cell for cell in cells.row(-1) if isinstance(cell, str)) if cells.height > 2 else ()
    if not any(_TOTAL.fullmatch(word.strip()) for word in words):
        return False
    columns = (as_numbers(column, mark) for column in cells for mark in ".,")
    return any(
        each[-1] and math.isclose(2 * each[-1], each.sum(), rel_tol=1e-3) for each in columns
    )
