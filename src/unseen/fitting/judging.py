"""From each candidate's predictions to its scores, and a verdict on its fit."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from unseen.core.estimate import Estimate
from unseen.core.predictions import Predictions, Truth
from unseen.core.results import BASELINE, CandidateResult, ranked
from unseen.core.roles import Task
from unseen.fitting.loop import Outcome
from unseen.scoring.intervals import estimate, over_folds, value_of
from unseen.scoring.metrics import Metric

# In shares of the way from the baseline's score to a perfect one.
_WIDE_GAP, _LITTLE_SKILL, _CLEARLY_BEHIND = 0.15, 0.2, 0.05


def scored(
    result: CandidateResult,
    outcomes: Sequence[Outcome] | str,
    metric: Metric,
    task: Task,
    truth: Truth,
    folds: Sequence[tuple[np.ndarray, np.ndarray]],
) -> CandidateResult:
    if isinstance(outcomes, str):
        return replace(result, status="failed", reason=outcomes)
    truths = [truth.take(held_out) for _, held_out in folds]
    pairs = zip(truths, outcomes, strict=True)
    by_fold = [value_of(metric, task, true, outcome.held_out) for true, outcome in pairs]
    scores = [score for score in by_fold if score is not None]
    held_out = np.concatenate([rows for _, rows in folds])
    # A fold of one row or one class has no R² or AUC, whatever the model: score the rows together.
    if len(folds) == 1 or any((true.values == true.values[0]).all() for true in truths):
        together = Predictions.joined([outcome.held_out for outcome in outcomes])
        validation = estimate(metric, task, truth.take(held_out), together)
    elif len(scores) < len(folds):
        at = by_fold.index(None)
        validation = estimate(metric, task, truths[at], outcomes[at].held_out)
    else:
        validation = over_folds(metric, scores, len(held_out), sum(len(rows) for rows, _ in folds))
    training = [value_of(metric, task, *each.training) for each in outcomes if each.training]
    defined = [score for score in training if score is not None]
    undefined = validation.value is None and result.id != BASELINE
    return replace(
        result,
        status="failed" if undefined else "ok",
        reason=f"{metric.name} is undefined: {validation.note}" if undefined else None,
        train=float(np.mean(defined)) if defined else None,
        validation=validation,
        folds=tuple(by_fold) if len(folds) > 1 else (),
    )


def winner(results: Sequence[CandidateResult], metric: Metric) -> CandidateResult | None:
    """The best model. The baseline is the yardstick, and does not compete."""
    sound = tuple(each for each in results if each.status == "ok" and each.id != BASELINE)
    return ranked(sound, metric.higher_is_better)[0] if sound else None


def with_verdicts(
    results: Sequence[CandidateResult], metric: Metric, perfect: float
) -> tuple[CandidateResult, ...]:
    baseline, best = results[0].train or 0.0, winner(results, metric)
    # A baseline that happens to be perfect, as on recall, measures nothing.
    reach = (perfect - baseline) or (1 if metric.higher_is_better else -1)

    def skill(score: float | Estimate) -> float:
        return 1 - (perfect - float(score)) / reach

    def judged(result: CandidateResult) -> CandidateResult:
        train, validation = result.train, result.validation
        if result.id == BASELINE or result.status != "ok" or train is None or validation is None:
            return result
        # A small validation part can open a moderate gap by chance alone.
        bound = validation.high if metric.higher_is_better else validation.low
        gap = skill(train) - skill(validation)
        by_chance = not result.folds and bound is not None and skill(train) <= skill(bound)
        if gap > _WIDE_GAP * (2 if by_chance else 1):
            return replace(result, verdict="overfits")
        attainable = skill(best.validation) if best and best.validation else 0
        weak = skill(train) < max(_LITTLE_SKILL, attainable - _CLEARLY_BEHIND)
        behind = skill(train) < _LITTLE_SKILL or skill(validation) < attainable - _CLEARLY_BEHIND
        return replace(result, verdict="underfits" if weak and behind else "fits")

    return tuple(map(judged, results))
