"""The second stage: compare the candidates and fit the winner, without reading a test row."""

import logging
import platform
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from importlib.metadata import version
from typing import Any

import numpy as np
import polars as pl

from unseen.core.design import DEFAULT_FOLDS
from unseen.core.errors import UnseenError
from unseen.core.estimate import Estimate
from unseen.core.manifest import Manifest
from unseen.core.progress import Progress, waiting
from unseen.core.results import BASELINE, CandidateResult, Selection, ranked
from unseen.core.roles import Task
from unseen.fitting.candidates import Candidate, make_candidate
from unseen.fitting.dataset import Dataset
from unseen.fitting.entrants import Entrant, entrants_of
from unseen.fitting.fitter import Fit, Fitter
from unseen.scoring.metrics import BY_NAME, Metric, default_metric, find_metric, named_metric
from unseen.scoring.thresholds import check_has_two_classes, tuning_metric
from unseen.selecting.held_out import HeldOut, mostly_one_class
from unseen.selecting.importance import importance
from unseen.selecting.judging import Judged, compared, corrected, judged_all, winner
from unseen.selecting.learning import learning_curve
from unseen.selecting.nested import nested_score
from unseen.selecting.price import random_split_score
from unseen.selecting.request import Request
from unseen.selecting.search import planned, search
from unseen.selecting.simplicity import complexities
from unseen.selecting.verdicts import Skill, with_verdicts
from unseen.splitting.folds import Fold
from unseen.store.base import ESTIMATOR, MODEL, PREDICTIONS, SELECTION_FILES, Content, Store
from unseen.store.journal import Journal, Outcome
from unseen.store.models import dump_model
from unseen.store.rows import as_parquet, predictions_frame
from unseen.study.digest import digest_of
from unseen.study.entered import entered_by_name, entered_outcomes
from unseen.study.parts import FOR_FITTING, Loaded, load_parts
from unseen.study.split.settling import check_can_fit
from unseen.study.winner import Chosen, fitted_on

log = logging.getLogger("unseen")

# With more folds than this, a few of them hold too few rows to draw a learning curve from.
_MOST_FOLDS_FOR_A_CURVE = 10
# With this many units to a row, the copies are too few to have a price.
_FEW_COPIES = 0.85


@dataclass(frozen=True)
class _Contest:
    """Every candidate, fitted and scored. Those trained elsewhere are not among `fitted`."""

    fitted: dict[str, Candidate]
    fits: dict[str, list[Fit]]
    judged: list[Judged]
    best: Judged
    held: HeldOut


def select(store: Store, manifest: Manifest, request: Request, predictions: Any) -> Chosen:
    """Store the selection, and return what of it only this process can hold."""
    check_can_fit(manifest.roles)
    # Predictions that were made elsewhere are for every row of their part.
    loaded = load_parts(
        store, manifest, FOR_FITTING, sampled=not entered_by_name(predictions, set())
    )
    context = manifest.data.fingerprint, manifest.data.columns, manifest.roles, _versions()
    named = request.metric is not None and named_metric(request.metric)
    needs_scores = bool(named and named.needs in ("scores", "probabilities"))
    fitter = Fitter(loaded.dataset, Journal(store), request.jobs, context, needs_scores)
    try:
        contest = _contest(loaded, request, predictions, fitter)
        selection, best = _selection(contest, loaded, request, fitter), contest.best.result
        changes: dict[str, Content | None] = dict.fromkeys(SELECTION_FILES)
        changes[PREDICTIONS] = as_parquet(_long_table(contest))
        model = None
        if candidate := contest.fitted.get(best.id):
            with waiting("Fitting the winner"):
                model = fitted_on(candidate.steps, loaded, best.threshold, request.jobs)
            if store.path:
                changes[MODEL] = [dump_model(model)]
                is_own = best.source == "estimator"
                changes[ESTIMATOR] = [dump_model(candidate.steps)] if is_own else None
    except KeyboardInterrupt:
        log.warning("Stopped. The finished fits are kept: run the same again to go on.")
        raise
    unchanged = manifest.selection is not None and manifest.selection.digest == selection.digest
    evaluation = manifest.evaluation if unchanged else None
    store.commit(replace(manifest, selection=selection, evaluation=evaluation), changes)
    return Chosen(selection.digest, model, contest.held.metric)


