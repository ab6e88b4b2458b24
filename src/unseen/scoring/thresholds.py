"""The score from which a row counts as positive: given, or tuned."""

import contextlib
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from unseen.core.arrays import Floats, Mask, thinned
from unseen.core.errors import UnseenError
from unseen.core.predictions import GroundTruth, Predictions
from unseen.core.rules import Rule
from unseen.scoring.intervals import value_of
from unseen.scoring.metrics import BY_NAME, Metric
from unseen.tasks.base import Task

type Threshold = float | Literal["tune"] | Rule

_MOST_CUTS, _MOST_CUTS_FOR_A_FUNCTION = 200, 40


def checked_threshold(given: Any) -> Threshold | None:
    if given is None or str(given).strip().lower() == "tune":
        return None if given is None else "tune"
    if isinstance(given, str) and given.strip().lower().startswith(("precision", "recall")):
        rule = Rule.parse(given)
        is_known = rule.metric in ("precision", "recall") and rule.is_a_floor and not rule.other
        if is_known and 0 < rule.limit <= 1:
            return rule
    with contextlib.suppress(TypeError, ValueError):
        if 0 <= float(given) <= 1 and not isinstance(given, bool):
            return float(given)
    raise UnseenError(
        "bad-option",
        f"--threshold cannot be {given!r}. Give a probability, such as 0.3; tune; or a rule, such "
        'as "precision>=0.9" or "recall>=0.8".',
    )


def check_has_two_classes(task: Task) -> None:
    if task.positive is None:
        raise UnseenError(
            "bad-option", "--threshold needs a target with two classes. Leave the option out."
        )


def at_given_threshold(y_pred: Predictions, task: Task, given: Any) -> Predictions:
    """For predictions that are about to be scored, on which nothing may be tuned."""
    threshold = checked_threshold(given)
    if threshold is None:
        return y_pred
    check_has_two_classes(task)
    if not isinstance(threshold, float):
        raise UnseenError(
            "bad-option",
            "a threshold tuned on the rows that score it would flatter them. Tune it with select, "
            "or give a probability.",
        )
    if y_pred.scores is None:
        raise UnseenError(
            "bad-predictions", "a threshold needs probabilities, and these are labels. Give those."
        )
    return cut(y_pred, task, threshold)


def tuning_metric(ranking: Metric) -> Metric:
    """What the threshold is tuned for. AUC and its like do not depend on one."""
    if ranking.name in ("precision", "recall"):
        raise UnseenError(
            "bad-option",
            f"the threshold that is best for {ranking.name} alone is an extreme. Give --metric f1, "
            "or a probability as --threshold.",
        )
    return ranking if ranking.needs == "labels" else BY_NAME["balanced_accuracy"]


def cut(y_pred: Predictions, task: Task, threshold: float | Floats) -> Predictions:
    positive = task.scored_code
    assert y_pred.scores is not None and positive is not None
    return replace(
        y_pred, values=np.where(y_pred.scores[:, positive] >= threshold, positive, 1 - positive)
    )


def tuned(metric: Metric, task: Task, y_true: GroundTruth, y_pred: Predictions) -> float:
    """The threshold that scores best on these rows; of equals, the nearest to the usual one."""
    positive, usual = task.scored_code, 0.5 if y_pred.are_probabilities else 0.0
    assert positive is not None
    is_function = metric.scale == "unknown"
    others = possible_cuts(
        task, y_true, y_pred, _MOST_CUTS_FOR_A_FUNCTION if is_function else _MOST_CUTS
    )
    cuts = np.array(sorted([usual, *others], key=lambda each: abs(each - usual)))
    if is_function:
        values = [value_of(metric, task, y_true, cut(y_pred, task, each)) for each in cuts]
    else:
        # The confusion matrix, as four weighted rows, scores the same as all the rows.
        true = np.array([positive, positive, 1 - positive, 1 - positive])
        four = Predictions(np.array([positive, 1 - positive, positive, 1 - positive]))
        cells = confusion_by_cut(task, y_true, y_pred, cuts)
        values = [value_of(metric, task, GroundTruth(true, each), four) for each in cells]
    sign = 1 if metric.higher_is_better else -1
    gains = [-np.inf if value is None else round(sign * value, 12) for value in values]
    return float(cuts[np.argmax(gains)])


def possible_cuts(task: Task, y_true: GroundTruth, y_pred: Predictions, most: int) -> Floats:
    """A best threshold lies just under a positive row's score: halfway down to the next score."""
    scores, is_positive = _of_the_class(task, y_true, y_pred)
    distinct = np.unique(scores)
    at = thinned(distinct.searchsorted(np.unique(scores[is_positive])), most)
    return np.asarray((distinct[at] + distinct[(at - 1).clip(0)]) / 2)


def confusion_by_cut(task: Task, y_true: GroundTruth, y_pred: Predictions, cuts: Floats) -> Floats:
    """For each cut, the weight of the hits, the misses, the false alarms and the rest."""
    scores, is_positive = _of_the_class(task, y_true, y_pred)
    weight = np.ones(len(scores)) if y_true.weight is None else y_true.weight
    return np.hstack([_sides(scores[w], weight[w], cuts) for w in (is_positive, ~is_positive)])


def _of_the_class(task: Task, y_true: GroundTruth, y_pred: Predictions) -> tuple[Floats, Mask]:
    assert y_pred.scores is not None
    return y_pred.scores[:, task.scored_code], y_true.values == task.scored_code


def _sides(scores: Floats, weight: Floats, cuts: Floats) -> Floats:
    """For each cut, the weight at or above it, and the weight below."""
    order = np.argsort(scores)
    running = np.append(0, weight[order].cumsum())
    below = running[scores[order].searchsorted(cuts)]
    return np.column_stack([running[-1] - below, below])
