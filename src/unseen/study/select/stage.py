"""From the contest to a stored selection, with all that is said of the winner."""

import logging
import platform
from dataclasses import replace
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
from unseen.core.results import Selection, ranked
from unseen.fitting.fitter import Fitter
from unseen.selecting.held_out import HeldOut
from unseen.selecting.importance import importance
from unseen.selecting.judging import compared, corrected, judged_all
from unseen.selecting.learning import learning_curve
from unseen.selecting.nested import nested_score
from unseen.selecting.price import random_split_score
from unseen.selecting.request import Request
from unseen.selecting.verdicts import Skill, with_verdicts
from unseen.store.base import (
    ESTIMATOR,
    JOURNAL,
    MODEL,
    PREDICTIONS,
    SELECTION_FILES,
    Content,
    Store,
)
from unseen.store.journal import Journal
from unseen.store.models import dump_model
from unseen.store.rows import as_parquet, predictions_frame
from unseen.study.digest import digest_of
from unseen.study.parts import FOR_FITTING, Loaded, load_parts
from unseen.study.select.contest import Contest, asked_metric, run_contest
from unseen.study.select.entered import entered_by_name
from unseen.study.select.in_sample import too_good
from unseen.study.select.rerun import is_rerun
from unseen.study.serving import load_winner
from unseen.study.split.settling import check_can_fit
from unseen.study.winner import Chosen, fitted_on

log = logging.getLogger("unseen")

# With more folds than this, a few of them hold too few rows to draw a learning curve from.
_MOST_FOLDS_FOR_A_CURVE = 10
# With this many units to a row, the copies are too few to have a price.
_FEW_COPIES = 0.85


def select(
    store: Store, manifest: Manifest, request: Request, predictions: Any, trust: bool
) -> Chosen:
    """Store the selection, and return what of it only this process can hold."""
    check_can_fit(manifest.roles)
    # Predictions that were made elsewhere are for every row of their part.
    loaded = load_parts(
        store, manifest, FOR_FITTING, sampled=not entered_by_name(predictions, set())
    )
    context = manifest.data.fingerprint, manifest.data.columns, manifest.roles, _versions()
    metric = asked_metric(request, loaded.dataset)
    if metric and metric.given:
        log.info(f"The metric {metric.name} is given {metric.given}.")
    needs_scores = bool(metric and metric.needs_scores)
    fitter = Fitter(loaded.dataset, Journal(store), request.jobs, context, needs_scores)
    try:
        contest = run_contest(loaded, request, metric, predictions, fitter)
        selection, best = _selection(contest, loaded, request, fitter), contest.best.result
        if kept := _kept_after_upgrade(store, manifest, selection, contest, trust):
            return kept
        changes: dict[str, Content | None] = dict.fromkeys(SELECTION_FILES)
        changes[PREDICTIONS] = as_parquet(_long_table(contest))
        model = None
        if candidate := contest.fitted.get(best.id):
            with waiting("Fitting the winner"):
                model = fitted_on(candidate.steps, loaded, best, request.jobs)
            if store.path:
                changes[MODEL] = [dump_model(model)]
                is_own = best.source == "estimator"
                changes[ESTIMATOR] = [dump_model(candidate.steps)] if is_own else None
    except KeyboardInterrupt:
        log.warning("Stopped. The finished fits are kept: run the same again to go on.")
        raise
    for finding in selection.findings:
        log.warning(finding.message)
    unchanged = manifest.selection is not None and manifest.selection.digest == selection.digest
    evaluation = manifest.evaluation if unchanged else None
    store.commit(replace(manifest, selection=selection, evaluation=evaluation), changes)
    return Chosen(selection.digest, model, contest.held.metric)


def _kept_after_upgrade(
    store: Store, manifest: Manifest, later: Selection, contest: Contest, trust: bool
) -> Chosen | None:
    """The tested winner, if it can be served. Other versions would fit one that needs a look."""
    earlier = manifest.selection
    if not (earlier and manifest.evaluation):
        return None
    try:
        if not is_rerun(store, earlier, later, contest, trust):
            return None
        model = load_winner(store, manifest, trust)
    except UnseenError:
        return None
    changed = (f"{k} {v}" for k, v in earlier.versions.items() if later.versions.get(k) != v)
    log.warning(
        f"Kept the tested winner, which the same selection chose under {', '.join(changed)}."
    )
    store.commit(store.manifest() or manifest, {JOURNAL: None})
    return Chosen(earlier.digest, model, contest.held.metric)


def _selection(contest: Contest, loaded: Loaded, request: Request, fitter: Fitter) -> Selection:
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
            matter = importance(candidate, best, metric, held.data, folds[-1])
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
        metric_given=metric.given,
        findings=tuple(too_good(contest, loaded, request, fitter)),
    )


def _walk_forward(contest: Contest, loaded: Loaded, fitter: Fitter) -> tuple[float | None, ...]:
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


def _price(contest: Contest, loaded: Loaded, request: Request, fitter: Fitter) -> Estimate | None:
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


def _long_table(contest: Contest) -> pl.DataFrame:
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
