"""A weighted mean of fitted models."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone

from unseen.core.arrays import Array, Floats
from unseen.core.predictions import Predictions
from unseen.tasks import make_task


class Ensemble(BaseEstimator):  # type: ignore[misc]
    """`members` are pairs of a name and a pipeline; `members_` has them fitted, by name."""

    def __init__(self, members: Sequence[tuple[str, Any]], weights: Sequence[float]) -> None:
        self.members = members
        self.weights = weights

    def fit(self, X: Any, y: Any, sample_weight: Floats | None = None) -> Self:
        weight = {} if sample_weight is None else {"model__sample_weight": sample_weight}
        return self.made_of([clone(member).fit(X, y, **weight) for _, member in self.members], y)

    def made_of(self, fitted: Sequence[Any], y: Any) -> Self:
        """With members that were fitted on the targets `y`."""
        self.members_ = dict(zip(dict(self.members), fitted, strict=True))
        return self


class EnsembleRegressor(RegressorMixin, Ensemble):  # type: ignore[misc]
    def predict(self, X: Any) -> Array:
        task = make_task("regression")
        y_pred = [task.predict(each, X, np.empty(0)) for each in self.members_.values()]
        return Predictions.blended(y_pred, self.weights).values


class EnsembleClassifier(ClassifierMixin, Ensemble):  # type: ignore[misc]
    def made_of(self, fitted: Sequence[Any], y: Any) -> Self:
        self.is_multilabel_ = np.ndim(y) > 1
        self.classes_ = np.arange(np.shape(y)[1]) if self.is_multilabel_ else np.unique(y)
        return super().made_of(fitted, y)

    def predict(self, X: Any) -> Array:
        values = self._blended(X).values
        return values if self.is_multilabel_ else np.asarray(self.classes_[values])

    def predict_proba(self, X: Any) -> Floats:
        return np.asarray(self._blended(X).scores)

    def _blended(self, X: Any) -> Predictions:
        task = make_task("multilabel" if self.is_multilabel_ else "classification")
        y_pred = [task.predict(each, X, self.classes_) for each in self.members_.values()]
        return Predictions.blended(y_pred, self.weights)
