"""Where predictions come with columns of their rows, those show which row each is for."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from unseen.core.arrays import Floats, Hashes, Ints, dense_codes
from unseen.core.errors import UnseenError, listed
from unseen.core.schema import Column
from unseen.tables.columns import values_of
from unseen.tables.keys import hash_cells, name_weight
from unseen.tables.rereading import as_written_in

# Below this agreement row by row, a column with the same values is in another order.
_IN_ORDER = 0.8
# Rounding moves no sorted value by more than this many standard deviations.
_ROUNDING = 0.05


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
        for column, own in others:
            values = values_of(ours[column.name], column), values_of(given[column.name], own)
            if _contradicts(values[0], values[1].gather(order)):
                raise _unmatched([column.name])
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


def _contradicts(ours: pl.Series, given: pl.Series) -> bool:
    """Whether it is the same variable, perhaps rounded or scaled, and yet of other rows."""
    both = ours.is_not_null() & given.is_not_null()
    ours, given = ours.filter(both), given.filter(both)
    if min(ours.n_unique(), given.n_unique()) < 2:
        return False
    if ours.dtype == pl.String:
        is_same_kind = 2 * given.is_in(ours.unique().implode()).sum() > len(given)
        return is_same_kind and (ours == given).sum() < _IN_ORDER * len(ours)
    a, b = (each.to_physical().cast(pl.Float64).to_numpy() for each in (ours, given))
    is_rescaled = np.allclose(np.sort(_standard(a)), np.sort(_standard(b)), 0, _ROUNDING)
    is_same_kind = is_rescaled or a.min() <= np.median(b) <= a.max()
    ranks = (_standard(each.rank().to_numpy()) for each in (ours, given))
    return bool(is_same_kind and abs(np.mean(next(ranks) * next(ranks))) < _IN_ORDER)


def _standard(numbers: Floats) -> Floats:
    return (numbers - numbers.mean()) / numbers.std()


def _unmatched(names: Sequence[str]) -> UnseenError:
    return UnseenError(
        "bad-predictions",
        f"by {listed(names, 3)}, the predictions are in another order or for other rows, and "
        "cannot be matched. Keep the rows' order, or give all their columns unchanged.",
    )
