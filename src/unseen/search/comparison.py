"""Fit and score every candidate, and find the best."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from unseen.core.errors import UnseenError
from unseen.core.results import BASELINE, CandidateResult
from unseen.models.candidates import Candidate, make_candidate
from unseen.models.dataset import Dataset
from unseen.partitioning.stored import Loaded
from unseen.scoring.functions import Scorer
from unseen.scoring.metrics import BY_NAME, Metric, default_metric, find_metric, named_metric
from unseen.scoring.thresholds import check_has_two_classes, tuning_metric
from unseen.search.baseline import Baseline, best_baseline
from unseen.search.entered import entered_by_name, entered_outcomes
from unseen.search.fitter import Fit, Fitter
from unseen.search.held_out import HeldOut, mostly_one_class
from unseen.search.judging import Judged, judged_all, winner
from unseen.search.model_specs import ModelSpec, model_specs
from unseen.search.simplicity import complexities
from unseen.search.spec import SearchSpec
from unseen.search.trials import planned, search
from unseen.splitting.folds import Fold
from unseen.store.journal import Outcome
from unseen.tasks.base import Task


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
    specs = model_specs(request.model, task.has_classes, rows=1)
    for _ in zip(specs, _plan(specs, request, task, 1, 0), strict=False):
        pass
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
    labels: Sequence[str] = (),
) -> Iterator[Candidate]:
    def make(spec: ModelSpec, params: Mapping[str, Any]) -> Candidate:
        return make_candidate(spec.name, spec.model, params, task, rows, seed, labels)

    return planned(specs, make, request, seed)


def default_candidates(loaded: Loaded) -> list[Candidate]:
    task, rows = loaded.dataset.task, loaded.manifest.fitted_rows
    specs = model_specs(None, task.has_classes, rows)
    seed, labels = loaded.manifest.design.seed, loaded.manifest.numbered_series
    return [*_plan(specs, SearchSpec(), task, rows, seed, labels)]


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
    specs = model_specs(request.model, task.has_classes, rows)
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
    plan = _plan(specs, request, task, rows, manifest.design.seed, manifest.numbered_series)
    tried, own_fits = search(specs, plan, request.seconds, fitter, folds)
    fits |= own_fits

    places = complexities(tried)
    blanks = [
        CandidateResult(c.id, c.name, c.params, "ok", c.source, complexity=places[c.id])
        for c in tried
    ] + [
        CandidateResult(name, name, {}, "ok", "predictions", complexity=at)
        for at, name in enumerate(entered, len(tried))
    ]
    held = HeldOut(metric or _default_metric(fits, data, folds), data, folds)
    baseline = best_baseline(loaded, held.metric, folds)
    if not baseline.is_constant:
        fits[BASELINE] = [Outcome(baseline.predict(loaded, a, loaded, b)) for a, b in folds]
    judged = judged_all(blanks, fits, held, request.threshold)
    best = winner(judged, held)
    if best is None:
        raise _all_failed([each.result for each in judged])
    usual = {each.name for each in specs if each.wider}
    return SearchResult(
        {each.id: each for each in tried}, fits, judged, best, held, usual, baseline
    )


def _default_metric(fits: dict[str, list[Fit]], data: Dataset, folds: Sequence[Fold]) -> Metric:
    sound = [each[0] for each in fits.values() if all(isinstance(fit, Outcome) for fit in each)]
    y_pred = [each.held_out for each in sound if isinstance(each, Outcome)]
    metric = default_metric(data.task, all(each.scores is not None for each in y_pred))
    brier = BY_NAME["brier"]
    is_biased = metric.needs == "scores" and mostly_one_class(data, folds)
    return brier if is_biased and all(map(brier.can_score, y_pred)) else metric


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
