"""A study's candidates on the fit loop. A fit that is in the journal is not made again."""

import copy
import logging
import math
import time
from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from unseen.core.arrays import Array, Ints
from unseen.core.errors import UnseenError, counted, first_line
from unseen.core.predictions import Predictions
from unseen.core.progress import Progress
from unseen.loop.families import grouped
from unseen.loop.inputs import Data, Inputs
from unseen.loop.schedule import fit_all
from unseen.loop.signature import signature
from unseen.loop.steps import Step
from unseen.loop.tasks import Done
from unseen.loop.workers import ThriftyWorkers
from unseen.models.candidates import Candidate
from unseen.models.dataset import Dataset
from unseen.models.handing import AsText
from unseen.models.labels import needs_codes
from unseen.models.own import GIVEN
from unseen.models.quiet import quietly
from unseen.models.routing import FitRouting
from unseen.splitting.folds import Fold
from unseen.store.journal import Journal, Outcome
from unseen.tasks.base import Task

log = logging.getLogger("unseen")

# A fit's outcome, or the reason that it failed.
type Fit = Outcome | str

_MOST_TRAINING_ROWS_SCORED, _FEW_TRAINING_ROWS = 20_000, 1000
# Past this, a probability for each row, class and fit takes more time and room than the fits.
_MANY_CLASSES = 100


class Fitter:
    """`context` is all else that a fit depends on, such as the roles and the versions.

    For the many default models, a training score on a few rows is enough: `is_brief`.
    """

    def __init__(
        self,
        data: Dataset,
        journal: Journal,
        jobs: int,
        context: Any,
        needs_scores: bool,
        is_brief: bool = False,
    ) -> None:
        self.data, self._journal = data, journal
        self._workers = ThriftyWorkers(jobs, math.prod(data.features.shape))
        self._routing = FitRouting.of(data)
        self._with_scores, self._training_rows = True, _MOST_TRAINING_ROWS_SCORED
        if data.task.is_coded and len(data.classes) > _MANY_CLASSES:
            self._with_scores = needs_scores
            self._training_rows = _MOST_TRAINING_ROWS_SCORED * _MANY_CLASSES // len(data.classes)
        if is_brief:
            self._training_rows = min(self._training_rows, _FEW_TRAINING_ROWS)
        self._context = signature(
            context, data.keys, data.draws, data.y_true, data.task, self._with_scores, is_brief
        )
        self._is_resumed = bool(journal.outcomes)

    def on(self, data: Dataset) -> Fitter:
        """For the same rows with other features, units or times."""
        other = copy.copy(self)
        other.data, other._routing = data, FitRouting.of(data)
        other._context = signature(self._context, data.features.columns, data.y_true)
        return other

    def fits(
        self,
        candidates: Sequence[Candidate],
        folds: Sequence[Fold],
        progress: Progress,
        deadline: float = math.inf,
    ) -> dict[str, list[Fit]]:
        """Each candidate's fit on each fold. One that the deadline cut short is left out."""
        if ensembles := [each for each in candidates if each.members]:
            members = {member.id: member for each in ensembles for member, _ in each.members}
            singles = {each.id: each for each in candidates if not each.members}
            fits = self.fits([*(members | singles).values()], folds, progress)
            return {name: fits[name] for name in singles} | {
                each.id: blended_fits(fits, {member.id: w for member, w in each.members})
                for each in ensembles
            }
        places = [signature(self._context, *fold) for fold in folds]
        keys = {each.id: [f"{each.key} {place}" for place in places] for each in candidates}
        sound, known = [each for each in candidates if not each.fault], self._journal.outcomes
        finished = {
            (each.id, fold)
            for each in sound
            for fold, key in enumerate(keys[each.id])
            if key in known
        }
        if finished and self._is_resumed:
            log.info(f"Going on from {counted(len(known), 'finished fit')}.")
        self._is_resumed = False
        progress.expect(len(sound) * len(folds) - len(finished))
        faults: dict[str, str] = {}
        arriving = self._arriving(sound, folds, finished)
        try:
            with quietly(), closing(arriving):
                for candidate, done in arriving:
                    key = keys[candidate.id][done.fold]
                    if isinstance(done.result, str):
                        faults[key] = done.result
                    else:
                        self._journal.add(key, done.result)
                    progress.step()
                    if time.monotonic() > deadline:
                        break
        except BrokenExecutor as error:
            raise UnseenError(
                "worker-failed",
                f"a worker process failed ({first_line(error)}). Run this again with --jobs 1; "
                "the finished fits are kept.",
            ) from error
        found = {
            each.id: [each.fault or known.get(key) or faults.get(key, "") for key in keys[each.id]]
            for each in candidates
        }
        return {name: fits for name, fits in found.items() if all(fits)}

    def settled(
        self,
        candidates: Sequence[Candidate],
        folds: Sequence[Fold],
        progress: Progress,
        deadline: float = math.inf,
    ) -> tuple[list[Candidate], dict[str, list[Fit]]]:
        """As `fits`, with a user's estimators each given the first form of input that it takes."""
        fits = self.fits(candidates, folds, progress, deadline)
        settled = []
        for each in (each for each in candidates if each.id in fits):
            faults = [fit for fit in fits[each.id] if isinstance(fit, str)]
            if len(faults) == len(folds) and each.other_inputs is not None and not each.fault:
                each, fits[each.id] = self._with_other_input(each, faults[0], folds, progress)
            settled.append(each)
        return settled, fits

    def _with_other_input(
        self, candidate: Candidate, fault: str, folds: Sequence[Fold], progress: Progress
    ) -> tuple[Candidate, list[Fit]]:
        faults = {fault: GIVEN[type(candidate.steps[0])]}
        has_text = pl.String in self.data.features.dtypes
        for form in (
            f for f in candidate.other_inputs or () if has_text or not isinstance(f, AsText)
        ):
            other = candidate.given(form)
            (fit,) = self.fits([other], folds[:1], progress)[other.id]
            if isinstance(fit, Outcome):
                return other, self.fits([other], folds, progress)[other.id]
            faults.setdefault(fit, GIVEN[type(form)])
        reason = "; ".join(f"{said.rstrip('.')} (given {given})" for said, given in faults.items())
        return candidate, [reason] * len(folds)

    def _arriving(
        self, candidates: Sequence[Candidate], folds: Sequence[Fold], finished: set[tuple[str, int]]
    ) -> Generator[tuple[Candidate, Done[Fit]]]:
        data = self.data
        for some in grouped(candidates, lambda each: needs_codes(each.steps, data)):
            is_coded = needs_codes(some[0].steps, data)
            classes = np.arange(len(data.classes)) if is_coded else data.classes
            y = data.y_true.values if is_coded else data.labels
            rows = Data(data.features, y, self._training_rows)
            judge = _StudyJudge(self._routing, data.task, classes, self._with_scores)
            place = {each.id: at for at, each in enumerate(some)}
            skipped = {(place[name], fold) for name, fold in finished if name in place}
            steps = [each.steps for each in some]
            for done in fit_all(steps, rows, folds, judge, self._workers, finished=skipped):
                yield some[done.candidate], done


