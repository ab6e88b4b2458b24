"""How a table is written, and how its columns are to be read."""

import codecs
from collections.abc import Mapping
from dataclasses import dataclass, fields
from enum import StrEnum
from typing import Any, Literal

from unseen.core.errors import UnseenError, one_of

# Of the rules by which a column is read. A study keeps those that it was split under.
READING_VERSION = 2
ENGINES = ("local", "spark")
WORKBOOK, JSON_LINES = ".xlsx", (".jsonl", ".ndjson", ".json")
_SPELLED_MARKS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


class DateOrder(StrEnum):
    DAY_FIRST = "dmy"
    MONTH_FIRST = "mdy"
    YEAR_FIRST = "ymd"


@dataclass(frozen=True)
class Column:
    """How a column is read. It settles what one cell cannot, also for every later file."""

    name: str
    kind: Literal["number", "date", "text", "image", "sparse"]
    decimal: str = "."
    date_order: DateOrder | None = None
    # The network that describes an image column's pictures.
    embedding: str | None = None
    # A sparse column holds whole rows of a matrix that is so wide.
    wide: int | None = None
    # Categories that stay as written, and would be missing (None) or merged (Aa, 1.10) elsewhere.
    words: tuple[str, ...] = ()
    # The thousands mark, if the cells had one.
    thousands: str | None = None
    # What follows the numbers, in lower case; "" where that is a multiplier, as in 12k.
    unit: str | None = None
    # The currency's sign, if the cells had one.
    currency: str | None = None
    # The value of 1%: 0.01 in a column of fractions.
    percent: float = 1
    # Whether the numbers could be a spreadsheet's serial days.
    may_count_days: bool = False
    # Whether dates were read day first for want of a sign.
    is_order_assumed: bool = False
    # The start of the hundred years in which two-digit years lie, if that is not the usual one.
    first_year: int | None = None
    # The level of white in pictures of more than 8 bits; without it, each one's brightest.
    white: float | None = None
    reading_version: int = 1

    @property
    def is_plain(self) -> bool:
        """Whether a cell is one value, which the checks can compare with another."""
        return self.kind in ("number", "date", "text")


@dataclass(frozen=True)
class TableFormat:
    """Text where there is a separator; else what the suffix says.

    With `folders`, a part is a folder of images, and its file lists them.
    """

    suffix: str = ".parquet"
    separator: str | None = None
    encoding: str = "utf-8"
    header: bool = True
    sheet: str | None = None
    folders: bool = False


@dataclass(frozen=True)
class Reading:
    """What a user says of a file, so that it is not found out. A `header` of 0 is none."""

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header: int | None = None
    decimal: str | None = None
    date_order: DateOrder | None = None

    @staticmethod
    def parse(options: Mapping[str, Any]) -> Reading:
        """From those of the options that are about reading."""
        sheet, encoding, separator, header, decimal, order = (
            options.get(each.name) for each in fields(Reading)
        )
        return Reading(
            None if sheet is None else str(sheet),
            encoding and _checked_encoding(encoding),
            separator and _checked_separator(separator),
            None if header is None else _checked_header(header),
            decimal and one_of("decimal mark", _SPELLED_MARKS.get(decimal, decimal), (".", ",")),
            None if order is None else DateOrder(one_of("date order", order, [*DateOrder])),
        )


def _checked_encoding(name: str) -> str:
    try:
        # Python deprecates looking up a name that is not ASCII.
        b"a".decode(str.encode(name, "ascii").decode(), "ignore")
    except LookupError, TypeError, ValueError:
        raise UnseenError(
            "bad-option", f'no encoding "{name}". Give one such as utf-8, cp1252 or gbk.'
        ) from None
    return codecs.lookup(name).name


def _checked_separator(given: object) -> str:
    mark = _SPELLED_MARKS.get(str(given).lower(), str(given))
    if len(mark.encode()) != 1 or mark in '"\r\n\0':
        raise UnseenError(
            "bad-option", f"the separator cannot be {given!r}. Give one mark, such as ; or tab."
        )
    return mark


def _checked_header(given: object) -> int:
    spelled = {"none": "0", "false": "0", "true": "1"}.get(str(given).lower(), str(given))
    if not (spelled.isascii() and spelled.isdecimal() and len(spelled) < 9):
        raise UnseenError(
            "bad-option", f"--header cannot be {given!r}. Give its row's number from 1, or none."
        )
    return int(spelled)
