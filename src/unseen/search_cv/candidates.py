"""An estimator with each combination of settings, copying only the steps that they change."""

from collections.abc import Sequence
from copy import copy
from typing import Any

from sklearn.base import BaseEstimator, clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from unseen.core.sklearn_private import has_callbacks
from unseen.loop.shortcuts import shortcut_for
from unseen.loop.signature import signature
from unseen.loop.steps import settings_of, steps_of

_USUAL_CLONES = (None, BaseEstimator.__sklearn_clone__, FrozenEstimator.__sklearn_clone__)


def configured(base: Any, settings: Sequence[dict[str, Any]]) -> list[Any]:
    """The loop clones whatever it fits, so these may have steps in common."""
    return [_with(base, clone(each, safe=False)) for each in settings]


def has_hooks(*values: Any) -> bool:
    """Whether an estimator in these has callbacks, or a clone of its own that may be no copy."""
    return any(
        has_callbacks(each) or getattr(type(each), "__sklearn_clone__", None) not in _USUAL_CLONES
        for _, each in settings_of(values)
    )


def survive_cloning(estimators: Sequence[Any]) -> bool:
    """GridSearchCV fits what `set_params` left; the loop's clones go through `__init__` again."""
    steps = {id(step.estimator): step for each in estimators for step in steps_of(each)}.values()
    foreign = (s.estimator for s in steps if not (shortcut_for(s.estimator) or s.is_tame))
    try:
        return all(signature(clone(each)) == signature(each) for each in foreign)
    except Exception:
        return False


def _with(base: Any, settings: dict[str, Any]) -> Any:
    steps = dict(base.steps) if type(base) is Pipeline else {}
    by_step: dict[str, dict[str, Any]] = {}
    for name, value in settings.items():
        step, _, setting = name.partition("__")
        if not (setting and hasattr(steps.get(step), "set_params")):
            return clone(base).set_params(**settings)
        by_step.setdefault(step, {})[setting] = value
    if not by_step:
        return base
    changed = copy(base)
    changed.steps = [
        (name, _with(step, by_step[name]) if name in by_step else step) for name, step in base.steps
    ]
    return changed
