"""A user's metric function: whether it wants labels or probabilities, and which way is better.

A scorer says both. A plain function says neither, so it is tried on made-up predictions.
"""

import contextlib
import inspect
import math
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np

from unseen.core.arrays import Array, Floats
from unseen.core.errors import UnseenError, first_line, listed
from unseen.core.predictions import Predictions
from unseen.core.sklearn_private import scorer_parts
from unseen.scoring.measured import Case, Measured, Undefined
from unseen.tasks.base import Task

type MetricFunction = Callable[..., float]
type Needs = Literal["numbers", "values", "labels", "scores", "probabilities"]

# Each made-up row stands so many times, so that its labels can have just its probability.
_COPIES = 10
_ROWS = 100


@dataclass(frozen=True)
class Scorer:
    """What scikit-learn's `make_scorer` was given."""

    function: MetricFunction
    keywords: dict[str, Any]
    needs: Needs
    higher_is_better: bool

    @staticmethod
    def of(metric: object) -> Scorer | None:
        if not type(metric).__module__.startswith("sklearn.metrics"):
            return None
        if type(metric).__name__ != "_Scorer":
            raise UnseenError(
                "bad-metric", "this scorer names no metric. Give one from make_scorer."
            )
        function, sign, response, keywords = scorer_parts(metric)
        methods = [response] if isinstance(response, str) else [*(response or ["predict"])]
        needs: Needs = "scores" if "decision_function" in methods else "probabilities"
        return Scorer(function, keywords, "labels" if methods[0] == "predict" else needs, sign > 0)

    @property
    def names_a_class(self) -> bool:
        return "pos_label" in inspect.signature(self.function).parameters

    @property
    def pos_label(self) -> Any:
        parameter = inspect.signature(self.function).parameters.get("pos_label")
        return self.keywords.get("pos_label", parameter and parameter.default)


@dataclass(frozen=True, eq=False)
class Call:
    """How a function is called. With a `column`, it gets the score of that class alone."""

    name: str
    function: MetricFunction
    task: Task
    classes: Array
    needs: Needs
    column: int | None = None

    def measure(self, case: Case) -> Measured:
        if self.needs in ("scores", "probabilities"):
            (case.scores if self.needs == "scores" else case.probabilities)()
        value = self.value(case.y_true, case.predicted, case.given_weight)
        return Measured(
            value, np.empty(0), note=self.given and f"{self.name} was given {self.given}"
        )

    def value(self, y_true: Array, y_pred: Predictions, weight: Floats | None = None) -> float:
        is_coded = self.task.is_coded
        if y_pred.scores is None or self.needs == "labels":
            given = self.task.labels(y_pred.values, self.classes)
        elif self.column is not None:
            given = y_pred.scores[:, self.column]
        else:
            given = y_pred.scores[:, np.argsort(self.classes)] if is_coded else y_pred.scores
        weights = {} if weight is None or not np.ptp(weight) else {"sample_weight": weight}
        y_true = self.task.labels(y_true, self.classes)
        try:
            value = float(self.function(y_true, given, **weights))
        except Exception as error:
            raise Undefined(f"the metric {self.name} raised {first_line(error)}") from error
        if not math.isfinite(value):
            raise Undefined(f"the metric {self.name} gave {value}")
        return value

    def tried(self, y_true: Array, y_pred: Predictions) -> float:
        """The value, or NaN where the function has none."""
        try:
            return self.value(y_true, y_pred)
        except Undefined:
            return math.nan

    @property
    def given(self) -> str | None:
        """What a classifier's metric gets, in words."""
        if self.needs in ("numbers", "labels"):
            return "predicted labels" if self.needs == "labels" else None
        noun = "probability or score" if self.needs == "scores" else "probability"
        of = "each class" if self.column is None else listed([self.task.classes[self.column]])
        return f"the {noun} of {of}"


