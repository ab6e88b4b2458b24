"""The winner's scores when it is fitted on fewer rows, and what more rows would bring."""

from collections.abc import Sequence

import numpy as np

from unseen.core.arrays import Ints, redraw
from unseen.core.estimate import Estimate
from unseen.core.progress import Progress
from unseen.core.results import CandidateResult, LearningCurve, Point
from unseen.models.candidates import Candidate
from unseen.models.dataset import Dataset
from unseen.scoring.metrics import Metric
from unseen.scoring.variance import t_quantile
from unseen.search.fitter import Fitter
from unseen.search.held_out import HeldOut
from unseen.search.judging import as_served
from unseen.search.verdicts import Skill
from unseen.splitting.folds import Fold
from unseen.splitting.rows import Rows
from unseen.store.journal import Outcome

_SHARES = (1 / 8, 1 / 4, 1 / 2, 1)
_FOLDS, _FOLDS_OF_AN_ENSEMBLE = 3, 2
_FEWEST_ROWS = 10
# The skill that doubling the rows must bring, to be worth collecting them; a judgement.
_WORTHWHILE = 0.01


def learning_curve(
    winner: Candidate,
    result: CandidateResult,
    corrected: Estimate,
    metric: Metric,
    skill: Skill,
    fitter: Fitter,
    folds: Sequence[Fold],
) -> LearningCurve | None:
    """On the last few folds. A size at which the winner cannot be fitted or scored is left out."""
    data, folds = fitter.data, folds[-(_FOLDS_OF_AN_ENSEMBLE if winner.members else _FOLDS) :]
    sized = {share: [(_some(data, a, share), b) for a, b in folds] for share in _SHARES}
    sized = {
        share: some
        for share, some in sized.items()
        if share == 1
        or all(_FEWEST_ROWS <= len(a) < len(b) for (a, _), (b, _) in zip(some, folds, strict=True))
    }
    with Progress("Learning curve") as progress:
        flat = [each for some in sized.values() for each in some]
        fits = iter(fitter.fits([winner], flat, progress)[winner.id])
    held, by_share = HeldOut(metric, data, folds), {}
    for share, some in sized.items():
        own = [next(fits) for _ in some]
        outcomes = [as_served(fit, held, result) for fit in own if isinstance(fit, Outcome)]
        if len(outcomes) == len(some):
            scored = held.validation([each.held_out for each in outcomes])
            if scored.estimate.value is not None:
                rows = round(sum(len(fitted_on) for fitted_on, _ in some) / len(some))
                point = Point(rows, held.training(outcomes), scored.estimate.value)
                by_share[share] = point, scored.influence_values
    if not by_share.keys() >= {1 / 2, 1}:
        return None
    (half, half_influence_values), (whole, influence_values) = by_share[1 / 2], by_share[1]
    # The winner was chosen at its full size, so its selection bias is in that point alone.
    bias = max(skill(result.validation or corrected) - skill(corrected), 0)
    gain = skill(whole.validation) - bias - skill(half.validation)
    standard_error = float(np.linalg.norm(influence_values - half_influence_values)) / abs(
        skill.span
    )
    curve = tuple(point for point, _ in by_share.values())
    if held.degrees_of_freedom >= 0.5 and gain > max(
        _WORTHWHILE, t_quantile(held.degrees_of_freedom, 0.9) * standard_error
    ):
        return LearningCurve(curve, "would help")
    is_flat = held.degrees_of_freedom >= 0.5 and gain + bias + standard_error < 2 * _WORTHWHILE
    return LearningCurve(curve, "would hardly help" if is_flat else "might help")


def _some(data: Dataset, rows: Ints, share: float) -> Ints:
    """This share of the rows: whole units at random, or in time the latest."""
    if data.y_true.time is not None:
        return rows[int(len(rows) * (1 - share)) :]
    unit, sizes, draws = Rows(data.draws, unit=data.y_true.unit).take(rows).units()
    order = np.argsort(redraw(draws, 2), kind="stable")
    is_taken = np.zeros(len(sizes), bool)
    is_taken[order] = sizes[order].cumsum() - sizes[order] / 2 <= share * len(rows)
    return rows[is_taken[unit]]
