"""The second stage: compare the candidates and fit the winner, without reading a test row."""

import platform
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from joblib import cpu_count

from unseen.core.errors import UnseenError, whole_number
from unseen.core.manifest import Manifest
from unseen.core.predictions import Predictions
from unseen.core.results import BASELINE, CandidateResult, Selection
from unseen.core.roles import Task
from unseen.fitting.candidates import make_candidates
from unseen.fitting.dataset import Dataset
from unseen.fitting.final import unfitted_steps
from unseen.fitting.judging import scored, winner, with_verdicts
from unseen.fitting.loop import Outcome, fit_all
from unseen.scoring.intervals import value_of
from unseen.scoring.metrics import Metric, MetricFunction, default_metric, find_metric, named_metric
from unseen.splitting.folds import Fold
from unseen.store.base import ESTIMATOR, MODEL, PREDICTIONS, SELECTION_FILES, Content, Store
from unseen.store.models import dump_model
from unseen.store.rows import as_parquet, predictions_frame
from unseen.study.aligning import aligned, labelled_predictions, model_name
from unseen.study.digest import digest_of
from unseen.study.outside import read_predictions
from unseen.study.parts import FOR_FITTING, Loaded, load_parts
from unseen.study.split.stage import check_can_fit
from unseen.study.winner import fitted_on

Outcomes = dict[str, list[Outcome] | str]


@dataclass(frozen=True)
class Chosen:
    """The fitted winner and the metric, perhaps a function, of the selection with this digest."""

    digest: str
    model: Any
    metric: Metric | None


def select(
    store: Store,
    manifest: Manifest,
    models: Any,
    metric: str | MetricFunction | None,
    predictions: Any,
    jobs: int | None,
) -> Chosen:
    """Store the selection, and return what of it only this process can hold."""
    check_can_fit(manifest.roles)
    loaded = load_parts(store, manifest, FOR_FITTING)
    data = loaded.dataset
    ranking = (
        None if metric is None else find_metric(metric, data.task, data.truth.values, data.classes)
    )
    candidates = make_candidates(models, data.task, manifest.parts["train"], manifest.design.seed)
    entered = _by_name(predictions, {name for c in candidates for name in (c.id, c.name)})
    on_validation = bool(manifest.parts["validation"] and (entered or not manifest.design.folds))
    folds = _folds(loaded, on_validation)

    outcomes: Outcomes = {
        name: _outside(given, loaded, folds, on_validation) for name, given in entered.items()
    }
    outcomes |= fit_all(candidates, data, folds, _workers(jobs))
    sound = {name: each for name, each in outcomes.items() if not isinstance(each, str)}
    has_scores = all(each[0].held_out.scores is not None for each in sound.values())
    ranking = ranking or default_metric(data.task, has_scores)
    blanks = [CandidateResult(c.id, c.name, c.params, "ok", c.source) for c in candidates]
    blanks += [CandidateResult(name, name, {}, "ok", "predictions") for name in entered]
    results = [
        scored(each, outcomes[each.id], ranking, data.task, data.truth, folds) for each in blanks
    ]
    best = winner(results, ranking)
    if best is None:
        raise _all_failed(results)

    keys = data.keys[np.concatenate([held_out for _, held_out in folds])]
    said = Predictions.joined([outcome.held_out for outcome in sound[best.id]])
    digest = digest_of(keys, said, best.id, best.params, ranking.name)
    judged = with_verdicts(results, ranking, _perfect(ranking, data))
    selection = Selection(
        ranking.name, ranking.higher_is_better, judged, best.id, digest, _versions()
    )
    changes: dict[str, Content | None] = dict.fromkeys(SELECTION_FILES)
    changes[PREDICTIONS] = as_parquet(_long_table(sound, data, folds))
    fitted = None
    if best.source != "predictions":
        steps = unfitted_steps(next(each for each in candidates if each.id == best.id))
        fitted = fitted_on(steps, loaded)
        if store.path:
            changes[MODEL] = [dump_model(fitted)]
            changes[ESTIMATOR] = [dump_model(steps)] if best.source == "estimator" else None
    unchanged = manifest.selection is not None and manifest.selection.digest == digest
    evaluation = manifest.evaluation if unchanged else None
    store.commit(replace(manifest, selection=selection, evaluation=evaluation), changes)
    return Chosen(digest, fitted, ranking)


