"""Fit the plan's candidates batch by batch, and let each batch's results steer the next."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from unseen.core.progress import Progress
from unseen.loop.families import grouped
from unseen.models.candidates import Candidate
from unseen.scoring.metrics import Metric
from unseen.search.fitter import Fit, Fitter
from unseen.search.held_out import HeldOut
from unseen.search.plan import Plan
from unseen.search.racing import Heat, heat_of
from unseen.search.spec import SearchSpec
from unseen.splitting.folds import Fold

_LARGEST_BATCH, _LARGEST_BATCH_TO_LEARN_FROM = 64, 12


@dataclass
class Tried:
    """The candidates, model by model. Those `dropped` have fits on the folds of the heat alone."""

    candidates: dict[str, Candidate] = field(default_factory=dict)
    fits: dict[str, list[Fit]] = field(default_factory=dict)
    dropped: dict[str, list[Fit]] = field(default_factory=dict)
    heat: Heat | None = None


class Trials:
    """`metric_for` gives the metric, which may depend on what the first fits can predict."""

    def __init__(
        self,
        plan: Plan,
        request: SearchSpec,
        fitter: Fitter,
        folds: Sequence[Fold],
        metric_for: Callable[[Mapping[str, Sequence[Fit]]], Metric],
    ) -> None:
        self._plan, self._request, self._fitter, self._folds = plan, request, fitter, folds
        self._metric_for, self._tried = metric_for, Tried()
        # Nested folds must be able to repeat the whole choice, from candidates that are given.
        is_ours_to_steer = (request.model is None or request.has_budget) and not request.nested
        specs = plan.specs.values()
        self._steered = {each.name for each in specs if is_ours_to_steer and each.is_open_ended}
        self._is_watched = bool(self._steered) or any(each.ladder[1:] for each in specs)
        self._heat_folds = heat_of(folds) if self._steered else folds

    def run(self) -> Tried:
        start, seconds, plan = time.monotonic(), self._request.seconds, self._plan
        deadline = start + (seconds or math.inf)
        learns = bool(self._steered) and self._request.has_budget
        with Progress("Selecting", seconds) as progress:
            turns = len(plan.specs)
            self._try(plan.take(turns if seconds or learns else None), progress, math.inf)
            while (seconds or learns) and (now := time.monotonic()) < deadline:
                size = min(turns, _LARGEST_BATCH_TO_LEARN_FROM if learns else _LARGEST_BATCH)
                # A batch that the deadline cuts short is lost, so each aims at half the time left.
                affordable = (deadline - now) / 2 * turns / max(now - start, 1e-3)
                size = max(int(min(size, affordable)), 1)
                if not (batch := plan.take(size)):
                    break
                self._try(batch, progress, deadline)
                turns += size
        names, tried = [*plan.specs], self._tried
        in_order = sorted(tried.candidates.values(), key=lambda each: names.index(each.name))
        return replace(tried, candidates={each.id: each for each in in_order})

    def _try(self, batch: list[Candidate], progress: Progress, deadline: float) -> None:
        tried, dropped = self._tried, set[str]()
        batch, fits = self._fitter.settled(batch, self._heat_folds, progress, deadline)
        if self._is_watched and fits:
            if tried.heat is None:
                held = HeldOut(self._metric_for(fits), self._fitter.data, self._heat_folds)
                tried.heat = Heat(held, self._request.threshold, bool(self._plan.ensemble))
            batch = self._with_longer(tried.heat, batch, fits, progress, deadline)
            if self._steered:
                promising, behind = tried.heat.standings()
                if self._request.has_budget:
                    self._plan.learn(promising)
                if len(self._heat_folds) < len(self._folds):
                    dropped = behind & {each.id for each in batch if each.name in self._steered}
        tried.dropped |= {name: fits[name] for name in dropped}
        if len(self._heat_folds) < len(self._folds):
            going_on = [each for each in batch if each.id not in dropped]
            fits = self._fitter.fits(going_on, self._folds, progress, deadline)
        tried.fits |= fits
        tried.candidates |= {each.id: each for each in batch if each.id in {*fits, *dropped}}

    def _with_longer(
        self,
        heat: Heat,
        batch: list[Candidate],
        fits: dict[str, list[Fit]],
        progress: Progress,
        deadline: float,
    ) -> list[Candidate]:
        """Boosting goes on for as long as its last rounds are its best. `fits` gains their fits."""
        added, batch = batch, []
        while added:
            heat.enter(added, fits)
            batch += added
            leaders = (heat.best_of(kin[0].kin) for kin in grouped(added, lambda each: each.kin))
            longer = [each for best in leaders if best in added for each in self._plan.longer(best)]
            fits |= self._fitter.fits(longer, self._heat_folds, progress, deadline)
            added = [each for each in longer if each.id in fits]
        return batch
