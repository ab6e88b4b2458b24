"""Metrics for scores and probabilities. With many classes, each is ranked against the rest."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from unseen.core.arrays import Floats, Ints, Mask
from unseen.scoring.measured import LEFT_OUT, Case, Measured, Undefined, averaged, effective_count

# The loss of a row that was confidently wrong, as set by simulation.
_LOG_LOSS_OF_A_MISS, _BRIER_OF_A_MISS = 1.0, 0.3


def auc(case: Case) -> Measured:
    return _each_against_rest(case, _auc)


def average_precision(case: Case) -> Measured:
    return _each_against_rest(case, _average_precision)


def log_loss(case: Case) -> Measured:
    if case.task.is_multilabel:
        return averaged(map(log_loss, case.labels()))
    of_true_class = case.probabilities()[np.arange(len(case.y_true)), case.y_true]
    tiny = np.finfo(float).eps
    return case.mean_of(-np.log(of_true_class.clip(tiny, 1 - tiny)), _LOG_LOSS_OF_A_MISS)


def brier(case: Case) -> Measured:
    if case.task.is_multilabel:
        return averaged(map(brier, case.labels()))
    errors = case.probabilities().copy()
    errors[np.arange(len(case.y_true)), case.y_true] -= 1
    # As in scikit-learn, two classes give the positive class's error alone.
    return case.mean_of(
        (errors**2).sum(axis=1) / (2 if errors.shape[1] == 2 else 1), _BRIER_OF_A_MISS
    )


def _each_against_rest(case: Case, measure: Callable[[Mask, Floats, Floats], Measured]) -> Measured:
    scores, positive = case.scores(), case.task.positive_code
    wanted = range(scores.shape[1]) if positive is None else [positive]
    multilabel = case.task.is_multilabel
    weighed = case.weight > 0

    def members(at: int) -> Mask:
        return np.asarray(case.y_true[:, at] == 1 if multilabel else case.y_true == at)

    usable = [at for at in wanted if 0 < np.count_nonzero(members(at) & weighed) < weighed.sum()]
    if not usable:
        raise Undefined("the true values are all of one class")
    mean = averaged(measure(members(at), scores[:, at], case.weight) for at in usable)
    unknown = 1 - len(usable) / len(wanted)
    return replace(mean, unknown=unknown, note=LEFT_OUT) if unknown else mean


def _by_score(positive: Mask, scores: Floats, weight: Floats) -> tuple[Ints, Floats, Floats]:
    """Each row's rank among the distinct scores, and the positive and negative weight at each."""
    rank = np.unique(scores, return_inverse=True)[1]
    yes, no = (
        np.asarray(np.bincount(rank, weight * side), float) for side in (positive, ~positive)
    )
    return rank, yes, no


def _auc(positive: Mask, scores: Floats, weight: Floats) -> Measured:
    rank, yes, no = _by_score(positive, scores, weight)
    beats = (no.cumsum() - no / 2) / no.sum()
    beaten_by = 1 - (yes.cumsum() - yes / 2) / yes.sum()
    area = min(float(yes @ beats / yes.sum()), 1.0)
    influence = weight * np.where(
        positive, (beats[rank] - area) / yes.sum(), (beaten_by[rank] - area) / no.sum()
    )
    # Newcombe's (2006) form of Hanley and McNeil's (1982) variance, as a number of trials.
    few, many = effective_count(weight[positive]), effective_count(weight[~positive])
    overlap = (1 - area) / (2 - area) + area / (1 + area)
    trials = few * many / (1 + ((few + many) / 2 - 1) * overlap)
    row_weights = weight * np.where(positive, 1 / yes.sum(), 1 / no.sum())
    return Measured.of(area, influence, effective_count(row_weights), row_weights, trials=trials)


def _average_precision(positive: Mask, scores: Floats, weight: Floats) -> Measured:
    rank, yes, no = _by_score(positive, -scores, weight)
    reached = (yes + no).cumsum().clip(min=np.finfo(float).tiny)
    precision = yes.cumsum() / reached
    mean = min(float(yes @ precision / yes.sum()), 1.0)
    # A row also changes the precision at every positive row that is ranked no higher.
    adds, dilutes = ((yes / reached * factor)[::-1].cumsum()[::-1] for factor in (1, precision))
    influence = weight * (positive * (precision + adds - mean)[rank] - dilutes[rank]) / yes.sum()
    row_weights = weight * positive
    return Measured.of(mean, influence, effective_count(row_weights), row_weights)
