"""The features that matter: what the winner's score loses when each is shuffled."""

import numpy as np
import polars as pl

from unseen.core.arrays import draws_by_position, redraw
from unseen.core.errors import UnseenError
from unseen.core.results import CandidateResult
from unseen.loop.workers import thread_limit
from unseen.models.candidates import Candidate
from unseen.models.dataset import Dataset
from unseen.models.final import fit_final
from unseen.models.quiet import quietly
from unseen.models.steps import ReadColumns
from unseen.scoring.intervals import value_of
from unseen.scoring.metrics import Metric
from unseen.splitting.folds import Fold

_MOST_FITTED, _MOST_SCORED, _MOST_FEATURES, _CELLS_AT_ONCE = 10_000, 1000, 200, 1 << 20
_MOST_THRIFT = 3


def importance(
    winner: Candidate, result: CandidateResult, metric: Metric, data: Dataset, fold: Fold, jobs: int
) -> dict[str, float]:
    """On one fold, greatest first. Empty where there is nothing to compare, or too much."""
    names = data.features.columns
    if not 1 < len(names) <= _MOST_FEATURES:
        return {}
    # An ensemble takes about the time of one model.
    thrift = min(len(winner.members), _MOST_THRIFT) or 1
    held_out = fold[1][np.argsort(redraw(data.draws[fold[1]], 6))[: _MOST_SCORED // thrift]]
    features, y_true = data.features[held_out], data.y_true.take(held_out)
    shuffled = features[np.argsort(draws_by_position(len(held_out), 0))]
    tables = [features, *(features.with_columns(shuffled[name]) for name in names)]
    # Not quite all of the fold's rows, so that no fit of the search is ever made twice.
    fitted_on = fold[0][max(len(fold[0]) - _MOST_FITTED // thrift, len(fold[0]) // 20 + 1) :]
    step, scores = max(_CELLS_AT_ONCE // (len(held_out) * len(names)), 1), []
    try:
        model = fit_final(winner.steps, ReadColumns((), ()), data, fitted_on, result, jobs)
        with quietly(), thread_limit(1):
            for first in range(0, len(tables), step):
                inputs = model[1:-1].transform(pl.concat(some := tables[first : first + step]))
                y_pred = data.task.predict(
                    model[-1], inputs, data.classes, metric.needs_scores or bool(model.calibration_)
                )
                y_pred = model.calibrated(y_pred)
                pieces = np.arange(len(some) * len(held_out)).reshape(len(some), -1)
                scores += [
                    value_of(metric, data.task, y_true, y_pred.take(rows)) for rows in pieces
                ]
    except UnseenError, ValueError:
        # A user's model may refuse rows that could not occur.
        return {}
    whole, *others = np.array(scores, float) * (1 if metric.higher_is_better else -1)
    lost = {name: float(f"{whole - score:.4g}") for name, score in zip(names, others, strict=True)}
    return dict(
        sorted(((n, loss) for n, loss in lost.items() if loss > 0), key=lambda each: -each[1])
    )
