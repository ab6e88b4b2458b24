"""What the validation score would be without the columns that are too good."""

from dataclasses import replace

from unseen.core.progress import Progress
from unseen.core.results import ScoreWithout
from unseen.partitioning.stored import Loaded
from unseen.scoring.thresholds import Threshold
from unseen.search.comparison import SearchResult
from unseen.search.designs import MODEL, cheap_score
from unseen.search.fitter import Fitter
from unseen.search.held_out import HeldOut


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
    without = HeldOut(held.metric, data, held.folds)
    with Progress("Without the suspect columns") as progress:
        score = cheap_score(loaded, without, threshold, fitter, progress, trees=50)
    return ScoreWithout(columns, score, MODEL) if score else None
