"""What a split that ignores groups and time would have claimed, on training rows alone."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from unseen.core.arrays import Ints, redraw, thinned
from unseen.core.design import DEFAULT_FOLDS
from unseen.core.estimate import Estimate
from unseen.core.progress import Progress
from unseen.core.results import BASELINE, CandidateResult
from unseen.models.candidates import Candidate
from unseen.scoring.metrics import Metric
from unseen.scoring.thresholds import Threshold
from unseen.search.fitter import Fitter
from unseen.search.held_out import HeldOut
from unseen.search.judging import judged_all, winner

_ENOUGH_HELD_OUT, _MOST_FOLDS, _MOST_CANDIDATES = 500, 3, 20


def random_split_score(
    ranked: Sequence[tuple[Candidate, CandidateResult]],
    metric: Metric,
    threshold: Threshold | None,
    fitter: Fitter,
    rows: Ints,
) -> Estimate | None:
    """The best score among the candidates, or among some from first to last if they are many."""
    sound = [each for each in ranked if each[1].status == "ok" and each[0].id != BASELINE]
    if not sound or len(rows) < 2 * DEFAULT_FOLDS:
        return None
    fold = np.argsort(np.argsort(redraw(fitter.data.draws[rows], 5))) % DEFAULT_FOLDS
    count = min(-(-_ENOUGH_HELD_OUT * DEFAULT_FOLDS // len(rows)), _MOST_FOLDS)
    folds = [(rows[fold != at], rows[fold == at]) for at in range(count)]
    candidates, blanks = zip(*thinned(sound, _MOST_CANDIDATES), strict=True)
    with Progress("A random split") as progress:
        fits = fitter.fits(candidates, folds, progress)
    at_random = replace(fitter.data, y_true=replace(fitter.data.y_true, unit=None, time=None))
    held = HeldOut(metric, at_random, folds)
    best = winner(judged_all(blanks, fits, held, threshold), held)
    return best.result.validation if best else None
