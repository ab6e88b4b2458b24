"""Whether each candidate underfits, overfits or fits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from unseen.core.estimate import Estimate
from unseen.core.predictions import Predictions
from unseen.core.results import BASELINE, CandidateResult
from unseen.models.dataset import Dataset
from unseen.scoring.intervals import value_of
from unseen.scoring.metrics import Metric

# In units of skill. They are conventions, which word the verdicts and choose nothing.
_MUCH_OVERFIT, _LITTLE_SKILL, _CLEARLY_BEHIND = 0.15, 0.2, 0.05


@dataclass(frozen=True)
class Skill:
    """A score as a share of the way from the baseline's to a perfect one."""

    perfect: float
    span: float

    @staticmethod
    def of(metric: Metric, data: Dataset, baseline: CandidateResult) -> Skill:
        perfect = metric.perfect
        if metric.scale == "unknown":
            right = Predictions(data.y_true.values)
            if metric.needs_scores:
                right = right.as_certain(len(data.task.classes))
            perfect = value_of(metric, data.task, data.y_true, right) or 0.0
        plain = baseline.train
        if plain is None:
            # A naive forecast has no training score, and skill is measured from a constant.
            constant = data.task.baseline(data.y_true, len(data.keys))
            plain = value_of(metric, data.task, data.y_true, constant)
        # A baseline that happens to be perfect, as on recall, measures nothing.
        span = (perfect - (plain or 0.0)) or (1 if metric.higher_is_better else -1)
        return Skill(perfect, span)

    def __call__(self, score: float | Estimate) -> float:
        return 1 - (self.perfect - float(score)) / self.span


def with_verdicts(
    results: Sequence[CandidateResult], best: CandidateResult, metric: Metric, skill: Skill
) -> tuple[CandidateResult, ...]:
    def judged(result: CandidateResult) -> CandidateResult:
        train, validation = result.train, result.validation
        if result.id == BASELINE or result.status != "ok" or train is None or validation is None:
            return result
        # A small validation part can fall somewhat behind training by chance alone.
        bound = validation.high if metric.higher_is_better else validation.low
        overfit = skill(train) - skill(validation)
        by_chance = not result.folds and bound is not None and skill(train) <= skill(bound)
        if overfit > _MUCH_OVERFIT * (2 if by_chance else 1):
            return replace(result, verdict="overfits")
        attainable = skill(best.validation) if best.validation else 0
        weak = skill(train) < max(_LITTLE_SKILL, attainable - _CLEARLY_BEHIND)
        behind = skill(train) < _LITTLE_SKILL or skill(validation) < attainable - _CLEARLY_BEHIND
        return replace(result, verdict="underfits" if weak and behind else "fits")

    return tuple(map(judged, results))
