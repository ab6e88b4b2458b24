"""Boosting rounds and forest sizes: a smaller ensemble is the beginning of a larger one."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sklearn.base import clone

from unseen.loop.inputs import Side
from unseen.loop.shortcuts.stand_ins import answering, counts_of, twin, unless_zero

# LightGBM's other names for the number of rounds, for stopping early, and for the kind of boosting.
_LIGHTGBM_OVERRIDES = (
    *("num_iter", "n_iter", "num_tree", "num_round", "nrounds", "num_boost", "max_iter"),
    *("early_stopping", "boost"),
)


def staged(models: Sequence[Any], fitting: Side, arguments: dict[str, Any]) -> list[Any]:
    setting = "max_iter" if hasattr(models[0], "max_iter") else "n_estimators"
    counts, largest = _largest(models, setting, fitting, arguments)

    def answers(method: str, X: Any) -> list[Any]:
        reached = {}
        for count, answer in enumerate(getattr(largest, f"staged_{method}")(X), 1):
            # For one row and two classes, GradientBoostingClassifier stages a bare label.
            answer = np.atleast_1d(answer)
            if method == "decision_function" and answer.shape[1:] == (1,):
                # For two classes, GradientBoostingClassifier flattens only its unstaged margins.
                answer = answer.ravel()
            if count in counts:
                reached[count] = answer
        # A fit that stopped early would have stopped there for any larger number of rounds.
        return [reached.get(count, answer).copy() for count in counts]

    return unless_zero(counts, answering(largest, len(counts), answers))


def forest(models: Sequence[Any], fitting: Side, arguments: dict[str, Any]) -> list[Any]:
    counts, largest = _largest(models, "n_estimators", fitting, arguments)
    trees = largest.estimators_
    return unless_zero(
        counts, [twin(largest, n_estimators=n, estimators_=trees[:n]) for n in counts]
    )


def boosted(models: Sequence[Any], fitting: Side, arguments: dict[str, Any]) -> list[Any]:
    counts, largest = _largest(models, "n_estimators", fitting, arguments)
    if largest.booster_.current_iteration() < max(counts):
        # A round that finds no split adds no tree, so the trees no longer count the rounds.
        return [largest if count == max(counts) else None for count in counts]
    return unless_zero(counts, [twin(largest, n_estimators=count) for count in counts])


def lightgbm(models: Sequence[Any], fitting: Side, arguments: dict[str, Any]) -> list[Any]:
    settings = models[0].get_params()
    # Dropout reweights the earlier trees in each round.
    is_plain = settings.pop("boosting_type") in ("gbdt", "goss")
    if not is_plain or any(name.startswith(_LIGHTGBM_OVERRIDES) for name in settings):
        return [None] * len(models)
    # A round that finds no split adds no tree, and with sampling a later one may.
    kept: list[int] = []
    watching = arguments | {"callbacks": [lambda env: kept.append(env.model.current_iteration())]}
    return _cut_short(models, fitting, watching, lambda count: {"num_iteration": kept[count - 1]})


def xgboost(models: Sequence[Any], fitting: Side, arguments: dict[str, Any]) -> list[Any]:
    settings = models[0].get_params()
    unusual = ("early_stopping_rounds", "callbacks", "rate_drop", "one_drop")
    if settings["booster"] not in (None, "gbtree") or any(map(settings.get, unusual)):
        return [None] * len(models)
    return _cut_short(models, fitting, arguments, lambda count: {"iteration_range": (0, count)})


def _cut_short(
    models: Sequence[Any],
    fitting: Side,
    arguments: dict[str, Any],
    stop_at: Callable[[int], dict[str, Any]],
) -> list[Any]:
    counts, largest = _largest(models, "n_estimators", fitting, arguments)

    def answers(method: str, X: Any) -> list[Any]:
        return [getattr(largest, method)(X, **stop_at(count)) for count in counts]

    return unless_zero(counts, answering(largest, len(counts), answers))


def _largest(
    models: Sequence[Any], setting: str, fitting: Side, arguments: dict[str, Any]
) -> tuple[list[int], Any]:
    counts = counts_of(models, setting)
    largest = clone(models[counts.index(max(counts))])
    return counts, largest.fit(fitting.X, fitting.y, **arguments)
