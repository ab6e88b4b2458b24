"""Question entered predictions that are far better than any that the study can make itself."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace

from unseen.core.errors import UnseenError, listed
from unseen.core.estimate import figure
from unseen.core.finding import Finding
from unseen.core.progress import Progress
from unseen.core.results import BASELINE, CandidateResult, ranked
from unseen.partitioning.stored import Loaded
from unseen.scoring.differences import SUSPECT_SHARE
from unseen.search.comparison import SearchResult, default_candidates
from unseen.search.fitter import Fitter
from unseen.search.judging import Judged, compared, judged_all
from unseen.search.spec import SearchSpec
from unseen.search.verdicts import Skill


def too_good(
    searched: SearchResult, loaded: Loaded, request: SearchSpec, fitter: Fitter
) -> Iterator[Finding]:
    """Predictions for rows that a model was fitted on look just like those of a great model."""
    best, held = searched.best, searched.held
    own = [each for each in searched.judged if each.result.source != "predictions"]
    if best.result.source != "predictions" or not (rival := _far_behind(searched, own)):
        return
    if request.model is not None:
        # The user's own choice of rivals may be weak, or none.
        probes = default_candidates(loaded)
        with Progress("Checking the predictions") as progress, contextlib.suppress(UnseenError):
            fits = fitter.fits(probes, held.folds, progress)
            blanks = [each.blank() for each in probes]
            probed = judged_all(blanks, fits, held, request.threshold)
            own += [
                replace(j, result=replace(j.result, id=f"built-in {j.result.id}")) for j in probed
            ]
        if not (rival := _far_behind(searched, own)):
            return
    ours, theirs = (figure(float(each.validation or 0)) for each in (best.result, rival))
    fair = (
        "out-of-fold ones, by the study's folds" if held.folds[1:] else "those of a model of train"
    )
    message = (
        f"{listed([best.result.id])} has {held.metric.name} {ours}, and the best model that was "
        f"fitted here {theirs}. If it was fitted on the rows that it predicts, its score is "
        f"in-sample and it has won unfairly: enter {fair}."
    )
    yield Finding("in-sample-predictions", "failed", "warning", message)


def _far_behind(searched: SearchResult, own: list[Judged]) -> CandidateResult | None:
    """The best of the study's `own` candidates, if the winner leads it by far and beyond chance."""
    best, held = searched.best, searched.held
    baseline = next(each.result for each in own if each.result.id == BASELINE)
    results = compared([*own, best], best, held)[:-1]
    rival = ranked(tuple(results), held.metric.higher_is_better)[0]
    skill = Skill.of(held.metric, held.data, baseline)
    error, rivals_error = (1 - skill(float(each.validation or 0)) for each in (best.result, rival))
    return rival if error < SUSPECT_SHARE * rivals_error and not rival.close_to_best else None
