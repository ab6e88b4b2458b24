"""From what the user asked for to the models that compete, each with its space of settings."""

import importlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from unseen.core.errors import UnseenError, first_line, suggestion
from unseen.core.paths import allow_local_imports
from unseen.core.results import BASELINE, ENSEMBLE
from unseen.models.built_in import BUILT_IN, default_models
from unseen.models.spaces import Space, checked_space, is_endless


@dataclass(frozen=True)
class ModelSpec:
    """`model` is a built-in name or an estimator. A budget goes on from `space` to `wider`."""

    name: str
    model: Any
    space: Space
    wider: Space = ()
    ladder: Sequence[Sequence[int]] = ()

    @property
    def is_ensemble(self) -> bool:
        return _is_ensemble(self.model)

    @property
    def is_open_ended(self) -> bool:
        """Whether which settings are tried is left to us, unlike in a user's own grid."""
        return bool(self.wider) or is_endless(self.space)


def model_specs(
    models: Any, classes: int, rows: int, taken: Collection[str] = ()
) -> list[ModelSpec]:
    """The baseline first. The default models give way to names that are `taken`."""
    specs, named = [], _by_name(ENSEMBLE if models is None else models)
    if named and all(map(_is_ensemble, named.values())):
        named = {name: name for name in default_models(rows)} | named
        named = {f"built-in {name}" if name in taken else name: m for name, m in named.items()}
    for name, given in {BASELINE: BASELINE, **named}.items():
        model, space = given if _is_pair(given) else (given, None)
        if _is_ensemble(model):
            if space:
                raise UnseenError("bad-model", f"{ENSEMBLE} has no settings. Give its name alone.")
            specs.append(ModelSpec(name, ENSEMBLE, ()))
            continue
        is_built_in = isinstance(model, str) and model.lower() in BUILT_IN
        model = model.lower() if is_built_in else _estimator(model)
        if is_built_in and space is None:
            recipe = BUILT_IN[model].make(classes, rows)
            specs.append(ModelSpec(name, model, recipe.usual, recipe.wider, recipe.ladder))
        else:
            specs.append(ModelSpec(name, model, checked_space(name, space or {})))
    return specs


def _is_ensemble(model: Any) -> bool:
    return isinstance(model, str) and model.lower() == ENSEMBLE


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
    for model in models if several else [models]:
        plain = model[0] if _is_pair(model) else model
        if isinstance(plain, str):
            name = (
                plain.lower()
                if plain.lower() in (*BUILT_IN, ENSEMBLE)
                else plain.rpartition(":")[2]
            )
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
        names = [name for name in (*BUILT_IN, ENSEMBLE) if name != BASELINE]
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
