"""From each candidate's predictions to its scores, and from those to the winner."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from unseen.core.arrays import Floats
from unseen.core.design import DEFAULT_FOLDS
from unseen.core.estimate import Estimate
from unseen.core.predictions import GroundTruth, Predictions
from unseen.core.results import BASELINE, CandidateResult, ranked
from unseen.core.rules import Rule
from unseen.scoring.choice import half_widths_from_best, on_common_scale, selection_bias
from unseen.scoring.intervals import LEVEL, within_range
from unseen.scoring.promises import aimed
from unseen.scoring.thresholds import Threshold, cut, tuned, tuning_metric
from unseen.scoring.variance import blocks_of
from unseen.search.fitter import Fit
from unseen.search.held_out import HeldOut
from unseen.search.population import class_factors
from unseen.store.journal import Outcome
from unseen.tasks.base import Task

# As a share of the single model's distance from a perfect score; a judgement.
_LEAD_THAT_MATTERS = 0.003
_READABLE = "linear", "tree"


@dataclass(frozen=True)
class Judged:
    """A candidate's scores; unless it failed, also its held-out predictions and influences.

    One that was dropped has neither, and is `counted` by the correction as another.
    `outcomes` are its fits, before any class factors, calibration or threshold.
    """

    result: CandidateResult
    y_pred: Predictions | None = None
    influence_values: Floats | None = None
    counted: Judged | None = None
    outcomes: Sequence[Outcome] = ()


def judged_all(
    blanks: Sequence[CandidateResult],
    fits: Mapping[str, Sequence[Fit]],
    held: HeldOut,
    threshold: Threshold | None,
) -> list[Judged]:
    return [_judged(each, fits[each.id], held, threshold) for each in blanks]


def winner(judged: Sequence[Judged], held: HeldOut) -> Judged | None:
    """The best model. The baseline is the yardstick, and does not compete."""
    rivals = {each.result.id: each for each in _rivals(judged)}
    order = ranked(tuple(each.result for each in rivals.values()), held.metric.higher_is_better)
    if not order:
        return None
    singles = [rivals[each.id] for each in order if not each.members]
    ensemble = next((rivals[each.id] for each in order if each.members), None)
    return (
        ensemble
        if ensemble and _is_worth_it(ensemble.result, singles, judged, held)
        else singles[0]
    )


def _is_worth_it(
    ensemble: CandidateResult, singles: Sequence[Judged], judged: Sequence[Judged], held: HeldOut
) -> bool:
    """An ensemble's score owes nothing to luck in a choice, so it is held against the best single
    model's corrected score. A model that a person can read is given the benefit of that doubt."""
    others = [each for each in judged if not each.result.members]
    readable = (each.result.validation for each in singles if each.result.name in _READABLE)
    sign = 1 if held.metric.higher_is_better else -1
    return len(ensemble.members) > 1 and all(
        sign * (float(ensemble.validation or 0) - score)
        > _LEAD_THAT_MATTERS * abs(score - held.metric.perfect)
        for score in map(float, filter(None, (corrected(others, singles[0], held), *readable)))
    )


def compared(judged: Sequence[Judged], best: Judged, held: HeldOut) -> list[CandidateResult]:
    """Each result with its difference from the best, row by row on the same folds."""
    sound = [
        each for each in judged if each.influence_values is not None and len(each.influence_values)
    ]
    if held.degrees_of_freedom < 0.5:
        return [each.result for each in judged]
    at = [each is best for each in sound].index(True)
    half_widths = half_widths_from_best(
        _influence_values(sound), at, held.degrees_of_freedom, LEVEL
    ).tolist()
    scores, results = _scores(sound), {}
    # An error that one row has made huge varies hugely too, yet is clearly a multiple of the best.
    scaled, influence_values = on_common_scale(held.metric, scores, _influence_values(sound))
    is_far = (
        scaled[at] - scaled
        > half_widths_from_best(influence_values, at, held.degrees_of_freedom, LEVEL) + 1e-12
    )
    leads = (scores - scores[at]).tolist()
    for each, lead, half_width, far in zip(sound, leads, half_widths, is_far, strict=True):
        method = "paired t, allowing for the choice of the best"
        difference = Estimate(
            lead, lead - half_width, lead + half_width, LEVEL, method, len(held.rows)
        )
        is_behind = far or (lead if held.metric.higher_is_better else -lead) < -half_width - 1e-12
        results[each.result.id] = replace(
            each.result, difference=difference, close_to_best=not is_behind
        )
    return [results.get(each.result.id, each.result) for each in judged]


