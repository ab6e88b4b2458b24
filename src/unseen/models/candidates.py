"""One model with one choice of settings, as a pipeline from typed features to predictions."""

import math
import uuid
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from sklearn.base import clone
from sklearn.multioutput import MultiOutputClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from unseen.core.errors import first_line
from unseen.core.results import CandidateResult
from unseen.loop.signature import signature
from unseen.models.built_in import BUILT_IN
from unseen.models.ensemble import EnsembleClassifier, EnsembleRegressor
from unseen.models.own import preparations
from unseen.tasks.base import Task

# A model's name, and its settings but for those of strength.
type Kin = tuple[str, str]
# Settings that only say how strongly a model fits.
_STRENGTHS = ("alpha", "n_estimators", "max_iter", "max_depth", "n_neighbors")


@dataclass(frozen=True, eq=False)
class Candidate:
    """An unfitted pipeline, or the `fault` that kept it from being made.

    If a user's estimator fails, its `other_inputs` may take the place of its first step. An
    ensemble has `members` with their weights.
    """

    id: str
    name: str
    params: dict[str, Any]
    source: Literal["built-in", "estimator"]
    steps: Any = None
    fault: str | None = None
    other_inputs: Sequence[Any] | None = None
    members: Sequence[tuple[Candidate, float]] = ()

    def blank(self, complexity: int = 0) -> CandidateResult:
        """Its result, before any score."""
        return CandidateResult(
            self.id, self.name, self.params, "ok", self.source, complexity=complexity
        )

    def given(self, preparation: Any) -> Candidate:
        return replace(self, steps=Pipeline([("prepare", preparation), *self.steps.steps[1:]]))

    @cached_property
    def kin(self) -> Kin:
        """Equal for candidates that are one model at different strengths."""
        return self.name, repr(
            sorted((k, v) for k, v in self.params.items() if k not in _STRENGTHS)
        )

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
    features: Collection[str] = (),
) -> Candidate:
    """`model` is a built-in name or an estimator. To a built-in one, `labels` are categories."""
    built_in = BUILT_IN[model] if isinstance(model, str) else None
    classes = len(task.classes)
    shown = {key: _plain(value) for key, value in params.items()}
    # Only under its own name, and with plain settings, can a built-in model be made again by name.
    by_name = built_in and model == name and all(shown[key] == params[key] for key in shown)
    candidate = Candidate(name, name, shown, "built-in" if by_name else "estimator")
    try:
        settings = clone(dict(params), safe=False)
        if built_in:
            before = built_in.preparation(classes, settings, labels, seed % 2**32)
            estimator = built_in.make(classes, rows).estimator.set_params(**settings)
        else:
            estimator = clone(model).set_params(**settings)
            first, *others = preparations(estimator, features)
            before, candidate = [("prepare", first)], replace(candidate, other_inputs=others)
        # An unseeded model would give new predictions on every run, and each would be a new look.
        unseeded = [
            key
            for key, value in estimator.get_params().items()
            if key.rpartition("__")[2] == "random_state" and value is None
        ]
        estimator.set_params(**dict.fromkeys(unseeded, seed % 2**32))
        tags = get_tags(estimator)
        if tags.estimator_type == ("regressor" if classes else "classifier"):
            raise TypeError(f"a {tags.estimator_type} cannot do {task.kind}")
        is_multi = tags.target_tags.multi_output or getattr(tags.classifier_tags, "multi_label", 0)
        if task.is_multilabel and not is_multi:
            estimator = MultiOutputClassifier(estimator)
    except Exception as error:
        return replace(candidate, fault=first_line(error))
    estimator = built_in.finished(estimator, classes) if built_in else estimator
    return replace(candidate, steps=Pipeline([*before, ("model", estimator)]))


def make_ensemble(
    name: str, weights: Mapping[str, float], of: Mapping[str, Candidate], task: Task
) -> Candidate:
    members = tuple((of[each], weight) for each, weight in weights.items())
    kind = EnsembleClassifier if task.has_classes else EnsembleRegressor
    model = kind([(each.id, each.steps) for each, _ in members], [*weights.values()])
    by_name = all(each.source == "built-in" for each, _ in members)
    steps = Pipeline([("prepare", "passthrough"), ("model", model)])
    return Candidate(name, name, {}, "built-in" if by_name else "estimator", steps, members=members)


def _plain(value: Any) -> Any:
    """A setting as JSON can hold it."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    is_finite = isinstance(value, float) and math.isfinite(value)
    return value if value is None or is_finite or isinstance(value, int | str) else repr(value)
