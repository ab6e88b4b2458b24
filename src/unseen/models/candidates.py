"""One model with one choice of settings, as a pipeline from typed features to predictions."""

import math
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.compose import ColumnTransformer
from sklearn.multioutput import MultiOutputClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from unseen.core.errors import first_line
from unseen.loop.signature import signature
from unseen.models.built_in import BUILT_IN
from unseen.models.preparing import Encode, HandOver, Step
from unseen.tasks.base import Task


@dataclass(frozen=True)
class Candidate:
    """An unfitted pipeline, or the `fault` that kept it from being made."""

    id: str
    name: str
    params: dict[str, Any]
    source: Literal["built-in", "estimator"]
    steps: Any = None
    fault: str | None = None

    @cached_property
    def key(self) -> str:
        """Equal for candidates that would make the same of the same rows."""
        return signature(self.steps) or uuid.uuid4().hex


def make_candidate(
    name: str,
    model: Any,
    params: Mapping[str, Any],
    task: Task,
    rows: int,
    seed: int,
    labels: Sequence[str] = (),
) -> Candidate:
    """`model` is a built-in name or an estimator. To a built-in one, `labels` are categories."""
    built_in = BUILT_IN[model] if isinstance(model, str) else None
    classify = task.has_classes
    shown = {key: _plain(value) for key, value in params.items()}
    # Only under its own name, and with plain settings, can a built-in model be made again by name.
    by_name = built_in and model == name and all(shown[key] == params[key] for key in shown)
    candidate = Candidate(name, name, shown, "built-in" if by_name else "estimator")
    try:
        settings = clone(dict(params), safe=False)
        if built_in:
            before = built_in.preparation(classify, settings.pop("clip", None), labels)
            estimator = built_in.make(classify, rows).estimator.set_params(**settings)
        else:
            estimator = clone(model).set_params(**settings)
            before = [("prepare", _preparation(estimator))]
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
        is_multi = tags.target_tags.multi_output or getattr(tags.classifier_tags, "multi_label", 0)
        if task.is_multilabel and not is_multi:
            estimator = MultiOutputClassifier(estimator)
    except Exception as error:
        return replace(candidate, fault=first_line(error))
    estimator = built_in.finished(estimator, classify) if built_in else estimator
    return replace(candidate, steps=Pipeline([*before, ("model", estimator)]))


def _preparation(estimator: Any) -> Step:
    """Do for a user's estimator only what it cannot do for itself."""
    steps = (
        [step for _, step in estimator.steps] if isinstance(estimator, Pipeline) else [estimator]
    )
    steps = [step for step in steps if hasattr(step, "fit")]
    inputs = [get_tags(step).input_tags for step in steps]
    inner = [each for each in estimator.get_params().values() if isinstance(each, BaseEstimator)]
    if any(map(_takes_tables, inner)):
        return HandOver()
    imputes = any("Imputer" in type(step).__name__ for step in steps)
    return Encode(fill=not (imputes or all(tags.allow_nan for tags in inputs)))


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