def corrected(judged: Sequence[Judged], best: Judged, held: HeldOut) -> Estimate:
    """The winner's validation score and interval, less what they owe to the choice."""
    rivals, score = _rivals([each.counted or each for each in judged]), best.result.validation
    assert score is not None
    at = [each is best for each in rivals].index(True)
    bias = selection_bias(held.metric, _scores(rivals), _influence_values(rivals), at)
    value, low, high = (
        None if end is None else within_range(held.metric, end - bias)
        for end in (score.value, score.low, score.high)
    )
    method = f"bootstrap bias correction; {score.method}"
    return replace(score, value=value, low=low, high=high, method=method)


def as_served(outcome: Outcome, held: HeldOut, result: CandidateResult) -> Outcome:
    """A fit's predictions with the candidate's class factors, calibration and threshold."""

    def served(y_pred: Predictions) -> Predictions:
        y_pred = y_pred.reweighed(result.class_factors).calibrated(result.calibration)
        if result.id == BASELINE and result.class_factors and y_pred.scores is not None:
            return replace(y_pred, values=y_pred.scores.argmax(axis=1))
        return y_pred if result.threshold is None else cut(y_pred, held.data.task, result.threshold)

    training = outcome.training and served(outcome.training)
    return replace(outcome, held_out=served(outcome.held_out), training=training)


def _judged(
    result: CandidateResult, fits: Sequence[Fit], held: HeldOut, threshold: Threshold | None
) -> Judged:
    outcomes = [each for each in fits if isinstance(each, Outcome)]
    if faults := [each for each in fits if isinstance(each, str)]:
        return Judged(replace(result, status="failed", reason=faults[0]))
    together = Predictions.joined([each.held_out for each in outcomes])
    factors = () if result.source == "predictions" else class_factors(together, held)
    result = replace(result, class_factors=factors, threshold=None)
    if factors or result.calibration:
        together = Predictions.joined([as_served(each, held, result).held_out for each in outcomes])
    if threshold is not None and result.id != BASELINE:
        if together.scores is None or not (
            together.are_probabilities or not isinstance(threshold, float)
        ):
            reason = "a threshold needs probabilities, and it gives none"
            return Judged(replace(result, status="failed", reason=reason))
        chosen, together = _cut(together, held, threshold)
        result = replace(result, threshold=chosen)
    served = [as_served(each, held, result) for each in outcomes]
    validation = held.validation(held.by_fold(together))
    score = validation.estimate
    result = replace(
        result, train=held.training(served), validation=score, folds=validation.by_fold
    )
    if score.value is None and result.id != BASELINE:
        reason = f"{held.metric.name} is undefined: {score.note}"
        result = replace(result, status="failed", reason=reason)
    return Judged(result, together, validation.influence_values, None, outcomes)


def _cut(y_pred: Predictions, held: HeldOut, threshold: Threshold) -> tuple[float, Predictions]:
    """The threshold, and the predictions with it. No row is cut by one that it helped to tune."""
    task, y_true = held.data.task, held.y_true
    if isinstance(threshold, float):
        return threshold, cut(y_pred, task, threshold)
    choose: Callable[[Task, GroundTruth, Predictions], float]
    if isinstance(threshold, Rule):
        choose = partial(aimed, threshold)
    else:
        choose = partial(tuned, tuning_metric(held.metric))
    chosen = choose(task, y_true, y_pred)
    cuts = np.full(len(held.rows), chosen)
    if held.metric.needs == "labels":
        block = blocks_of(y_true, held.data.draws[held.rows], DEFAULT_FOLDS, DEFAULT_FOLDS)[0]
        for inside in (block == each for each in np.unique(block)):
            cuts[inside] = choose(task, y_true.take(~inside), y_pred.take(~inside))
    return chosen, cut(y_pred, task, cuts)


def _rivals(judged: Sequence[Judged]) -> list[Judged]:
    return [each for each in judged if each.result.status == "ok" and each.result.id != BASELINE]


def _scores(judged: Sequence[Judged]) -> Floats:
    return np.array([float(each.result.validation or np.nan) for each in judged])


def _influence_values(judged: Sequence[Judged]) -> Floats:
    return np.array([each.influence_values for each in judged])
