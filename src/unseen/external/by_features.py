"""Where predictions come with columns of their rows, those show which row each is for."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from unseen.core.arrays import Hashes, Ints, dense_codes
from unseen.core.errors import UnseenError, listed
from unseen.core.schema import Column
from unseen.tables.columns import values_of
from unseen.tables.keys import hash_cells, name_weight
from unseen.tables.rereading import as_written_in

# Below this agreement row by row, a column with the same values is in another order.
_IN_ORDER = 0.8


def order_by_features(
    given: pl.DataFrame, ours: pl.DataFrame, columns: Sequence[Column], separator: str | None
) -> Ints:
    """For each of our rows, the given one. Both have the `columns`; the others are predictions."""
    written = as_written_in(given, columns, separator)
    sums = np.zeros((2, len(ours)), np.uint64)
    exact, others = [], []
    for column, own in zip(columns, written, strict=True):
        pair = [hash_cells(ours[column.name], column), hash_cells(given[column.name], own)]
        if np.array_equal(*np.sort(pair)):
            sums += np.array(pair) * name_weight(column.name)
            exact.append(column.name)
        else:
            others.append((column, own))
    order: Ints = np.arange(len(ours))
    if not np.array_equal(*sums):
        order = _matched(sums[0], sums[1], given.drop(column.name for column in columns), exact)
    if 2 * len(np.unique(sums[0])) <= len(ours):
        agreements = {
            column.name: _agreement(
                values_of(ours[column.name], column), values_of(given[own.name], own).gather(order)
            )
            for column, own in others
        }
        known = {name: each for name, each in agreements.items() if each is not None}
        if known and max(known.values()) < _IN_ORDER:
            raise _unmatched([*known])
    return order


def _matched(ours: Hashes, given: Hashes, predictions: pl.DataFrame, names: list[str]) -> Ints:
    """Rows that the columns cannot tell apart must have one prediction."""
    kinds = predictions.hash_rows().to_numpy() + given
    is_clear = len(dense_codes(kinds)[1]) == len(dense_codes(given)[1])
    if not (is_clear and np.array_equal(np.sort(ours), np.sort(given))):
        raise _unmatched(names)
    order = np.empty(len(ours), np.intp)
    order[np.argsort(ours, kind="stable")] = np.argsort(given, kind="stable")
    return order


def _agreement(ours: pl.Series, given: pl.Series) -> float | None:
    """Row by row, of a column that was rounded, transformed or recoded; None if it cannot show."""
    is_known = given.is_in(ours.unique().implode()) if ours.dtype == pl.String else True
    both = (ours.is_not_null() & given.is_not_null() & is_known).fill_null(False)
    ours, given = ours.filter(both), given.filter(both)
    if min(ours.n_unique(), given.n_unique()) < 2:
        return None
    if ours.dtype == pl.String:
        return int((ours == given).sum()) / len(ours)
    return float(abs(np.corrcoef(ours.rank(), given.rank())[0, 1]))


def _unmatched(names: Sequence[str]) -> UnseenError:
    return UnseenError(
        "bad-predictions",
        f"by {listed(names, 3)}, the predictions are in another order or for other rows, and "
        "cannot be matched. Keep the rows' order, or give all their columns unchanged.",
    )