def probed(metric: MetricFunction, task: Task, y_true: Array, classes: Array) -> tuple[Call, bool]:
    """How to call it, and whether higher is better."""
    scorer = Scorer.of(metric)
    function = partial(scorer.function, **scorer.keywords) if scorer else metric
    name = getattr(scorer.function if scorer else metric, "__name__", "metric").strip("<>")
    call = Call(name, function, task, classes, "numbers" if task.is_numeric else "labels")
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        if task.has_classes:
            trial = _Trial.of(task)
            call = _as_scorer(call, scorer) if scorer else _as_it_needs(call, trial)
        if call.needs in ("numbers", "labels"):
            wrong = np.roll(np.sort(y_true, axis=0), len(y_true) // 2, axis=0)
            y_true, good, bad = y_true, Predictions(y_true), Predictions(wrong)
        else:
            y_true, good, bad = trial.y_true, trial.soft, trial.shuffled
        try:
            higher_is_better = call.value(y_true, good) >= call.value(y_true, bad)
        except Undefined as error:
            raise UnseenError(
                "bad-metric",
                f"{error}. Give a function of (y_true, y_pred) that returns a number.",
            ) from error
    return call, scorer.higher_is_better if scorer else higher_is_better


def _as_scorer(call: Call, scorer: Scorer) -> Call:
    labels = call.classes.tolist()
    if scorer.needs == "labels" or call.task.positive is None:
        return replace(call, needs=scorer.needs)
    label = scorer.pos_label if scorer.pos_label in labels else max(labels)
    return replace(call, needs=scorer.needs, column=labels.index(label))


@dataclass(frozen=True)
class _Trial:
    """Made-up predictions of some skill. The `hard` ones are labels drawn by the `soft` ones."""

    y_true: Array
    soft: Predictions
    hard: Predictions
    order: Array

    @staticmethod
    def of(task: Task) -> _Trial:
        count, random = len(task.classes), np.random.default_rng(0)
        is_multilabel = task.is_multilabel
        y_true: Array = np.arange(max(_ROWS, count))[:, None] % count
        if is_multilabel:
            y_true = random.integers(0, 2, (_ROWS, count))
        # With more classes, labels and probabilities differ in shape, and no copies are needed.
        copies = _COPIES if is_multilabel or count == 2 else 1
        tenths: Array = random.integers(3, _COPIES, y_true.shape).repeat(copies, axis=0)
        y_true = y_true.repeat(copies, axis=0)
        other = 1 - y_true if is_multilabel else (y_true + 1) % count
        labels = np.where(np.arange(len(y_true))[:, None] % _COPIES < tenths, y_true, other)
        if is_multilabel:
            soft = np.where(y_true, tenths, _COPIES - tenths) / _COPIES
        else:
            each = np.arange(count)
            soft = (tenths * (y_true == each) + (_COPIES - tenths) * (other == each)) / _COPIES
            y_true, labels = y_true[:, 0], labels[:, 0]
        certain = Predictions(labels).as_certain(count).scores
        assert certain is not None
        # A function that tests for 0 or 1 sees the difference, and one that computes does not.
        hard = Predictions(labels, certain.clip(1e-300, np.nextafter(1, 0)))
        return _Trial(y_true, Predictions(labels, soft), hard, random.permutation(len(labels)))

    @property
    def shuffled(self) -> Predictions:
        return self.soft.take(self.order)

    def is_told_from_chance(self, call: Call) -> bool:
        good, bad = (call.tried(self.y_true, each) for each in (self.soft, self.shuffled))
        return not (math.isnan(good - bad) or _same(good, bad))


def _same(value: float, other: float) -> bool:
    return math.isclose(value, other, rel_tol=1e-9, abs_tol=1e-12)


def _as_it_needs(by_labels: Call, trial: _Trial) -> Call:
    task, y_true, takes_labels = by_labels.task, trial.y_true, trial.is_told_from_chance(by_labels)
    by_matrix = replace(by_labels, needs="probabilities")
    forms = [] if takes_labels and task.is_coded else [by_matrix]
    if task.positive is not None:
        forms.insert(0, replace(by_matrix, column=_class_in_mind(by_matrix, trial)))
    call = next(filter(trial.is_told_from_chance, forms), None)
    if call is None:
        return by_labels
    soft = call.tried(y_true, trial.soft)
    if takes_labels and not _asks_for_scores(call.function):
        # Taken for scores, the greater label is the higher.
        ranked = call if call.column is None else replace(call, column=int(call.classes.argmax()))
        are_scores = _same(ranked.tried(y_true, trial.hard), by_labels.tried(y_true, trial.hard))
        # A count or a cost of labels is the same for their probabilities. AUC or log loss is not.
        if not are_scores or _same(soft, call.tried(y_true, trial.hard)):
            return by_labels
    assert trial.soft.scores is not None
    margins = replace(trial.soft, scores=100 * trial.soft.scores - 170)
    return replace(call, needs="scores") if _same(soft, call.tried(y_true, margins)) else call


def _asks_for_scores(function: MetricFunction) -> bool:
    with contextlib.suppress(TypeError, ValueError):
        second = [*inspect.signature(function).parameters][1:2]
        return bool(second and re.search("prob|score|decision", second[0]))
    return False


def _class_in_mind(call: Call, trial: _Trial) -> int:
    """Of two classes, the one that the function names; else the greater, as in scikit-learn."""
    low, high = map(int, np.argsort(call.classes))
    labels, is_text = call.classes.tolist(), call.classes.dtype == object
    if not is_text and labels[high] == 1 and call.task.positive_code == high:
        return high
    call = replace(call, column=high)

    def is_named(code: int) -> bool:
        label, is_high = labels[code], code == high
        if is_text:
            other = f"{label}~" if is_high else f"\x01{label}"
        else:
            other = label + (1 if is_high else -1)
        renamed = [other if at == code else each for at, each in enumerate(labels)]
        changed = replace(call, classes=np.array(renamed, object if is_text else None))
        return not _same(*(each.tried(trial.y_true, trial.soft) for each in (call, changed)))

    if not is_named(low):
        return high
    if not is_named(high):
        return low
    return (call.task.scored_code or 0) if is_text else high
