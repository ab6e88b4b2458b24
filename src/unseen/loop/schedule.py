"""Every candidate on every fold, in an order that lets them share steps."""

import time
from collections.abc import Container, Generator, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from sklearn.base import clone

from unseen.core.arrays import Ints
from unseen.loop.cluster import dask_client, on_cluster
from unseen.loop.families import Family, common_steps, families_of, grouped
from unseen.loop.inputs import Data
from unseen.loop.shortcuts.ridge import across_folds, is_scaled_ridge
from unseen.loop.tasks import Branch, Done, Judge, advance, finish, served
from unseen.loop.workers import Workers

# Workers wait for one another at the end of a wave, and a wave holds all its transformed rows.
_CELLS_FOR_A_WORKER = 25_000_000
_MOST_FOLDS_IN_A_WAVE = 200


def fit_all[Result](
    estimators: Sequence[Any],
    data: Data,
    folds: Sequence[tuple[Ints, Ints]],
    judge: Judge[Result],
    workers: Workers,
    share: bool = True,
    finished: Container[tuple[int, int]] = (),
) -> Generator[Done[Result]]:
    """The result of each estimator on each fold, as it arrives, except for those `finished`.

    Without `share`, this is the plain loop: each estimator is fitted whole, and judged whole.
    """
    families = families_of(estimators, share)
    for family in [each for each in families if each.shortcut and is_scaled_ridge(each.steps)]:
        if not finished and (results := _all_folds_at_once(family, data, folds, judge)):
            families = [each for each in families if each is not family]
            yield from results

    def branch(fold: int) -> Branch:
        open_ = (family.only(lambda at: (at, fold) not in finished) for family in families)
        return Branch(
            fold, data.inputs(*folds[fold]), tuple(each for each in open_ if each.members)
        )

    if client := dask_client():
        work = [(fold, each) for fold in range(len(folds)) for each in branch(fold).families]
        yield from on_cluster(client, work, data, folds, judge, workers)
    elif families:
        with workers.started(families):
            wave, branches = _wave(data, workers), map(branch, range(len(folds)))
            while some := list(islice(branches, wave)):
                yield from _descend(some, judge, workers, wave)


def _wave(data: Data, workers: Workers) -> int:
    if workers.count == 1 and not workers.goes_by_candidate:
        return 1
    shape = getattr(data.X, "shape", None) or (len(data.X),)
    # Text and categories grow many times over when they are encoded.
    cells = shape[0] * max(shape[-1] if shape[1:] else 0, 100)
    fitting = _CELLS_FOR_A_WORKER * min(workers.count, 2) // cells
    return workers.count * max(min(fitting, _MOST_FOLDS_IN_A_WAVE) // workers.count, 1)


def _descend[Result](
    branches: Sequence[Branch], judge: Judge[Result], workers: Workers, wave: int
) -> Iterator[Done[Result]]:
    """Finish the families that stand alone; fit the others' common steps, and go on from there."""
    alone, together = [], []
    for branch in branches:
        for alike in grouped(branch.families, lambda family: family.steps[0].key):
            if alike[1:] and common_steps(alike):
                together.append(replace(branch, families=tuple(alike)))
            else:
                alone += [replace(branch, families=(family,)) for family in alike]
    if workers.goes_by_candidate:
        alone.sort(key=lambda branch: branch.members[0].position)
    yield from _finished(alone, judge, workers)
    for start in range(0, len(together), wave):
        some, onward, stuck = together[start : start + wave], [], []
        counts = [common_steps(branch.families) for branch in some]
        tasks = [partial(advance, *each, judge) for each in zip(some, counts, strict=True)]
        for at, advanced in sorted(workers.run(tasks), key=lambda each: each[0]):
            branch = some[at]
            if advanced is None:
                stuck += [replace(branch, families=(family,)) for family in branch.families]
            else:
                families = tuple(family.after(counts[at]) for family in branch.families)
                onward.append(Branch(branch.fold, advanced[0], families, advanced[1]))
        yield from _finished(stuck, judge, workers)
        yield from _descend(onward, judge, workers, wave)


def _finished[Result](
    branches: Sequence[Branch], judge: Judge[Result], workers: Workers
) -> Iterator[Done[Result]]:
    cores = workers.cores_for_a_lone_fit
    forests = [at for at, branch in enumerate(branches) if cores > 1 and _can_spread(branch)]
    # Too few to fill the cores side by side, so each in turn gets them all.
    in_turn = forests if len(forests) < cores else []
    others = (branch for at, branch in enumerate(branches) if at not in in_turn)
    for _, results in workers.run([partial(finish, branch, judge) for branch in others]):
        yield from results
    for at in in_turn:
        yield from finish(replace(branches[at], threads=cores), judge)


def _can_spread(branch: Branch) -> bool:
    only, *others = branch.members
    return not others and only.steps[-1].can_spread(len(branch.inputs.fitting.rows))


def _all_folds_at_once[Result](
    family: Family, data: Data, folds: Sequence[tuple[Ints, Ints]], judge: Judge[Result]
) -> Iterator[Done[Result]] | None:
    start = time.perf_counter()
    if any(judge.arguments(step, clone(step.estimator), folds[0][0]) for step in family.steps):
        return None
    by_fold = across_folds(family.steps, [each.model for each in family.members], data, folds)
    if by_fold is None:
        return None
    seconds = (time.perf_counter() - start) / len(folds)
    return (
        done
        for fold, (inputs, models) in enumerate(by_fold)
        for done in served(Branch(fold, inputs, (family,)), models, seconds, judge)
    )
