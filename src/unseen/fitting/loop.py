"""The one fit loop: every candidate on every fold."""

import logging
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from joblib import Parallel, delayed
from threadpoolctl import ThreadpoolController

from unseen.core.arrays import Ints
from unseen.core.errors import first_line
from unseen.core.predictions import Predictions, Truth
from unseen.fitting.candidates import Candidate
from unseen.fitting.dataset import Dataset
from unseen.fitting.estimators import fit, predict, quietly
from unseen.fitting.preparing import Preparation, preparer

log = logging.getLogger("unseen")

_MOST_TRAINING_ROWS_SCORED = 20_000
_SECONDS_BETWEEN_MESSAGES = 3


@dataclass(frozen=True)
class Outcome:
    """One fit's predictions: for the held-out rows, and for the rows that it was fitted on."""

    held_out: Predictions
    training: tuple[Truth, Predictions] | None = None


@dataclass(frozen=True)
class _Inputs:
    fitted_on: Dataset
    fitting: Any
    held_out: Any


def fit_all(
    candidates: Sequence[Candidate], data: Dataset, folds: Sequence[tuple[Ints, Ints]], jobs: int
) -> dict[str, list[Outcome] | str]:
    """Each candidate's outcome on each fold, or the reason that it failed."""
    faults = {each.id: each.fault for each in candidates if each.fault}
    # The costly models, which come last, start first, so that no core waits at the end.
    sound = [each for each in reversed(candidates) if not each.fault]
    threads = ThreadpoolController()

    def tasks() -> Iterator[Any]:
        for fitted_on, held_out in folds:
            fitting, scoring = data.take(fitted_on), data.features[held_out]
            needed = {each.preparation for each in sound}
            inputs = {kind: _prepared(kind, fitting, scoring) for kind in needed}
            for each in sound:
                yield delayed(_attempt)(each, inputs[each.preparation], threads)

    outcomes: dict[str, list[Outcome]] = {each.id: [] for each in sound}
    total, said_at = len(sound) * len(folds), time.monotonic()
    with quietly(), threads.limit(limits=1):
        results = Parallel(jobs, prefer="threads", return_as="generator", batch_size=1)(tasks())
        for done, (candidate_id, result) in enumerate(results, 1):
            if isinstance(result, str):
                faults.setdefault(candidate_id, result)
            else:
                outcomes[candidate_id].append(result)
            if time.monotonic() - said_at > _SECONDS_BETWEEN_MESSAGES:
                log.info(f"{done} of {total} fits done")
                said_at = time.monotonic()
    return {each.id: faults.get(each.id) or outcomes[each.id] for each in candidates}


def _prepared(preparation: Preparation, fitted_on: Dataset, held_out: Any) -> _Inputs | str:
    try:
        step = preparer(preparation).fit(fitted_on.features)
        return _Inputs(fitted_on, step.transform(fitted_on.features), step.transform(held_out))
    except (ValueError, MemoryError) as error:
        return first_line(error)


def _attempt(
    candidate: Candidate, inputs: _Inputs | str, threads: ThreadpoolController
) -> tuple[str, Outcome | str]:
    if isinstance(inputs, str):
        return candidate.id, inputs
    data, is_ours = inputs.fitted_on, candidate.source == "built-in"
    sample = slice(None, None, -(-len(data.keys) // _MOST_TRAINING_ROWS_SCORED))

    def own(rows: Any) -> Any:
        # The candidates share the prepared rows, and a user's estimator may write to its input.
        return rows if is_ours else rows.clone() if hasattr(rows, "clone") else rows.copy()

    try:
        # OpenMP's limit belongs to the thread that sets it.
        with threads.select(user_api="openmp").limit(limits=1):
            model = fit(candidate.estimator, own(inputs.fitting), data)
            held_out, training = (
                predict(model, own(rows), data.task, data.classes, by_odds=is_ours)
                for rows in (inputs.held_out, inputs.fitting[sample])
            )
    except Exception as error:
        return candidate.id, first_line(error)
    truth = data.truth.take(sample)
    return candidate.id, Outcome(held_out, (truth, training))
