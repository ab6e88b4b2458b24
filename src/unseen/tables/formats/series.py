"""One column from Python, in a type that the other modules know."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl
from narwhals import dependencies

from unseen.core.errors import UnseenError, first_line

_MOST_DIGITS = 38


def as_series(values: Any) -> pl.Series:
    """One column, from any kind of sequence. pandas needs no PyArrow for it."""
    if isinstance(values, pl.Series):
        return supported(values)
    if dependencies.is_pandas_series(values) or dependencies.is_pandas_index(values):
        plain = isinstance(values.dtype, np.dtype) and values.dtype.kind != "O"
        if getattr(values.dtype, "numpy_dtype", None) == np.float32:
            values = values.to_numpy(dtype=np.float32, na_value=np.nan)
        else:
            values = values.to_numpy() if plain else values.to_numpy(dtype=object, na_value=None)
    array = values if isinstance(values, np.ndarray) else np.asarray(values, dtype=object)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise UnseenError("bad-shape", f"expected one value a row, not the shape {array.shape}.")
    if array.dtype.kind in "Mm" and np.datetime_data(array.dtype)[0] not in ("ms", "us", "ns"):
        array = array.astype(f"{array.dtype.kind}8[us]")
    if array.dtype.kind != "O":
        return supported(converted(lambda: pl.Series(array), "the column"))
    items: list[Any] = [
        None if isinstance(item, float) and item != item else _plain(item)
        for item in array.tolist()
    ]
    kinds = {type(item) for item in items} - {type(None)}
    items = _spelled(items) if len(kinds) > 1 and not kinds <= {int, float} else lossless(items)
    return supported(converted(lambda: pl.Series(items, strict=False), "the column"))


def is_categorical(values: Any) -> bool:
    """Whether a pandas, Polars or Arrow column is declared to hold categories."""
    kind = str(getattr(values, "dtype", None) or getattr(values, "type", "")).lower()
    return kind.startswith(("categor", "enum", "dictionary"))


def lossless(items: Any) -> Any:
    """As text, if Polars would lose numbers that its widest type cannot hold, or panic."""
    return items if not isinstance(items, list | tuple) or _fit_one_type(items) else _spelled(items)


def _spelled(items: Sequence[Any]) -> list[str | None]:
    return [item if item is None else str(item) for item in items]


def _fit_one_type(items: Sequence[Any]) -> bool:
    kinds = set(map(type, items)) - {type(None)}
    if kinds == {int}:
        return all(abs(item or 0) < 2**127 for item in items)
    if kinds != {Decimal}:
        return Decimal not in kinds
    known = [item for item in items if item is not None]
    if not all(item.is_finite() for item in known):
        return False
    places = max(0, *(-item.as_tuple().exponent for item in known))
    return bool(places + max(0, *(item.adjusted() + 1 for item in known)) <= _MOST_DIGITS)


def _plain(item: object) -> object:
    return item.item() if isinstance(item, np.number | np.bool_ | np.str_) else item


def supported(cells: pl.Series) -> pl.Series:
    """The column in a type that the other modules know: a number, a moment, a flag or text."""
    dtype = cells.dtype
    if isinstance(dtype, pl.BaseExtension):
        return supported(cells.ext.storage())
    if dtype in (pl.Int128, pl.UInt128):
        # NumPy has no such type.
        narrow = cells.cast(pl.Int64, strict=False)
        return narrow if narrow.count() == cells.count() else cells.cast(pl.String)
    if dtype.is_numeric() or dtype in (pl.String, pl.Boolean, pl.Date, pl.Datetime):
        return cells
    if dtype == pl.Duration:
        return cells.dt.total_microseconds() / 1e6
    if dtype.is_nested() or dtype in (pl.Object, pl.Binary):
        return pl.Series(cells.name, _spelled(cells.to_list()), dtype=pl.String)
    return cells.cast(pl.String)


def converted(build: Any, name: str) -> Any:
    try:
        return build()
    except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError) as error:
        raise UnseenError(
            "unknown-format", f"cannot read {name} ({first_line(error)}). Give numbers or text."
        ) from error
