"""Score predictions for the rows that some folds hold out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from unseen.core.arrays import Floats, Ints, Mask
from unseen.core.design import DEFAULT_FOLDS
from unseen.core.estimate import Estimate
from unseen.core.predictions import GroundTruth, Predictions
from unseen.models.dataset import Dataset
from unseen.scoring.intervals import Scores, jackknifed, measured_or_none, over_folds, value_of
from unseen.scoring.measured import Measured, effective_count
from unseen.scoring.metrics import Metric
from unseen.scoring.variance import blocks_of
from unseen.splitting.folds import Fold
from unseen.store.journal import Outcome

_MOST_BLOCKS, _MOST_JACKKNIFE_BLOCKS, _PERIODS = 500, 20, 10
_FEWEST_DEGREES_OF_FREEDOM = 3


@dataclass(frozen=True)
class Validation:
    """`influence_values` are those of independent blocks, the same for every candidate."""

    estimate: Estimate
    by_fold: tuple[float | None, ...]
    influence_values: Floats


def mostly_one_class(data: Dataset, folds: Sequence[Fold]) -> bool:
    """A fold that holds out one class is fitted on less of it, so across folds AUC runs low."""
    pure = sum(np.ptp(data.y_true.values[held_out]) == 0 for _, held_out in folds)
    return bool(len(folds) > 1 and 2 * pure > len(folds))


class HeldOut:
    """`degrees_of_freedom` are those of a variance that is made from the influence values."""

    def __init__(self, metric: Metric, data: Dataset, folds: Sequence[Fold]) -> None:
        self.metric, self.data, self.folds = metric, data, folds
        self.rows = np.concatenate([held_out for _, held_out in folds])
        self.y_true = data.y_true.take(self.rows)
        self._y_true_by_fold = [data.y_true.take(held_out) for _, held_out in folds]
        # A fold of one row or one class has no R² or AUC, whatever the model.
        self._is_pooled = len(folds) == 1 or any(
            (each.values == each.values[0]).all() for each in self._y_true_by_fold
        )
        self._is_mostly_pure = mostly_one_class(data, folds)
        most = _MOST_JACKKNIFE_BLOCKS if metric.scale == "unknown" else _MOST_BLOCKS
        draws = data.draws[self.rows]
        self._blocks = [blocks_of(self.y_true, draws, most, _PERIODS)[0]]
        sizes = np.bincount(self._blocks[0], self.y_true.weight).astype(float)
        self.degrees_of_freedom = effective_count(sizes) - 1
        if self.degrees_of_freedom < _FEWEST_DEGREES_OF_FREEDOM and len(sizes) < len(draws):
            # So few groups cannot show even the chance that is in their rows.
            self._blocks.append(
                blocks_of(GroundTruth(self.y_true.values), draws, most, _PERIODS)[0]
            )
        # Where folds are fitted on one another's rows, a pair of rows counts twice in the error.
        self._overlap = 2 if len(folds) > 1 and self.y_true.time is None else 1

    def validation(self, y_pred: Sequence[Predictions]) -> Validation:
        metric, task, folds = self.metric, self.data.task, self.folds
        pairs = zip(self._y_true_by_fold, y_pred, strict=True)
        by_fold = [measured_or_none(metric, task, y_true, each) for y_true, each in pairs]
        defined, together = [each for each in by_fold if each], Predictions.joined(y_pred)
        score = Scores(task, self.y_true, together).estimate(metric)
        if not self._is_pooled and len(defined) < len(folds):
            at = by_fold.index(None)
            score = Scores(task, self._y_true_by_fold[at], y_pred[at]).estimate(metric)
        elif not self._is_pooled:
            fitted = sum(len(rows) for rows, _ in folds)
            score = over_folds(metric, [each.value for each in defined], score, fitted)
        influence_values = np.empty(0)
        if score.value is not None:
            influence_values = np.concatenate(
                [self._influence_values(together, defined, b) for b in self._blocks]
            )
        if metric.needs == "scores" and self._is_mostly_pure and not score.note:
            score = replace(score, note="the folds have one class each, which makes it run low")
        values = tuple(each.value if each else None for each in by_fold if len(folds) > 1)
        return Validation(score, values, influence_values * self._overlap**0.5)

    def training(self, outcomes: Sequence[Outcome]) -> float | None:
        """The mean score on the rows that were fitted on."""
        data = self.data
        scores = [
            value_of(self.metric, data.task, data.y_true.take(each.training_rows), each.training)
            for each in outcomes
            if each.training and each.training_rows is not None
        ]
        defined = [score for score in scores if score is not None]
        return float(np.mean(defined)) if defined else None

    def by_fold(self, together: Predictions) -> list[Predictions]:
        ends = np.cumsum([len(held_out) for _, held_out in self.folds])
        return [together.take(rows) for rows in np.split(np.arange(ends[-1]), ends[:-1])]

    @cached_property
    def blocks(self) -> Ints:
        """A few independent sets of the held-out rows: the folds, if there are enough."""
        if len(self.folds) > 2:
            fold = np.repeat(np.arange(len(self.folds)), [len(rows) for _, rows in self.folds])
            return fold * DEFAULT_FOLDS // len(self.folds)
        return blocks_of(self.y_true, self.data.draws[self.rows], DEFAULT_FOLDS, DEFAULT_FOLDS)[0]

    def block_by_block(self, predict: Callable[[Mask], Predictions]) -> Predictions:
        """For all held-out rows, from a function that answers for one block, which it is shown."""
        insides = [self.blocks == each for each in np.unique(self.blocks)]
        order = np.concatenate([np.flatnonzero(inside) for inside in insides])
        return Predictions.joined([*map(predict, insides)]).take(np.argsort(order))

    def _influence_values(
        self, together: Predictions, by_fold: Sequence[Measured], block: Ints
    ) -> Floats:
        metric, task, count = self.metric, self.data.task, int(block.max()) + 1
        if metric.scale == "unknown":
            influence_values = jackknifed(metric, task, self.y_true, together, block)
            return np.zeros(count) if influence_values is None else influence_values
        if self._is_pooled:
            pooled = measured_or_none(metric, task, self.y_true, together)
            by_fold = [pooled] if pooled else []
        mean = np.mean([each.value for each in by_fold])
        # A fold's influences add up to nothing, so its distance from the mean is shared out too.
        influence = [each.influence + (each.value - mean) / len(each.influence) for each in by_fold]
        influence_values = np.bincount(block, np.concatenate(influence)) / len(by_fold)
        return np.asarray(influence_values * (count / max(count - 1, 1)) ** 0.5)
