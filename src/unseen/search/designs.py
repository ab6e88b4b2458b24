"""The score on training rows under each meaning of new that the table supports.

One cheap model is fitted for all of them, so that the scores differ by the design alone.
"""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.pipeline import Pipeline

from unseen.core.arrays import Ints, redraw
from unseen.core.errors import UnseenError
from unseen.core.estimate import Estimate
from unseen.core.holdout import Holdout, NewRows
from unseen.core.progress import Progress
from unseen.core.results import DesignScore
from unseen.core.roles import Exclusion
from unseen.models.candidates import Candidate
from unseen.models.preparing import Encode
from unseen.models.steps import AsCategories
from unseen.partitioning.stored import Loaded
from unseen.scoring.metrics import Metric
from unseen.scoring.thresholds import Threshold
from unseen.search.fitter import Fitter
from unseen.search.held_out import HeldOut
from unseen.search.judging import judged_all
from unseen.splitting.folds import make_folds
from unseen.splitting.gap import Gap
from unseen.splitting.rows import Rows
from unseen.tables.columns import typed

MODEL = "extra trees"
_TREES, _FOLDS, _FOLDS_IN_TIME = 12, 3, 5
_MOST_ROWS, _MOST_CELLS, _FEWEST_ROWS, _FEWEST_GROUPS = 3000, 60_000, 300, 100
# With this many units to a row, the copies are too few to flatter a random split.
_FEW_COPIES = 0.85


@dataclass(frozen=True)
class Designs:
    """`random_split` ignores copies too. It is None where nothing ties the rows together."""

    scores: tuple[DesignScore, ...]
    random_split: Estimate | None = None


def score_designs(
    loaded: Loaded, metric: Metric, threshold: Threshold | None, fitter: Fitter, winner: DesignScore
) -> Designs:
    """Where rows are all that can be new, the `winner` has the only score."""
    chosen, unit = loaded.manifest.roles.holdout, loaded.y_true.unit
    has_many_copies = unit is not None and unit.max() < _FEW_COPIES * len(unit)
    holdouts = [*dict.fromkeys([NewRows(), chosen, *loaded.manifest.rivals])]
    if holdouts == [NewRows()] and not has_many_copies:
        return Designs((winner,))
    rows = _sampled(loaded, holdouts)
    with Progress("Comparing designs") as progress:

        def score(holdout: Holdout, is_chosen: bool) -> Estimate | None:
            return _score(loaded, rows, holdout, is_chosen, metric, threshold, fitter, progress)

        estimates = {each: score(each, each == chosen) for each in holdouts}
        is_joined = chosen == NewRows() and has_many_copies
        at_random = score(NewRows(), False) if is_joined else estimates[NewRows()]
    scores = (DesignScore(h, h == chosen, found, MODEL) for h, found in estimates.items() if found)
    return Designs(tuple(scores), at_random if is_joined or chosen != NewRows() else None)


def _sampled(loaded: Loaded, holdouts: list[Holdout]) -> Ints:
    """Whole groups where there are many, since a sample of rows would leave each with one."""
    train, chosen = loaded.positions("train"), loaded.manifest.roles.holdout
    width = sum(each.wide or 1 for each in loaded.manifest.data.columns)
    most = min(max(_MOST_CELLS // width, _FEWEST_ROWS), _MOST_ROWS)
    draws = loaded.draws[train]
    grouped = next((each for each in holdouts if each.linking), None)
    unit = (loaded.under(grouped)[0] if grouped and grouped != chosen else loaded.y_true).unit
    if unit is not None:
        codes, _, of_units = Rows(draws, unit=unit[train]).units()
        draws = of_units[codes] if len(of_units) * most >= _FEWEST_GROUPS * len(train) else draws
    order = np.lexsort((loaded.draws[train], redraw(draws, 5)))
    return np.sort(train[order[:most]])


def _score(
    loaded: Loaded,
    rows: Ints,
    holdout: Holdout,
    is_chosen: bool,
    metric: Metric,
    threshold: Threshold | None,
    fitter: Fitter,
    progress: Progress,
) -> Estimate | None:
    """None where the rows allow no such folds."""
    data, manifest = loaded.dataset, loaded.manifest
    try:
        y_true = loaded.y_true
        if not is_chosen:
            y_true, is_placed = loaded.under(holdout)
            rows = rows[is_placed[rows]]
        some = Rows(data.draws, unit=y_true.unit, time=y_true.time).take(rows)
        count = _FOLDS if some.time is None else _FOLDS_IN_TIME
        gap, horizon = (loaded.gap if is_chosen else Gap()), loaded.horizon if is_chosen else None
        by = loaded.stratifiers(rows)
        made = [*make_folds(some, by, count, gap, horizon=horizon)][-_FOLDS:]
    except UnseenError:
        return None
    folds = [(loaded.in_fitting_order(loaded.balanced(rows[a])), rows[b]) for a, b in made]
    features = data.features
    if not is_chosen:
        # The study's group would be a feature under any other design, and a rival's would not.
        returning = manifest.roles.excluded_as(Exclusion.GROUP)
        returning = tuple(name for name in returning if name not in manifest.roles.by_prefix)
        if returning:
            features = features.hstack(typed(loaded.cells, manifest.data.named(returning)))
        features = features.drop(holdout.groups, strict=False)
    if not features.width:
        return None
    # Numbers that name an entity under any design measure nothing.
    entities = {
        n for h in (manifest.roles.holdout, *manifest.rivals) for n in (*h.series, *h.groups)
    }
    numbered = [c.name for c in features if c.name in entities and c.dtype.is_numeric()]
    features = AsCategories(numbered).transform(features)
    data = replace(data, features=features, y_true=y_true)
    return cheap_score(loaded, HeldOut(metric, data, folds), threshold, fitter, progress)


def cheap_score(
    loaded: Loaded,
    held: HeldOut,
    threshold: Threshold | None,
    fitter: Fitter,
    progress: Progress,
    trees: int = _TREES,
) -> Estimate | None:
    """The cheap model's score on these folds of these data; None if it fails."""
    candidate = _cheap_candidate(loaded, trees)
    fits = fitter.on(held.data).fits([candidate], held.folds, progress)
    (judged,) = judged_all([candidate.blank()], fits, held, threshold)
    return judged.result.validation if judged.result.status == "ok" else None


def _cheap_candidate(loaded: Loaded, trees: int) -> Candidate:
    """Deep trees learn rows by heart, and so gain all that a design lets leak."""
    classify, seed = loaded.dataset.task.has_classes, loaded.manifest.design.seed % 2**32
    kind = ExtraTreesClassifier if classify else ExtraTreesRegressor
    model = kind(trees, min_samples_leaf=2, max_features=0.5, random_state=seed)
    encode = Encode(False, target="class" if classify else "number")
    return Candidate(
        MODEL, MODEL, {}, "built-in", Pipeline([("prepare", encode), ("model", model)])
    )