def check_request(request: Request, task: Task) -> None:
    """Find a mistyped option before anything is written or fitted."""
    entrants = entrants_of(request.model, task.kind != "regression", rows=1)
    for _ in zip(entrants, _plan(entrants, request, task, 1, 0), strict=False):
        pass
    named = request.metric is not None and named_metric(request.metric)
    if named:
        find_metric(request.metric, task, np.empty(0), np.empty(0))
    if request.threshold is not None:
        check_has_two_classes(task)
    if request.threshold == "tune" and named:
        tuning_metric(named)


def _plan(
    entrants: Sequence[Entrant], request: Request, task: Task, rows: int, seed: int
) -> Iterator[Candidate]:
    def make(entrant: Entrant, params: Mapping[str, Any]) -> Candidate:
        return make_candidate(entrant.name, entrant.model, params, task, rows, seed)

    return planned(entrants, make, request, seed)


def _contest(loaded: Loaded, request: Request, predictions: Any, fitter: Fitter) -> _Contest:
    manifest, data, metric = loaded.manifest, loaded.dataset, None
    task, rows = data.task, manifest.fitted_rows
    check_request(request, task)
    if request.metric is not None:
        metric = find_metric(request.metric, task, data.truth.values, data.classes)
    entrants = entrants_of(request.model, task.kind != "regression", rows)
    entered = entered_by_name(predictions, {each.name for each in entrants})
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
    plan = _plan(entrants, request, task, rows, manifest.design.seed)
    tried, own_fits = search(entrants, plan, request.seconds, fitter, folds)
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
    judged = judged_all(blanks, fits, held, request.threshold)
    best = winner(judged, held)
    if best is None:
        raise _all_failed([each.result for each in judged])
    return _Contest({each.id: each for each in tried}, fits, judged, best, held)


def _selection(contest: _Contest, loaded: Loaded, request: Request, fitter: Fitter) -> Selection:
    judged, held, best = contest.judged, contest.held, contest.best.result
    metric, curve, matter = held.metric, None, {}
    skill = Skill.of(metric, held.data, judged[0].result)
    if request.nested:
        sound = [each.result for each in judged[1:] if each.result.status == "ok"]
        rivals = [(contest.fitted[each.id], each) for each in sound]
        within = partial(loaded.folds_to_fit, most=DEFAULT_FOLDS)
        honest = nested_score(rivals, contest.fits, held, fitter, within, request.threshold)
    else:
        honest = corrected(judged, contest.best, held)
    if candidate := contest.fitted.get(best.id):
        are_small = len(held.folds) > _MOST_FOLDS_FOR_A_CURVE
        folds = loaded.folds_to_fit(most=DEFAULT_FOLDS) if are_small else held.folds
        curve = learning_curve(candidate, best, honest, metric, skill, fitter, folds)
        with waiting("Weighing the features"):
            matter = importance(candidate, best.threshold, metric, held.data, folds[-1])
    results = with_verdicts(compared(judged, contest.best, held), best, metric, skill)
    assert contest.best.said is not None
    about = best.id, best.params, metric.name, *([] if best.threshold is None else [best.threshold])
    digest = digest_of(held.data.keys[held.rows], contest.best.said, *about)
    return Selection(
        metric.name,
        metric.higher_is_better,
        results,
        best.id,
        digest,
        _versions(),
        honest,
        curve,
        target_encoding=True,
        walk_forward=_walk_forward(contest, loaded, fitter),
        random_split=_price(contest, loaded, request, fitter),
        importance=matter,
        asked=request.spelled(),
    )


