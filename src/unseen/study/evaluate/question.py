"""What a look is asked beyond the scores: a rival, subgroups and rules."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import polars as pl

from unseen.core.arrays import Ints
from unseen.core.decision import Question
from unseen.core.errors import listed
from unseen.core.estimate import figure
from unseen.core.finding import Finding
from unseen.core.manifest import Manifest
from unseen.core.results import Evaluation, Look
from unseen.core.rules import AGAINST
from unseen.partitioning.stored import stored_table
from unseen.scoring.differences import SUSPECT_SHARE, difference
from unseen.scoring.intervals import Scores, metrics_for
from unseen.scoring.metrics import Metric
from unseen.scoring.requirements import Gate, checked_rules, requirements
from unseen.scoring.subgroups import sliced
from unseen.store.base import Store
from unseen.tables.subgroups import subgroups_of
from unseen.tables.table import Table
from unseen.tasks import task_of

type Subgroups = dict[str, tuple[Ints, list[str]]]


def check_question(question: Question, manifest: Manifest, metric: object) -> None:
    """Find a mistyped rule or column before any model is fitted."""
    _columns_to_slice(question, manifest)
    if manifest.task and not callable(metric):
        checked_rules(question.require, metrics_for(task_of(manifest.task)))


def _columns_to_slice(question: Question, manifest: Manifest) -> list[str]:
    header = pl.DataFrame(schema=[each.name for each in manifest.data.columns])
    table = Table(manifest.data.name, header, manifest.data.format)
    return [*dict.fromkeys(map(table.find, question.by))]


def subgroups_of_test(store: Store, manifest: Manifest, question: Question) -> Subgroups:
    names, roles = _columns_to_slice(question, manifest), manifest.roles
    cells = stored_table(store, manifest, "test").frame(names)
    return {
        each.name: subgroups_of(cells[each.name], each, each.name in (*roles.group, *roles.series))
        for each in manifest.data.named(names)
    }


def answered(
    result: Evaluation,
    look: Look,
    metric: Metric,
    subgroups: Subgroups,
    gate: Gate,
    ours: Scores,
    others: Mapping[str, Scores],
) -> Evaluation:
    """`others` are the scores of the baseline, and of the rival if there is one."""
    metrics, rival = metrics_for(ours.task, metric), others.get(AGAINST)
    slicings = (sliced(name, *each, metrics, ours, rival) for name, each in subgroups.items())
    gated = requirements(gate, ours, others)
    result = replace(
        result,
        slicings=tuple(replace(s, after_look=s.column not in look.by) for s in slicings),
        requirements=tuple(replace(r, after_look=r.rule not in look.require) for r in gated),
    )
    if rival is None:
        return result
    leads = {each.name: difference(each, ours, rival) for each in metrics}
    losses = tuple(each.name for each in metrics if not each.higher_is_better)
    result = replace(
        result,
        rival=look.rival,
        against=rival.all(metric),
        against_difference=leads,
        lower_is_better=losses,
    )
    return replace(result, findings=(*result.findings, *_if_trained_on_them(result, metrics)))


def with_earlier_answers(result: Evaluation, earlier: Evaluation) -> Evaluation:
    """For the same look. Asking something else hides neither a subgroup nor a rule that failed."""
    slicings = {each.column: each for each in (*earlier.slicings, *result.slicings)}
    rules = result.requirements or earlier.requirements
    failed = {r.rule: r for r in (*earlier.failed_earlier, *earlier.requirements) if not r.holds}
    unasked = (each for rule, each in failed.items() if all(rule != r.rule for r in rules))
    return replace(
        result, slicings=(*slicings.values(),), requirements=rules, failed_earlier=(*unasked,)
    )


def _if_trained_on_them(result: Evaluation, metrics: list[Metric]) -> Iterator[Finding]:
    """Predictions for rows that a model was fitted on look just like those of a great model."""
    metric = next(
        m
        for m in metrics
        if m.scale != "unknown" and result.against_difference[m.name].value is not None
    )
    ours, theirs = (float(each[metric.name]) for each in (result.test, result.against))
    errors = [
        abs(each - metric.perfect) ** (1 + (metric.scale == "root")) for each in (ours, theirs)
    ]
    lead = result.against_difference[metric.name]
    is_clear = lead.low is not None and lead.high is not None and lead.low * lead.high > 0
    if is_clear and errors[1] < SUSPECT_SHARE * errors[0]:
        message = (
            f"{listed([result.rival])} has {metric.name} {figure(theirs)}, far ahead of "
            f"{figure(ours)}, as a model has that was trained on these test rows. If it was, "
            "compare the two on rows that are newer than both."
        )
        yield Finding("in-sample-predictions", "failed", "warning", message)
