"""From a column's cells to a few named subgroups."""

from datetime import datetime

import numpy as np
import polars as pl

from unseen.core.arrays import Ints
from unseen.core.errors import UnseenError
from unseen.core.schema import Column
from unseen.tables.cells import as_labels, except_for, folded
from unseen.tables.columns import values_of

_MISSING, _OTHERS = "(missing)", "(others)"
_MOST_NUMBERS, _BINS = 12, 5
_MOST_SUBGROUPS, _FEWEST_ROWS = 200, 10


def subgroups_of(
    cells: pl.Series, column: Column, names_things: bool = False
) -> tuple[Ints, list[str]]:
    """Each row's position among the subgroups, and their names.

    Numbers and dates with many values are cut into fifths, unless they only name things.
    """
    if not column.is_plain:
        raise UnseenError(
            "bad-option", f'"{column.name}" has no plain values. Give --by another column.'
        )
    values = values_of(cells, column)
    if column.kind == "text":
        keys = except_for(column.words, values, folded(values))
    elif names_things or values.n_unique() <= _MOST_NUMBERS:
        keys = values
    else:
        numbers = values.to_physical()
        edges = np.quantile(numbers.drop_nulls(), np.arange(1, _BINS) / _BINS, method="lower")
        bins = pl.Series(np.unique(edges).searchsorted(numbers.fill_null(0).to_numpy()))
        keys = bins.zip_with(numbers.is_not_null(), pl.Series([None], dtype=bins.dtype))
    table, value = pl.DataFrame({"key": keys, "value": values}), pl.col("value")
    # Of several spellings, the commonest names the subgroup.
    least = value.mode().min() if column.kind == "text" else value.min()
    each = table.group_by("key").agg(rows=pl.len(), least=least, most=value.max())
    each = each.sort("key", nulls_last=True)
    ends = zip(*(_spelled(each[end]) for end in ("least", "most")), strict=True)
    is_range = column.kind != "text"
    names = [f"{a} to {b}" if is_range and a != b else a or _MISSING for a, b in ends]
    codes = keys.rank("dense").fill_null(len(each)).to_numpy().astype(np.intp) - 1
    return _pooled(codes, names, each["rows"].to_numpy().astype(np.intp))


def _spelled(values: pl.Series) -> list[str | None]:
    if values.dtype == pl.String:
        return values.to_list()
    if values.dtype.is_temporal():
        moments: list[datetime | None] = values.to_list()
        return [str(each).removesuffix(" 00:00:00") if each else None for each in moments]
    short = as_labels(values.round_sig_figs(6))
    return (short if short.n_unique() == values.n_unique() else as_labels(values)).to_list()


def _pooled(codes: Ints, names: list[str], sizes: Ints) -> tuple[Ints, list[str]]:
    place = np.argsort(np.argsort(-sizes, kind="stable"))
    is_kept = (sizes >= _FEWEST_ROWS) & (place < _MOST_SUBGROUPS)
    if (~is_kept).sum() < 2 or len(names) <= _BINS + 1:
        return codes, names
    kept = [name for name, stays in zip(names, is_kept, strict=True) if stays]
    return np.where(is_kept, is_kept.cumsum() - 1, len(kept))[codes], [*kept, _OTHERS]
