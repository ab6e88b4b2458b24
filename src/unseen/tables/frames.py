"""pandas, Polars, Arrow and NumPy data in, and the same kinds back out."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl
from narwhals import dependencies

from unseen.core.arrays import Ints
from unseen.core.errors import UnseenError, first_line
from unseen.core.schema import TableFormat
from unseen.tables.table import Table, column_names


@dataclass(frozen=True, kw_only=True)
class FrameTable(Table):
    """A table that the caller holds. `native` is a snapshot, safe from the caller's later edits."""

    native: Any = field(repr=False)

    def native_rows(self, rows: Ints, without: tuple[str, ...] = ()) -> Any:
        """Rows as the caller's kind of table, with its index."""
        kept = [at for at, name in enumerate(self.cells.columns) if name not in without]
        if isinstance(self.native, np.ndarray):
            return self.native[rows][:, kept]
        if dependencies.is_pandas_dataframe(self.native):
            return self.native.iloc[rows, kept]
        return nw.from_native(self.native, eager_only=True)[rows, kept].to_native()

    def are_values(self, target: Any) -> bool:
        """Whether a target is one value a row, as scikit-learn's y is, and not a name."""
        if isinstance(target, list | tuple):
            return len(target) == len(self) and not set(map(str, target)) <= {*self.cells.columns}
        is_names = dependencies.is_pandas_index(target) or getattr(target, "ndim", 1) == 0
        return hasattr(target, "shape") and not is_names

    def in_order_of(self, given: Any, rows: Callable[[], Any]) -> Any:
        """Put predictions in the rows' order, if their pandas index has the rows' labels."""
        if not (hasattr(given, "iloc") and dependencies.is_pandas_dataframe(self.native)):
            return given
        wanted = rows().index
        is_default = list(given.index) == list(range(len(given)))
        same_labels = given.index.is_unique and set(given.index) == set(wanted)
        return given.loc[wanted] if same_labels and not is_default else given

    def native_with(self, added: pl.DataFrame) -> Any:
        """The caller's table with more columns."""
        if dependencies.is_pandas_dataframe(self.native):
            return self.native.assign(**{column.name: column.to_numpy() for column in added})
        frame = nw.from_native(self.native, eager_only=True)
        columns = (nw.new_series(c.name, c.to_list(), backend=frame.implementation) for c in added)
        return frame.with_columns(*columns).to_native()


def from_frame(data: Any, name: str = "the table") -> FrameTable:
    if isinstance(data, pl.LazyFrame):
        data = data.collect()
    if isinstance(data, dict):
        data = _checked(lambda: pl.DataFrame(data, strict=False), name)
    elif isinstance(data, list | tuple):
        data = np.array(data, dtype=object)
    header = True
    if isinstance(data, np.ndarray) and data.ndim == 2:
        data, header = data.copy(), False
        names, columns = [""] * data.shape[1], [as_series(column) for column in data.T]
    elif dependencies.is_pandas_dataframe(data):
        data = data.copy()
        names, columns = [*map(str, data.columns)], [as_series(each) for _, each in data.items()]
    elif isinstance(data, pl.DataFrame) or dependencies.is_pyarrow_table(data):
        frame = pl.DataFrame(data).clone()
        data = frame if isinstance(data, pl.DataFrame) else data
        names, columns = frame.columns, [supported(column) for column in frame]
    else:
        raise UnseenError(
            "unknown-format",
            f"cannot read a table from this {type(data).__name__}. Give a path, a pandas, Polars "
            "or Arrow table, or a NumPy array with rows and columns.",
        )
    cells = pl.DataFrame(dict(zip(column_names(names), columns, strict=True)))
    return FrameTable(name, cells, TableFormat(header=header), native=data)


def with_target(table: FrameTable, target: Any) -> tuple[FrameTable, list[str]]:
    """The table with the target's values as its last columns, and their names."""
    if len(getattr(target, "shape", ())) == 2:
        added = from_frame(target).cells
        if not hasattr(target, "columns"):
            added.columns = [f"target_{position}" for position in range(1, added.width + 1)]
    else:
        added = as_series(target).to_frame(str(getattr(target, "name", None) or "target"))
    if added.height != len(table) or set(added.columns) & set(table.cells.columns):
        raise UnseenError(
            "bad-target",
            "the target's values need one row for each of the table's, and a name that the table "
            "does not have. If the table holds the target, give that column's name.",
        )
    if isinstance(table.native, np.ndarray):
        values = added.to_numpy()
        kind = None if values.dtype.kind in "biuf" else object
        native = np.hstack([table.native, values], dtype=kind)
    else:
        native = table.native_with(added)
    return replace(table, cells=table.cells.hstack(added), native=native), added.columns


def as_series(values: Any) -> pl.Series:
    """One column, from any kind of sequence. pandas needs no PyArrow for it."""
    if isinstance(values, pl.Series):
        return supported(values)
    if dependencies.is_pandas_series(values) or dependencies.is_pandas_index(values):
        plain = isinstance(values.dtype, np.dtype) and values.dtype.kind != "O"
        values = values.to_numpy() if plain else values.to_numpy(dtype=object, na_value=None)
    array = values if isinstance(values, np.ndarray) else np.asarray(values, dtype=object)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise UnseenError("bad-shape", f"expected one value a row, not the shape {array.shape}.")
    if array.dtype.kind in "Mm" and np.datetime_data(array.dtype)[0] not in ("ms", "us", "ns"):
        array = array.astype(f"{array.dtype.kind}8[us]")
    if array.dtype.kind != "O":
        return supported(_checked(lambda: pl.Series(array), "the column"))
    items = [
        None if isinstance(item, float) and item != item else _plain(item)
        for item in array.tolist()
    ]
    kinds = {type(item) for item in items} - {type(None)}
    if len(kinds) > 1 and not kinds <= {int, float}:
        items = [item if item is None else str(item) for item in items]
    return supported(_checked(lambda: pl.Series(items, strict=False), "the column"))


def _plain(item: object) -> object:
    return item.item() if isinstance(item, np.number | np.bool_ | np.str_) else item


def supported(cells: pl.Series) -> pl.Series:
    """The column in a type that the other modules know: a number, a moment, a flag or text."""
    dtype = cells.dtype
    if dtype.is_numeric() or dtype in (pl.String, pl.Boolean, pl.Date, pl.Datetime):
        return cells
    if dtype == pl.Duration:
        return cells.dt.total_microseconds() / 1e6
    if dtype.is_nested() or dtype in (pl.Object, pl.Binary):
        text = [item if item is None else str(item) for item in cells.to_list()]
        return pl.Series(cells.name, text, dtype=pl.String)
    return cells.cast(pl.String)


def _checked(build: Any, name: str) -> Any:
    try:
        return build()
    except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError) as error:
        raise UnseenError(
            "unknown-format", f"cannot read {name} ({first_line(error)}). Give numbers or text."
        ) from error
