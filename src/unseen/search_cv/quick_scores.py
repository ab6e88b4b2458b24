"""The commonest scores without scikit-learn's checks, which cost more than a shortcut does.

Each takes the same steps in the same order as scikit-learn's, so that equal scores stay equal.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn import metrics
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.neighbors import KNeighborsClassifier

from unseen.core.arrays import Array
from unseen.core.sklearn_private import PassthroughScorer, Scorer, scorer_parts
from unseen.loop.inputs import Side


def quick_score(scorer: Any, model: Any, side: Side) -> float | None:
    """None wherever anything is unusual: then scikit-learn scores, warns or raises."""
    function, sign = _function(scorer, model)
    # By identity, since a caller's function need not be hashable.
    if not any(function is each for each in _BARE) or side.y is None:
        return None
    y_true = np.asarray(side.y)
    is_label = function is metrics.accuracy_score
    if (
        y_true.ndim != 1
        or len(y_true) < 2
        or y_true.dtype.char not in ("lq?UO" if is_label else "dlq")
    ):
        return None
    if y_true.dtype == object and not all(type(label) is str for label in y_true):
        return None
    try:
        y_pred = model.predict(side.X)
    except Exception:
        return None
    if type(y_pred) is not np.ndarray or y_pred.shape != y_true.shape:
        return _on_predictions(function, sign, side.y, y_pred)
    if y_pred.dtype.kind != y_true.dtype.kind if is_label else y_pred.dtype != np.float64:
        return _on_predictions(function, sign, side.y, y_pred)
    with np.errstate(all="ignore"):
        score = sign * float(_BARE[function](y_true, y_pred))
    return score if np.isfinite(score) else _on_predictions(function, sign, side.y, y_pred)


def _on_predictions(function: Any, sign: int, y_true: Any, y_pred: Array) -> float | None:
    """Leave odd cases to scikit-learn's function, without predicting a second time."""
    try:
        return sign * float(function(y_true, y_pred))
    except Exception:
        return None


def _function(scorer: Any, model: Any) -> tuple[Any, int]:
    if type(scorer) is PassthroughScorer:
        return _OWN_SCORES.get(getattr(type(model), "score", None)), 1
    if isinstance(model, ClassifierMixin) and not hasattr(model, "classes_"):
        return None, 1
    if type(scorer) is Scorer:
        function, sign, response_method, keywords = scorer_parts(scorer)
        if response_method == "predict" and not keywords:
            return function, sign
    return None, 1


def _squares(y_true: Array, y_pred: Array) -> Any:
    return ((y_true - y_pred) ** 2).sum()


_OWN_SCORES = {
    RegressorMixin.score: metrics.r2_score,
    ClassifierMixin.score: metrics.accuracy_score,
    KNeighborsClassifier.score: metrics.accuracy_score,
}
_BARE: dict[Any, Callable[[Array, Array], Any]] = {
    metrics.accuracy_score: lambda y_true, y_pred: np.count_nonzero(y_true == y_pred) / len(y_true),
    metrics.r2_score: lambda y_true, y_pred: (
        1 - _squares(y_true, y_pred) / _squares(y_true, y_true.mean())
    ),
    metrics.mean_squared_error: lambda y_true, y_pred: _squares(y_true, y_pred) / len(y_true),
    metrics.root_mean_squared_error: lambda y_true, y_pred: np.sqrt(
        _squares(y_true, y_pred) / len(y_true)
    ),
    metrics.mean_absolute_error: lambda y_true, y_pred: np.abs(y_pred - y_true).mean(),
}
