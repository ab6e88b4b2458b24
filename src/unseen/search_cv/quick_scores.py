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
    truth = np.asarray(side.y)
    is_label = function is metrics.accuracy_score
    if (
        truth.ndim != 1
        or len(truth) < 2
        or truth.dtype.char not in ("lq?UO" if is_label else "dlq")
    ):
        return None
    if truth.dtype == object and not all(type(label) is str for label in truth):
        return None
    try:
        said = model.predict(side.X)
    except Exception:
        return None
    if type(said) is not np.ndarray or said.shape != truth.shape:
        return _on_predictions(function, sign, side.y, said)
    if said.dtype.kind != truth.dtype.kind if is_label else said.dtype != np.float64:
        return _on_predictions(function, sign, side.y, said)
    with np.errstate(all="ignore"):
        score = sign * float(_BARE[function](truth, said))
    return score if np.isfinite(score) else _on_predictions(function, sign, side.y, said)


def _on_predictions(function: Any, sign: int, truth: Any, said: Array) -> float | None:
    """Leave odd cases to scikit-learn's function, without predicting a second time."""
    try:
        return sign * float(function(truth, said))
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


def _squares(truth: Array, said: Array) -> Any:
    return ((truth - said) ** 2).sum()


_OWN_SCORES = {
    RegressorMixin.score: metrics.r2_score,
    ClassifierMixin.score: metrics.accuracy_score,
    KNeighborsClassifier.score: metrics.accuracy_score,
}
_BARE: dict[Any, Callable[[Array, Array], Any]] = {
    metrics.accuracy_score: lambda truth, said: np.count_nonzero(truth == said) / len(truth),
    metrics.r2_score: lambda truth, said: 1 - _squares(truth, said) / _squares(truth, truth.mean()),
    metrics.mean_squared_error: lambda truth, said: _squares(truth, said) / len(truth),
    metrics.root_mean_squared_error: lambda truth, said: np.sqrt(
        _squares(truth, said) / len(truth)
    ),
    metrics.mean_absolute_error: lambda truth, said: np.abs(said - truth).mean(),
}
