"""Closing rows that sum up a table, and are no records of it."""

import math
import re
from collections.abc import Callable, Iterable
from itertools import chain

import numpy as np
import polars as pl

from unseen.core.arrays import Floats
from unseen.tables.cells import as_numbers, as_text

type Batches = Callable[[], Iterable[pl.DataFrame]]

_MOST_SUMMARY_ROWS = 3
_TOTAL = re.compile(r"(?i)(grand )?(totals?|sum|summe|gesamt|合计|合計|итого):?")
_MEAN = re.compile(r"(?i)(averages?|avg\.?|means?|mittelwert|durchschnitt|平均|среднее):?")


def summary_rows(cells: pl.DataFrame, earlier: Batches | None) -> int:
    """How many rows at the end call themselves a total or a mean of those above, and show it."""
    for count in range(min(_MOST_SUMMARY_ROWS, cells.height - (0 if earlier else 2)), 0, -1):
        rows = [cells.slice(at, 1) for at in range(cells.height - count, cells.height)]
        if all(_summary_words(row) for row in rows) and all(
            _sums_up(chain(earlier() if earlier else (), [cells.head(-count)]), row) for row in rows
        ):
            return count
    return 0


def _summary_words(row: pl.DataFrame) -> dict[int, str]:
    words = {at: cell.strip() for at, cell in enumerate(row.row(0)) if isinstance(cell, str)}
    return {
        at: word for at, word in words.items() if _TOTAL.fullmatch(word) or _MEAN.fullmatch(word)
    }


def _sums_up(above: Iterable[pl.DataFrame], row: pl.DataFrame) -> bool:
    words, numbered = _summary_words(row), {*range(row.width)}
    claims = {
        (at, mark): value
        for at, own in enumerate(row)
        for mark in ".,"
        if (value := as_numbers(own, mark)[0])
    }
    sums = {key: np.zeros(4) for key in claims}
    for batch in above:
        # Among ratings, "Average" is one more rating.
        recur = {at for at, word in words.items() if (as_text(batch[:, at]) == word).any()}
        words = {at: w for at, w in words.items() if _TOTAL.fullmatch(w) or at not in recur}
        numbered &= {
            at for at in words if as_numbers(batch[:, at]).drop_nulls().n_unique() == len(batch)
        }
        for at, mark in claims:
            numbers = as_numbers(batch[:, at], mark)
            counts = numbers.count(), (numbers != 0).sum(), numbers.n_unique() > 2
            sums[at, mark] += np.array([numbers.sum(), *counts], float)
    if not words:
        return False
    at, word = next(iter(words.items()))
    is_total = bool(_TOTAL.fullmatch(word))
    # Below the rows' numbers, such a word can be nothing else.
    return at in numbered or any(_is_summary(claims[key], sums[key], is_total) for key in claims)


def _is_summary(value: float, sums: Floats, is_total: bool) -> bool:
    total, count, nonzero, varied = sums.tolist()
    if nonzero < 2:
        return False
    if is_total:
        return math.isclose(value, total, rel_tol=1e-3)
    return bool(varied) and math.isclose(value, total / count, rel_tol=5e-3)
