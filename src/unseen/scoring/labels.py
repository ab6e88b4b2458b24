"""Metrics for predicted classes. With more than two, each class counts equally (the macro mean)."""

from dataclasses import replace

import numpy as np

from unseen.core.arrays import Mask
from unseen.scoring.measured import (
    LEFT_OUT,
    Case,
    Measure,
    Measured,
    Undefined,
    averaged,
    effective_count,
)


def accuracy(case: Case) -> Measured:
    return case.mean_of(_right(case))


def error_rate(case: Case) -> Measured:
    return case.mean_of(~_right(case))


def balanced_accuracy(case: Case) -> Measured:
    if case.task.is_multilabel:
        return averaged(map(balanced_accuracy, case.labels()))
    is_met = np.bincount(case.y_true, case.weight, len(case.task.classes)) > 0
    measured = _hit_rate(case, 1, is_met, is_mean=True)
    return measured if is_met.all() else replace(measured, note=LEFT_OUT)


def hit_rate(recall_weight: float, macro: bool = False) -> Measure:
    """Precision for a weight of 0, recall for 1, and F1 for a half."""

    def measure(case: Case) -> Measured:
        if case.task.is_multilabel:
            return averaged(
                _hit_rate(label, recall_weight, _only(label)) for label in case.labels()
            )
        if case.task.positive is None or macro:
            met = np.zeros(len(case.task.classes), bool)
            met[case.y_true] = met[case.predicted.values] = True
            return _hit_rate(case, recall_weight, met, is_mean=True)
        measured = _hit_rate(case, recall_weight, _only(case))
        if measured.note:
            verb = "is" if recall_weight else "is predicted to be"
            raise Undefined(f'no row {verb} "{case.task.positive}"')
        return measured

    return measure


def _right(case: Case) -> Mask:
    right: Mask = case.y_true == case.predicted.values
    return right if right.ndim == 1 else np.asarray(right.all(axis=1))


def _only(case: Case) -> Mask:
    return np.asarray(np.arange(2) == case.task.positive_code)


def _hit_rate(case: Case, recall_weight: float, counted: Mask, is_mean: bool = False) -> Measured:
    """The mean over the counted classes of hits, divided by a blend of true and predicted rows."""
    y_true, y_pred, weight, size = case.y_true, case.predicted.values, case.weight, len(counted)
    hits = weight * (y_true == y_pred)
    actual, claimed = np.bincount(y_true, weight, size), np.bincount(y_pred, weight, size)
    base = recall_weight * actual + (1 - recall_weight) * claimed
    scale = np.divide(counted / counted.sum(), base, out=np.zeros(size), where=base > 0)
    class_hits = np.bincount(y_true, hits, size)
    rates = np.divide(class_hits, base, out=np.zeros(size), where=base > 0)
    pull = scale * rates
    influence = hits * scale[y_true]
    influence -= weight * (recall_weight * pull[y_true] + (1 - recall_weight) * pull[y_pred])

    # The rows that bear on a class: its true ones, its predicted ones, or for F1 either.
    moments = np.zeros((2, size))
    for power in (1, 2):
        if recall_weight > 0:
            moments[power - 1] += np.bincount(y_true, weight**power, size)
        if recall_weight < 1:
            moments[power - 1] += np.bincount(
                y_pred, (weight - hits * (recall_weight > 0)) ** power, size
            )
    total, squares = moments[:, counted & (base > 0)]
    trials = counted.sum() ** 2 / (squares / total**2).sum() if len(total) else 0
    row_weights = weight * (recall_weight * scale[y_true] + (1 - recall_weight) * scale[y_pred])
    mean = float(rates[counted].mean())
    measured = Measured.of(
        mean,
        influence,
        effective_count(row_weights),
        row_weights,
        trials=float(trials),
        unknown=1 - len(total) / (size if is_mean else 1),
    )
    if is_mean and 0 < recall_weight < 1 and len(total):
        # F1 runs low in a class of few rows, and a mean over many classes does not shrink that.
        jaccard = mean / (2 - mean)
        for_one_row = 2 * jaccard * (1 - jaccard) / (1 + jaccard) ** 3
        measured = replace(measured, shortfall=float(for_one_row * np.mean(squares / total**2)))
    if len(total) < counted.sum():
        return replace(measured, note="a class with no row to divide by counts as 0")
    return measured