def _walk_forward(contest: _Contest, loaded: Loaded, fitter: Fitter) -> tuple[float | None, ...]:
    """The winner's score by period. A validation part is the last, after folds of its own."""
    best, held = contest.best.result, contest.held
    if held.truth.time is None:
        return ()
    if best.folds or best.id not in contest.fitted:
        return best.folds
    last = float(best.validation or 0)
    try:
        folds = loaded.folds_to_fit(most=DEFAULT_FOLDS - 1)
    except UnseenError:
        return (last,)
    with Progress("Walking forward") as progress:
        fits = fitter.fits([contest.fitted[best.id]], folds, progress)
    (earlier,) = judged_all([best], fits, HeldOut(held.metric, held.data, folds), best.threshold)
    return *(() if earlier.said is None else earlier.result.folds), last


def _price(contest: _Contest, loaded: Loaded, request: Request, fitter: Fitter) -> Estimate | None:
    roles, unit = loaded.manifest.roles, loaded.truth.unit
    has_many_copies = unit is not None and unit.max() < _FEW_COPIES * len(unit)
    if not (roles.is_grouped or roles.time or has_many_copies):
        return None
    metric = contest.held.metric
    order = ranked(tuple(each.result for each in contest.judged), metric.higher_is_better)
    probes = [(contest.fitted[each.id], each) for each in order if each.id in contest.fitted]
    if not {*roles.inferred} - {"id"}:
        # Whoever gave the design counts on their own estimator never being fitted against it.
        probes = [(candidate, each) for candidate, each in probes if each.source == "built-in"]
    train = loaded.in_fitting_order(loaded.positions("train"))
    return random_split_score(probes, metric, request.threshold, fitter, train)


def _default_metric(fits: dict[str, list[Fit]], data: Dataset, folds: Sequence[Fold]) -> Metric:
    sound = [each[0] for each in fits.values() if all(isinstance(fit, Outcome) for fit in each)]
    said = [each.held_out for each in sound if isinstance(each, Outcome)]
    metric = default_metric(data.task, all(each.scores is not None for each in said))
    brier = BY_NAME["brier"]
    is_biased = metric.needs == "scores" and mostly_one_class(data, folds)
    return brier if is_biased and all(map(brier.can_score, said)) else metric


def _folds(loaded: Loaded, on_validation: bool) -> list[Fold]:
    train = loaded.positions("train")
    targets = loaded.truth.values[train]
    if (targets == targets[0]).all():
        raise UnseenError(
            "too-few-rows",
            "the training rows all have the same target, so nothing is learned. Give more data.",
        )
    if not on_validation:
        return loaded.folds_to_fit()
    return [(loaded.in_fitting_order(loaded.balanced(train)), loaded.positions("validation"))]


def _all_failed(results: Sequence[CandidateResult]) -> UnseenError:
    failed = next((each for each in results if each.id != BASELINE), None)
    if failed is None:
        return UnseenError("bad-model", "there is no model to compare. Give one with --model.")
    return UnseenError(
        "all-failed",
        f"every model failed; {failed.id}: {str(failed.reason).rstrip('.')}. Mend that, or give "
        "another --model.",
    )


def _long_table(contest: _Contest) -> pl.DataFrame:
    held = contest.held
    sizes = [len(rows) for _, rows in held.folds]
    fold = pl.Series("fold", np.repeat(np.arange(len(sizes), dtype=np.int32), sizes))
    frames = [
        predictions_frame(held.data.keys[held.rows], each.said, held.data.task).with_columns(
            pl.lit(each.result.id).alias("candidate"), fold
        )
        for each in contest.judged
        if each.said
    ]
    return pl.concat(frames, how="diagonal")


@cache
def _versions() -> dict[str, str]:
    packages = ("unseen", "scikit-learn", "numpy", "polars")
    return {"python": platform.python_version()} | {name: version(name) for name in packages}
