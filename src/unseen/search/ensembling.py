"""The ensemble as one more candidate, and the choice between it and the best single model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from unseen.core.predictions import Predictions
from unseen.core.results import BASELINE, CandidateResult
from unseen.models.candidates import Candidate
from unseen.scoring.thresholds import Threshold
from unseen.search.blending import Blender, can_blend
from unseen.search.fitter import Fit, blended_fits
from unseen.search.held_out import HeldOut
from unseen.search.judging import Judged, judged_all
from unseen.store.journal import Outcome


def blender_of(
    judged: Sequence[Judged], candidates: Mapping[str, Candidate], held: HeldOut
) -> Blender | None:
    """Of the candidates that were fitted here. None if none gives numbers or probabilities."""
    y_pred = {
        name: each.y_pred
        for each in judged
        if (name := each.result.id) in candidates and name != BASELINE
        if each.result.status == "ok" and each.y_pred and can_blend(each.y_pred, held)
    }
    return Blender(y_pred, {n: candidates[n].kin for n in y_pred}, held) if y_pred else None


def judged_ensemble(
    blank: CandidateResult,
    judged: Sequence[Judged],
    candidates: Mapping[str, Candidate],
    fits: Mapping[str, Sequence[Fit]],
    held: HeldOut,
    threshold: Threshold | None,
) -> Judged | None:
    """It is scored with cross-fitted weights, and keeps those of all the held-out rows."""
    # Weights that were set on one group could be scored on no other.
    if np.ptp(held.blocks) == 0 or (blender := blender_of(judged, candidates, held)) is None:
        return None
    weights = blender.weights()
    raw = {
        name: Predictions.joined([fit.held_out for fit in fits[name] if isinstance(fit, Outcome)])
        for name in blender.names
    }
    by_fold = zip(blended_fits(fits, weights), held.by_fold(blender.cross_fitted(raw)), strict=True)
    outcomes = [replace(fit, held_out=y) for fit, y in by_fold if isinstance(fit, Outcome)]
    return judged_all([replace(blank, members=weights)], {blank.id: outcomes}, held, threshold)[0]
