"""What is recorded of a search: the winner's corrected score, its curves and its predictions."""

import platform
from functools import cache, partial
from importlib.metadata import version

import numpy as np
import polars as pl

from unseen.core.design import DEFAULT_FOLDS
from unseen.core.errors import UnseenError
from unseen.core.progress import Progress, waiting
from unseen.core.results import DesignScore, Selection
from unseen.partitioning.stored import Loaded
from unseen.search.comparison import SearchResult
from unseen.search.designs import score_designs
from unseen.search.fitter import Fitter
from unseen.search.held_out import HeldOut
from unseen.search.importance import importance
from unseen.search.in_sample import too_good
from unseen.search.judging import compared, corrected, judged_all
from unseen.search.learning import learning_curve
from unseen.search.nested import nested_score
from unseen.search.spec import SearchSpec
from unseen.search.suspects import score_without_suspects
from unseen.search.verdicts import Skill, with_verdicts
from unseen.store.digests import digest_of
from unseen.store.rows import predictions_frame

# With more folds than this, a few of them hold too few rows to draw a learning curve from.
_MOST_FOLDS_FOR_A_CURVE = 10


def selection_from(
    searched: SearchResult, loaded: Loaded, request: SearchSpec, fitter: Fitter
) -> Selection:
    judged, held, best = searched.judged, searched.held, searched.best.result
    metric, curve, matter = held.metric, None, {}
    skill = Skill.of(metric, held.data, judged[0].result)
    if request.nested:
        sound = [each.result for each in judged[1:] if each.result.status == "ok"]
        rivals = [(searched.fitted[each.id], each) for each in sound]
        within = partial(loaded.folds_to_fit, most=DEFAULT_FOLDS)
        honest = nested_score(rivals, searched.fits, held, fitter, within, request.threshold)
    else:
        honest = corrected(judged, searched.best, held)
    if candidate := searched.fitted.get(best.id):
        are_small = len(held.folds) > _MOST_FOLDS_FOR_A_CURVE
        folds = loaded.folds_to_fit(most=DEFAULT_FOLDS) if are_small else held.folds
        curve = learning_curve(candidate, best, honest, metric, skill, fitter, folds)
        with waiting("Weighing the features"):
            matter = importance(candidate, best, metric, held.data, folds[-1], request.jobs)
    results = with_verdicts(compared(judged, searched.best, held), best, metric, skill)
    assert searched.best.y_pred is not None
    about: tuple[object, ...] = (
        best.id,
        best.params,
        metric.name,
        *([] if best.threshold is None else [best.threshold]),
    )
    about += tuple(best.members.items())
    digest = digest_of(held.data.keys[held.rows], searched.best.y_pred, *about)
    winner = DesignScore(loaded.manifest.roles.holdout, True, honest, best.id)
    designs = score_designs(loaded, metric, request.threshold, fitter, winner)
    return Selection(
        metric.name,
        metric.higher_is_better,
        results,
        best.id,
        digest,
        library_versions(),
        honest,
        curve,
        walk_forward=_walk_forward(searched, loaded, fitter),
        random_split=designs.random_split,
        importance=matter,
        asked=request.options,
        metric_given=metric.given,
        findings=tuple(too_good(searched, loaded, request, fitter)),
        designs=designs.scores,
        without_suspects=score_without_suspects(searched, loaded, request.threshold, fitter),
        baseline_name=searched.baseline.name,
    )


def _walk_forward(
    searched: SearchResult, loaded: Loaded, fitter: Fitter
) -> tuple[float | None, ...]:
    """The winner's score by period. A validation part is the last, after folds of its own."""
    best, held = searched.best.result, searched.held
    if held.y_true.time is None:
        return ()
    if best.folds or best.id not in searched.fitted:
        return best.folds
    last = float(best.validation or 0)
    try:
        folds = loaded.folds_to_fit(most=DEFAULT_FOLDS - 1)
    except UnseenError:
        return (last,)
    with Progress("Walking forward") as progress:
        fits = fitter.fits([searched.fitted[best.id]], folds, progress)
    (earlier,) = judged_all([best], fits, HeldOut(held.metric, held.data, folds), best.threshold)
    return *(() if earlier.y_pred is None else earlier.result.folds), last


def held_out_table(searched: SearchResult) -> pl.DataFrame:
    held = searched.held
    sizes = [len(rows) for _, rows in held.folds]
    fold = pl.Series("fold", np.repeat(np.arange(len(sizes), dtype=np.int32), sizes))
    frames = [
        predictions_frame(held.data.keys[held.rows], each.y_pred, held.data.task).with_columns(
            pl.lit(each.result.id).alias("candidate"), fold
        )
        for each in searched.judged
        if each.y_pred
    ]
    return pl.concat(frames, how="diagonal")


@cache
def library_versions() -> dict[str, str]:
    packages = ("unseen", "scikit-learn", "numpy", "polars")
    return {"python": platform.python_version()} | {name: version(name) for name in packages}
