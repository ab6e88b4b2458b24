"""Fit and score every candidate, and find the best."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from unseen.core.errors import UnseenError
from unseen.core.manifest import Manifest
from unseen.core.results import BASELINE, CandidateResult
from unseen.models.candidates import Candidate, make_candidate, make_ensemble
from unseen.models.dataset import Dataset
from unseen.partitioning.stored import Loaded
from unseen.scoring.functions import Scorer
from unseen.scoring.metrics import BY_NAME, Metric, default_metric, find_metric, named_metric
from unseen.scoring.thresholds import check_has_two_classes, tuning_metric
from unseen.search.baseline import Baseline, best_baseline
from unseen.search.ensembling import judged_ensemble
from unseen.search.entered import entered_by_name, entered_outcomes
from unseen.search.finishing import finished
from unseen.search.fitter import Fit, Fitter
from unseen.search.held_out import HeldOut, mostly_one_class
from unseen.search.judging import Judged, judged_all, winner
from unseen.search.model_specs import ModelSpec, model_specs
from unseen.search.plan import Plan
from unseen.search.simplicity import complexities
from unseen.search.spec import SearchSpec
from unseen.search.trials import Trials
from unseen.splitting.folds import Fold
from unseen.store.journal import Outcome
from unseen.tasks.base import Task

# On fewer rows, accuracy has a standard error of over half a point.
_ROWS_TO_CHOOSE_BY_ACCURACY = 10_000


@dataclass(frozen=True)
class SearchResult:
    """Every candidate, fitted and scored. Those trained elsewhere are not among `fitted`."""

    fitted: dict[str, Candidate]
    fits: dict[str, list[Fit]]
    judged: list[Judged]
    best: Judged
    held: HeldOut
    with_usual_settings: set[str]
    baseline: Baseline


def check_request(request: SearchSpec, task: Task) -> None:
    """Find a mistyped option before anything is written or fitted."""
    specs = model_specs(request.model, len(task.classes), rows=1)
    _plan(specs, request, task, 1, 0).take(len(specs))
    named = request.metric is not None and named_metric(request.metric)
    if named and not Scorer.of(request.metric):
        find_metric(request.metric, task, np.empty(0), np.empty(0))
    if request.threshold is not None:
        check_has_two_classes(task)
    if request.threshold == "tune" and named:
        tuning_metric(named)


def _plan(
    specs: Sequence[ModelSpec],
    request: SearchSpec,
    task: Task,
    rows: int,
    seed: int,
    manifest: Manifest | None = None,
) -> Plan:
    about = (manifest.numbered_series, {*manifest.roles.features}) if manifest else ((), ())

    def make(spec: ModelSpec, params: Mapping[str, Any]) -> Candidate:
        return make_candidate(spec.name, spec.model, params, task, rows, seed, *about)

    return Plan(specs, make, request, seed)


def default_candidates(loaded: Loaded) -> list[Candidate]:
    manifest, task = loaded.manifest, loaded.dataset.task
    specs = model_specs(None, len(task.classes), manifest.fitted_rows)
    return _plan(
        specs, SearchSpec(), task, manifest.fitted_rows, manifest.design.seed, manifest
    ).take()


def asked_metric(request: SearchSpec, data: Dataset) -> Metric | None:
    if request.metric is None:
        return None
    return find_metric(request.metric, data.task, data.y_true.values, data.classes)


def run_search(
    loaded: Loaded, request: SearchSpec, metric: Metric | None, predictions: Any, fitter: Fitter
) -> SearchResult:
    manifest, data = loaded.manifest, loaded.dataset
    task, rows = data.task, manifest.fitted_rows
    check_request(request, task)
    specs = model_specs(request.model, len(task.classes), rows, entered_by_name(predictions, set()))
    entered = entered_by_name(predictions, {each.name for each in specs})
    if entered and request.nested:
        raise UnseenError(
            "bad-option",
            "--nested fits every model again, and cannot do so for one trained elsewhere. Leave "
            "out one of the two.",
        )
    on_validation = bool(manifest.parts["validation"] and (entered or not manifest.design.folds))
    folds = _folds(loaded, on_validation)
    fits: dict[str, list[Fit]] = {
        name: [*entered_outcomes(given, loaded, folds, on_validation)]
        for name, given in entered.items()
    }
    plan = _plan(specs, request, task, rows, manifest.design.seed, manifest)

    def metric_for(own: Mapping[str, Sequence[Fit]]) -> Metric:
        return metric or _default_metric({**fits, **own}, data, folds, bool(plan.ensemble))

    tried = Trials(plan, request, fitter, folds, metric_for).run()
    fitted, held = tried.candidates, HeldOut(metric_for(tried.fits), data, folds)
    fits |= tried.fits
    baseline = best_baseline(loaded, held.metric, folds)
    if not baseline.is_constant:
        fits[BASELINE] = [Outcome(baseline.predict(loaded, a, loaded, b)) for a, b in folds]
    blanks = [fitted[name].blank() for name in fitted if name in tried.fits]
    blanks += [CandidateResult(name, name, {}, "ok", "predictions") for name in entered]
    judged = judged_all(blanks, fits, held, request.threshold)
    if tried.heat:
        judged += tried.heat.judged_dropped(tried.dropped, fits, judged, held)
    places = complexities([*fitted.values()])
    if name := plan.ensemble:
        blank = CandidateResult(name, name, {}, "ok", "built-in")
        if ensemble := judged_ensemble(blank, judged, fitted, fits, held, request.threshold):
            fitted[name] = make_ensemble(name, ensemble.result.members, fitted, task)
            judged.append(_with(ensemble, source=fitted[name].source))
    order = {name: at for at, name in enumerate([*fitted, *entered])}
    judged.sort(key=lambda each: order[each.result.id])
    judged = [_with(each, complexity=(order | places)[each.result.id]) for each in judged]
    best = winner(judged, held)
    if best is None:
        raise _all_failed([each.result for each in judged])
    chosen, best = best, finished(best, held, request.threshold)
    judged = [best if each is chosen else each for each in judged]
    usual = {each.name for each in specs if each.wider or each.is_ensemble}
    return SearchResult(fitted, fits, judged, best, held, usual, baseline)


def _with(judged: Judged, **changes: Any) -> Judged:
    return replace(judged, result=replace(judged.result, **changes))


def _default_metric(
    fits: Mapping[str, Sequence[Fit]], data: Dataset, folds: Sequence[Fold], blends: bool
) -> Metric:
    sound = [each[0] for each in fits.values() if all(isinstance(fit, Outcome) for fit in each)]
    y_pred = [each.held_out for each in sound if isinstance(each, Outcome)]
    metric = other = default_metric(data.task, all(each.scores is not None for each in y_pred))
    if metric.needs == "scores" and mostly_one_class(data, folds):
        other = BY_NAME["brier"]
    is_noisy = sum(len(held_out) for _, held_out in folds) < _ROWS_TO_CHOOSE_BY_ACCURACY
    if metric.name == "accuracy" and blends and is_noisy:
        other = BY_NAME["log_loss"]
    return other if all(map(other.can_score, y_pred)) else metric


def _folds(loaded: Loaded, on_validation: bool) -> list[Fold]:
    train = loaded.positions("train")
    targets = loaded.y_true.values[train]
    if (targets == targets[0]).all():
        raise UnseenError(
            "too-few-rows",
            "the training rows all have the same target, so nothing is learned. Give more data.",
        )
    return loaded.choosing_folds(on_validation)


def _all_failed(results: Sequence[CandidateResult]) -> UnseenError:
    failed = next((each for each in results if each.id != BASELINE), None)
    if failed is None:
        return UnseenError("bad-model", "there is no model to compare. Give one with --model.")
    return UnseenError(
        "all-failed",
        f"every model failed; {failed.id}: {str(failed.reason).rstrip('.')}. Mend that, or give "
        "another --model.",
    )
