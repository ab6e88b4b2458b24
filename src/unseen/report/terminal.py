"""A study on one screen."""

import io
from collections.abc import Iterator, Mapping, Sequence

from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from unseen.core.decision import Requirement, Slicing
from unseen.core.errors import counted
from unseen.core.estimate import Estimate, figure
from unseen.core.manifest import Manifest
from unseen.core.results import BASELINE, CandidateResult, Selection
from unseen.core.shell import as_typed
from unseen.core.task_spec import TaskSpec
from unseen.report.view import View
from unseen.report.wording import (
    of_decision,
    of_designs,
    of_selection,
    of_split,
    of_test,
    of_values,
)

_MOST_CANDIDATES, _MOST_LETTERS = 12, 44
_CHIEF_METRICS = ("r2", "rmse", "mae", "mse", "accuracy", "precision", "recall", "f1")
_STYLES = {"error": "red", "warning": "yellow", "note": ""}


def study_screen(view: View, all_metrics: bool = False) -> RenderableType:
    return Group(*_study(view, all_metrics))


def audit_screen(view: View) -> RenderableType:
    manifest = view.manifest
    lines = [("Read", of_split.data(manifest)), ("Target", of_split.target(manifest))]
    lines += [(of_split.label(f), f.message) for f in manifest.all_findings if f.status != "passed"]
    passed = [each.code for each in manifest.findings if each.status == "passed"]
    return _lines([*lines, ("Passed", ", ".join(passed) or "none")])


def as_text(screen: RenderableType) -> str:
    written = io.StringIO()
    Console(file=written, width=100, force_jupyter=False, color_system=None).print(screen)
    return "\n".join(line.rstrip() for line in written.getvalue().splitlines())


def scores_screen(
    task: TaskSpec | None,
    metrics: Mapping[str, Estimate],
    against: Mapping[str, Estimate],
    difference: Mapping[str, Estimate],
    slicings: Sequence[Slicing],
    requirements: Sequence[Requirement],
) -> RenderableType:
    """Without a task, the scores are those of items."""
    heading = counted(next(iter(metrics.values())).n, "row")
    heading += f": {of_split.task(task)}" if task else ", each with a score"
    notes = (note for each in metrics.values() if each.interval for note in each.notes)
    lines = [("Note", f"{note[0].upper()}{note[1:]}.") for note in dict.fromkeys(notes)]
    table = _score_table(metrics, against, difference, "other")
    told = [_lines(lines)] if lines else []
    return Group(_text(heading), table, *told, *_subgroups(slicings), *_gate(requirements))


def _subgroups(slicings: Sequence[Slicing]) -> Iterator[RenderableType]:
    for slicing in slicings:
        table = _table(*of_decision.headers(slicing))
        for each in of_decision.shown(slicing):
            cells = of_decision.cells(each, slicing)
            table.add_row(*map(_text, cells), style="bold" if each.differs else "")
        heading = f"{of_decision.about_slicing(slicing)} {of_decision.left_out(slicing)}"
        yield from ("", _lines([("By", heading)]), Padding.indent(table, 2))


def _gate(requirements: Sequence[Requirement]) -> Iterator[RenderableType]:
    if requirements:
        table = _table("", "", "")
        table.show_header = False
        for each in requirements:
            cells = of_decision.outcome(each), each.rule, of_decision.evidence(each)
            table.add_row(*map(_text, cells), style="" if each.holds else "bold red")
        yield from (
            "",
            _lines([("Gate", of_decision.gate(requirements))]),
            Padding.indent(table, 2),
        )


def _score_table(
    scores: Mapping[str, Estimate],
    other: Mapping[str, Estimate],
    difference: Mapping[str, Estimate],
    other_name: str = "baseline",
) -> RenderableType:
    headers = [f">{other_name}"] if other else []
    headers += ["95% interval of the difference"] if difference else []
    table = _table("metric", ">score", "95% interval", *headers)
    for position, (name, score) in enumerate(scores.items()):
        interval = score.interval + ("" if score.is_reliable else " (unreliable)")
        cells = [name, figure(score.value), interval or score.note or ""]
        cells += [figure(other[name].value)] if other else []
        cells += [difference[name].interval] if difference else []
        table.add_row(*map(_text, cells), style="bold" if other and not position else "")
    return Padding.indent(table, 2)


def _study(view: View, all_metrics: bool) -> Iterator[RenderableType]:
    manifest = view.manifest
    selection, evaluation = manifest.selection, manifest.evaluation
    lines = [
        ("Read", of_split.data(manifest)),
        ("Target", of_split.target(manifest)),
        ("Features", of_split.features(manifest)),
        *(("" if position else "Assumed", note) for position, note in enumerate(manifest.notes)),
        ("Parts", f"{of_split.parts(manifest)}; {of_split.design(manifest)}"),
        *([("Periods", periods)] if (periods := of_split.periods(manifest)) else []),
        *((of_split.label(each), each.message) for each in manifest.findings if each.is_news),
    ]
    if not selection and (forecast := of_split.forecast(manifest)):
        lines.append(("Precision", forecast))
    yield _lines(lines)
    if selection:
        better = "higher" if selection.higher_is_better else "lower"
        heading = f"{selection.metric} on {of_selection.chosen_on(manifest)}; {better} is better"
        heading += f"; it was given {selection.metric_given}" if selection.metric_given else ""
        yield from ("", _lines([("Models", heading)]), _candidates(selection))
        yield _lines(list(_about_winner(manifest, selection)))
        yield from _designs(manifest)
    if evaluation:
        rows = counted(manifest.parts["test"], "row")
        tested = evaluation.model + of_test.as_fitted(manifest)
        heading = f"{tested} on {rows}: {of_test.look(view, evaluation)}"
        shown = {
            name: score
            for position, (name, score) in enumerate(evaluation.test.items())
            if all_metrics or not position or name in _CHIEF_METRICS
        }
        yield from (
            "",
            _lines([("Test", heading)]),
            _score_table(shown, evaluation.baseline, evaluation.difference),
        )
        if comparison := of_decision.comparison(view):
            leads = evaluation.against_difference
            compared = {n: s for n, s in shown.items() if leads[n].value is not None}
            table = _score_table(compared, evaluation.against, leads, "other")
            yield from ("", _lines([("Against", comparison)]), table)
        yield from (*_subgroups(evaluation.slicings), *_gate(evaluation.requirements))
        if failures := of_decision.earlier_failures(evaluation):
            yield _lines([("", failures)])
    yield from ("", _lines(list(_closing(view))))


