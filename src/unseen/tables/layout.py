"""Where the table lies in a file: its separator, its first row, its header and its end."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice, pairwise

import polars as pl

from unseen.tables.cells import as_numbers, as_text, is_gap
from unseen.tables.dates import looks_like_dates
from unseen.tables.records import parse
from unseen.tables.table import plain_name

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
_MOST_TITLE_ROWS = 30
_YEAR = re.compile(r"(19|20)[0-9]{2}")
_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt|合计|合計|итого):?", re.IGNORECASE)


def find_separator(head: str, expected: set[str]) -> str:
    """Of the marks that make the best table of a file's first lines, CleverCSV's choice."""
    merits = {mark: _merit(head, mark, expected) for mark in SEPARATORS}
    best = [mark for mark, merit in merits.items() if merit == max(merits.values())]
    if not max(merits.values())[1]:
        # One column, so any mark in it is part of a value.
        return next((mark for mark in SEPARATORS if mark not in head), ",")
    # Tabs hardly ever stand inside a value, and spaces often do.
    marks = ["\t"] if "\t" in best else [mark for mark in best if mark != " "] or best
    if len(marks) == 1:
        return marks[0]
    from clevercsv import Detector

    dialect = Detector().detect(head[: head.rfind("\n", 0, 20_000) + 1], delimiters=marks)
    return str(dialect.delimiter) if dialect and dialect.delimiter else marks[0]


def _merit(head: str, mark: str, expected: set[str]) -> tuple[bool, int]:
    """Whether the mark reveals an expected name, and how many rows it cuts to one width."""
    rows = [row for row in islice(parse(head, mark, skipinitialspace=True), 60) if any(row)]
    widths = Counter(len(row) for row in reversed(rows))
    width, count = widths.most_common(1)[0] if rows else (1, 0)
    named = named_row(rows, expected) is not None
    # Spaces stand in all kinds of text, so they must cut every row alike.
    is_table = width > 1 and (count >= len(rows) if mark == " " else 2 * count >= len(rows))
    return named and (is_table or len(widths) == 1), count * is_table


def named_row(rows: Sequence[Sequence[str]], expected: set[str]) -> int | None:
    """The row with an expected name, unless that is a title, or a value that recurs below."""
    for position, row in enumerate(rows[:_MOST_TITLE_ROWS] if expected else ()):
        below = [other for other in rows[position + 1 :] if any(other)]
        is_title = not any(row[1:]) and any(len(other) > 1 for other in below)
        for at, cell in enumerate(row):
            recurs = (other[at : at + 1] == [cell] for other in below)
            if plain_name(cell) in expected and not is_title and not any(recurs):
                return position
    return None


def first_row(rows: Sequence[Sequence[str]]) -> int:
    """The position of the first row that is no title: it fills about as many cells as the rest."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = Counter(count for count in reversed(filled) if count).most_common(1)[0][0]
    width = Counter(len(row) for row in reversed(rows) if row).most_common(1)[0][0]
    for position, (row, count) in enumerate(zip(rows, filled, strict=True)):
        # A header may leave its first cell empty, above the rows' numbers.
        numbered = count == usual - 1 > 0 and len(row) == width and not row[0].strip()
        is_sparse_data = len(row) == width and count and as_numbers(pl.Series(row)).count() == count
        if (
            count >= usual
            or numbered
            or is_sparse_data
            or (count > max(1, usual // 2) and len(row) >= width - 1)
        ):
            return position
    return 0


def is_header(first: Sequence[str], body: Sequence[Sequence[str]]) -> bool:
    """A first row is data if each of its cells could stand in the column below it."""
    body = [row for row in body if len(row) == len(first)]
    top = as_text(pl.Series(first, dtype=pl.String))
    top_is_number, top_is_gap = as_numbers(top).is_not_null(), is_gap(top)
    if not body or _numbers_name_columns(first, body):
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


def _numbers_name_columns(first: Sequence[str], body: Sequence[Sequence[str]]) -> bool:
    """Columns named 0, 1, 2; or by rising years, above values that are not all years."""
    cells = [cell.strip() for cell in first]
    if len(cells) >= 3 and cells == [str(position) for position in range(len(cells))]:
        return True
    at = [position for position, cell in enumerate(cells) if _YEAR.fullmatch(cell)]
    rising = len(at) >= 2 and all(cells[one] < cells[other] for one, other in pairwise(at))
    years_below = sum(bool(_YEAR.fullmatch(row[each].strip())) for row in body for each in at)
    return rising and 10 * years_below <= len(body) * len(at)


def ends_in_total(cells: pl.DataFrame) -> bool:
    """Whether the last row calls itself a total, and holds the sum of some column."""
    words = (cell for cell in cells.row(-1) if isinstance(cell, str)) if cells.height > 2 else ()
    if not any(_TOTAL.fullmatch(word.strip()) for word in words):
        return False
    columns = (as_numbers(column, mark) for column in cells for mark in ".,")
    return any(map(_ends_in_sum, columns))


def _ends_in_sum(numbers: pl.Series) -> bool:
    last, others = numbers[-1], numbers.head(-1)
    return bool(last and (others != 0).sum() > 1 and math.isclose(last, others.sum(), rel_tol=1e-3))
