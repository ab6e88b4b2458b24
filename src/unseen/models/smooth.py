"""Columns to set beside the standardised ones, with which a linear model can bend."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.interpolate import BSpline
from sklearn.kernel_approximation import Nystroem

from unseen.core.arrays import Floats, thinned
from unseen.models.steps import Step
from unseen.tables.formats.sparse import is_sparse

_QUANTILES, _MOST_CURVED, _FEWEST_VALUES, _MOST_ROWS_READ = 65, 60, 4, 5000
_DEGREE, _KNOTS = 3, 4
_TERMS = _KNOTS + _DEGREE - 1
_LANDMARKS = 200


class Splines(Step):
    """Cubic splines of the ranks of each column that has several values."""

    def fit(self, X: Any, y: Any = None) -> Self:
        some = X[thinned(np.arange(X.shape[0]), _MOST_ROWS_READ)]
        self.columns_ = np.arange(X.shape[1])
        if is_sparse(some):
            # A word that most rows lack has no curve to speak of.
            self.columns_ = np.flatnonzero(2 * (some != 0).sum(axis=0) > some.shape[0])
        ordered = np.sort(_dense(some[:, self.columns_]), axis=0)
        counts = (np.diff(ordered, axis=0) > 0).sum(axis=0) + 1
        richest = np.argsort(-counts, kind="stable")[:_MOST_CURVED]
        chosen = np.sort(richest[counts[richest] >= _FEWEST_VALUES])
        self.columns_ = self.columns_[chosen]
        at = np.linspace(0, len(ordered) - 1, _QUANTILES).astype(int)
        self.quantiles_ = ordered[at][:, chosen].T
        return self

    def transform(self, X: Any) -> Any:
        if not len(self.columns_):
            return X
        columns = _dense(X[:, self.columns_]).T
        ranks = np.column_stack([*map(_ranks, columns, self.quantiles_, strict=True)])
        knots = np.arange(-_DEGREE, _KNOTS + _DEGREE) / (_KNOTS - 1)
        terms = BSpline(knots, np.eye(_TERMS), _DEGREE)(ranks)
        return _beside(X, terms.reshape(len(ranks), -1))

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        curved = (input_features[at] for at in self.columns_)
        terms = (f"{name} spline {at + 1}" for name in curved for at in range(_TERMS))
        return np.array([*input_features, *terms], object)


class Landmarks(Step):
    """Each row's likeness to a few others: Nyström's approximation of a Gaussian kernel.

    At a `gamma` of 1, the likeness of two typical rows is about exp(-1).
    """

    def __init__(self, gamma: float, random_state: int) -> None:
        self.gamma = gamma
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        some = X[thinned(np.arange(X.shape[0]), _MOST_ROWS_READ)]
        squares = some.multiply(some) if is_sparse(some) else some**2
        spread = float(squares.mean(axis=0).sum() - np.square(some.mean(axis=0)).sum())
        count, gamma = min(_LANDMARKS, some.shape[0]), self.gamma / (2 * spread or 1)
        kernel = Nystroem(gamma=gamma, n_components=count, random_state=self.random_state)
        self.kernel_ = kernel.fit(some)
        return self

    def transform(self, X: Any) -> Any:
        return _beside(X, self.kernel_.transform(X))

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        terms = (f"kernel {at + 1}" for at in range(self.kernel_.n_components))
        return np.array([*input_features, *terms], object)


def _ranks(values: Floats, quantiles: Floats) -> Floats:
    """From 0 to 1. A value that many rows share gets the middle of their ranks."""
    distinct, first, repeats = np.unique(quantiles, return_index=True, return_counts=True)
    return np.asarray(np.interp(values, distinct, (first + (repeats - 1) / 2) / (_QUANTILES - 1)))


def _dense(X: Any) -> Floats:
    return np.asarray(X.toarray() if is_sparse(X) else X)


def _beside(X: Any, terms: Floats) -> Any:
    return sparse.hstack([X, terms], "csr") if is_sparse(X) else np.hstack([X, terms])
