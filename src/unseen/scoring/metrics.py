"""The metrics by name. A new metric is one row of METRICS."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from unseen.core.arrays import Array, Floats
from unseen.core.errors import UnseenError, first_line, listed, suggestion
from unseen.core.predictions import Predictions
from unseen.core.roles import Task
from unseen.scoring import labels, probabilities, regression
from unseen.scoring.measured import Case, Measure, Measured, Undefined

type Scale = Literal["share", "f1", "loss", "root", "r2", "unknown"]
type MetricFunction = Callable[..., float]


@dataclass(frozen=True)
class Metric:
    """`scale` picks the form of the interval. `aliases` are scikit-learn's names for the same."""

    name: str
    measure: Measure
    scale: Scale
    higher_is_better: bool
    needs: Literal["numbers", "labels", "scores", "probabilities"]
    aliases: tuple[str, ...] = ()

    @property
    def perfect(self) -> float:
        return float(self.higher_is_better)

    @property
    def needs_scores(self) -> bool:
        return self.needs in ("scores", "probabilities")

    def suits(self, task: Task) -> bool:
        return (self.needs == "numbers") == (task.kind == "regression")

    def can_score(self, predicted: Predictions) -> bool:
        if not self.needs_scores:
            return True
        return predicted.scores is not None and (
            self.needs == "scores" or predicted.are_probabilities
        )


METRICS = (
    Metric("r2", regression.r2, "r2", True, "numbers"),
    Metric("rmse", regression.rmse, "root", False, "numbers", ("root_mean_squared_error",)),
    Metric("mae", regression.mae, "loss", False, "numbers", ("mean_absolute_error",)),
    Metric("mse", regression.mse, "loss", False, "numbers", ("mean_squared_error",)),
    Metric("accuracy", labels.accuracy, "share", True, "labels"),
    Metric("error_rate", labels.error_rate, "share", False, "labels", ("zero_one_loss",)),
    Metric("balanced_accuracy", labels.balanced_accuracy, "share", True, "labels"),
    Metric("precision", labels.hit_rate(0), "share", True, "labels"),
    Metric("recall", labels.hit_rate(1), "share", True, "labels"),
    Metric("f1", labels.hit_rate(0.5), "f1", True, "labels"),
    Metric("auc", probabilities.auc, "share", True, "scores", ("roc_auc", "roc_auc_ovr")),
    Metric("average_precision", probabilities.average_precision, "share", True, "scores"),
    Metric("log_loss", probabilities.log_loss, "loss", False, "probabilities"),
    Metric("brier", probabilities.brier, "loss", False, "probabilities", ("brier_score_loss",)),
)
# Shown only on request: with two classes they differ from the plain names, otherwise not.
_ON_REQUEST = (
    Metric("precision_macro", labels.hit_rate(0, macro=True), "share", True, "labels"),
    Metric("recall_macro", labels.hit_rate(1, macro=True), "share", True, "labels"),
    Metric("f1_macro", labels.hit_rate(0.5, macro=True), "f1", True, "labels"),
)
BY_NAME = {
    name: metric for metric in METRICS + _ON_REQUEST for name in (metric.name, *metric.aliases)
}


def named_metric(metric: str | MetricFunction) -> Metric | None:
    """The metric of this name, or that this scikit-learn function computes; None for any other."""
    if type(metric).__module__.startswith("sklearn.metrics"):
        raise UnseenError(
            "bad-metric", "a scorer is no metric. Give its name, or the function that it wraps."
        )
    if callable(metric):
        from_sklearn = str(getattr(metric, "__module__", "")).startswith("sklearn.")
        name = getattr(metric, "__name__", "") if from_sklearn else ""
    else:
        name = str(metric).strip().lower().replace("-", "_").replace(" ", "_").replace("²", "2")
    found = BY_NAME.get(name.removeprefix("neg_").removesuffix("_score"))
    if found is None and not callable(metric):
        hint = suggestion(name, [each.name for each in METRICS])
        raise UnseenError("bad-metric", f'no metric "{metric}". {hint}')
    return found


def find_metric(metric: str | MetricFunction, task: Task, truth: Array, classes: Array) -> Metric:
    """A metric that suits the task. A function is given labels as they stand in `classes`."""
    found = named_metric(metric)
    if found is None:
        assert callable(metric)
        return _from_function(metric, task, truth, classes)
    if not found.suits(task):
        names = listed((each.name for each in METRICS if each.suits(task)), most=len(METRICS))
        raise UnseenError(
            "bad-metric",
            f"{found.name} does not suit {task.kind}. Choose from {names}, or give --task.",
        )
    return found


def default_metric(task: Task, has_scores: bool) -> Metric:
    if task.kind == "regression":
        return BY_NAME["r2"]
    if task.kind == "multilabel":
        return BY_NAME["f1"]
    if task.positive is None:
        return BY_NAME["accuracy"]
    return BY_NAME["auc" if has_scores else "balanced_accuracy"]


def _from_function(function: MetricFunction, task: Task, truth: Array, classes: Array) -> Metric:
    name = getattr(function, "__name__", "metric").strip("<>")

    def call(true: Array, said: Array, weight: Floats) -> float:
        if task.kind == "classification":
            true, said = classes[true], classes[said]
        weights = {"sample_weight": weight} if np.ptp(weight) else {}
        try:
            value = float(function(true, said, **weights))
        except Exception as error:
            raise Undefined(f"the metric {name} raised {first_line(error)}") from error
        if not np.isfinite(value):
            raise Undefined(f"the metric {name} gave {value}")
        return value

    def measure(case: Case) -> Measured:
        return Measured(call(case.truth, case.predicted.values, case.weight), np.empty(0))

    # A function does not say which way is better, so right answers are compared with wrong ones.
    equal = np.ones(len(truth))
    wrong = np.roll(np.sort(truth, axis=0), len(truth) // 2, axis=0)
    try:
        higher_is_better = call(truth, truth, equal) >= call(truth, wrong, equal)
    except Undefined as error:
        raise UnseenError(
            "bad-metric", f"{error}. Give a function of (truth, predicted) that returns a number."
        ) from error
    needs: Literal["numbers", "labels"] = "numbers" if task.kind == "regression" else "labels"
    return Metric(
        f"custom_{name}" if name in BY_NAME else name, measure, "unknown", higher_is_better, needs
    )
