"""pandas, Polars, Arrow, NumPy and SciPy data in, and the same kinds back out."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl
from narwhals import dependencies

from unseen.core.arrays import Ints
from unseen.core.errors import UnseenError
from unseen.core.schema import Column, TableFormat
from unseen.tables.formats.series import as_series, converted, is_categorical, lossless, supported
from unseen.tables.formats.sparse import WIDEST_DENSE, as_cells, is_sparse
from unseen.tables.table import Table, check_columns, column_names, match_name

# How Parquet and Arrow carry pandas' unnamed index. It labels the rows, and is not their data.
_INDEX_LEVEL = r"^__index_level_\d+__$"
PANDAS_INDEX = pl.selectors.matches(_INDEX_LEVEL)
_DATES = ("datetime64", "datetime", "date", "period")


@dataclass(frozen=True, kw_only=True)
class FrameTable(Table):
    """A table that the caller holds. `native` is a snapshot, safe from the caller's later edits."""

    native: Any = field(repr=False)

    @property
    def is_array(self) -> bool:
        return isinstance(self.native, np.ndarray) or is_sparse(self.native)

    def native_rows(self, rows: Ints, without: tuple[str, ...] = ()) -> Any:
        """Rows as the caller's kind of table, with its index."""
        own = [name for name in self.cells.columns if name not in self.index_names]
        # Arrow's form of a pandas index is among the caller's columns, but not among the cells.
        is_arrow = not (self.is_array or dependencies.is_pandas_dataframe(self.native))
        names = nw.from_native(self.native).columns if is_arrow else own
        places = [at for at, n in enumerate(names) if not (is_arrow and re.match(_INDEX_LEVEL, n))]
        dropped = {at for at, name in zip(places, own, strict=True) if name in without}
        kept = [at for at in range(self.native.shape[1]) if at not in dropped]
        if is_sparse(self.native) and self.typed:
            # One column of the cells stands for most of the matrix.
            wide = self.native.shape[1] - self.cells.width + 1
            kept = [at for at in range(self.native.shape[1]) if at - wide + 1 not in dropped]
        if self.is_array:
            return self.native[rows][:, kept]
        if is_arrow:
            return nw.from_native(self.native, eager_only=True)[rows, kept].to_native()
        hidden = [at for at, name in _index_levels(self.native).items() if name in without]
        part = self.native.iloc[rows, kept]
        return part.reset_index(hidden, drop=True) if hidden else part

    def find(self, wanted: object) -> str:
        if self.typed and str(wanted) not in self.cells.columns[1:]:
            raise UnseenError(
                "no-column",
                "a wide sparse matrix has no columns to name. Give the values, as in target=y.",
            )
        # Positions count the columns, and not the index.
        if self.index_names and not match_name(str(wanted), self.index_names):
            return Table(self.name, self.cells[:, len(self.index_names) :], self.format).find(
                wanted
            )
        return super().find(wanted)

    def named(self, given: Any) -> Any:
        """A role, with the name of our column for a tuple that names one of pandas'."""
        if isinstance(given, tuple) and given[1:] and str(given[:9]) in self.cells.columns:
            return str(given)
        has_tuples = isinstance(given, list) and given and isinstance(given[0], tuple)
        return [*map(self.named, given)] if has_tuples else given

    def are_values(self, given: Any) -> bool:
        """Whether a role is given as one value a row, like y, and not by name."""
        if isinstance(given, list | tuple) or dependencies.is_pandas_index(given):
            return len(given) == len(self) and not set(map(str, given)) <= {*self.cells.columns}
        return hasattr(given, "shape") and getattr(given, "ndim", 1) > 0

    def in_order_of(self, given: Any, parts: Callable[[], Iterable[Any]]) -> Any:
        """Put predictions in a part's order, if their pandas index has that part's labels."""
        if isinstance(given, dict):
            return {name: self.in_order_of(each, parts) for name, each in given.items()}
        if not (hasattr(given, "iloc") and dependencies.is_pandas_dataframe(self.native)):
            return given
        if not only_counts(given.index):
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
    if isinstance(data, list) and data and all(isinstance(row, dict) for row in data):
        keys = dict.fromkeys(key for row in data for key in row)
        data = {key: [row.get(key) for row in data] for key in keys}
    if isinstance(data, dict):
        by_name = {key: lossless(items) for key, items in data.items()}
        data = converted(lambda: pl.DataFrame(by_name, strict=False), name)
    elif isinstance(data, list | tuple) and data and np.ndim(data[0]):
        data = np.array(data, dtype=object)
    if is_sparse(data) and data.ndim == 2:
        return _from_sparse(data.tocsr(copy=True), name)
    header, declared = True, []
    check_columns((*getattr(data, "shape", ()), 0, 0)[1])
    if isinstance(data, np.ndarray) and data.ndim == 2:
        data, header = data.copy(), False
        names, columns = [""] * data.shape[1], [as_series(column) for column in data.T]
    elif dependencies.is_pandas_dataframe(data):
        data = data.copy()
        names, columns = [*map(str, data.columns)], [as_series(each) for _, each in data.items()]
        declared = [str(kind) == "category" for kind in data.dtypes]
    elif isinstance(data, pl.DataFrame) or dependencies.is_pyarrow_table(data):
        data = data.clone() if isinstance(data, pl.DataFrame) else data
        frame = (data if isinstance(data, pl.DataFrame) else _from_arrow(data, name)).drop(
            PANDAS_INDEX
        )
        declared = [is_categorical(data[each]) for each in frame.columns]
        names, columns = frame.columns, [supported(column) for column in frame]
    else:
        raise UnseenError(
            "unknown-format",
            f"cannot read a table from this {type(data).__name__}. Give a path, a pandas, Polars "
            "or Arrow table, or an array or sparse matrix with rows and columns.",
        )
    cells = pl.DataFrame(dict(zip(column_names(names), columns, strict=True)))
    categorical = tuple(compress(cells.columns, declared))
    return FrameTable(name, cells, TableFormat(header=header), categorical=categorical, native=data)


