"""For classifiers that cannot take the labels: XGBoost wants 0, 1, 2, and none takes 0.5."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.metaestimators import available_if

from unseen.core.arrays import Array
from unseen.loop.steps import settings_of
from unseen.models.dataset import Dataset


def needs_codes(steps: Any, data: Dataset) -> bool:
    """Whether these steps must be fitted on each class's position, in place of its label."""
    if not data.task.is_coded or data.classes.tolist() == [*range(len(data.classes))]:
        return False
    return data.classes.dtype.kind == "f" or any(
        type(value).__module__.startswith("xgboost.") for _, value in settings_of(steps)
    )


def has_inner(method: str) -> Callable[[Any], bool]:
    return lambda wrapper: hasattr(wrapper.estimator, method)


class WithLabels(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier of codes that answers in labels."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    @staticmethod
    def around(fitted: Any, classes: Array) -> WithLabels:
        labelled = WithLabels(fitted)
        labelled.estimator_, labelled.classes_ = fitted, classes
        return labelled

    def fit(self, X: Any, y: Any, **arguments: Any) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.estimator_ = clone(self.estimator).fit(X, codes, **arguments)
        return self

    def predict(self, X: Any) -> Array:
        return np.asarray(self.classes_[self.estimator_.predict(X)])

    @available_if(has_inner("predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Any:
        return self.estimator_.predict_proba(X)

    @available_if(has_inner("decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Any:
        return self.estimator_.decision_function(X)
