"""Every k from one query: the k nearest rows are the first k of any larger number."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from unseen.core.arrays import Array, Floats, Ints
from unseen.core.sklearn_private import (
    as_tree_search,
    fitted_targets,
    is_brute_force,
    safe_indexing,
)
from unseen.loop.inputs import Side
from unseen.loop.shortcuts.stand_ins import counts_of, remembering, responding, twin, unless_zero

_EQUAL_WITHIN = 1e-9
_PROBES, _MOST_VOTES = 24, 20_000_000


def every_k(models: Sequence[Any], fitting: Side, arguments: dict[str, Any]) -> list[Any]:
    # From half of the rows on, scikit-learn searches in another way, and so breaks ties otherwise.
    counts = [k if k < len(fitting.rows) // 2 else 0 for k in counts_of(models, "n_neighbors")]
    if not any(counts) or models[0].metric == "precomputed":
        return [None] * len(models)
    model = clone(models[counts.index(max(counts))]).fit(fitting.X, fitting.y, **arguments)
    if not _has_one_order(model) or _is_full_of_ties(model, counts, fitting):
        return unless_zero(counts, [twin(model, n_neighbors=k) for k in counts])
    # One more than any candidate needs, to see a tie for the last place.
    nearest = remembering(partial(_query, model, max(counts) + 1))

    def kneighbors(k: int, X: Any, return_distance: bool = True) -> Any:
        distances, rows, is_unsure = nearest(X)
        found = distances[:, :k].copy(), rows[:, :k].copy()
        if len(unsure := np.flatnonzero(is_unsure[:, k - 1])):
            found[0][unsure], found[1][unsure] = model.kneighbors(safe_indexing(X, unsure), k)
        return found if return_distance else found[1]

    def tallies(X: Any) -> Array:
        """For each k, row and class, the votes of the k nearest."""
        targets = fitted_targets(model)[nearest(X)[1].T]
        return np.asarray(
            (targets[..., None] == np.arange(len(model.classes_))).cumsum(0, np.int32)
        )

    votes = remembering(tallies)
    is_vote = model.weights == "uniform" and not getattr(model, "outputs_2d_", True)

    def answers(method: str, X: Any, k: int) -> Any:
        is_unsure = nearest(X)[2][:, k - 1].any()
        if is_vote and not is_unsure and nearest(X)[1].size * len(model.classes_) < _MOST_VOTES:
            tally = votes(X)[k - 1]
            return model.classes_[tally.argmax(axis=1)] if method == "predict" else tally / k
        if is_brute_force(model) and is_unsure:
            # Which of two equally near rows it keeps depends on all the rows being asked for.
            return getattr(twin(model, n_neighbors=k), method)(X)
        quick = as_tree_search(twin(model, n_neighbors=k, kneighbors=partial(kneighbors, k)))
        if method == "predict" and is_vote:
            return model.classes_[quick.predict_proba(X).argmax(axis=1)]
        return getattr(quick, method)(X)

    return unless_zero(counts, [responding(model, partial(answers, k=k)) for k in counts])


def _has_one_order(model: Any) -> bool:
    """Whether `kneighbors`, for any k, ranks the rows as `predict` does."""
    if is_brute_force(model):
        # A vote goes by `p`, and `kneighbors` by the one in `metric_params`.
        return "p" not in (model.metric_params or {})
    # Without the triangle inequality a tree misses rows, and other ones for each k.
    return isinstance(model.metric, str) and model.metric not in ("braycurtis", "dice", "pyfunc")


def _is_full_of_ties(model: Any, counts: Sequence[int], fitting: Side) -> bool:
    """Whether so much would be asked again that one query for all would only add to the work."""
    probes = safe_indexing(fitting.X, np.arange(min(_PROBES, len(fitting.rows))))
    is_unsure = _query(model, max(counts) + 1, probes)[2][:, [k - 1 for k in counts if k]]
    again = is_unsure.any(axis=0) if is_brute_force(model) else is_unsure.mean(axis=0)
    return bool(np.sum(1 - again) < 1.5)


def _query(model: Any, most: int, X: Any) -> tuple[Floats, Ints, Array]:
    """The nearest rows, and for each k whether a tie for place k could change the prediction."""
    distances, rows = model.kneighbors(X, most)
    is_tied = ~(np.diff(distances) > _EQUAL_WITHIN * distances[:, 1:])
    targets = fitted_targets(model)[rows].reshape(*rows.shape, -1)
    # A run of tied rows is harmless if they share one target, and none lie beyond the query.
    is_unsure = is_tied & (targets[:, 1:] != targets[:, :-1]).any(axis=2)
    is_unsure[:, -1] = is_tied[:, -1]
    if is_unsure.any():
        places = range(1, most - 1)
        for place in places:
            is_unsure[:, place] |= is_tied[:, place] & is_unsure[:, place - 1]
        for place in reversed(places):
            is_unsure[:, place - 1] |= is_tied[:, place - 1] & is_unsure[:, place]
    if callable(model.weights):
        # It may weigh by rank, and then the order within an earlier tie counts too.
        is_unsure = np.logical_or.accumulate(is_unsure, axis=1)
    return distances, rows, is_unsure