def _candidates(selection: Selection) -> RenderableType:
    ranked = of_selection.each_at_its_best(selection.ranked())
    table = _table("model", "settings", ">training", ">validation", "vs winner", "verdict")
    for each in ranked[:_MOST_CANDIDATES]:
        style = "bold" if each.id == selection.winner else ""
        table.add_row(*map(_text, _candidate_cells(each, selection)), style=style)
    return Padding.indent(table, 2)


def _candidate_cells(each: CandidateResult, selection: Selection) -> list[str]:
    named = each.id, of_selection.settings(each, selection.candidates, _MOST_LETTERS)
    if each.members:
        named = each.id, counted(len(each.members), "member")
    if each.id == BASELINE and selection.baseline_name in of_test.NAIVE_FORECASTS:
        named = each.id, str(selection.baseline_name)
    if each.status == "failed" or each.validation is None:
        return [*named, "", "", "", "failed"]
    scores = "" if each.train is None else figure(each.train), figure(each.validation.value)
    return [*named, *scores, of_selection.against_best(each, selection), of_selection.verdict(each)]


def _about_winner(manifest: Manifest, selection: Selection) -> Iterator[tuple[str, str]]:
    reasons = {
        each.name: each for each in reversed(selection.candidates) if each.status == "failed"
    }
    for each in reasons.values():
        yield "Failed", f"{each.id}: {each.reason}"
    best, curve = selection.best, selection.learning_curve
    about = [best.id, of_selection.threshold(manifest)]
    about += [f"by fold {of_selection.fold_scores(best.folds)}"] if any(best.folds) else []
    yield "Winner", "; ".join(filter(None, about))
    for sentence in filter(
        None, (of_selection.about_ensemble(selection), of_selection.calibration(best))
    ):
        yield "", sentence
    if expected := of_selection.expected(selection):
        yield "Expect", expected + (f"; more rows {curve.more_data}" if curve else "")


def _designs(manifest: Manifest) -> Iterator[RenderableType]:
    if lines := of_designs.lines(manifest):
        table = _table("scored on", ">score", "95% interval", "to test that")
        for each in lines:
            score, option = each.estimate, "(this study)" if each.is_chosen else each.option
            cells = each.new, figure(score.value), score.interval, option
            table.add_row(*map(_text, cells), style="bold" if each.is_chosen else "")
        yield from (
            "",
            _lines([("Designs", of_designs.heading(manifest))]),
            Padding.indent(table, 2),
        )


def _closing(view: View) -> Iterator[tuple[str, str]]:
    manifest = view.manifest
    evaluation, selection = manifest.evaluation, manifest.selection
    if doubt := of_selection.without_suspects(manifest):
        yield "Too good", doubt
    if evaluation and manifest.baseline_name in of_test.NAIVE_FORECASTS:
        yield "Baseline", f"the best naive forecast on the folds: {of_test.baseline(manifest, '')}"
    if evaluation and (in_time := of_test.in_time(manifest)):
        yield "Time", in_time
    for finding in manifest.model_findings:
        yield of_split.label(finding), finding.message
    if len(view.looks) > bool(evaluation) or any(each.added for each in view.looks):
        for position, look in enumerate(of_test.earlier_looks(view)):
            yield "" if position else "Ledger", look
    if view.path is None:
        yield "Study", "in memory"
        return
    yield "Study", str(view.path)
    if view.report:
        yield "Report", str(view.report)
    study, again = as_typed(str(view.path)), " --again REASON" if view.looks else ""
    if selection and selection.best.source == "predictions":
        if not evaluation:
            yield "Next", f"unseen evaluate {study} --predictions FILE{again}"
    elif selection and evaluation:
        yield "Next", f"unseen predict {study} NEW_ROWS --out predictions.csv"
    elif manifest.task and not evaluation:
        yield "Next", f"unseen evaluate {study}{again}" if selection else f"unseen select {study}"


def _lines(lines: Sequence[tuple[str, str]]) -> RenderableType:
    grid = Table.grid(padding=(0, 1))
    grid.add_column(width=9, no_wrap=True)
    grid.add_column(overflow="fold")
    for label, text in lines:
        grid.add_row(Text(label, style=f"bold {_STYLES.get(label.lower(), '')}"), _text(text))
    return grid


def _table(*headers: str) -> Table:
    """A header that starts with > is aligned right."""
    table = Table(box=None, pad_edge=False, header_style="dim")
    for header in headers:
        right = header.startswith(">")
        table.add_column(
            header.lstrip(">"), justify="right" if right else "left", no_wrap=right, overflow="fold"
        )
    return table


def _text(text: str) -> Text:
    return Text(of_values.printable(text))
