"""A model's predictions for some rows, and those rows' true values."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from unseen.core.arrays import Array, Floats, Ints
from unseen.core.calibration import Calibration

# Of the range of the predictions: about what single precision keeps.
_ROUNDING = 1e-7


def reweighed(probabilities: Floats, factors: Floats) -> Floats:
    weighed = probabilities * factors
    return weighed / weighed.sum(axis=1, keepdims=True)


class Rowwise:
    """For a dataclass whose array fields all have one entry a row."""

    def take(self, rows: Array | slice) -> Self:
        arrays = {k: v[rows] for k, v in vars(self).items() if isinstance(v, np.ndarray)}
        return copy.replace(self, **arrays)  # type: ignore[arg-type]


@dataclass(frozen=True)
class Predictions(Rowwise):
    """Numbers, class codes, or a 0/1 column a label; for classes, perhaps a score for each.

    Scores that are not probabilities (a margin, say) can only rank the rows.
    """

    values: Array
    scores: Floats | None = None
    are_probabilities: bool = True

    def as_certain(self, classes: int) -> Predictions:
        """With a probability of 1 for each predicted label."""
        is_coded = self.values.ndim == 1
        scores = self.values[:, None] == np.arange(classes) if is_coded else self.values
        return Predictions(self.values, scores.astype(float))

    def reweighed(self, factors: Sequence[float]) -> Predictions:
        """The same labels, with each class's odds multiplied by its factor."""
        if self.scores is None or not factors:
            return self
        return Predictions(self.values, reweighed(self.scores, np.array(factors)))

    def calibrated(self, calibration: Calibration | None) -> Predictions:
        if calibration is None or self.scores is None:
            return self
        odds = (self.scores + calibration.floor) ** calibration.slope
        scores = reweighed(odds, np.exp(calibration.shifts or [0.0]))
        return Predictions(scores.argmax(axis=1), scores)

    def change_from(self, earlier: Predictions) -> float:
        """The largest difference in a score, or else in a value; 0 if it is only rounding."""
        pairs = [(self.values, earlier.values)]
        if self.scores is not None and earlier.scores is not None:
            pairs.insert(0, (self.scores, earlier.scores))
        for now, before in pairs:
            if now.shape != before.shape:
                return np.inf
            change = float(np.abs(now.astype(float) - before).max())
            if change > _ROUNDING * np.ptp(before) + 1e-12 * np.abs(before).max():
                return change
        return 0

    @staticmethod
    def blended(each: Sequence[Predictions], weights: Sequence[float]) -> Predictions:
        """The weighted mean of numbers, or of probabilities and then the likeliest labels."""
        parts = (one.values if one.scores is None else one.scores for one in each)
        mean = np.asarray(sum(map(np.multiply, parts, weights, strict=True)))
        if each[0].scores is None:
            return Predictions(mean)
        is_coded = each[0].values.ndim == 1
        return Predictions(mean.argmax(axis=1) if is_coded else (mean > 0.5).astype(np.int8), mean)

    @staticmethod
    def joined(pieces: Sequence[Predictions]) -> Predictions:
        scores = [piece.scores for piece in pieces if piece.scores is not None]
        return Predictions(
            np.concatenate([piece.values for piece in pieces]),
            np.concatenate(scores) if len(scores) == len(pieces) else None,
            pieces[0].are_probabilities,
        )


@dataclass(frozen=True)
class GroundTruth(Rowwise):
    """The targets, coded as in Predictions, and the ways in which their rows are not alike."""

    values: Array
    weight: Floats | None = None
    unit: Ints | None = None
    time: Array | None = None
