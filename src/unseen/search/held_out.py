"""Score predictions for the rows that some folds hold out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from unseen.core.arrays import Floats, Ints
from unseen.core.estimate import Estimate
from unseen.core.predictions import Predictions, Truth
from unseen.models.dataset import Dataset
from unseen.scoring.intervals import Scores, jackknifed, measured_or_none, over_folds, value_of
from unseen.scoring.measured import Measured, effective_count
from unseen.scoring.metrics import Metric
from unseen.scoring.variance import blocks_of
from unseen.splitting.folds import Fold
from unseen.store.journal import Outcome

_MOST_BLOCKS, _MOST_JACKKNIFE_BLOCKS, _PERIODS = 500, 20, 10
_FEWEST_FREEDOM = 3


@dataclass(frozen=True)
class Validation:
    """`shifts` are independent parts of the score's error, the same parts for every candidate."""

    estimate: Estimate
    by_fold: tuple[float | None, ...]
    shifts: Floats


def mostly_one_class(data: Dataset, folds: Sequence[Fold]) -> bool:
    """A fold that holds out one class is fitted on less of it, so across folds AUC runs low."""
    pure = sum(np.ptp(data.truth.values[held_out]) == 0 for _, held_out in folds)
    return bool(len(folds) > 1 and 2 * pure > len(folds))


class HeldOut:
    """`freedom` is the degrees of freedom of a variance that is made from the shifts."""

    def __init__(self, metric: Metric, data: Dataset, folds: Sequence[Fold]) -> None:
        self.metric, self.data, self.folds = metric, data, folds
        self.rows = np.concatenate([held_out for _, held_out in folds])
        self.truth = data.truth.take(self.rows)
        self._truths = [data.truth.take(held_out) for _, held_out in folds]
        # A fold of one row or one class has no R² or AUC, whatever the model.
        self._is_pooled = len(folds) == 1 or any(
            (each.values == each.values[0]).all() for each in self._truths
        )
        self._is_mostly_pure = mostly_one_class(data, folds)
        most = _MOST_JACKKNIFE_BLOCKS if metric.scale == "unknown" else _MOST_BLOCKS
        draws = data.draws[self.rows]
        self._blocks = [blocks_of(self.truth, draws, most, _PERIODS)[0]]
        sizes = np.bincount(self._blocks[0], self.truth.weight).astype(float)
        self.freedom = effective_count(sizes) - 1
        if self.freedom < _FEWEST_FREEDOM and len(sizes) < len(draws):
            # So few groups cannot show even the chance that is in their rows.
            self._blocks.append(blocks_of(Truth(self.truth.values), draws, most, _PERIODS)[0])
        # Where folds are fitted on one another's rows, a pair of rows counts twice in the error.
        self._overlap = 2 if len(folds) > 1 and self.truth.time is None else 1

    def validation(self, said: Sequence[Predictions]) -> Validation:
        metric, task, folds = self.metric, self.data.task, self.folds
        pairs = zip(self._truths, said, strict=True)
        by_fold = [measured_or_none(metric, task, truth, each) for truth, each in pairs]
        defined, together = [each for each in by_fold if each], Predictions.joined(said)
        score = Scores(task, self.truth, together).estimate(metric)
        if not self._is_pooled and len(defined) < len(folds):
            at = by_fold.index(None)
            score = Scores(task, self._truths[at], said[at]).estimate(metric)
        elif not self._is_pooled:
            fitted = sum(len(rows) for rows, _ in folds)
            score = over_folds(metric, [each.value for each in defined], score, fitted)
        shifts = np.empty(0)
        if score.value is not None:
            shifts = np.concatenate([self._shifts(together, defined, b) for b in self._blocks])
        if metric.needs == "scores" and self._is_mostly_pure and not score.note:
            score = replace(score, note="the folds have one class each, which makes it run low")
        values = tuple(each.value if each else None for each in by_fold if len(folds) > 1)
        return Validation(score, values, shifts * self._overlap**0.5)

    def training(self, outcomes: Sequence[Outcome]) -> float | None:
        """The mean score on the rows that were fitted on."""
        data = self.data
        scores = [
            value_of(self.metric, data.task, data.truth.take(each.training_rows), each.training)
            for each in outcomes
            if each.training and each.training_rows is not None
        ]
        defined = [score for score in scores if score is not None]
        return float(np.mean(defined)) if defined else None

    def by_fold(self, together: Predictions) -> list[Predictions]:
        ends = np.cumsum([len(held_out) for _, held_out in self.folds])
        return [together.take(rows) for rows in np.split(np.arange(ends[-1]), ends[:-1])]

    def _shifts(self, together: Predictions, by_fold: Sequence[Measured], block: Ints) -> Floats:
        metric, task, count = self.metric, self.data.task, int(block.max()) + 1
        if metric.scale == "unknown":
            shifts = jackknifed(metric, task, self.truth, together, block)
            return np.zeros(count) if shifts is None else shifts
        if self._is_pooled:
            pooled = measured_or_none(metric, task, self.truth, together)
            by_fold = [pooled] if pooled else []
        mean = np.mean([each.value for each in by_fold])
        # A fold's influences add up to nothing, so its distance from the mean is shared out too.
        influence = [each.influence + (each.value - mean) / len(each.influence) for each in by_fold]
        shifts = np.bincount(block, np.concatenate(influence)) / len(by_fold)
        return np.asarray(shifts * (count / max(count - 1, 1)) ** 0.5)
