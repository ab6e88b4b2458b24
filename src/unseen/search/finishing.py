"""What only the winner gets: calibrated probabilities, and a threshold that keeps a promise."""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from unseen.core.arrays import Floats, Mask, thinned
from unseen.core.calibration import Calibration
from unseen.core.predictions import GroundTruth, Predictions
from unseen.core.rules import Rule
from unseen.scoring.differences import difference
from unseen.scoring.intervals import Scores
from unseen.scoring.metrics import BY_NAME
from unseen.scoring.promises import promised
from unseen.scoring.thresholds import Threshold, cut
from unseen.search.held_out import HeldOut
from unseen.search.judging import Judged, judged_all

# A tree says 0 where it has only seen few rows; a floor of 0.01 lets that mean a little more.
_FLOORS = (1e-9, 1e-3, 1e-2)
_SLOPES, _MOST_CELLS = (0.05, 20), 100_000


def finished(best: Judged, held: HeldOut, threshold: Threshold | None) -> Judged:
    best = _calibrated(best, held, threshold) or best
    if isinstance(threshold, Rule):
        assert best.y_pred is not None
        chosen = promised(threshold, held.data.task, held.y_true, best.y_pred)
        y_pred = cut(best.y_pred, held.data.task, chosen)
        best = replace(best, result=replace(best.result, threshold=chosen), y_pred=y_pred)
    return best


def _calibrated(best: Judged, held: HeldOut, threshold: Threshold | None) -> Judged | None:
    """None unless the log loss gains beyond chance, on rows that did not set the map."""
    result, task, y_true = best.result, held.data.task, held.y_true
    raw = Predictions.joined([each.held_out for each in best.outcomes])
    # After balancing, the class factors have had this job.
    if (
        result.source != "built-in"
        or not task.is_coded
        or raw.scores is None
        or result.class_factors
    ):
        return None
    if np.ptp(held.blocks) == 0:
        return None

    def map_of_others(inside: Mask) -> Predictions:
        return raw.take(inside).calibrated(_fitted(y_true.take(~inside), raw.take(~inside)))

    crossed = held.block_by_block(map_of_others)
    gain = difference(BY_NAME["log_loss"], *(Scores(task, y_true, y) for y in (crossed, raw)))
    if gain.high is None or gain.high >= 0:
        return None
    calibration = _fitted(y_true, raw)
    outcomes = [
        replace(
            each, held_out=own, training=each.training and each.training.calibrated(calibration)
        )
        for each, own in zip(best.outcomes, held.by_fold(crossed), strict=True)
    ]
    (judged,) = judged_all([result], {result.id: outcomes}, held, threshold)
    if judged.result.status != "ok":
        return None
    return replace(judged, result=replace(judged.result, calibration=calibration))


def _fitted(y_true: GroundTruth, y_pred: Predictions) -> Calibration:
    """Platt's (1999) scaling for two classes, and for more a temperature (Guo et al., 2017)."""
    assert y_pred.scores is not None
    count = y_pred.scores.shape[1]
    rows = thinned(np.arange(len(y_true.values)), _MOST_CELLS // count)
    scores, is_true = y_pred.scores[rows], y_true.values[rows, None] == np.arange(count)
    weight = np.ones(len(rows)) if y_true.weight is None else y_true.weight[rows]
    weight = weight[:, None] / (weight.sum() or 1)
    shifted = np.arange(count) * (count == 2)

    def loss(settings: Floats, logs: Floats) -> tuple[float, Floats]:
        new = log_softmax(settings[0] * logs + settings[1] * shifted, axis=1)
        excess = weight * (np.exp(new) - is_true)
        return -(weight * new)[is_true].sum(), np.array(
            [(excess * v).sum() for v in (logs, shifted)]
        )

    def best_for(floor: float) -> tuple[float, Calibration]:
        logs, bounds = np.log(scores + floor), [_SLOPES, (-20, 20)]
        found = minimize(loss, [1, 0], (logs,), "L-BFGS-B", jac=True, bounds=bounds)
        slope, shift = found.x.tolist()
        return found.fun, Calibration(floor, slope, (0, shift) if count == 2 else ())

    floors = _FLOORS if scores.min() < _FLOORS[-1] else _FLOORS[:1]
    return min(map(best_for, floors), key=lambda each: each[0])[1]
