"""An estimator with each combination of settings, copying only the steps that they change."""

from collections.abc import Sequence
from copy import copy
from typing import Any

from sklearn.base import clone
from sklearn.pipeline import Pipeline


def configured(base: Any, settings: Sequence[dict[str, Any]]) -> list[Any]:
    """The loop clones whatever it fits, so these may have steps in common."""
    return [_with(base, clone(each, safe=False)) for each in settings]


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
