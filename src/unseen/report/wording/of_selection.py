"""Words for the candidates and the winner."""

import math
from collections.abc import Sequence

from unseen.core.errors import counted, listed
from unseen.core.estimate import figure
from unseen.core.manifest import Manifest
from unseen.core.results import BASELINE, CandidateResult, Selection
from unseen.report.wording.of_values import setting

VERDICTS = {
    "underfits": "It scores poorly even on its training rows: try a richer model or more features.",
    "overfits": "It scores much better on its training rows than on others: believe the others.",
    "fits": "It scores about as well on other rows as on its training rows.",
}
MORE_DATA = {
    "would help": "More rows would help: it scores clearly worse when fitted on half of them.",
    "might help": "More rows might help: the scores are too noisy to tell.",
    "would hardly help": "More rows would hardly help: half of them already score as well.",
}


def each_at_its_best(ranked: Sequence[CandidateResult]) -> list[CandidateResult]:
    """Each model once; but of just one model, all of its settings."""
    if len({each.name for each in ranked} - {BASELINE}) < 2:
        return list(ranked)
    best = {(each.name, each.status == "failed"): each.id for each in reversed(ranked)}
    return [each for each in ranked if each.id in best.values()]


def chosen_on(manifest: Manifest) -> str:
    assert manifest.selection is not None
    if folds := len(manifest.selection.best.folds):
        kind = "walk-forward folds" if manifest.roles.holdout.times else "folds"
        return f"{folds} {kind} of the training rows"
    if manifest.design.folds == 1:
        return "the last period of the training rows"
    return f"the {counted(manifest.parts['validation'], 'validation row')}"


def settings(
    candidate: CandidateResult, among: Sequence[CandidateResult] = (), letters: float = math.inf
) -> str:
    """Without the settings that its model has in every one of several candidates `among`.

    Where a built-in model's take more than so many `letters`, only the first and last are given.
    """
    if candidate.members:
        return ", ".join(f"{weight:.0%} {name}" for name, weight in candidate.members.items())
    kin = [each.params for each in among if each.name == candidate.name]
    told = [
        f"{name}={setting(value)}"
        for name, value in candidate.params.items()
        if len(kin) < 2 or any(name not in each or each[name] != value for each in kin)
    ]
    if len(", ".join(told)) > letters and told[2:] and candidate.source == "built-in":
        told = [told[0], "...", told[-1]]
    return ", ".join(told)


def against_best(candidate: CandidateResult, selection: Selection) -> str:
    if candidate.id == selection.winner or candidate.close_to_best is None:
        return ""
    # The baseline does not compete, and an ensemble must lead by enough.
    lead, sign = candidate.difference, 1 if selection.higher_is_better else -1
    if lead and min(sign * (lead.low or 0), sign * (lead.high or 0)) > 0:
        return "better"
    return "can't tell" if candidate.close_to_best else "worse"


def verdict(candidate: CandidateResult) -> str:
    return candidate.verdict or "" if candidate.status == "ok" else candidate.status


def about_ensemble(selection: Selection) -> str:
    """What a winning ensemble is made of, or why one with the best score did not win."""
    best, sign = selection.best, 1 if selection.higher_is_better else -1
    ahead = next(
        (
            each
            for each in selection.ranked()
            if each.id != BASELINE and each.difference and sign * float(each.difference) > 0
        ),
        None,
    )
    if best.members:
        luck = f" {ahead.id} leads by less than the luck of being chosen." if ahead else ""
        return f"It is a weighted mean: {settings(best)}.{luck}"
    is_passed_over = ahead and ahead.members
    return "The ensemble gains too little over it to be worth its size." if is_passed_over else ""


def calibration(candidate: CandidateResult) -> str:
    return "Its probabilities are calibrated, which lowered the log loss." * bool(
        candidate.calibration
    )


def expected(selection: Selection) -> str:
    """The corrected score; empty for a study that was stored without one."""
    score = selection.corrected
    if score is None:
        return ""
    how = "by nested folds" if selection.asked.nested else "corrected for being chosen"
    return f"{score}, {how}"


def threshold(manifest: Manifest) -> str:
    assert manifest.selection is not None and manifest.task is not None
    cut, asked = manifest.selection.best.threshold, manifest.selection.asked.threshold
    promise = f", to keep {asked}" if isinstance(asked, str) and asked != "tune" else ""
    return (
        ""
        if cut is None
        else f"{listed([manifest.task.scored_class])} from a score of {setting(cut)}{promise}"
    )


def fold_scores(scores: Sequence[float | None], most: int = 10) -> str:
    shown = ", ".join(figure(score) for score in scores[:most])
    return shown + (", ..." if len(scores) > most else "")


def without_suspects(manifest: Manifest) -> str:
    """Empty unless some columns are too good."""
    selection = manifest.selection
    if not (selection and (found := selection.without_suspects)):
        return ""
    return (
        f"Without {listed(found.columns, 5)}, which may give the target away, {found.model} have a "
        f"validation {selection.metric} of {found.estimate}."
    )