def blended_fits(fits: Mapping[str, Sequence[Fit]], weights: Mapping[str, float]) -> list[Fit]:
    """An ensemble's fit on each fold, from those of its members."""

    def blended(*members: Fit) -> Fit:
        outcomes, shares = [each for each in members if isinstance(each, Outcome)], weights.values()
        if len(outcomes) < len(members):
            return next(each for each in members if isinstance(each, str))
        training = [each.training for each in outcomes if each.training]
        return Outcome(
            Predictions.blended([each.held_out for each in outcomes], [*shares]),
            outcomes[0].training_rows,
            Predictions.blended(training, [*shares]),
        )

    return [*map(blended, *(fits[name] for name in weights), strict=True)]


@dataclass(frozen=True)
class _StudyJudge:
    routing: FitRouting
    task: Task
    classes: Array
    with_scores: bool

    def arguments(self, step: Step, estimator: Any, rows: Ints) -> dict[str, Any]:
        return self.routing.arguments(step, estimator, rows)

    def judged(self, model: Any, inputs: Inputs, seconds: float) -> Fit:
        assert inputs.training is not None
        try:
            held_out, training = (
                self.task.predict(model, side.X, self.classes, self.with_scores)
                for side in (inputs.held_out, inputs.training)
            )
        except Exception as error:
            return first_line(error)
        return Outcome(held_out, inputs.training.rows, training)

    def failed(self, error: Exception, seconds: float) -> Fit:
        return first_line(error)
