"""An ensemble's weights from held-out predictions, by greedy selection (Caruana et al., 2004)."""

from collections import Counter
from collections.abc import Callable, Mapping

import numpy as np

from unseen.core.arrays import Array, Floats, thinned
from unseen.core.predictions import Predictions
from unseen.loop.families import grouped
from unseen.models.candidates import Kin
from unseen.search.held_out import HeldOut

_PICKS, _MOST_KINS_OF_A_MODEL, _MOST_ROWS = 20, 6, 20_000
_SUREST = 1e-4
# A model is close to the best within so many standard errors. Set on the tuning half of the corpus.
_CLOSE, _PICKS_IF_CLOSE, _MOST_CLOSE_OF_A_MODEL = 2, 3, 2


class Blender:
    """`kins` names the candidates that are one model at different strengths. One of each may join.

    The weights minimise the log loss for classes, and otherwise the squared or absolute error.
    """

    def __init__(
        self, y_pred: Mapping[str, Predictions], kins: Mapping[str, Kin], held: HeldOut
    ) -> None:
        self.names, self._kins, self._held = [*y_pred], kins, held
        self._rows = rows = thinned(np.arange(len(held.rows)), _MOST_ROWS)
        y_true = held.y_true.take(rows)
        misses = np.array([_misses(each.take(rows), y_true.values) for each in y_pred.values()])
        self._loss: Callable[[Array], Array] = _log_loss
        if held.data.task.is_numeric:
            self._loss = np.abs if held.metric.name == "mae" else np.square
            # In single precision, whatever the target's unit and however wild one candidate is.
            misses = (misses / (abs(misses).mean(axis=(1, 2)).min() or 1)).clip(-1e12, 1e12)
        self._misses = misses.astype(np.float32)
        self._weight = np.ones(len(rows)) if y_true.weight is None else y_true.weight

    def weights(self, is_used: Array | None = None) -> dict[str, float]:
        """By candidate, largest first; from all the held-out rows, or from those that are used."""
        rows = slice(None) if is_used is None else is_used[self._rows]
        misses = self._misses[:, rows].reshape(len(self._misses), -1)
        weight = np.repeat(self._weight[rows], self._misses.shape[2]).astype(np.float32)
        names, best_of_kin = self.names, dict[Kin, int]()
        for at in np.argsort(self._loss(misses) @ weight, kind="stable"):
            best_of_kin.setdefault(self._kins[names[at]], at)
        by_model = grouped(best_of_kin.values(), lambda at: self._kins[names[at]][0])
        kept = {at for some in by_model for at in some[:_MOST_KINS_OF_A_MODEL]}
        pool = [at for at in best_of_kin.values() if at in kept]
        misses = misses[pool]
        picks: list[int] = []
        models = [self._kins[names[at]][0] for at in pool]
        for at in _close_to_first(self._loss(misses) * weight):
            if sum(models[each] == models[at] for each in {*picks}) < _MOST_CLOSE_OF_A_MODEL:
                picks += [at] * _PICKS_IF_CLOSE * (len(picks) + _PICKS_IF_CLOSE < _PICKS)
        total = misses[picks].sum(axis=0)
        for count in range(len(picks) + 1, _PICKS + 1):
            picks.append(int((self._loss((total + misses) / count) @ weight).argmin()))
            total += misses[picks[-1]]
        picked = Counter(names[pool[at]] for at in picks)
        return {name: count / _PICKS for name, count in picked.most_common()}

    def cross_fitted(self, raw: Mapping[str, Predictions]) -> Predictions:
        """These predictions blended, each block of rows by weights that it did not help to set."""

        def by_the_others(inside: Array) -> Predictions:
            weights = self.weights(~inside)
            return blend({name: raw[name].take(inside) for name in weights}, weights)

        return self._held.block_by_block(by_the_others)


def blend(y_pred: Mapping[str, Predictions], weights: Mapping[str, float]) -> Predictions:
    return Predictions.blended([y_pred[name] for name in weights], [*weights.values()])


def can_blend(y_pred: Predictions, held: HeldOut) -> bool:
    return held.data.task.is_numeric or (y_pred.scores is not None and y_pred.are_probabilities)


def _close_to_first(losses: Array) -> list[int]:
    """These start with equal weights, since greed alone would chase the luck between them."""
    lags = (losses - losses[0]).astype(float)
    is_close = lags.mean(axis=1) <= _CLOSE * lags.std(axis=1) / lags.shape[1] ** 0.5
    return [*map(int, np.flatnonzero(is_close))]


def _misses(y_pred: Predictions, y_true: Array) -> Floats:
    """Each row's error, or the probability that it gave to what is false. Both blend linearly."""
    if y_pred.scores is None:
        return np.asarray(y_pred.values - y_true)[:, None]
    if y_true.ndim > 1:
        return np.asarray(abs(y_pred.scores - y_true))
    return 1 - np.take_along_axis(y_pred.scores, y_true[:, None], axis=1)


def _log_loss(misses: Array) -> Array:
    return np.asarray(-np.log(1 + _SUREST - misses))
