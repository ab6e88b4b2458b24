"""Every ridge alpha from one Gram matrix; and for folds that partition the rows, from one pass."""

import warnings
from collections.abc import Iterator, Sequence
from numbers import Real
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import validate_data

from unseen.core.arrays import Floats, Ints
from unseen.core.sklearn_private import safe_indexing
from unseen.loop.inputs import Data, Inputs, Side
from unseen.loop.shortcuts.moments import Moments
from unseen.loop.shortcuts.stand_ins import answering
from unseen.loop.steps import Step, steps_of

_ROWS_IN_A_BLOCK = 4096


def alphas(models: Sequence[Any], fitting: Side, arguments: dict[str, Any]) -> list[Any]:
    X, y, weight = _floats(fitting.X, 2), _floats(fitting.y, 1), arguments.get("sample_weight")
    if X is None or y is None or len(X) <= X.shape[1] or not _is_plain(models[0]):
        return [None] * len(models)
    moments = Moments.of(X, y, None if weight is None else np.asarray(weight, float))
    return _stand_ins(_template(models[0], fitting), models, moments, is_scaled=False)


def is_scaled_ridge(steps: Sequence[Step]) -> bool:
    """Whether these are a ridge, and before it at most a scaler, which the moments can replace."""
    kinds = [type(step.estimator) for step in steps]
    return kinds in ([Ridge], [StandardScaler, Ridge]) and _is_plain(steps[-1].estimator)


def across_folds(
    steps: Sequence[Step], models: Sequence[Any], data: Data, folds: Sequence[tuple[Ints, Ints]]
) -> Iterator[tuple[Inputs, list[Any]]] | None:
    """Stand-ins for the whole pipeline on each fold, from the moments of the other folds' rows."""
    shape: Any = getattr(data.X, "shape", ())
    if len(shape) != 2 or len(folds) * shape[1] > shape[0] or not _partition(folds, shape[0]):
        return None
    sides, blocks = [data.inputs(held_out[:0], held_out).held_out for _, held_out in folds], []
    for side in sides:
        X, y = _floats(side.X, 2), _floats(side.y, 1)
        if X is None or y is None:
            return None
        blocks.append(Moments.of(X, y))
    try:
        template = _template(models[0], sides[0])
        is_scaled = any(clone(step.estimator).fit([[0.0]]).with_std for step in steps[:-1])
    except ValueError, TypeError:
        return None

    def fold(at: int) -> tuple[Inputs, list[Any]]:
        # Sums of the other blocks: subtracting this one from the whole could cancel every digit.
        others = Moments.pooled(blocks[:at] + blocks[at + 1 :])
        inputs = data.inputs(*folds[at])
        stand_ins = _stand_ins(template, models, others, is_scaled)
        return Inputs(inputs.fitting, sides[at], inputs.training), stand_ins

    return map(fold, range(len(folds)))


def fitted_in_one_pass(pipeline: Any, X: Any, y: Any) -> bool:
    """Fit a scaler and a ridge on many rows, with no scaled copy of them; False for all else."""
    steps = steps_of(pipeline)
    if len(steps) != 2 or not is_scaled_ridge(steps):
        return False
    (scaler, model), numbers, targets = (s.estimator for s in steps), _floats(X, 2), _floats(y, 1)
    if numbers is None or targets is None or not (scaler.with_mean and scaler.with_std):
        return False
    starts = range(0, len(numbers), _ROWS_IN_A_BLOCK)
    if len(starts) < 2 or numbers.shape[1] > _ROWS_IN_A_BLOCK // 16 or not scaler.copy:
        return False
    pieces = (slice(start, start + _ROWS_IN_A_BLOCK) for start in starts)
    moments = Moments.pooled([Moments.of(numbers[rows], targets[rows]) for rows in pieces])
    solved = moments.solved(_penalties([model]), is_scaled=True, by_svd=model.solver == "svd")
    if solved is None or np.isnan(solved[1]).any():
        return False
    # A real fit on a few rows sets whatever else this version of scikit-learn keeps.
    few = np.arange(_ROWS_IN_A_BLOCK // 8)
    with warnings.catch_warnings(action="ignore"):
        pipeline.fit(safe_indexing(X, few), safe_indexing(y, few))
    scaler.mean_, scaler.var_, scaler.scale_ = moments.means[:-1], moments.variances, solved[0]
    scaler.n_samples_seen_ = type(scaler.n_samples_seen_)(len(numbers))
    model.coef_, model.intercept_ = solved[1][0], moments.means[-1]
    model.solver_ = "svd" if model.solver == "svd" else "cholesky"
    return True


def _partition(folds: Sequence[tuple[Ints, Ints]], count: int) -> bool:
    """Whether each fold is fitted on just the rows that the others hold out."""
    home = np.full(count, -1)
    for at, (_, held_out) in enumerate(folds):
        home[held_out] = at
    for at, (fitted_on, held_out) in enumerate(folds):
        is_covered = home == at
        is_own = np.count_nonzero(is_covered) == len(held_out) > 0
        is_covered[fitted_on] = True
        if not (is_own and len(fitted_on) + len(held_out) == count and is_covered.all()):
            return False
    return bool(home.min() >= 0)


def _is_plain(model: Any) -> bool:
    is_direct = model.solver in ("auto", "cholesky", "svd")
    return bool(is_direct and model.fit_intercept and not model.positive)


def _floats(values: Any, dimensions: int) -> Floats | None:
    """None for what Ridge would not solve directly and in double precision."""
    if values is None or hasattr(values, "toarray") or hasattr(values, "sparse"):
        return None
    array = np.asarray(values)
    is_exact = array.dtype == np.float64 or array.dtype.kind in "iub"
    return np.asarray(array, float) if is_exact and array.ndim == dimensions else None


def _template(model: Any, side: Side) -> Any:
    """A real fit on two rows, which also checks the other settings and the columns' names."""
    rows = np.arange(len(side.rows))[:2]
    fresh = clone(model).set_params(alpha=1.0, solver="svd")
    return fresh.fit(safe_indexing(side.X, rows), safe_indexing(side.y, rows))


def _stand_ins(
    template: Any, models: Sequence[Any], moments: Moments, is_scaled: bool
) -> list[Any]:
    solved = moments.solved(_penalties(models), is_scaled, by_svd=models[0].solver == "svd")
    if solved is None:
        return [None] * len(models)
    slopes = solved[1] / solved[0]
    intercepts = moments.means[-1] - slopes @ moments.means[:-1]

    def answers(method: str, X: Any) -> list[Floats]:
        validate_data(template, X, reset=False, skip_check_array=True)
        predicted = slopes @ np.asarray(X, float).T
        predicted += intercepts[:, None]
        if not np.isfinite(predicted[~np.isnan(intercepts)][:1]).all():
            raise ValueError("Input X contains NaN or infinity.")
        return list(predicted)

    twins = answering(template, len(models), answers)
    return [None if np.isnan(b) else each for b, each in zip(intercepts, twins, strict=True)]


def _penalties(models: Sequence[Any]) -> Floats:
    """NaN for an alpha that is no plain number."""
    values = (model.alpha for model in models)
    return np.array(
        [a if isinstance(a, Real) and 0 <= float(a) < np.inf else np.nan for a in values], float
    )
