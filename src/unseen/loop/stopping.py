"""Early stopping on rows that the caller holds back, in place of rows that are drawn at random."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.metrics import log_loss, mean_squared_error
from sklearn.utils.class_weight import compute_class_weight

from unseen.core.arrays import Array
from unseen.core.sklearn_private import safe_indexing

# The keyword for a flag on each row: whether it is held back to stop by.
STOP_ON = "stop_on"
_LIGHTGBM_PATIENCE = (
    *("early_stopping_round", "early_stopping_rounds", "early_stopping", "n_iter_no_change"),
)
# From here on, histogram boosting stops early unless it is told not to.
_ROWS_FOR_AUTO = 10_000

type Part = tuple[Any, Any, dict[str, Any]]


def needs_rows_to_stop_on(model: Any) -> bool:
    """LightGBM and XGBoost hold back none themselves."""
    package, settings = _package(model), vars(model)
    if package == "lightgbm":
        return any(model.get_params().get(name) for name in _LIGHTGBM_PATIENCE)
    callbacks = (type(each).__name__ for each in settings.get("callbacks") or ())
    is_asked = settings.get("early_stopping_rounds") or "EarlyStopping" in callbacks
    return package == "xgboost" and bool(is_asked)


def stops_on_random_rows(model: Any, rows: int) -> bool:
    if _package(model) != "sklearn" or getattr(model, "validation_fraction", None) is None:
        return False
    if getattr(model, "solver", None) == "lbfgs":
        return False
    asked = getattr(model, "early_stopping", model.n_iter_no_change is not None)
    return rows > _ROWS_FOR_AUTO if asked == "auto" else bool(asked)


def fit_model(model: Any, X: Any, y: Any, arguments: dict[str, Any]) -> None:
    """`model.fit`, which also takes STOP_ON."""
    if STOP_ON not in arguments:
        model.fit(X, *(() if y is None else (y,)), **arguments)
        return

    def part(flags: Array) -> Part:
        rows = np.flatnonzero(flags)
        cut = {name: each[rows] for name, each in arguments.items() if name != STOP_ON}
        return safe_indexing(X, rows), y[rows], cut

    is_held_back = arguments[STOP_ON]
    if is_classifier(model) and y.ndim == 1:
        is_held_back = is_held_back & np.isin(y, y[~is_held_back])
    _way_of(model)(model, part(~is_held_back), part(is_held_back))


def _way_of(model: Any) -> Callable[[Any, Part, Part], None]:
    if (package := _package(model)) != "sklearn":
        return _lightgbm if package == "lightgbm" else _xgboost
    if hasattr(model, "partial_fit"):
        return _by_epochs
    return _histogram_boosting if hasattr(model, "max_iter") else _gradient_boosting


def _lightgbm(model: Any, fitting: Part, watched: Part) -> None:
    X, y, weight = watched
    # Its classifier encodes the labels that it is fitted on, but not those of eval_y.
    y = np.unique(fitting[1]).searchsorted(y) if is_classifier(model) else y
    weights = {"eval_sample_weight": [*weight.values()]} if weight else {}
    model.fit(*fitting[:2], **fitting[2], eval_X=X, eval_y=y, **weights)


def _xgboost(model: Any, fitting: Part, watched: Part) -> None:
    X, y, weight = watched
    weights = {"sample_weight_eval_set": [*weight.values()]} if weight else {}
    model.fit(*fitting[:2], **fitting[2], eval_set=[(X, y)], verbose=False, **weights)


def _histogram_boosting(model: Any, fitting: Part, watched: Part) -> None:
    X, y, weight = watched
    weights = {f"{name}_val": each for name, each in weight.items()}
    model.fit(*fitting[:2], **fitting[2], X_val=X, y_val=y, **weights)


def _gradient_boosting(model: Any, fitting: Part, watched: Part) -> None:
    """It takes no rows to stop on, but calls a monitor after each round."""
    patience, losses, stages = model.n_iter_no_change, [], None

    def should_stop(*_: Any) -> bool:
        nonlocal stages
        staged = model.staged_predict_proba if is_classifier(model) else model.staged_predict
        stages = stages or staged(watched[0])
        losses.append(_loss(model, next(stages), watched))
        return _has_stalled(losses, patience, model.tol)

    model.set_params(n_iter_no_change=None).fit(*fitting[:2], **fitting[2], monitor=should_stop)
    model.set_params(n_iter_no_change=patience)


def _by_epochs(model: Any, fitting: Part, watched: Part) -> None:
    """Networks and SGD take no rows to stop on either. The best epoch's model is kept."""
    X, y, weight = fitting
    classes = {"classes": np.unique(y) if y.ndim == 1 else np.arange(y.shape[1])}
    own = model.get_params()
    if own.get("class_weight") == "balanced":
        balanced = compute_class_weight("balanced", classes=classes["classes"], y=y, **weight)
        model.set_params(class_weight=dict(zip(classes["classes"], balanced, strict=True)))
    losses, best = [], model.set_params(early_stopping=False)
    for _ in range(model.max_iter):
        model.partial_fit(X, y, **weight, **(classes if is_classifier(model) else {}))
        losses.append(-model.score(*watched[:2], **watched[2]))
        best = deepcopy(model) if losses[-1] <= min(losses) else best
        if _has_stalled(losses, model.n_iter_no_change, model.tol or 0):
            break
    vars(model).update(vars(best) | own)


def _loss(model: Any, y_pred: Array, watched: Part) -> float:
    _, y, weight = watched
    if is_classifier(model):
        return float(log_loss(y, y_pred, labels=model.classes_, **weight))
    return float(mean_squared_error(y, y_pred, **weight))


def _has_stalled(losses: list[float], patience: int, tolerance: float) -> bool:
    return len(losses) > patience and min(losses[-patience:]) > min(losses[:-patience]) - tolerance


def _package(model: Any) -> str:
    """Of the library whose `fit` it uses."""
    return str(getattr(type(model).fit, "__module__", "")).partition(".")[0]
