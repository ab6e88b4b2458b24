"""Models as files, without pickle: loading one runs no code that the user has not trusted."""

import contextlib
import gc
import inspect
import sys
import warnings
from collections.abc import Iterator
from importlib import import_module
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from unseen.core import process
from unseen.core.errors import UnseenError, first_line, listed
from unseen.store.class_names import with_current_names, with_stable_names
from unseen.store.migrations import ADDED_ATTRIBUTES
from unseen.tables.formats.archives import check_archive

# What skops does not vouch for, but scikit-learn's own models are made of.
_OWN_PACKAGES = ("sklearn.", "unseen.")
_OWN_FUNCTIONS = ("sklearn.feature_selection.", "sklearn.metrics.", "sklearn.cluster.")
_INGREDIENTS = (
    *("builtins.object", "numpy.dtype", "pandas.CategoricalDtype"),
    *("functools.partial", "numpy.mean", "sklearn.utils.validation.check_array"),
    *("scipy.interpolate._bsplines.BSpline", "scipy.interpolate._bsplines._BSpline"),
)


# What scikit-learn's own list of its estimators leaves out.
_NO_ESTIMATORS = {"tests", "externals", "setup", "conftest", "experimental", "estimator_checks"}


def _skops() -> Any:
    """To list the estimators that it trusts, skops imports all of scikit-learn, which takes a
    quarter of the time of `predict`. `_is_trusted` needs no such list, but a user's program may."""
    if not process.is_the_command:
        return import_module("skops.io")
    utilities: Any = import_module("sklearn.utils")
    listing, utilities.all_estimators = utilities.all_estimators, list
    try:
        return import_module("skops.io")
    finally:
        utilities.all_estimators = listing


def dump_model(model: Any) -> bytes:
    try:
        return with_stable_names(_skops().dumps(model))
    except Exception as error:
        raise UnseenError(
            "cannot-store",
            f"the winning model cannot be stored ({first_line(error)}). Use a study in memory, or "
            "enter its predictions instead.",
        ) from error


def load_model(content: bytes, trust: bool) -> Any:
    """A model of an older scikit-learn gets the defaults of the parameters that it lacks."""
    from unseen.store.trees import damaged, has_sound_trees

    try:
        check_archive(content, "the stored model")
        content = with_current_names(content)
        types = _skops().get_untrusted_types(data=content)
        if local := [name for name in types if name.endswith("<lambda>")]:
            raise LookupError(f"{local[0]} has no name; give the model a function made by def")
        if not (strangers := [] if trust else [name for name in types if not _is_trusted(name)]):
            with warnings.catch_warnings(action="ignore"):
                model = _skops().loads(content, trusted=types)
            objects = [*_objects_within(model)]
            is_sound = has_sound_trees(objects)
    except Exception as error:
        step = "Define that in a module, and select" if "'__main__'" in str(error) else "Run select"
        raise UnseenError(
            "cannot-load",
            f"the stored model cannot be loaded ({first_line(error)}). {step} again.",
        ) from error
    if strangers:
        raise UnseenError(
            "untrusted-model",
            f"loading the stored model would import {listed(strangers, 3)}. If you trust this "
            "study, give --trust.",
        )
    if not is_sound:
        raise damaged()
    estimators = [each for each in objects if isinstance(each, BaseEstimator)]
    defaults = {kind: _defaults(kind) for kind in {*map(type, estimators)}}
    for estimator in estimators:
        vars(estimator).update(defaults[type(estimator)] | vars(estimator))
    return model


def _defaults(kind: type) -> dict[str, Any]:
    if not kind.__module__.startswith("sklearn."):
        return (
            ADDED_ATTRIBUTES.get(kind.__name__, {}) if kind.__module__.startswith("unseen.") else {}
        )
    parameters = inspect.signature(kind).parameters.values()
    return {each.name: each.default for each in parameters if each.default is not each.empty}


def _objects_within(model: Any) -> Iterator[Any]:
    waiting, seen = [model], set()
    while waiting:
        value = waiting.pop()
        if id(value) in seen or isinstance(value, type | ModuleType | FunctionType):
            continue
        seen.add(id(value))
        yield value
        # The collector is not told what an array of objects holds.
        holds_objects = isinstance(value, np.ndarray) and value.dtype == object
        waiting.extend(value.flat if holds_objects else gc.get_referents(value))


def _is_trusted(name: str) -> bool:
    """Classes of scikit-learn and unseen, and estimators that the process has imported already."""
    if name in _INGREDIENTS:
        return True
    module, _, attribute = name.rpartition(".")
    if name.startswith("sklearn.") and not _NO_ESTIMATORS & {*module.split(".")}:
        with contextlib.suppress(ImportError):
            import_module(module)
    found = getattr(sys.modules.get(module), attribute, None)
    if found is None and name.startswith("sklearn."):
        raise LookupError(f"this scikit-learn has no {name}")
    if not isinstance(found, type):
        return str(getattr(found, "__module__", "")).startswith(_OWN_FUNCTIONS)
    return found.__module__.startswith(_OWN_PACKAGES) or issubclass(
        found, BaseEstimator | np.generic
    )
