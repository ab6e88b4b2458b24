"""Get the predictions, record the look, and only then score them."""

import logging
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from unseen.core.arrays import Hashes
from unseen.core.decision import Question
from unseen.core.errors import UnseenError
from unseen.core.manifest import Manifest
from unseen.core.predictions import Predictions
from unseen.core.results import BASELINE, Evaluation, Look
from unseen.core.rules import AGAINST
from unseen.external.aligning import aligned, labelled_predictions, model_name
from unseen.external.reading import lone_probability_note, read_predictions
from unseen.partitioning.stored import FOR_FITTING, Loaded, features_of_test, load_parts
from unseen.scoring.differences import difference
from unseen.scoring.intervals import Scores, metrics_for
from unseen.scoring.metrics import BY_NAME, Metric, default_metric
from unseen.scoring.requirements import checked_rules
from unseen.scoring.thresholds import at_given_threshold
from unseen.search.baseline import best_baseline
from unseen.store import ledger
from unseen.store.base import Content, Store
from unseen.store.digests import digest_of_look
from unseen.store.looks import predictions_by_look, stored_predictions
from unseen.store.rows import as_parquet, keys_in, predictions_frame
from unseen.study.evaluate.advice import against_baseline, reused_since, unreliable
from unseen.study.evaluate.other_looks import other_looks, share_look
from unseen.study.evaluate.question import answered, subgroups_of_test, with_earlier_answers
from unseen.study.predict.refit import check_is_not_the_refit
from unseen.tasks import task_of

log = logging.getLogger("unseen")


def evaluate(
    store: Store,
    manifest: Manifest,
    model: Callable[[], Any],
    given: Any,
    threshold: Any,
    again: str | None,
    own_metric: Metric | None,
    against: Any,
    question: Question,
) -> Evaluation:
    """Score the winner, or the `given` predictions. The look is recorded before any score."""
    if manifest.task is None:
        raise UnseenError(
            "no-target", "the study has no target. Split the data with --target COLUMN."
        )
    task, selection = task_of(manifest.task), manifest.selection
    test = load_parts(store, manifest, ["test"], only_roles=True)
    subgroups = subgroups_of_test(store, manifest, question)
    rival = None if against is None else _read(against, test)
    if rival and given is not None and rival.scores is not None:
        rival = at_given_threshold(rival, task, threshold)
    name, y_pred = _predictions(store, test, model, given, threshold)
    if given is None:
        # Loading the model may have recorded that it was refitted.
        manifest = store.manifest() or manifest
        y_pred = _as_tested(store, manifest, name, test.keys, y_pred, again)
    known = load_parts(store, manifest, FOR_FITTING, only_roles=True)
    metric = own_metric or BY_NAME.get(selection.metric if selection else "")
    if metric is None or not metric.can_score(y_pred):
        metric = default_metric(task, y_pred.scores is not None)
    naive = best_baseline(known, metric)
    baseline = naive.predict(known, np.arange(len(known.keys)), test, np.arange(len(test.keys)))

    for outside in filter(None, (None if given is None else y_pred, rival)):
        check_is_not_the_refit(store, test.keys, outside, task, again)
    digest = digest_of_look(test.keys, y_pred, test.y_true.values)
    rivals_digest = digest_of_look(test.keys, rival, test.y_true.values) if rival else None
    look, is_new = ledger.admit(store, name, digest, len(test.keys), again, rivals_digest)
    if look.rival:
        rival = stored_predictions(store, ledger.rival_file(look.number), test.keys) or rival
    gate = checked_rules(question.require, metrics_for(task, metric), y_pred, rival)
    named = (model_name(against), rivals_digest) if rivals_digest else None
    rules = [rule.text for rule in question.require]
    admitted, look = look, ledger.with_question(look, is_new, named, [*subgroups], rules)
    if is_new or look != admitted:
        new = y_pred if is_new else None, None if admitted.rival else rival
        ledger.record(store, manifest, look, _files_of(look, test, known, *new))
    if is_new:
        share_look(store, manifest, test.keys)

    ours, plain = (Scores(task, test.y_true, each, look.number) for each in (y_pred, baseline))
    scores = ours.all(metric)
    leads = {each.name: difference(each, ours, plain) for each in metrics_for(task, metric)}
    earlier = [[keys_in(store, f) for f in ledger.files_of(n)] for n in range(1, look.number)]
    groups = test.rows["unit"].n_unique() if manifest.roles.holdout.is_clustered else None
    findings = (
        *against_baseline(metric, leads, groups),
        *unreliable(metric, scores[metric.name]),
        *reused_since(earlier, test.keys, known.keys),
        *other_looks(store, manifest, test.keys),
    )
    result = Evaluation(look.number, name, scores, plain.all(metric), findings, leads, naive.name)
    others = {BASELINE: plain}
    if rival:
        others[AGAINST] = Scores(task, test.y_true, rival, look.number)
    result = answered(result, look, metric, subgroups, gate, ours, others)
    if (shown := manifest.evaluation) and shown.look == look.number:
        result = with_earlier_answers(result, shown)
    store.commit(replace(manifest, evaluation=result), {})
    return result


def _files_of(
    look: Look, test: Loaded, known: Loaded, y_pred: Predictions | None, rival: Predictions | None
) -> dict[str, Content]:
    """For those of the predictions that are given."""
    task, (own, training) = task_of(test.manifest.task), ledger.files_of(look.number)
    given = {own: y_pred, ledger.rival_file(look.number): rival}
    frames = {name: predictions_frame(test.keys, y, task) for name, y in given.items() if y}
    frames |= {training: known.rows.select("key")} if y_pred else {}
    return {name: as_parquet(frame) for name, frame in frames.items()}


def _as_tested(
    store: Store, manifest: Manifest, name: str, keys: Hashes, y_pred: Predictions, again: Any
) -> Predictions:
    """An upgrade costs no look: neither by its rounding nor, unasked, by a refitted model."""
    by_look = predictions_by_look(store, name, keys)
    upgrade = manifest.selection and manifest.selection.upgrade
    same = next((each for each in by_look.values() if not y_pred.change_from(each)), None)
    replaced = by_look.get(upgrade.look) if upgrade and upgrade.look and not again else None
    return same or replaced or y_pred


def _predictions(
    store: Store, test: Loaded, model: Callable[[], Any], given: Any, threshold: Any
) -> tuple[str, Predictions]:
    manifest = test.manifest
    if given is None:
        if threshold is not None:
            raise UnseenError(
                "bad-option",
                "the winner's threshold is part of the model. Give --threshold to select, and "
                "then evaluate.",
            )
        from unseen.study.winner import predictions_of, selection_of

        name, fitted = selection_of(manifest).winner, model()
        pieces = (
            predictions_of(fitted, each, manifest) for each in features_of_test(store, manifest)
        )
        return name, Predictions.joined([*pieces])
    task, y_pred = task_of(manifest.task), _read(given, test)
    best = manifest.selection and manifest.selection.best
    if threshold is None and best and best.source == "predictions" and y_pred.scores is not None:
        threshold = best.threshold
    return model_name(given), at_given_threshold(y_pred, task, threshold)


def _read(given: Any, test: Loaded) -> Predictions:
    task = task_of(test.manifest.task)
    table, index = labelled_predictions(given, test.manifest.roles.target)
    cells = aligned(table, index, test, "test", test.positions("test"))
    y_pred = read_predictions(cells, task, test.labels_are_text)
    if task.scored is not None and cells.width == 1 and y_pred.scores is not None:
        log.warning(lone_probability_note(task))
    return y_pred
