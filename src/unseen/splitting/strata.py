"""Strata from classes, numbers, several columns or several labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from unseen.core.arrays import Array, Ints, dense_codes
from unseen.splitting.rows import Rows

_MOST_QUANTILES = 10
_FEW_VALUES = 20


@dataclass(frozen=True)
class Stratifier:
    """A column to stratify by: class codes or numbers, or else a 0/1 column for each label."""

    values: Array
    is_class: bool


def holds_classes(numbers: Array) -> bool:
    """Whether a column of numbers names classes, as against measuring something."""
    sample = numbers[:: max(1, len(numbers) // 4096)]
    distinct = len(np.unique(sample))
    if distinct <= 2 or (distinct <= _FEW_VALUES and len(sample) >= 2 * distinct):
        return len(numbers) == len(sample) or _repeat(numbers)
    return bool((sample[np.isfinite(sample)] % 1 == 0).all()) and _repeat(numbers)


def _repeat(numbers: Array) -> bool:
    counts = dense_codes(numbers)[1]
    if len(counts) <= _FEW_VALUES or counts[counts < 5].sum() <= len(numbers) // 200:
        return True
    consecutive = float(numbers.max()) - float(numbers.min()) == len(counts) - 1
    return consecutive and len(numbers) >= 2 * len(counts)


def stratified(rows: Rows, by: Sequence[Stratifier], weights: Sequence[int]) -> Rows:
    """The rows with strata that suit bins of these sizes. A time design has none."""
    if not by or rows.time is not None:
        return rows
    # A stratum of this many rows has one for the smallest bin.
    enough = -(-sum(weights) // min(weight for weight in weights if weight))
    labels = [column.values for column in by if column.values.ndim == 2]
    singles = sorted((each for each in by if each.values.ndim == 1), key=lambda c: not c.is_class)
    strata: Ints | None = None
    for column in singles:
        codes = column.values
        if not column.is_class:
            codes = _quantile_codes(codes, len(rows) // (2 * enough))
        strata = codes if strata is None else _crossed(strata, codes, enough)
    if labels:
        if strata is not None:
            labels.append(strata[:, None] == np.unique(strata))
        strata = np.hstack(labels).astype(np.int8, copy=False)
    return replace(rows, strata=strata, are_classes=any(column.is_class for column in by))


def _quantile_codes(numbers: Array, wanted: int) -> Ints:
    gaps = numbers != numbers
    ordered = np.sort(numbers)[: len(numbers) - np.count_nonzero(gaps)]
    count = min(max(wanted, 1), _MOST_QUANTILES) if len(ordered) else 1
    codes = np.zeros(len(numbers), np.int8)
    for edge in np.unique(ordered[np.arange(1, count) * len(ordered) // count]):
        codes += numbers > edge
    codes[gaps] = count
    return codes


def _crossed(coarse: Ints, fine: Ints, enough: int) -> Ints:
    """Every combination. Those too rare to share out are pooled, by the rarer of their values."""
    (coarse, coarse_counts), (fine, fine_counts) = dense_codes(coarse), dense_codes(fine)
    crossed, counts = dense_codes(coarse * len(fine_counts) + fine)
    by_fine = fine_counts[fine] < coarse_counts[coarse]
    pools = len(counts) + np.where(by_fine, len(coarse_counts) + fine, coarse)
    return dense_codes(np.where(counts[crossed] < enough, pools, crossed))[0]
