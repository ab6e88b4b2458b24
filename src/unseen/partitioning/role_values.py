"""The columns that have roles, as the arrays that the kernels take."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from unseen.core.arrays import Array, Floats, Hashes, Ints, Mask, dense_codes, mix
from unseen.core.design import PART_WORDS
from unseen.core.errors import UnseenError, counted, listed
from unseen.core.schema import Column
from unseen.splitting.reasons import NO_PART
from unseen.splitting.strata import Stratifier, holds_classes
from unseen.splitting.units import UNLINKED
from unseen.tables.cells import as_labels, as_numbers, except_for, folded, per_distinct
from unseen.tables.columns import strays, values_of
from unseen.tables.date_orders import date_ambiguity, is_in_one_order
from unseen.tables.keys import hash_cells, hash_labels
from unseen.tables.numbers import numbers_of
from unseen.tables.spellings import numbered_apart
from unseen.tables.target import UNKNOWN_LABEL, class_codes, classes_of
from unseen.tasks.base import Task

_PART_WORDS = PART_WORDS | {"unused": NO_PART}


def group_hashes(cells: pl.Series, column: Column) -> Hashes:
    """A hash of each row's group, and 0 for a row with none."""
    if column.kind == "date":
        return hash_cells(cells, column)

    def hashes(some: pl.Series) -> pl.Series:
        labels = as_labels(some, column.words)
        return pl.Series(hash_labels(except_for(column.words, labels, folded(labels))))

    return per_distinct(cells, hashes).to_numpy()


def series_hashes(cells: pl.DataFrame, columns: Sequence[Column], rows: int) -> Hashes:
    """The same for the rows of one series, in any part. With no columns, all are of one."""
    hashes = np.zeros(rows, np.uint64)
    for column in columns:
        hashes = mix(hashes + group_hashes(cells[column.name], column))
    return hashes


def link_of(hashes: Hashes) -> Ints:
    return np.where(hashes == 0, UNLINKED, dense_codes(hashes)[0])


def as_ids(cells: pl.Series) -> pl.Series:
    return as_labels(cells, numbered_apart(cells))


def id_hashes(cells: pl.Series) -> Hashes:
    labels = as_ids(cells)
    if labels.null_count():
        fault = f"is empty in {counted(labels.null_count(), 'row')}. Fill it in, or leave --id out"
    elif labels.n_unique() < len(labels):
        twice = listed(labels.filter(labels.is_duplicated()).head(1))
        fault = f"has {twice} more than once. If those rows belong together, give it as --group"
    else:
        return hash_labels(labels)
    raise UnseenError("bad-id", f'the id "{cells.name}" {fault}.')


def time_values(cells: pl.Series, column: Column, only_order: bool = False) -> tuple[Array, Mask]:
    """Numbers or moments, and which rows have one. With `only_order`, distances may be off."""
    if column.kind == "text":
        text = cells.cast(pl.String)
        example = listed(strays(text, as_numbers(text)).head(1))
        raise UnseenError(
            "bad-time",
            f'the time "{column.name}" holds neither dates nor numbers ({example}). Write its '
            "dates as 2020-01-31, or give --time @row for the file's order.",
        )
    if (ambiguity := date_ambiguity(cells, column)) and not (
        only_order and is_in_one_order(cells, column)
    ):
        raise UnseenError("ambiguous-date", ambiguity)
    values = values_of(cells, column)
    is_exact = column.kind == "number" and cells.dtype.is_integer() and not cells.null_count()
    exact = cells if is_exact else values
    return exact.to_numpy(), values.is_not_null().to_numpy()


def weight_values(cells: pl.Series, column: Column) -> Floats:
    weights = numbers_of(cells, column).to_numpy()
    if unfit := np.count_nonzero(~(weights >= 0)):
        raise UnseenError(
            "bad-weight",
            f'the weight "{column.name}" is missing, negative or no number in '
            f"{counted(int(unfit), 'row')}. Give every row a weight of 0 or more.",
        )
    return weights


def recorded_parts(cells: pl.Series) -> Ints:
    codes = class_codes(cells, list(_PART_WORDS))
    if (codes == UNKNOWN_LABEL).any():
        raise UnseenError(
            "bad-part",
            f'"{cells.name}" holds {listed(cells.filter(codes == UNKNOWN_LABEL).head(1))}, which '
            "names no part. Write train, validation or test.",
        )
    return np.array([*_PART_WORDS.values(), NO_PART], np.int8)[codes]


def stratifier(cells: pl.Series, column: Column) -> Stratifier:
    if column.kind == "text":
        return Stratifier(class_codes(cells, classes_of(cells)[0]), True)
    numbers = values_of(cells, column).to_physical().cast(pl.Float64).to_numpy()
    return Stratifier(numbers, holds_classes(numbers))


def stratifiers(
    cells: pl.DataFrame,
    columns: Sequence[Column],
    target: Sequence[str],
    task: Task | None,
    y_true: Array,
) -> list[Stratifier]:
    """A stratifier for each column; the target's follows the task."""
    found = [stratifier(cells[each.name], each) for each in columns if each.name not in target]
    if task and len(found) < len(columns):
        found.insert(0, Stratifier(y_true, task.has_classes))
    return found
