"""Which of two models is the simpler: first by its kind, then by the settings that add capacity."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any

from unseen.loop.steps import FORESTS, public_name, settings_of
from unseen.models.candidates import Candidate

_KERNELS = "sklearn.svm", "sklearn.kernel_ridge", "sklearn.gaussian_process"
# By a part of the class's full name, simplest first. Any other kind comes after these.
_KINDS = (
    ("sklearn.dummy",),
    (
        "sklearn.linear_model",
        "sklearn.naive_bayes",
        "sklearn.discriminant",
        "sklearn.svm.Linear",
    ),
    ("sklearn.tree",),
    ("sklearn.neighbors",),
    _KERNELS,
    (*FORESTS, "sklearn.ensemble.Bagging"),
    ("sklearn.ensemble", "lightgbm", "xgboost", "catboost", "unseen.models.boosted"),
    ("sklearn.neural_network",),
)
# 1 where a larger value gives a richer model, and -1 where it gives a plainer one.
_CAPACITY = {
    **dict.fromkeys(("degree", "n_components", "k", "hidden_layer_sizes"), 1),
    **dict.fromkeys(("max_depth", "max_leaf_nodes", "num_leaves", "n_estimators", "max_iter"), 1),
    **dict.fromkeys(("C", "learning_rate"), 1),
    **dict.fromkeys(("alpha", "ccp_alpha", "l2_regularization", "reg_lambda", "reg_alpha"), -1),
    **dict.fromkeys(("n_neighbors", "min_samples_leaf", "min_samples_split"), -1),
}


def complexities(candidates: Sequence[Candidate]) -> dict[str, int]:
    """Each candidate's place, from 0 for the simplest. Equals keep their order."""
    return {each.id: at for at, each in enumerate(sorted(candidates, key=_complexity))}


def _complexity(candidate: Candidate) -> tuple[float, ...]:
    # Splines and a kernel come before a linear estimator.
    is_bent = bool(candidate.steps) and "bend" in candidate.steps.named_steps
    kinds, capacity = [_KINDS.index(_KERNELS)] * is_bent, dict.fromkeys(_CAPACITY, 0.0)
    for name, value in settings_of(candidate.steps and candidate.steps[-1]):
        if name in capacity and not isinstance(value, list | tuple | dict):
            capacity[name] += _CAPACITY[name] * _size(value, is_limit=_CAPACITY[name] > 0)
        full_name = public_name(value)
        kinds += [at for at, starts in enumerate(_KINDS) if full_name.startswith(starts)][:1]
    return max(kinds, default=len(_KINDS)), *capacity.values()


def _size(value: Any, is_limit: bool) -> float:
    """None, "all" and LightGBM's -1 all mean that there is no limit."""
    if isinstance(value, Real) and float(value) >= 0:
        return float(value)
    return math.inf if is_limit else 0
