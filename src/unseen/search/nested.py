"""The long way to an honest score: choose again inside each fold, and score that choice."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from unseen.core.arrays import Ints
from unseen.core.errors import UnseenError
from unseen.core.estimate import Estimate
from unseen.core.progress import Progress
from unseen.core.results import CandidateResult
from unseen.models.candidates import Candidate
from unseen.scoring.thresholds import Threshold
from unseen.search.ensembling import judged_ensemble
from unseen.search.fitter import Fit, Fitter, blended_fits
from unseen.search.held_out import HeldOut
from unseen.search.judging import as_served, judged_all, winner
from unseen.splitting.folds import Fold
from unseen.store.journal import Outcome


def nested_score(
    rivals: Sequence[tuple[Candidate, CandidateResult]],
    fits: Mapping[str, Sequence[Fit]],
    held: HeldOut,
    fitter: Fitter,
    folds_within: Callable[[Ints], list[Fold]],
    threshold: Threshold | None,
) -> Estimate:
    """Every rival has been fitted on every outer fold already, so only the inner fits are new."""
    candidates, blanks = zip(*(each for each in rivals if not each[1].members), strict=True)
    by_id, ensembles = {each.id: each for each in candidates}, [r for _, r in rivals if r.members]
    try:
        inner = [folds_within(fitted_on) for fitted_on, _ in held.folds]
    except UnseenError as error:
        raise UnseenError(
            error.code,
            "a fold has too few rows, groups or times to be divided again. Leave out --nested.",
        ) from error
    with Progress("Nested folds") as progress:
        inner_fits = fitter.fits(candidates, [each for some in inner for each in some], progress)
    y_pred, start = [], 0
    for at, folds in enumerate(inner):
        own = {name: each[start : start + len(folds)] for name, each in inner_fits.items()}
        start += len(folds)
        within = HeldOut(held.metric, held.data, folds)
        judged = judged_all(blanks, own, within, threshold)
        blends = [judged_ensemble(e, judged, by_id, own, within, threshold) for e in ensembles]
        best = winner([*judged, *filter(None, blends)], within)
        if best is None:
            raise UnseenError(
                "all-failed",
                f"every model failed on the folds within fold {at + 1}, which have fewer rows. "
                "Leave out --nested.",
            )
        members = best.result.members
        outcome = (blended_fits(fits, members) if members else fits[best.result.id])[at]
        assert isinstance(outcome, Outcome)
        y_pred.append(as_served(outcome, held, best.result).held_out)
    score = held.validation(y_pred).estimate
    return replace(score, method=f"nested folds; {score.method}")
