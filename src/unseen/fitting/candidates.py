"""From what the user asked for to a list of models with their settings."""

import importlib
import itertools
import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.compose import ColumnTransformer
from sklearn.multioutput import MultiOutputClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from unseen.core.errors import UnseenError, first_line, suggestion
from unseen.core.results import BASELINE
from unseen.core.roles import Task
from unseen.fitting.built_in import BUILT_IN, DEFAULT_MODELS, Grid
from unseen.fitting.preparing import Preparation


@dataclass(frozen=True)
class Candidate:
    """An unfitted estimator, or the `fault` that kept it from being made."""

    id: str
    name: str
    params: dict[str, Any]
    source: Literal["built-in", "estimator"]
    estimator: Any = None
    preparation: Preparation = "filled"
    fault: str | None = None


def make_candidates(models: Any, task: Task, rows: int, seed: int) -> list[Candidate]:
    """The baseline, and then each model once for each combination of its settings."""
    candidates = []
    for name, model in {BASELINE: BASELINE, **_by_name(models)}.items():
        model, grid = model if _is_pair(model) else (model, None)
        if isinstance(model, str) and model.lower() in BUILT_IN:
            model = model.lower()
            grid = (
                BUILT_IN[model].make(task.kind != "regression", rows)[1] if grid is None else grid
            )
        else:
            model = _estimator(model)
        settings = list(_combinations(name, grid or {}))
        for number, params in enumerate(settings, 1):
            candidate = make_candidate(name, model, params, task, rows, seed)
            candidates.append(replace(candidate, id=f"{name}-{number}" if settings[1:] else name))
    if len({candidate.id for candidate in candidates}) < len(candidates):
        raise UnseenError("bad-model", "two models have the same name. Rename one.")
    return candidates


def make_candidate(
    name: str, model: Any, params: Mapping[str, Any], task: Task, rows: int, seed: int
) -> Candidate:
    """`model` is a built-in name or an estimator."""
    built_in, classify = (
        BUILT_IN[model] if isinstance(model, str) else None,
        task.kind != "regression",
    )
    shown = {key: _plain(value) for key, value in params.items()}
    # Only under its own name, and with plain settings, can a built-in model be made again by name.
    by_name = built_in and model == name and all(shown[key] == params[key] for key in shown)
    candidate = Candidate(name, name, shown, "built-in" if by_name else "estimator")
    try:
        settings = clone(dict(params), safe=False)
        if built_in:
            estimator = built_in.configured(classify, rows, settings)
        else:
            estimator = clone(model).set_params(**settings)
        # An unseeded model would give new predictions on every run, and each would be a new look.
        unseeded = [
            key
            for key, value in estimator.get_params().items()
            if key.rpartition("__")[2] == "random_state" and value is None
        ]
        estimator.set_params(**dict.fromkeys(unseeded, seed % 2**32))
        tags = get_tags(estimator)
        if tags.estimator_type == ("regressor" if classify else "classifier"):
            raise TypeError(f"a {tags.estimator_type} cannot do {task.kind}")
        preparation = built_in.preparation if built_in else _preparation(estimator)
        if task.kind == "multilabel" and not getattr(tags.classifier_tags, "multi_label", False):
            estimator = MultiOutputClassifier(estimator)
    except Exception as error:
        return replace(candidate, fault=first_line(error))
    estimator = built_in.finished(estimator, classify) if built_in else estimator
    return replace(candidate, estimator=estimator, preparation=preparation)


def _is_pair(model: Any) -> bool:
    return isinstance(model, tuple) and len(model) == 2 and isinstance(model[1], Mapping | list)


def _by_name(models: Any) -> dict[str, Any]:
    named: dict[str, Any] = {}
    if isinstance(models, Mapping):
        named = {str(name): model for name, model in models.items()}
        if named.get(BASELINE, BASELINE) != BASELINE:
            named[f"own {BASELINE}"] = named.pop(BASELINE)
        return named
    several = isinstance(models, list | tuple) and not _is_pair(models)
    for model in DEFAULT_MODELS if models is None else models if several else [models]:
        plain = model[0] if _is_pair(model) else model
        if isinstance(plain, str):
            name = plain.lower() if plain.lower() in BUILT_IN else plain.rpartition(":")[2]
        else:
            name = getattr(plain, "__name__", type(plain).__name__)
        if not (isinstance(model, str) and named.get(name) == model):
            named[f"{name} {len(named) + 1}" if name in named else name] = model
    return named


def _estimator(model: Any) -> Any:
    """An estimator, from itself, its class, a function that makes it, or module:attribute."""
    found = _imported(model) if isinstance(model, str) else model
    try:
        if isinstance(found, type) or (callable(found) and not hasattr(found, "fit")):
            found = found()
    except Exception as error:
        raise UnseenError(
            "bad-model", f"cannot make {model} ({first_line(error)}). Give a finished estimator."
        ) from error
    if not (
        hasattr(found, "fit") and (hasattr(found, "predict") or hasattr(type(found), "predict"))
    ):
        raise UnseenError(
            "bad-model",
            f"{str(model)[:60]} lacks fit or predict. Give a scikit-learn estimator.",
        )
    return found


def _imported(spec: str) -> Any:
    module, colon, attribute = spec.partition(":")
    if not colon:
        names = [name for name in BUILT_IN if name != BASELINE]
        raise UnseenError("bad-model", f'no model "{spec}". {suggestion(spec, names)}')
    allow_local_imports()
    try:
        return getattr(importlib.import_module(module), attribute)
    except Exception as error:
        raise UnseenError(
            "bad-model",
            f"cannot import {spec} ({first_line(error)}). Write module:attribute, such as "
            "sklearn.linear_model:Lasso.",
        ) from error


def allow_local_imports() -> None:
    """An installed command does not look in the working directory, where a user's module is."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))


def _combinations(name: str, grid: Grid | Sequence[Grid]) -> Iterator[dict[str, Any]]:
    for each in [grid] if isinstance(grid, Mapping) else grid:
        lists = isinstance(each, Mapping) and all(
            isinstance(values, list | tuple | range | np.ndarray) and len(values)
            for values in each.values()
        )
        if not lists:
            raise UnseenError(
                "bad-model",
                f'the settings of "{name}" each need a list, as in {{"alpha": [0.1, 1]}}.',
            )
        for values in itertools.product(*each.values()):
            yield dict(zip(each, values, strict=True))


def _preparation(estimator: Any) -> Preparation:
    """Do for a user's estimator only what it cannot do for itself."""
    steps = (
        [step for _, step in estimator.steps] if isinstance(estimator, Pipeline) else [estimator]
    )
    steps = [step for step in steps if hasattr(step, "fit")]
    inputs = [get_tags(step).input_tags for step in steps]
    inner = [each for each in estimator.get_params().values() if isinstance(each, BaseEstimator)]
    if any(map(_takes_tables, inner)):
        return "table"
    imputes = any("Imputer" in type(step).__name__ for step in steps)
    return "gaps" if imputes or all(tags.allow_nan for tags in inputs) else "filled"


def _takes_tables(step: Any) -> bool:
    if isinstance(step, ColumnTransformer):
        return True
    inputs = get_tags(step).input_tags
    return hasattr(step, "fit_transform") and bool(inputs.string or inputs.categorical)


def _plain(value: Any) -> Any:
    """A setting as JSON can hold it."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    is_finite = isinstance(value, float) and math.isfinite(value)
    return value if value is None or is_finite or isinstance(value, int | str) else repr(value)
