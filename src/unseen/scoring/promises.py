"""The threshold at which a precision or a recall can be promised for new rows."""

import math
from dataclasses import replace

import numpy as np

from unseen.core.arrays import Floats
from unseen.core.errors import UnseenError, listed
from unseen.core.predictions import GroundTruth, Predictions
from unseen.core.rules import Rule
from unseen.scoring.intervals import Scores
from unseen.scoring.metrics import BY_NAME
from unseen.scoring.thresholds import confusion_by_cut, cut, possible_cuts
from unseen.scoring.variance import t_quantile
from unseen.tasks.base import Task

# Of a two-sided interval, so 5% lies under its lower bound. The other 5 in 100 are for having
# searched the thresholds, and for a final model that is not quite that of the folds.
_LEVEL = 0.9
_MOST_CUTS, _MOST_CHECKS = 400, 60


def aimed(rule: Rule, task: Task, y_true: GroundTruth, y_pred: Predictions) -> float:
    """As if the rows were independent; and where the rule cannot be met, the nearest to it."""
    cuts, lows = _from_boldest(rule, task, y_true, y_pred)
    return float(cuts[(lows >= min(rule.limit, lows.max())).argmax()])


def promised(rule: Rule, task: Task, y_true: GroundTruth, y_pred: Predictions) -> float:
    """The boldest threshold whose lower bound, under the rows' design, meets the rule."""
    cuts, lows = _from_boldest(rule, task, y_true, y_pred)

    def scores(at: int) -> Scores:
        return Scores(task, y_true, cut(y_pred, task, cuts[at]), level=_LEVEL)

    def low(at: int) -> float:
        return scores(at).estimate(BY_NAME[rule.metric]).low or 0

    # Groups and time only lower a bound, so no other threshold can do.
    hopeful = np.flatnonzero(lows >= rule.limit)
    steps = np.unique(np.geomspace(1, len(hopeful) or 1, _MOST_CHECKS).round().astype(int)) - 1
    for at in hopeful[steps[: len(hopeful)]]:
        if low(at) >= rule.limit:
            return float(cuts[at])
    best = max(np.argsort(-lows, kind="stable")[: _MOST_CHECKS * 2 : 8], key=low)
    other = "recall" if rule.metric == "precision" else "precision"
    price, most = (
        scores(best).estimate(BY_NAME[other]).value or 0,
        math.floor(low(best) * 100) / 100,
    )
    raise UnseenError(
        "threshold-out-of-reach",
        f"no threshold promises {listed([rule.text])} on new rows. The most that "
        f"{len(y_true.values):,} held-out rows support is {rule.metric}>={most:g}, at a {other} of "
        f"{price:.2g}. Ask for that, or give more rows or better features.",
    )


def _from_boldest(
    rule: Rule, task: Task, y_true: GroundTruth, y_pred: Predictions
) -> tuple[Floats, Floats]:
    """Thresholds, those best for the other metric first, with Wilson's lower bound at each."""
    if task.scored is not None:
        # The threshold is the other class's, so the positive rows lie under it.
        cuts, lows = _from_boldest(rule, replace(task, scored=None), y_true, _mirrored(y_pred))
        return -cuts, lows
    cuts = possible_cuts(task, y_true, y_pred, _MOST_CUTS)
    cuts = cuts if len(cuts) else np.array([0.5])
    cuts = cuts if rule.metric == "precision" else cuts[::-1]
    hits, missed, false_alarms, _ = confusion_by_cut(task, y_true, y_pred, cuts).T
    trials = hits + (false_alarms if rule.metric == "precision" else missed)
    share, z = hits / trials.clip(1e-300), t_quantile(math.inf, _LEVEL)
    if (weight := y_true.weight) is not None:
        trials = trials * weight.sum() / (weight @ weight)
    spread = z * np.sqrt(trials * share * (1 - share) + z**2 / 4)
    return cuts, (trials * share + z**2 / 2 - spread) / (trials + z**2)


def _mirrored(y_pred: Predictions) -> Predictions:
    assert y_pred.scores is not None
    return replace(y_pred, scores=-y_pred.scores[:, ::-1])
