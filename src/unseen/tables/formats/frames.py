"""pandas, Polars, Arrow, NumPy and SciPy data in, and the same kinds back out."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl
from narwhals import dependencies

from unseen.core.arrays import Ints
from unseen.core.errors import UnseenError, first_line
from unseen.core.schema import Column, TableFormat
from unseen.tables.formats.sparse import WIDEST_DENSE, as_cells, is_sparse
from unseen.tables.table import Table, check_columns, column_names

# How Parquet and Arrow carry pandas' unnamed index. It labels the rows, and is not their data.
PANDAS_INDEX = pl.selectors.matches(r"^__index_level_\d+__$")


@dataclass(frozen=True, kw_only=True)
class FrameTable(Table):
    """A table that the caller holds. `native` is a snapshot, safe from the caller's later edits."""

    native: Any = field(repr=False)

    @property
    def is_array(self) -> bool:
        return isinstance(self.native, np.ndarray) or is_sparse(self.native)

    def native_rows(self, rows: Ints, without: tuple[str, ...] = ()) -> Any:
        """Rows as the caller's kind of table, with its index."""
        dropped = {self.cells.columns.index(name) for name in without}
        kept = [at for at in range(self.native.shape[1]) if at not in dropped]
        if is_sparse(self.native) and self.typed:
            # One column of the cells stands for most of the matrix.
            wide = self.native.shape[1] - self.cells.width + 1
            kept = [at for at in range(self.native.shape[1]) if at - wide + 1 not in dropped]
        if self.is_array:
            return self.native[rows][:, kept]
        if dependencies.is_pandas_dataframe(self.native):
            return self.native.iloc[rows, kept]
        return nw.from_native(self.native, eager_only=True)[rows, kept].to_native()

    def find(self, wanted: object) -> str:
        if self.typed and str(wanted) not in self.cells.columns[1:]:
            raise UnseenError(
                "no-column",
                "a wide sparse matrix has no columns to name. Give the values, as in target=y.",
            )
        return super().find(wanted)

    def are_values(self, given: Any) -> bool:
        """Whether a role is given as one value a row, like y, and not by name."""
        if isinstance(given, list | tuple):
            return len(given) == len(self) and not set(map(str, given)) <= {*self.cells.columns}
        is_names = dependencies.is_pandas_index(given) or getattr(given, "ndim", 1) == 0
        return hasattr(given, "shape") and not is_names

    def in_order_of(self, given: Any, parts: Callable[[], Iterable[Any]]) -> Any:
        """Put predictions in a part's order, if their pandas index has that part's labels."""
        if isinstance(given, dict):
            return {name: self.in_order_of(each, parts) for name, each in given.items()}
        if not (hasattr(given, "iloc") and dependencies.is_pandas_dataframe(self.native)):
            return given
        # An index that just counts says nothing about the rows.
        if list(given.index) != list(range(len(given))):
            for part in parts():
                if part is None or len(part) != len(given) or given.index.equals(part.index):
                    continue
                if _same_labels(given.index, part.index):
                    return given.loc[part.index]
                if 2 * given.index.isin(part.index).sum() > len(given):
                    raise UnseenError(
                        "bad-predictions",
                        "the predictions' index has most of the rows' labels, but not just those. "
                        "Mend it, or give .to_numpy() to match by position.",
                    )
        return given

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
    elif isinstance(data, list) and data and isinstance(data[0], dict):
        data = _checked(lambda: pl.DataFrame(data, infer_schema_length=None, strict=False), name)
    elif isinstance(data, list | tuple) and data and np.ndim(data[0]):
        data = np.array(data, dtype=object)
    if is_sparse(data) and data.ndim == 2:
        return _from_sparse(data.tocsr(copy=True), name)
    header = True
    check_columns((*getattr(data, "shape", ()), 0, 0)[1])
    if isinstance(data, np.ndarray) and data.ndim == 2:
        data, header = data.copy(), False
        names, columns = [""] * data.shape[1], [as_series(column) for column in data.T]
    elif dependencies.is_pandas_dataframe(data):
        data = data.copy()
        names, columns = [*map(str, data.columns)], [as_series(each) for _, each in data.items()]
    elif isinstance(data, pl.DataFrame) or dependencies.is_pyarrow_table(data):
        data = data.clone() if isinstance(data, pl.DataFrame) else data
        frame = pl.DataFrame(data).drop(PANDAS_INDEX)
        names, columns = frame.columns, [supported(column) for column in frame]
    else:
        raise UnseenError(
            "unknown-format",
            f"cannot read a table from this {type(data).__name__}. Give a path, a pandas, Polars "
            "or Arrow table, or an array or sparse matrix with rows and columns.",
        )
    cells = pl.DataFrame(dict(zip(column_names(names), columns, strict=True)))
    return FrameTable(name, cells, TableFormat(header=header), native=data)


def _from_sparse(matrix: Any, name: str) -> FrameTable:
    if matrix.shape[1] <= WIDEST_DENSE:
        return replace(from_frame(matrix.toarray(), name), native=matrix)
    column = Column("features", "sparse", wide=matrix.shape[1])
    cells = as_cells(matrix).to_frame(column.name)
    return FrameTable(name, cells, TableFormat(header=False), typed=(column,), native=matrix)


def _same_labels(index: Any, other: Any) -> bool:
    return bool(index.is_unique and len(index) == len(other) and set(index) == set(other))


def with_values(table: FrameTable, role: str, given: Any) -> tuple[FrameTable, list[str]]:
    """The table with a role's values as its last columns, and their names."""
    if len(getattr(given, "shape", ())) == 2:
        added = from_frame(given).cells
        if not hasattr(given, "columns"):
            added.columns = [f"{role}_{position}" for position in range(1, added.width + 1)]
    else:
        added = as_series(given).to_frame(
            column_names([str(getattr(given, "name", None) or role)])[0]
        )
    if added.height != len(table) or set(added.columns) & set(table.cells.columns):
        raise UnseenError(
            "bad-option",
            f"the {role}'s values need one row for each of the table's, and a name that the table "
            f"does not have. If the table holds the {role}, give that column's name.",
        )
    if hasattr(given, "iloc") and hasattr(table.native, "iloc"):
        index = table.native.index
        if _same_labels(given.index, index) and not given.index.equals(index):
            raise UnseenError(
                "bad-option",
                f"the {role} has the table's index in another order. Give {role}.loc[table.index] "
                f"to match by label, or {role}.to_numpy() to match by position.",
            )
    if isinstance(table.native, np.ndarray):
        values = added.to_numpy()
        kind = None if values.dtype.kind in "biuf" else object
        native = np.hstack([table.native, values], dtype=kind)
    elif is_sparse(table.native):
        from scipy.sparse import hstack

        # Such a matrix holds only numbers, so a word becomes its position among the words.
        numbers = added.with_columns(pl.selectors.string().rank("dense") - 1)
        native = hstack([table.native, numbers.to_numpy().astype(float)], "csr")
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
    if isinstance(dtype, pl.BaseExtension):
        return supported(cells.ext.storage())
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
