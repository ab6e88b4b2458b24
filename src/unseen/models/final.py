"""Fit the model that a study hands out: a pipeline from a raw table to predictions."""

from functools import partial
from typing import Any

from scipy.special import expit, logit
from sklearn.base import clone
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import Pipeline

from unseen.core.arrays import Ints
from unseen.core.calibration import Calibration
from unseen.core.errors import UnseenError, first_line
from unseen.core.results import CandidateResult
from unseen.loop.steps import fit_step, spread_over, steps_of
from unseen.loop.stopping import fit_model
from unseen.loop.workers import side_by_side, thread_limit
from unseen.models.balanced import ForPopulation
from unseen.models.boosted import Boosted
from unseen.models.dataset import Dataset
from unseen.models.ensemble import Ensemble
from unseen.models.labels import WithLabels, needs_codes
from unseen.models.pipeline import NamedPipeline
from unseen.models.quiet import quietly
from unseen.models.routing import FitRouting
from unseen.models.steps import ReadColumns


def fit_final(
    steps: Pipeline,
    reader: ReadColumns,
    data: Dataset,
    rows: Ints,
    result: CandidateResult,
    jobs: int = 1,
) -> NamedPipeline:
    """Fit a copy of the steps on these rows, just as the loop does on a fold."""
    is_coded = needs_codes(steps, data)
    X, y = data.features[rows], (data.y_true.values if is_coded else data.labels)[rows]
    try:
        # One thread, as in the folds: sums in another order would be other predictions.
        with quietly(), thread_limit(1):
            fitted = _fitted(steps, X, y, rows, FitRouting.of(data), jobs)
    except Exception as error:
        raise UnseenError(
            "refit-failed",
            f"the winner could not be fitted on all its rows ({first_line(error)}). "
            "Select again without it.",
        ) from error
    model, positive, threshold = fitted[-1], data.task.scored_code or 0, result.threshold
    if threshold is not None and result.calibration:
        threshold = _before_calibration(threshold, result.calibration, positive)
    if result.class_factors:
        labels = range(len(data.classes)) if is_coded else data.classes.tolist()
        model = ForPopulation.around(model, dict(zip(labels, result.class_factors, strict=True)))
    if is_coded and data.classes.dtype.kind == "f":
        # scikit-learn's threshold takes fractions for no classes either.
        model = WithLabels.around(_with_threshold(model, threshold, positive), data.classes)
    elif data.task.is_coded:
        model = WithLabels.around(model, data.classes) if is_coded else model
        model = _with_threshold(model, threshold, data.classes.tolist()[positive])
    pipeline = NamedPipeline([("read", reader), *fitted.steps[:-1], ("model", model)])
    pipeline.calibration_ = result.calibration
    return pipeline


def _before_calibration(threshold: float, calibration: Calibration, positive: int) -> float:
    """The probability that the map takes to the threshold, by solving for it."""
    share, floor = min(max(threshold, 1e-12), 1 - 1e-12), calibration.floor
    shift = calibration.shifts[positive] - calibration.shifts[1 - positive]
    raw = expit((logit(share) - shift) / calibration.slope)
    return float(raw * (1 + 2 * floor) - floor)


def _fitted(
    steps: Pipeline, X: Any, y: Any, rows: Ints, routing: FitRouting, jobs: int
) -> Pipeline:
    fitted = clone(steps)
    for step in steps_of(fitted):
        model, own = step.estimator, step.estimator.get_params()
        if isinstance(model, Ensemble):
            members = [each for _, each in model.members]
            tasks = [partial(_fitted, each, X, y, rows, routing, 1) for each in members]
            model.made_of(side_by_side(tasks, members, jobs), y)
            continue
        arguments = routing.arguments(step, model, rows)
        adapted = [name for name, now in model.get_params().items() if now is not own[name]]
        if step.is_last:
            with spread_over(jobs if step.can_spread(len(rows)) else 1):
                fit_model(model, X, y, arguments)
        else:
            X = fit_step(model, X, y, arguments)
        # Folds of these rows would be wrong for any later fit.
        # Our boosted trees predict the same with any number of threads, so they get all back.
        restored = (key for key in adapted if key.endswith("cv") or isinstance(model, Boosted))
        model.set_params(**{key: own[key] for key in restored})
    return fitted


def _with_threshold(fitted: Any, threshold: float | None, positive: Any) -> Any:
    if threshold is None:
        return fitted
    model = FixedThresholdClassifier(fitted, threshold=threshold, pos_label=positive)
    model.estimator_ = fitted
    return model


def bare_estimator(model: Any, has_threshold: bool) -> Any:
    """The last step of a final model, without what `fit_final` put around it."""
    while (is_ours := isinstance(model, WithLabels | ForPopulation)) or has_threshold:
        has_threshold &= is_ours
        model = model.estimator
    return model
