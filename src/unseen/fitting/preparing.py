"""From a raw table to a matrix. All that is learned here comes from the rows being fitted on."""

import contextlib
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any, Literal, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import TfidfVectorizer

from unseen.core.arrays import Floats
from unseen.core.schema import Column
from unseen.tables.cells import folded, per_distinct
from unseen.tables.matching import matched_values
from unseen.tables.reading import read_table
from unseen.tables.table import Table

# What a model is given: numbers with gaps filled and scaled, filled, or left; or the table itself.
Preparation = Literal["scaled", "filled", "gaps", "table"]

_MOST_LEVELS = 64
_RARE_LEVEL = 5
_MOST_WORDS = 300


class Step(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A transformer that learns nothing, unless it says otherwise."""

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True


class ReadColumns(Step):
    """Pick the study's features out of any table, and read their cells as the study did."""

    def __init__(self, columns: Sequence[Column], layouts: Sequence[Sequence[str]]) -> None:
        self.columns = columns
        self.layouts = layouts

    def transform(self, X: Any) -> pl.DataFrame:
        table = X if isinstance(X, Table) else read_table(X)
        return matched_values(table, self.columns, self.layouts)


class HandOver(Step):
    """The table, for a pipeline that prepares it itself: as pandas, if that is installed."""

    def fit(self, X: pl.DataFrame, y: Any = None) -> Self:
        self.whole_ = [column.name for column in X if _is_whole(column)]
        return self

    def transform(self, X: pl.DataFrame) -> Any:
        X = X.with_columns(X[name].cast(pl.Int64) for name in self.whole_ if _is_whole(X[name]))
        if find_spec("pandas") is None:
            return X
        import pandas as pd

        return pd.DataFrame({column.name: column.to_numpy() for column in X}).fillna(np.nan)


class Encode(Step):
    """Numbers as they are, dates by their parts, categories one-hot, and free text as TF-IDF.

    A gap becomes the median and a flag. A category that is new, or rare among many, is all zeros.
    """

    def __init__(self, scale: bool = False, fill: bool = True) -> None:
        self.scale = scale
        self.fill = fill

    def fit(self, X: pl.DataFrame, y: Any = None) -> Self:
        numbers, texts = self._expanded(X)
        gaps = np.isnan(numbers)
        self.gappy_ = np.flatnonzero(gaps.any(axis=0) & self.fill)
        self.medians_ = np.zeros(numbers.shape[1])
        known = ~gaps.all(axis=0)
        self.medians_[known] = np.nanmedian(numbers[:, known], axis=0)
        filled = np.where(gaps, self.medians_, numbers)
        varies = (np.ptp(filled, axis=0) > 0) & (filled.std(axis=0) > 0)
        self.means_, self.scales_ = (
            filled.mean(axis=0),
            np.where(varies, filled.std(axis=0), np.inf),
        )
        self.levels_ = [_levels(text) for text in texts]
        self.words_ = [_words(text) for text in texts]
        if not (numbers.shape[1] or any(self.levels_) or any(self.words_)):
            raise ValueError("no feature has values that repeat or can be compared")
        return self

    def transform(self, X: pl.DataFrame) -> Floats:
        numbers, texts = self._expanded(X)
        gaps = np.isnan(numbers)
        if self.fill:
            numbers = np.where(gaps, self.medians_, numbers)
        if self.scale:
            numbers = (numbers - self.means_) / self.scales_
        pieces = [numbers, gaps[:, self.gappy_]]
        for text, levels, words in zip(texts, self.levels_, self.words_, strict=True):
            codes = text.cast(pl.Enum(levels), strict=False).to_physical().fill_null(len(levels))
            pieces.append(codes.to_numpy()[:, None] == np.arange(len(levels)))
            if words is not None:
                pieces.append(words.transform(text.to_list()).toarray())
        return np.hstack(pieces, dtype=float)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "medians_")

    def _expanded(self, table: pl.DataFrame) -> tuple[Floats, list[pl.Series]]:
        numbers, texts = [], []
        for column in table:
            if column.dtype == pl.String:
                texts.append(per_distinct(column, _comparable).fill_null(""))
            elif column.dtype.is_temporal():
                numbers.append(column.dt.epoch("s") / 86_400)
                cycles = [column.dt.month(), column.dt.weekday(), column.dt.hour()]
                # A tree can cut a cycle anywhere; a smooth model needs each month to stand alone.
                if self.scale:
                    texts += [cycle.cast(pl.String).fill_null("") for cycle in cycles]
                else:
                    numbers += cycles
            else:
                numbers.append(column)
        matrix = np.empty((table.height, len(numbers)), order="F")
        for at, column in enumerate(numbers):
            matrix[:, at] = column.to_numpy()
        return matrix, texts


def preparer(preparation: Preparation) -> Step:
    if preparation == "table":
        return HandOver()
    return Encode(scale=preparation == "scaled", fill=preparation != "gaps")


def _is_whole(column: pl.Series) -> bool:
    if not column.dtype.is_float() or column.null_count():
        return False
    return ((column % 1 == 0) & (column.abs() < 2**53)).all()


def _comparable(text: pl.Series) -> pl.Series:
    """New rows may come with 1 for True, or with 42 for 00042."""
    return folded(text).replace({"true": "1", "false": "0"}).str.replace(r"^0+(\d+)$", "${1}")


def _has_many(text: pl.Series) -> bool:
    return text.n_unique() > min(_MOST_LEVELS, max(len(text) // 2, 3))


def _levels(text: pl.Series) -> list[str]:
    counts = text.rename("level").value_counts()
    if _has_many(text):
        counts = counts.filter(pl.col("count") >= _RARE_LEVEL)
    commonest = counts.sort(["count", "level"], descending=[True, False]).head(_MOST_LEVELS)
    return sorted(commonest["level"])


def _words(text: pl.Series) -> TfidfVectorizer | None:
    written = text.filter(text != "")
    if _has_many(text) and 2 * written.str.contains(r"\S\s+\S").sum() > len(written):
        # scikit-learn raises where no word is in two texts.
        with contextlib.suppress(ValueError):
            words = TfidfVectorizer(min_df=2, max_features=_MOST_WORDS, sublinear_tf=True)
            return words.fit(text.to_list())
    return None
