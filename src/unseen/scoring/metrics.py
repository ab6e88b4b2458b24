"""The metrics by name. A new metric is one row of METRICS."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from unseen.core.arrays import Array
from unseen.core.errors import UnseenError, listed, suggestion
from unseen.core.predictions import Predictions
from unseen.scoring import labels, probabilities, regression
from unseen.scoring.functions import MetricFunction, Needs, Scorer, probed
from unseen.scoring.measured import Measure
from unseen.tasks.base import Task

type Scale = Literal["share", "f1", "loss", "root", "r2", "mean", "unknown"]


@dataclass(frozen=True)
class Metric:
    """`scale` picks the form of the interval. `aliases` are scikit-learn's names for the same.

    Of a user's function, `given` says what it is called with.
    """

    name: str
    measure: Measure
    scale: Scale
    higher_is_better: bool
    needs: Needs
    aliases: tuple[str, ...] = ()
    given: str | None = None

    @property
    def perfect(self) -> float:
        return float(self.higher_is_better)

    @property
    def needs_scores(self) -> bool:
        return self.needs in ("scores", "probabilities")

    def suits(self, task: Task) -> bool:
        return self.needs in task.metric_inputs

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


def metric_by_name(name: str) -> Metric | None:
    name = name.strip().lower().replace("-", "_").replace(" ", "_").replace("²", "2")
    return BY_NAME.get(name.removeprefix("neg_").removesuffix("_score"))


def mean_metric(values: Sequence[Array]) -> Metric:
    """For a score of each item. Scores that are all 0 or 1 make a share."""
    is_share = all(((each == 0) | (each == 1)).all() for each in values)
    return Metric("mean", regression.mean, "share" if is_share else "mean", True, "values")


def named_metric(metric: str | MetricFunction) -> Metric | None:
    """The metric of this name, or that this scikit-learn function computes; None for any other."""
    if scorer := Scorer.of(metric):
        found = None if scorer.keywords or scorer.names_a_class else named_metric(scorer.function)
        is_same = found and (found.needs_scores, found.higher_is_better) == (
            scorer.needs != "labels",
            scorer.higher_is_better,
        )
        return found if is_same else None
    name = str(metric)
    if callable(metric):
        from_sklearn = str(getattr(metric, "__module__", "")).startswith("sklearn.")
        name = getattr(metric, "__name__", "") if from_sklearn else ""
    found = metric_by_name(name)
    if found is None and not callable(metric):
        hint = suggestion(name.strip().lower(), [each.name for each in METRICS])
        raise UnseenError("bad-metric", f'no metric "{metric}". {hint}')
    return found


def find_metric(metric: str | MetricFunction, task: Task, y_true: Array, classes: Array) -> Metric:
    """A metric that suits the task. A function sees the classes as they stand in `classes`."""
    found = named_metric(metric)
    if found is None or (Scorer.of(metric) and not found.suits(task)):
        assert callable(metric)
        return _from_function(metric, task, y_true, classes)
    if not found.suits(task):
        names = listed((each.name for each in METRICS if each.suits(task)), most=len(METRICS))
        raise UnseenError(
            "bad-metric",
            f"{found.name} does not suit {task.kind}. Choose from {names}, or give --task.",
        )
    return found


def default_metric(task: Task, has_scores: bool) -> Metric:
    return BY_NAME[task.default_metric(has_scores)]


def _from_function(function: MetricFunction, task: Task, y_true: Array, classes: Array) -> Metric:
    call, higher_is_better = probed(function, task, y_true, classes)
    name = f"custom_{call.name}" if call.name in BY_NAME else call.name
    return Metric(name, call.measure, "unknown", higher_is_better, call.needs, given=call.given)
