"""Probabilities for the real population, from a model that was fitted on balanced classes."""

import numpy as np

from unseen.core.predictions import Predictions, reweighed
from unseen.search.held_out import HeldOut

_STRENGTHS = np.linspace(1, 0, 101)
_MOST_CELLS = 200_000


def class_factors(y_pred: Predictions, held: HeldOut) -> tuple[float, ...]:
    """What each class's odds are multiplied by; none unless rows were repeated.

    In theory that is the inverse of how often its rows were repeated (Elkan 2001). A deep tree
    all but ignores repeats, so those ratios are raised to the power, from 0 to 1, at which the
    mean held-out probability of each class is nearest to its share. No held-out label is read.
    """
    y_true, fitted_on = held.data.y_true, held.folds[-1][0]
    if y_pred.scores is None or not y_pred.are_probabilities or y_true.values.ndim > 1:
        return ()
    repeats, count = np.bincount(fitted_on), y_pred.scores.shape[1]
    if repeats.max() == 1:
        return ()
    population = y_true.take(np.flatnonzero(repeats))
    rows, repeated = (
        np.bincount(v, minlength=count) for v in (population.values, y_true.values[fitted_on])
    )
    ratios = np.maximum(rows, 1) / np.maximum(repeated, 1)
    shares = np.bincount(population.values, population.weight, count)
    some = slice(None, None, y_pred.scores.size // _MOST_CELLS + 1)
    scores, weight = y_pred.scores[some], held.y_true.take(some).weight

    def likelihood(strength: float) -> float:
        mean = (1 if weight is None else weight[:, None]) * reweighed(scores, ratios**strength)
        return float(shares @ np.log(mean.sum(axis=0).clip(1e-300)))

    return tuple((ratios ** max(_STRENGTHS, key=likelihood)).tolist())