def _from_arrow(table: Any, name: str) -> pl.DataFrame:
    """Polars has no 256-bit decimals, and no zone such as +05:30."""
    for at, field_ in enumerate(table.schema):
        kind = str(field_.type)
        if kind.startswith("decimal256"):
            table = table.set_column(at, field_.name, table[at].cast("string"))
        elif re.search(r"tz=[+-]\d\d:(?!00)", kind):
            table = table.set_column(
                at, field_.name, table[at].cast(f"timestamp[{field_.type.unit}]")
            )
    frame: pl.DataFrame = converted(lambda: pl.DataFrame(table), name)
    return frame


def with_index(table: FrameTable) -> FrameTable:
    """With a column for each level of a pandas index that may be a group, a time or an id."""
    is_pandas = dependencies.is_pandas_dataframe(table.native)
    if not (is_pandas and (levels := _index_levels(table.native))):
        return table
    index = table.native.index
    added = pl.DataFrame({n: as_series(index.get_level_values(at)) for at, n in levels.items()})
    cells = added.hstack(table.cells)
    return replace(table, cells=cells, index_names=tuple(added.columns))


def _index_levels(frame: Any) -> dict[int, str]:
    """By position, the names of those that have one or hold dates, and are no column as well."""
    taken = column_names(map(str, frame.columns))
    found: dict[int, str] = {}
    for at, name in enumerate(frame.index.names):
        if name is not None or frame.index.get_level_values(at).inferred_type in _DATES:
            (plain,) = column_names(["date" if name is None else str(name)])
            if not match_name(plain, [*taken, *found.values()]):
                found[at] = plain
    return found


def _from_sparse(matrix: Any, name: str) -> FrameTable:
    if matrix.shape[1] <= WIDEST_DENSE:
        return replace(from_frame(matrix.toarray(), name), native=matrix)
    column = Column("features", "sparse", wide=matrix.shape[1])
    cells = as_cells(matrix).to_frame(column.name)
    return FrameTable(name, cells, TableFormat(header=False), typed=(column,), native=matrix)


def _same_labels(index: Any, other: Any) -> bool:
    return bool(index.is_unique and len(index) == len(other) and set(index) == set(other))


def check_same_order(name: str, given: Any, other_name: str, other: Any) -> None:
    """Of two pandas objects, which would otherwise be matched by position."""
    if not given.index.equals(other.index) and _same_labels(given.index, other.index):
        raise UnseenError(
            "bad-option",
            f"{name} has the index of {other_name} in another order. Give "
            f"{name}.loc[{other_name}.index] to match by label, or {name}.to_numpy() to match by "
            "position.",
        )


def only_counts(index: Any) -> bool:
    """Such an index says nothing about the rows."""
    return bool(np.array_equal(index, np.arange(len(index))))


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
    if added.columns[0] in table.index_names and added.equals(table.frame(added.columns[:1])):
        return table, added.columns
    if added.height != len(table) or set(added.columns) & set(table.cells.columns):
        raise UnseenError(
            "bad-option",
            f"the {role}'s values need one row for each of the table's, and a name that the table "
            f"does not have. If the table holds the {role}, give that column's name.",
        )
    if hasattr(given, "iloc") and hasattr(table.native, "iloc"):
        check_same_order(role, given, "table", table.native)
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
    categorical = (*table.categorical, *(added.columns if is_categorical(given) else ()))
    cells = table.cells.hstack(added)
    return replace(table, cells=cells, categorical=categorical, native=native), added.columns
