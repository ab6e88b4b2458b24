"""The second stage: compare the candidates and fit the winner, without reading a test row."""

import logging
from dataclasses import replace
from typing import Any

import msgspec

from unseen.core.errors import UnseenError
from unseen.core.manifest import Manifest
from unseen.core.progress import waiting
from unseen.core.results import Selection
from unseen.partitioning.infer import check_can_fit
from unseen.partitioning.stored import FOR_FITTING, load_parts
from unseen.search.comparison import SearchResult, asked_metric, run_search
from unseen.search.entered import entered_by_name
from unseen.search.fitter import Fitter
from unseen.search.rerun import is_rerun
from unseen.search.spec import SearchSpec
from unseen.search.summary import held_out_table, library_versions, selection_from
from unseen.store.base import (
    ESTIMATOR,
    JOURNAL,
    MODEL,
    PREDICTIONS,
    PROFILE,
    SELECTION_FILES,
    Content,
    Store,
)
from unseen.store.journal import Journal
from unseen.store.models import dump_model
from unseen.store.rows import as_parquet
from unseen.study.predict.trust import training_profile
from unseen.study.serving import load_winner
from unseen.study.winner import Chosen, fitted_on

log = logging.getLogger("unseen")


def select(
    store: Store, manifest: Manifest, request: SearchSpec, predictions: Any, trust: bool
) -> Chosen:
    """Store the selection, and return what of it only this process can hold."""
    check_can_fit(manifest.roles)
    # Predictions that were made elsewhere are for every row of their part.
    loaded = load_parts(
        store, manifest, FOR_FITTING, sampled=not entered_by_name(predictions, set())
    )
    context = manifest.data.fingerprint, manifest.data.columns, manifest.roles, library_versions()
    metric = asked_metric(request, loaded.dataset)
    if metric and metric.given:
        log.info(f"The metric {metric.name} is given {metric.given}.")
    needs_scores = bool(metric and metric.needs_scores)
    fitter = Fitter(
        loaded.dataset, Journal(store), request.jobs, context, needs_scores, request.model is None
    )
    try:
        searched = run_search(loaded, request, metric, predictions, fitter)
        selection, best = selection_from(searched, loaded, request, fitter), searched.best.result
        if kept := _kept_after_upgrade(store, manifest, selection, searched, trust):
            return kept
        changes: dict[str, Content | None] = dict.fromkeys(SELECTION_FILES)
        changes[PREDICTIONS] = as_parquet(held_out_table(searched))
        model = None
        if candidate := searched.fitted.get(best.id):
            with waiting("Fitting the winner"):
                model = fitted_on(candidate.steps, loaded, best, request.jobs)
            changes[PROFILE] = [msgspec.json.encode(training_profile(loaded, selection.importance))]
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
    return Chosen(selection.digest, model, searched.held.metric)


def _kept_after_upgrade(
    store: Store, manifest: Manifest, later: Selection, searched: SearchResult, trust: bool
) -> Chosen | None:
    """The tested winner, if it can be served. Other versions would fit one that needs a look."""
    earlier = manifest.selection
    if not (earlier and manifest.evaluation):
        return None
    try:
        if not is_rerun(store, earlier, later, searched, trust):
            return None
        model = load_winner(store, manifest, trust)
    except UnseenError:
        return None
    changed = (f"{k} {v}" for k, v in earlier.versions.items() if later.versions.get(k) != v)
    log.warning(
        f"Kept the tested winner, which the same selection chose under {', '.join(changed)}."
    )
    store.commit(store.manifest() or manifest, {JOURNAL: None})
    return Chosen(earlier.digest, model, searched.held.metric)
