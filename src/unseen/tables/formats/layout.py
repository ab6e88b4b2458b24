"""Where the table lies in a file: its separator, its first row, its header and its end."""

import io
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise

import numpy as np
import polars as pl

from unseen.core.arrays import Ints
from unseen.core.errors import UnseenError, counted
from unseen.tables.cells import as_numbers, as_text, is_missing
from unseen.tables.dates import looks_like_dates
from unseen.tables.formats.records import parse
from unseen.tables.formats.totals import Batches, summary_rows
from unseen.tables.table import Table, plain_name

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
HEAD_ROWS = 200
_EMPTY, _REPEAT = "{}", "{} of the header"
_UNITS = "the row below the header, which has words above all the numbers"
_SUMMARY = "{} of totals or means"
_MOST_TITLE_ROWS = 30
_YEAR = re.compile(r"(19|20)[0-9]{2}")


@dataclass(frozen=True)
class Top:
    """The position of a table's first row, whether that is a header, and what was assumed."""

    start: int
    has_header: bool
    notes: tuple[str, ...] = ()


def expected_names(hints: Iterable[str]) -> set[str]:
    """The hints that are names, and not positions."""
    return {name for name in map(plain_name, hints) if not re.fullmatch(r"last|\d{1,3}", name)}


def find_top(
    rows: Sequence[Sequence[str]], expected: set[str], given: int | None, name: str
) -> Top:
    """`given` is the header's position from 1, or 0 for none."""
    if given:
        if given > len(rows) or not any(rows[given - 1]):
            raise UnseenError("bad-option", f"{name} has no header in row {given}. Check --header.")
        return Top(given - 1, True)
    if given is None and (named := named_row(rows, expected)) is not None:
        return Top(named, True)
    start = _first_row(rows)
    has_header = given is None and _is_header(rows[start], rows[start + 1 :])
    if has_header is None:
        return Top(start, True, ("The first row is taken for the header; undo: --header none.",))
    if has_header or given is not None:
        return Top(start, has_header)
    note = f"The first row looks like data: columns go by position; undo: --header {start + 1}."
    return Top(start, False, (note,))


def only_records(table: Table) -> Table:
    skipped = no_records(table.cells, table.format.header, is_last=True)
    if not skipped:
        return table
    kept = ~np.isin(np.arange(len(table)), np.concatenate([*skipped.values()]))
    notes = skipped_notes({kind: len(rows) for kind, rows in skipped.items()})
    return replace(table.only(kept), notes=(*table.notes, *notes))


def no_records(
    cells: pl.DataFrame, is_below_header: bool, is_last: bool, earlier: Batches | None = None
) -> dict[str, Ints]:
    """The positions of empty rows, repeats of the header, a row of units, and closing totals.

    `earlier` gives the records of a long table that came before these cells.
    """
    is_empty = _empty_rows(cells)
    found = {_EMPTY: is_empty.arg_true(), _REPEAT: _repeats_the_header(cells).arg_true()}
    if is_below_header and _starts_with_units(cells.head(HEAD_ROWS)):
        found[_UNITS] = pl.Series([0])
    if is_last:
        filled = cells.filter(~is_empty) if is_empty.any() else cells
        count = summary_rows(filled, earlier)
        found[_SUMMARY] = (~is_empty).arg_true().tail(count)
    return {kind: rows.to_numpy().astype(np.intp) for kind, rows in found.items() if len(rows)}


def skipped_notes(counts: Mapping[str, int]) -> tuple[str, ...]:
    spelled = {_EMPTY: "empty row", _REPEAT: "repeat", _SUMMARY: "closing row"}
    return tuple(
        f"Skipped {kind.format(counted(n, spelled.get(kind, '')))}." for kind, n in counts.items()
    )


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
    rows = [
        row
        for row in islice(parse(io.StringIO(head, newline=""), mark, skipinitialspace=True), 60)
        if any(row)
    ]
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


def _first_row(rows: Sequence[Sequence[str]]) -> int:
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


def _is_header(first: Sequence[str], body: Sequence[Sequence[str]]) -> bool | None:
    """A first row is data if each cell could stand in the column below it. None for no sign."""
    body = [row for row in body if len(row) == len(first)]
    top = as_text(pl.Series(first, dtype=pl.String))
    top_is_number, top_is_missing = as_numbers(top).is_not_null(), is_missing(top)
    if not body or _numbers_name_columns(first, body):
        return bool(body) or not top_is_number.any()
    like_data = unseen_words = 0
    for position, cells in enumerate(zip(*body, strict=True)):
        if top_is_missing[position]:
            continue
        below = as_text(pl.Series(cells, dtype=pl.String))
        below = below.filter(~is_missing(below))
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
    return like_data <= unseen_words if like_data or unseen_words else None


def _numbers_name_columns(first: Sequence[str], body: Sequence[Sequence[str]]) -> bool:
    """Columns named 0, 1, 2; or by rising years, above values that are not all years."""
    cells = [cell.strip() for cell in first]
    if len(cells) >= 3 and cells == [str(position) for position in range(len(cells))]:
        return True
    at = [position for position, cell in enumerate(cells) if _YEAR.fullmatch(cell)]
    rising = len(at) >= 2 and all(cells[one] < cells[other] for one, other in pairwise(at))
    years_below = sum(bool(_YEAR.fullmatch(row[each].strip())) for row in body for each in at)
    return rising and 10 * years_below <= len(body) * len(at)


def _starts_with_units(head: pl.DataFrame) -> bool:
    """Whether the first row has nothing that recurs, and words above two columns of numbers."""
    if head.height < 6:
        return False
    first = as_text(pl.Series([str(cell or "") for cell in head.row(0)]))
    worded = [head.to_series(at) for at in (~is_missing(first)).arg_true()]
    if as_numbers(first).count() or any(cells.dtype != pl.String for cells in worded):
        return False
    above_numbers = sum(0 < as_numbers(cells[1:]).count() == cells[1:].count() for cells in worded)
    # A dash is the unit of a plain number.
    has_only_units = above_numbers == len(worded) and above_numbers + (first == "-").sum() > 1
    return (above_numbers > 1 or has_only_units) and not any(
        cells[0] in cells[1:] for cells in worded
    )


def _repeats_the_header(cells: pl.DataFrame) -> pl.Series:
    """As it does where files were put end to end."""
    repeats = pl.repeat(
        cells.width > 1 and {*cells.dtypes} == {pl.String}, cells.height, eager=True
    )
    for column in cells:
        if repeats.any() and not column.name.startswith("column_"):
            repeats &= column.str.strip_chars(" \t\ufeff").eq_missing(column.name)
    return repeats & any(not name.startswith("column_") for name in cells.columns)


def _empty_rows(cells: pl.DataFrame) -> pl.Series:
    empty = pl.repeat(True, cells.height, eager=True)
    for column in sorted(cells, key=lambda column: column.dtype == pl.String):
        if not empty.any():
            break
        is_text = column.dtype == pl.String
        empty &= (column.str.strip_chars() == "").fill_null(True) if is_text else column.is_null()
    return empty
