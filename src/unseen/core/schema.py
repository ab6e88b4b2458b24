"""How a table is written, and how its columns are to be read."""

import codecs
from dataclasses import dataclass, fields
from enum import StrEnum
from typing import Any, Literal

from unseen.core.errors import UnseenError, one_of

ENGINES = ("local", "spark")
WORKBOOK, JSON_LINES = ".xlsx", (".jsonl", ".ndjson", ".json")
_SPELLED_MARKS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


class DateOrder(StrEnum):
    DAY_FIRST = "dmy"
    MONTH_FIRST = "mdy"


def checked_date_order(given: object) -> DateOrder | None:
    return None if given is None else DateOrder(one_of("date order", given, [*DateOrder]))


@dataclass(frozen=True)
class Column:
    """`decimal` and `date_order` settle what one cell cannot: 1,234 and 01/02/2020.

    An image column holds paths, and `embedding` names the network that describes its pictures.
    A sparse column holds a whole row of a sparse matrix that is so `wide`. `words` are
    categories, such as None, that would be gaps in another column.
    """

    name: str
    kind: Literal["number", "date", "text", "image", "sparse"]
    decimal: str = "."
    date_order: DateOrder | None = None
    embedding: str | None = None
    wide: int | None = None
    words: tuple[str, ...] = ()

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

    @staticmethod
    def of(options: dict[str, Any]) -> Reading:
        """From those of the options that are about reading."""
        sheet, encoding, separator, header, decimal = (options.get(f.name) for f in fields(Reading))
        return Reading(
            None if sheet is None else str(sheet),
            encoding and _checked_encoding(encoding),
            separator and _checked_separator(separator),
            None if header is None else _checked_header(header),
            decimal and one_of("decimal mark", _SPELLED_MARKS.get(decimal, decimal), (".", ",")),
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
