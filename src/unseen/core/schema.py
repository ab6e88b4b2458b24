"""How a table is written, and how its columns are to be read."""

from dataclasses import dataclass
from typing import Literal, cast, get_args

from unseen.core.errors import one_of

DateOrder = Literal["dmy", "mdy"]
DATE_ORDERS: tuple[str, ...] = get_args(DateOrder)


def checked_date_order(given: object) -> DateOrder | None:
    return None if given is None else cast(DateOrder, one_of("date order", given, DATE_ORDERS))


@dataclass(frozen=True)
class Column:
    """`decimal` and `date_order` settle what one cell cannot: 1,234 and 01/02/2020."""

    name: str
    kind: Literal["number", "date", "text"]
    decimal: str = "."
    date_order: DateOrder | None = None


@dataclass(frozen=True)
class TableFormat:
    """Parquet where there is no separator."""

    suffix: str = ".parquet"
    separator: str | None = None
    encoding: str = "utf-8"
    header: bool = True
