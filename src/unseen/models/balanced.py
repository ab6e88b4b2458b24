"""A classifier that was fitted on balanced classes, with probabilities for the real shares."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone

from unseen.core.arrays import Floats
from unseen.core.predictions import reweighed


class ForPopulation(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Its labels are the estimator's own. `factors_` multiply the odds of the `classes_`."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    @staticmethod
    def around(fitted: Any, factors: Mapping[Any, float]) -> ForPopulation:
        model = ForPopulation(fitted)
        model.estimator_, model.classes_ = fitted, np.asarray(fitted.classes_)
        model.factors_ = np.array([factors[label] for label in model.classes_.tolist()])
        return model

    def __getattr__(self, name: str) -> Any:
        """The estimator's settings and fitted attributes, such as `coef_`; none of its methods."""
        is_public = not name.startswith("_") and "estimator_" in vars(self)
        if is_public and not callable(value := getattr(self.estimator_, name)):
            return value
        raise AttributeError(name)

    def fit(self, X: Any, y: Any, **arguments: Any) -> Self:
        """The rows are taken as they are, so nothing is left to undo."""
        self.estimator_ = clone(self.estimator).fit(X, y, **arguments)
        self.classes_ = self.estimator_.classes_
        self.factors_ = np.ones(len(self.classes_))
        return self

    def predict(self, X: Any) -> Any:
        return self.estimator_.predict(X)

    def predict_proba(self, X: Any) -> Floats:
        return reweighed(self.estimator_.predict_proba(X), self.factors_)
