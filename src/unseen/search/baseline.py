"""What a model has to beat: a constant or, in time, the best naive forecast on the folds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from unseen.core.arrays import Ints
from unseen.core.errors import UnseenError
from unseen.core.predictions import Predictions
from unseen.core.results import CLASS_SHARES, MEAN
from unseen.partitioning.stored import Loaded
from unseen.scoring.intervals import value_of
from unseen.scoring.metrics import Metric
from unseen.scoring.naive import naive_forecasts
from unseen.splitting.folds import Fold


@dataclass(frozen=True)
class Baseline:
    """`version` tells apart the cycles of a seasonal forecast."""

    name: str
    version: int = 0

    @property
    def is_constant(self) -> bool:
        return self.name in (MEAN, CLASS_SHARES)

    def predict(self, known: Loaded, rows: Ints, later: Loaded, later_rows: Ints) -> Predictions:
        """For some rows of `later`, from only these `rows` of what is `known`."""
        if self.is_constant:
            assert known.task is not None
            return known.task.baseline(known.y_true.take(rows), len(later_rows))
        forecasts = _forecasts(known, rows, later, later_rows)
        return forecasts.get(self) or forecasts.get(
            Baseline("last value"), forecasts[Baseline(MEAN)]
        )


def best_baseline(known: Loaded, metric: Metric, folds: Sequence[Fold] = ()) -> Baseline:
    """By default on the folds that choose the model. Of equally good ones, the simplest."""
    task, manifest = known.task, known.manifest
    assert task is not None
    if not (task.is_numeric and manifest.roles.holdout.times and manifest.design.naive_baseline):
        return Baseline(MEAN if task.is_numeric else CLASS_SHARES)
    try:
        folds = folds or known.choosing_folds()
    except UnseenError:
        return Baseline(MEAN)
    scores: dict[Baseline, list[float]] = {}
    for fitted_on, held_out in folds:
        y_true = known.y_true.take(held_out)
        for each, y_pred in _forecasts(known, fitted_on, known, held_out).items():
            score = value_of(metric, task, y_true, y_pred)
            # A period of one row has no R².
            error = float(task.errors(y_true.values, y_pred).mean())
            loss = error if score is None else -score if metric.higher_is_better else score
            scores.setdefault(each, []).append(loss)
    throughout = [each for each, losses in scores.items() if len(losses) == len(folds)]
    return min(throughout, key=lambda each: float(f"{np.mean(scores[each]):.12g}"))


def _forecasts(
    known: Loaded, rows: Ints, later: Loaded, later_rows: Ints
) -> dict[Baseline, Predictions]:
    assert later.y_true.time is not None
    forecasts = naive_forecasts(
        known.y_true.take(rows),
        known.series[rows],
        later.y_true.time[later_rows],
        later.series[later_rows],
    )
    return {
        Baseline(name, version): Predictions(values)
        for name, versions in forecasts.items()
        for version, values in enumerate(versions)
    }
