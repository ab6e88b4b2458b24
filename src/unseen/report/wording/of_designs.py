"""Words for the scores under each meaning of new."""

from dataclasses import dataclass

from unseen.core.estimate import Estimate, figure
from unseen.core.holdout import Holdout, NewRows
from unseen.core.manifest import Manifest
from unseen.report.wording import of_holdout

_LABELS = {
    "groups": "new groups",
    "time": "later time",
    "places": "new areas",
    "blocks": "new blocks",
}


@dataclass(frozen=True)
class Line:
    """`new` says what is scored, and `label` the same in a figure's few letters."""

    new: str
    label: str
    estimate: Estimate
    option: str
    is_chosen: bool = False


def lines(manifest: Manifest) -> list[Line]:
    """The study's own design first. Empty where there is nothing to compare it with."""
    selection, chosen = manifest.selection, manifest.roles.holdout
    if not selection:
        return []
    noun = "images" if manifest.data.format.folders else "rows"
    scores = {each.holdout: each.estimate for each in selection.designs}
    if not scores and selection.corrected:
        # A selection of 0.2.0 has only these two scores.
        scores = {chosen: selection.corrected}
    found = [
        Line(
            of_holdout.new_rows(each, noun),
            _LABELS[each.new],
            score,
            _options(each, manifest),
            each == chosen,
        )
        for each, score in sorted(scores.items(), key=lambda pair: pair[0] != chosen)
        if each != NewRows()
    ]
    if chosen == NewRows() and chosen in scores:
        found.insert(0, Line(f"new {noun}", "copies together", scores[chosen], "", True))
    if selection.random_split:
        apart = ", copies apart" if chosen == NewRows() else ""
        option = _options(NewRows(), manifest)
        found.append(Line(f"{noun} at random{apart}", "at random", selection.random_split, option))
    return found if found[1:] else []


def _options(holdout: Holdout, manifest: Manifest) -> str:
    """Durations suit only a design in time."""
    has_durations = manifest.design.spelled[-1].isalpha() and manifest.design.spelled[-4:] != "rest"
    return of_holdout.options(holdout) + " --sizes 80/20" * bool(
        has_durations and not holdout.times
    )


def heading(manifest: Manifest) -> str:
    assert manifest.selection is not None
    model = next((each.model for each in manifest.selection.designs), "the best candidate")
    return f"{manifest.selection.metric} of {model} on training rows, for each meaning of new"


def summary(manifest: Manifest) -> str:
    """One sentence, or none."""
    if not (found := lines(manifest)):
        return ""
    scores = "; ".join(f"{figure(each.estimate.value)} on {each.new}" for each in found)
    return f"The {heading(manifest)}: {scores}."
