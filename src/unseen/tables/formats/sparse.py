"""A wide sparse matrix as one column, so that it is never made dense.

A cell is the row's entries as text: a position and a value, then the next, with spaces between.
"""

from typing import Any

import numpy as np
import polars as pl

from unseen.core.errors import UnseenError

# A matrix with no more columns is an ordinary table, whose columns can be checked one by one.
WIDEST_DENSE = 200


def is_sparse(data: object) -> bool:
    return type(data).__module__.startswith("scipy.sparse")


def as_cells(matrix: Any) -> pl.Series:
    rows = matrix.tocsr().astype(float)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    if not np.isfinite(rows.data).all():
        raise UnseenError("unknown-format", "the sparse matrix has NaN or infinity. Fill those in.")
    # An entry of 0 in each row keeps a row of zeros from being taken for a missing value.
    each = np.arange(rows.shape[0])
    entries = pl.DataFrame(
        {
            "row": np.append(each, each.repeat(np.diff(rows.indptr))),
            "at": np.append(0 * each, rows.indices),
            "value": np.append(0.0 * each, rows.data),
        }
    )
    spelled = pl.format("{} {}", "at", "value").str.join(" ")
    return entries.group_by("row", maintain_order=True).agg(spelled).to_series(1)


def as_entries(cells: pl.Series) -> pl.Series:
    return cells.str.split(" ").cast(pl.List(pl.Float64))


def as_matrix(entries: pl.Series, width: int | None = None) -> Any:
    """Entries past `width` are left out."""
    from scipy.sparse import csr_array

    at, values = entries.explode(empty_as_null=False).to_numpy().reshape(-1, 2).T
    starts = np.append(0, entries.list.len().to_numpy().astype(np.intp).cumsum() // 2)
    shape = len(entries), max(int(at.max()) + 1, width or 0)
    places = at.astype(np.int32), starts.astype(np.int32)
    matrix = csr_array((values.copy(), *places), shape)[:, :width]
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix
