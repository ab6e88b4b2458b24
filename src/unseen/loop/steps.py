"""A pipeline as a list of steps, and what can be known of a step without running it."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import joblib
import numpy as np
from sklearn.pipeline import Pipeline

from unseen.loop.signature import signature

_KNOWN_PACKAGES = ("sklearn.", "unseen.", "numpy")
FORESTS = tuple(
    f"sklearn.ensemble.{name}" for name in ("RandomForest", "ExtraTrees", "RandomTrees")
)
# On fewer rows, a tree takes less time than handing it to a thread.
_FEWEST_ROWS_FOR_THREADS = 5000


@dataclass(frozen=True)
class Step:
    """`path` is the prefix of the step's parameters in the whole, such as "scaler__"."""

    path: str
    estimator: Any
    is_last: bool
    may_share: bool = True

    @cached_property
    def key(self) -> object:
        """Equal for steps that make the same of the same rows."""
        return signature(self.path, self.is_last, self.estimator) or object()

    @cached_property
    def is_tame(self) -> bool:
        """Whether it surely leaves its input as it is."""
        return self.may_share and all(
            not (name.startswith("copy") and isinstance(value, bool | np.bool_) and not value)
            and _is_known(value)
            for name, value in settings_of(self.estimator)
        )

    @property
    def is_thread_safe(self) -> bool:
        """liblinear and libsvm draw on one generator for the whole process."""
        return self.is_tame and not any(
            type(value).__module__.startswith("sklearn.svm")
            or (isinstance(value, str) and value == "liblinear")
            for _, value in settings_of(self.estimator)
        )

    def can_spread(self, rows: int) -> bool:
        """Whether threads would share one fit, and give the same model: a forest's trees."""
        is_forest = public_name(self.estimator).startswith(FORESTS)
        return is_forest and self.estimator.n_jobs is None and rows >= _FEWEST_ROWS_FOR_THREADS


def spread_over(threads: int) -> AbstractContextManager[object]:
    """For the fit alone: predictions would be summed in the order in which threads finish."""
    return joblib.parallel_config("threading", n_jobs=threads) if threads > 1 else nullcontext()


def steps_of(estimator: Any, path: str = "", is_last: bool = True) -> tuple[Step, ...]:
    """The steps of a plain pipeline, and of those within it. Anything else is one step."""
    if not _is_plain_pipeline(estimator):
        return (Step(path, estimator, is_last),)
    final = estimator.steps[-1][0]
    return tuple(
        step
        for name, each in estimator.steps
        if not _is_skipped(each)
        for step in steps_of(each, f"{path}{name}__", is_last and name == final)
    )


def fit_step(estimator: Any, X: Any, y: Any, arguments: dict[str, Any]) -> Any:
    """Fit a transformer as a pipeline does, and return what the next step is fitted on."""
    if hasattr(estimator, "fit_transform"):
        return estimator.fit_transform(X, y, **arguments)
    return estimator.fit(X, y, **arguments).transform(X)


def settings_of(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """An estimator, each of its settings by name, and those of the estimators within it."""
    yield name, value
    if hasattr(value, "get_params") and not isinstance(value, type):
        for setting, inner in vars(value).items():
            if not setting.startswith("_"):
                yield from settings_of(inner, setting)
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from settings_of(inner, str(key))
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from settings_of(inner, name)


def public_name(value: Any) -> str:
    """The name of its class without private modules, such as sklearn.svm.LinearSVC."""
    path = [*type(value).__module__.split("."), type(value).__name__]
    return ".".join(name for name in path if not name.startswith("_"))


def _is_known(value: Any) -> bool:
    is_code = callable(value) or hasattr(value, "fit")
    return not is_code or str(getattr(value, "__module__", "")).startswith(_KNOWN_PACKAGES)


def _is_skipped(step: Any) -> bool:
    return step is None or (isinstance(step, str) and step == "passthrough")


def _is_plain_pipeline(estimator: Any) -> bool:
    """A subclass may resample rows, and a faulty pipeline should raise its own error."""
    if type(estimator) is not Pipeline or not estimator.steps:
        return False
    names, steps = zip(*estimator.steps, strict=True)
    return (
        not (estimator.memory or estimator.verbose)
        and estimator.transform_input in (None, Pipeline([]).transform_input)
        and len(set(names)) == len(names)
        and not any("__" in name for name in names)
        and hasattr(steps[-1], "fit")
        and all(_is_skipped(step) or hasattr(step, "transform") for step in steps[:-1])
    )
