"""Decide which settings are tried: all of a grid, or as many as the budget allows."""

import itertools
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from unseen.core.errors import UnseenError, listed
from unseen.core.progress import Progress
from unseen.models.candidates import Candidate
from unseen.models.spaces import Settings, combinations, draws, is_endless
from unseen.search.fitter import Fit, Fitter
from unseen.search.model_specs import ModelSpec
from unseen.search.spec import SearchSpec
from unseen.splitting.folds import Fold

type Make = Callable[[ModelSpec, Settings], Candidate]

_DRAWS_WITHOUT_A_BUDGET = 20
_MOST_TRIALS_IN_A_TIME = 1000
_LARGEST_BATCH = 64


def planned(
    specs: Sequence[ModelSpec], make: Make, request: SearchSpec, seed: int
) -> Iterator[Candidate]:
    """The candidates in the order of trial. The models take turns, and each has at least one."""
    has_budget = bool(request.trials or request.seconds)
    streams = [_numbered(each, make, _settings(each, has_budget, seed)) for each in specs]
    in_turns = (each for turn in itertools.zip_longest(*streams) for each in turn if each)
    # The baseline is no trial.
    most = max((request.trials or _MOST_TRIALS_IN_A_TIME) + 1, len(specs))
    taken: set[str] = set()
    for candidate in itertools.islice(in_turns, most if has_budget else None):
        if candidate.id in taken:
            raise UnseenError(
                "bad-model", f"two models have the name {listed([candidate.id])}. Rename one."
            )
        taken.add(candidate.id)
        yield candidate


def search(
    specs: Sequence[ModelSpec],
    plan: Iterator[Candidate],
    seconds: float | None,
    fitter: Fitter,
    folds: Sequence[Fold],
) -> tuple[list[Candidate], dict[str, list[Fit]]]:
    """The candidates that were tried, model by model, and their fits."""
    start = time.monotonic()
    with Progress("Selecting", seconds) as progress:
        tried = batch = list(itertools.islice(plan, len(specs) if seconds else None))
        fits = fitter.fits(batch, folds, progress)
        while seconds and batch and (left := start + seconds - time.monotonic()) > 0:
            # A batch that the deadline cuts short is lost, so each aims at half the time left.
            affordable = int(left / 2 * len(tried) / max(seconds - left, 1e-3))
            size = max(min(affordable, len(tried), _LARGEST_BATCH), 1)
            batch = list(itertools.islice(plan, size))
            fits |= fitter.fits(batch, folds, progress, start + seconds)
            tried = tried + [each for each in batch if each.id in fits]
    names = [each.name for each in specs]
    return sorted(tried, key=lambda each: names.index(each.name)), fits


def _settings(spec: ModelSpec, has_budget: bool, seed: int) -> Iterator[Settings]:
    drawn = draws(spec.name, spec.space, seed)
    if not has_budget:
        is_drawn = is_endless(spec.space)
        return (
            itertools.islice(drawn, _DRAWS_WITHOUT_A_BUDGET)
            if is_drawn
            else combinations(spec.space)
        )
    if not spec.wider:
        return drawn
    usual = list(drawn)
    wider = (each for each in draws(spec.name, spec.wider, seed) if each not in usual)
    return itertools.chain(usual, wider)


def _numbered(spec: ModelSpec, make: Make, settings: Iterator[Settings]) -> Iterator[Candidate]:
    first = list(itertools.islice(settings, 2))
    for number, params in enumerate(itertools.chain(first, settings), 1):
        candidate = make(spec, params)
        yield replace(candidate, id=f"{spec.name}-{number}") if first[1:] else candidate
