"""A heat on a few folds, after which candidates that can neither win nor help are dropped."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from unseen.core.estimate import Estimate
from unseen.core.results import BASELINE, ranked
from unseen.models.candidates import Candidate, Kin
from unseen.scoring.choice import on_common_scale
from unseen.scoring.intervals import LEVEL, within_range
from unseen.scoring.thresholds import Threshold
from unseen.search.ensembling import blender_of
from unseen.search.fitter import Fit
from unseen.search.held_out import HeldOut
from unseen.search.judging import Judged, judged_all
from unseen.splitting.folds import Fold
from unseen.store.journal import Outcome

_FEWEST_FOLDS, _SHARE_OF_FOLDS = 4, 0.4
# In standard errors of the paired difference from the leader.
_BEHIND = 1.5


def heat_of(folds: Sequence[Fold]) -> Sequence[Fold]:
    """The last folds, which in time are the most like the future; all, if they are few."""
    return folds if len(folds) < _FEWEST_FOLDS else folds[-round(len(folds) * _SHARE_OF_FOLDS) :]


class Heat:
    """The candidates so far, as they score on the folds of `held`."""

    def __init__(self, held: HeldOut, threshold: Threshold | None, blends: bool) -> None:
        self._held, self._threshold, self._blends = held, threshold, blends
        self._candidates: dict[str, Candidate] = {}
        self._judged: dict[str, Judged] = {}

    def enter(self, candidates: Sequence[Candidate], fits: Mapping[str, Sequence[Fit]]) -> None:
        # Training scores decide nothing here.
        held_out = {
            each.id: [f if isinstance(f, str) else replace(f, training=None) for f in fits[each.id]]
            for each in candidates
        }
        blanks = [each.blank() for each in candidates if each.id != BASELINE]
        for judged in judged_all(blanks, held_out, self._held, self._threshold):
            if judged.result.status == "ok":
                self._judged[judged.result.id] = judged
        self._candidates |= {each.id: each for each in candidates}

    def best_of(self, kin: Kin) -> Candidate | None:
        return next((each for each in self._ranked() if each.kin == kin), None)

    def standings(self) -> tuple[list[Candidate], set[str]]:
        """Those that lead or help; and the others, if their whole kin is clearly behind."""
        if not (order := self._ranked()):
            return [], set()
        judged = [self._judged[each.id] for each in order]
        blender = self._blends and blender_of(judged, self._candidates, self._held)
        useful = {order[0].id, *(blender.weights() if blender else ())}
        scores = np.array([float(each.result.validation or 0) for each in judged])
        influence_values = np.array([each.influence_values for each in judged])
        scores, influence_values = on_common_scale(self._held.metric, scores, influence_values)
        errors = np.linalg.norm(influence_values - influence_values[0], axis=1)
        is_behind = (scores[0] - scores > _BEHIND * errors) & (self._held.degrees_of_freedom >= 3)
        standing = zip(order, is_behind, strict=True)
        hopeful = {each.kin for each, behind in standing if each.id in useful or not behind}
        promising = [each for each in order if each.id in useful]
        return promising, {each.id for each in order if each.kin not in hopeful}

    def judged_dropped(
        self,
        dropped: Mapping[str, Sequence[Fit]],
        fits: Mapping[str, Sequence[Fit]],
        finished: Sequence[Judged],
        held: HeldOut,
    ) -> list[Judged]:
        """Each with the leader's fits on the folds that it missed, so that the correction counts
        the choice that dropped it. Its score is the leader's, less its lag in the heat."""
        sound = {each.result.id: each.result for each in finished if each.result.status == "ok"}
        leader = next((each.id for each in self._ranked() if each.id in sound), None)
        missed, results = len(held.folds) - len(self._held.folds), []
        reason = f"behind after {len(self._held.folds)} of {len(held.folds)} folds"
        for name, own in dropped.items():
            in_heat = self._judged[name].result
            result = replace(in_heat, status="dropped", reason=reason, folds=(), validation=None)
            result = replace(
                result, train=held.training([f for f in own if isinstance(f, Outcome)])
            )
            if leader is None:
                results.append(Judged(result))
                continue
            filled = {name: [*fits[leader][:missed], *own]}
            (whole,) = judged_all([in_heat], filled, held, self._threshold)
            lag = _score(in_heat.validation) - _score(self._judged[leader].result.validation)
            value = within_range(held.metric, _score(sound[leader].validation) + lag)
            method, rows = f"the score of {leader}, less the lag in the heat", len(self._held.rows)
            estimate = Estimate(value, None, None, LEVEL, method, rows, reason)
            folds = (*[None] * missed, *in_heat.folds)
            results.append(Judged(replace(result, validation=estimate, folds=folds), counted=whole))
        return results

    def _ranked(self) -> list[Candidate]:
        results = tuple(each.result for each in self._judged.values())
        return [self._candidates[r.id] for r in ranked(results, self._held.metric.higher_is_better)]


def _score(estimate: Estimate | None) -> float:
    return float(estimate or np.nan)
