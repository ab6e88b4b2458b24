"""What the validation score would be without the columns that are too good."""

from dataclasses import replace

from unseen.core.progress import Progress
from unseen.core.results import CandidateResult, ScoreWithout
from unseen.partitioning.stored import Loaded
from unseen.scoring.thresholds import Threshold
from unseen.search.comparison import SearchResult
from unseen.search.designs import cheap_candidate
from unseen.search.fitter import Fitter
from unseen.search.held_out import HeldOut
from unseen.search.judging import judged_all


def score_without_suspects(
    searched: SearchResult, loaded: Loaded, threshold: Threshold | None, fitter: Fitter
) -> ScoreWithout | None:
    """By the cheap model: the winner was chosen for these columns, and may suit no others."""
    held, manifest = searched.held, loaded.manifest
    accused = (name for f in manifest.findings if f.code == "too-good" for name in f.columns)
    columns = tuple(name for name in accused if name in manifest.roles.features)
    if not 0 < len(columns) < held.data.features.width:
        return None
    data = replace(held.data, features=held.data.features.drop(columns))
    candidate, folds = cheap_candidate(loaded, trees=50), held.folds
    with Progress("Without the suspect columns") as progress:
        fits = fitter.on(data).fits([candidate], folds, progress)
    blank = CandidateResult(candidate.id, candidate.name, {}, "ok", "built-in")
    (judged,) = judged_all([blank], fits, HeldOut(held.metric, data, folds), threshold)
    score = judged.result.validation if judged.result.status == "ok" else None
    return ScoreWithout(columns, score, candidate.name) if score else None
