"""Intervals for predicted numbers, from held-out residuals (split conformal, Lei et al., 2018).

A residual is measured against the size that a small forest expects of it, so that intervals are
wider where the model is less sure.
"""

import math
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.ensemble import ExtraTreesRegressor

from unseen.core.arrays import Floats, Ints, redraw
from unseen.core.design import DEFAULT_FOLDS
from unseen.core.errors import UnseenError
from unseen.models.dataset import Dataset
from unseen.models.preparing import Encode
from unseen.models.routing import FitRouting
from unseen.models.steps import Clip
from unseen.tables.formats.sparse import is_sparse

_MOST_ROWS, _TREES, _FEWEST_ROWS_IN_A_LEAF = 20_000, 12, 8
# The share of the usual size that is added to every expected one, so that none is nearly 0.
_STEADYING = 0.15
_LARGEST = 1e30


class Conformal:
    """`y_pred` are held-out predictions for these `rows` of the data."""

    def __init__(self, data: Dataset, rows: Ints, y_pred: Floats) -> None:
        some = np.argsort(redraw(data.draws[rows], 8), kind="stable")[:_MOST_ROWS]
        rows, y_pred = rows[some], y_pred[some]
        y_true, self._encode = data.y_true.take(rows), Encode(target="number")
        sizes = abs(y_true.values - y_pred)
        self._usual, self._unit = float(sizes.mean()), y_true.unit
        self._is_never_negative = data.y_true.values.min() >= 0
        # Rows that belong together must not tell one another their residuals.
        fold = FitRouting.of(data).fold_of_each(rows, DEFAULT_FOLDS)
        prepared = self._encode.fit_transform(
            data.features[rows], y_true.values, None, lambda: fold
        )
        X, expected = _beside(prepared, y_pred), np.full(len(rows), self._usual)
        self._forests: list[Any] = []
        for inside in (fold == each for each in np.unique(fold) if fold.any()):
            leaf = max(_FEWEST_ROWS_IN_A_LEAF, math.isqrt(len(rows)) // 3)
            forest = ExtraTreesRegressor(
                _TREES, min_samples_leaf=leaf, random_state=len(self._forests)
            )
            forest.set_params(max_features=min(X.shape[1], 30))
            self._forests.append(forest.fit(X[~inside], sizes[~inside] / (self._usual or 1)))
            expected[inside] = forest.predict(X[inside]) * self._usual
        self._scores = sizes / (expected + _STEADYING * self._usual).clip(1e-300)

    def bounds(self, features: pl.DataFrame, y_pred: Floats, level: float) -> tuple[Floats, Floats]:
        X = _beside(self._encode.transform(features), y_pred)
        expected = np.mean([each.predict(X) for each in self._forests] or [1], axis=0)
        reach = self._quantile(level) * (expected + _STEADYING) * self._usual
        least = np.minimum(y_pred, 0) if self._is_never_negative else -np.inf
        return np.maximum(y_pred - reach, least), y_pred + reach

    def _quantile(self, level: float) -> float:
        """That of one more than the rows; with groups, of one more than they are worth."""
        scores, count = np.sort(self._scores), len(self._scores)
        if math.ceil(level * (count + 1)) > count:
            most = math.floor(100 * count / (count + 1)) / 100
            raise UnseenError(
                "too-few-rows",
                f"{count:,} held-out rows are too few for that interval. Give "
                f"--interval {most:g} or less, or more rows.",
            )
        design_effect = 1.0
        if self._unit is not None:
            is_held = self._scores <= np.quantile(scores, level)
            by_unit = np.bincount(self._unit, is_held - is_held.mean())
            design_effect = max(by_unit @ by_unit / (count * is_held.var() or 1), 1)
        return float(scores[min(math.ceil(level * (count + design_effect)), count) - 1])


def _beside(X: Any, y_pred: Floats) -> Any:
    """Trees cut in single precision, in which a large value would not fit."""
    column = y_pred[:, None]
    whole = sparse.hstack([X, column], "csr") if is_sparse(X) else np.hstack([X, column])
    return Clip(_LARGEST).transform(whole)