def check_request(task: Task, models: Any, metric: Any, jobs: int | None) -> None:
    """Find a mistyped option before `run` has written anything."""
    _workers(jobs)
    make_candidates(models, task, rows=1, seed=0)
    if metric is not None and named_metric(metric):
        find_metric(metric, task, np.empty(0), np.empty(0))


def _workers(jobs: int | None) -> int:
    cores = int(cpu_count())
    return cores if jobs in (None, -1) else min(whole_number("--jobs", jobs, 1), cores)


def _folds(loaded: Loaded, on_validation: bool) -> list[Fold]:
    train = loaded.positions("train")
    targets = loaded.truth.values[train]
    if (targets == targets[0]).all():
        raise UnseenError(
            "too-few-rows",
            "the training rows all have the same target, so nothing is learned. Give more data.",
        )
    folds = (
        [(loaded.balanced(train), loaded.positions("validation"))]
        if on_validation
        else loaded.folds()
    )
    return [(loaded.in_fitting_order(fitted_on), held_out) for fitted_on, held_out in folds]


def _by_name(predictions: Any, taken: set[str]) -> dict[str, Any]:
    if isinstance(predictions, Mapping):
        pairs = list(predictions.items())
    else:
        several = isinstance(predictions, list | tuple) and all(
            isinstance(p, Path) for p in predictions
        )
        each = [] if predictions is None else predictions if several else [predictions]
        pairs = [(model_name(given), given) for given in each]
    named: dict[str, Any] = {}
    for name, given in pairs:
        named[f"{name} ({len(named) + 1})" if name in taken | named.keys() else str(name)] = given
    return named


def _outside(
    given: Any, loaded: Loaded, folds: Sequence[Fold], on_validation: bool
) -> list[Outcome]:
    """Predictions for the validation part, or out-of-fold ones for the training part."""
    roles, part = loaded.manifest.roles, "validation" if on_validation else "train"
    table, index = labelled_predictions(given, roles.target)
    rows, needed = loaded.positions(part), np.sort(np.concatenate([held for _, held in folds]))
    # A walk forward never scores its first period, so predictions for it are optional.
    rows = needed if len(table) == len(needed) else rows
    ids = None if loaded.ids is None else loaded.ids.gather(rows)
    in_data = loaded.rows["row"].to_numpy()[rows]
    cells = aligned(table, index, ids, in_data, f"the {part} part")[rows.searchsorted(needed)]
    said = read_predictions(cells, loaded.dataset.task, loaded.labels_are_text)
    return [Outcome(said.take(needed.searchsorted(held_out))) for _, held_out in folds]


def _perfect(metric: Metric, data: Dataset) -> float:
    if metric.scale != "unknown":
        return metric.perfect
    return value_of(metric, data.task, data.truth, Predictions(data.truth.values)) or 0.0


def _all_failed(results: Sequence[CandidateResult]) -> UnseenError:
    failed = next((each for each in results if each.id != BASELINE), None)
    if failed is None:
        return UnseenError("bad-model", "there is no model to compare. Give one with --model.")
    return UnseenError(
        "all-failed",
        f"every model failed; {failed.id}: {str(failed.reason).rstrip('.')}. Mend that, or give "
        "another --model.",
    )


def _long_table(
    outcomes: Mapping[str, list[Outcome]], data: Dataset, folds: Sequence[Fold]
) -> pl.DataFrame:
    held_out = np.concatenate([rows for _, rows in folds])
    fold = np.repeat(np.arange(len(folds), dtype=np.int32), [len(rows) for _, rows in folds])
    frames = [
        predictions_frame(
            data.keys[held_out],
            Predictions.joined([outcome.held_out for outcome in each]),
            data.task,
        ).with_columns(candidate=pl.lit(name), fold=pl.Series(fold))
        for name, each in outcomes.items()
    ]
    return pl.concat(frames, how="diagonal")


def _versions() -> dict[str, str]:
    packages = ("unseen", "scikit-learn", "numpy", "polars")
    return {"python": platform.python_version()} | {name: version(name) for name in packages}
