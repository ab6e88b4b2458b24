"""Every ridge alpha from one Gram matrix; and for folds that partition the rows, from one pass."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from scipy.linalg import lapack
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler
from sklearn.utils import _safe_indexing

from unseen.core.arrays import Floats, Ints
from unseen.loop.inputs import Data, Inputs, Side
from unseen.loop.shortcuts.stand_ins import answering
from unseen.loop.steps import Step

# Past this condition number, two sound ways to solve may differ in the eighth digit.
_WORST_CONDITION = 1e7
# With fewer alphas, a Cholesky factor for each costs less than one eigendecomposition.
_FEWEST_FOR_EIGENVALUES = 12
_EPSILON = np.finfo(float).eps


@dataclass(frozen=True)
class Moments:
    """Of some rows with the target as their last column: weight, means, and centred products."""

    weight: float
    means: Floats
    products: Floats

    @staticmethod
    def of(X: Floats, y: Floats, weight: Floats | None = None) -> "Moments":
        shares = np.ones(len(y)) if weight is None else weight
        total = float(shares.sum())
        with np.errstate(all="ignore"):
            means = np.append(shares @ X, shares @ y) / total
            centred, targets = X - means[:-1], y - means[-1]
            if weight is not None:
                centred *= np.sqrt(weight)[:, None]
                targets *= np.sqrt(weight)
            products = np.empty((len(means), len(means)))
            products[:-1, :-1] = centred.T @ centred
            products[-1] = products[:, -1] = np.append(targets @ centred, targets @ targets)
        return Moments(total, means, products)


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
    except (ValueError, TypeError):
        return None
    weights, means, products = (np.array(each) for each in zip(*map(_fields, blocks), strict=True))

    def fold(at: int) -> tuple[Inputs, list[Any]]:
        # Sums of the other blocks: subtracting this one from the whole could cancel every digit.
        others = np.arange(len(blocks)) != at
        total = weights[others].sum()
        with np.errstate(all="ignore"):
            mean = weights[others] @ means[others] / total
            shifts = means[others] - mean
            pooled = products[others].sum(axis=0) + shifts.T * weights[others] @ shifts
        inputs = data.inputs(*folds[at])
        stand_ins = _stand_ins(template, models, Moments(total, mean, pooled), is_scaled)
        return Inputs(inputs.fitting, sides[at], inputs.training), stand_ins

    return map(fold, range(len(folds)))


def _fields(moments: Moments) -> tuple[float, Floats, Floats]:
    return moments.weight, moments.means, moments.products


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
    return fresh.fit(_safe_indexing(side.X, rows), _safe_indexing(side.y, rows))


def _stand_ins(
    template: Any, models: Sequence[Any], moments: Moments, is_scaled: bool
) -> list[Any]:
    scales = _scales(moments, is_scaled) if np.isfinite(moments.products).all() else None
    if scales is None:
        return [None] * len(models)
    values = [model.alpha for model in models]
    penalties = np.array(
        [a if isinstance(a, Real) and 0 <= float(a) < np.inf else np.nan for a in values]
    )
    gram = moments.products[:-1, :-1] / np.outer(scales, scales)
    slopes = _solutions(gram, moments.products[-1, :-1] / scales, penalties.astype(float)) / scales
    intercepts = moments.means[-1] - slopes @ moments.means[:-1]

    def answers(method: str, X: Any) -> list[Floats]:
        predicted = slopes @ np.asarray(X, float).T
        predicted += intercepts[:, None]
        if not np.isfinite(predicted[~np.isnan(intercepts)][:1]).all():
            raise ValueError("Input X contains NaN or infinity.")
        return list(predicted)

    twins = answering(template, len(models), answers)
    return [None if np.isnan(b) else each for b, each in zip(intercepts, twins, strict=True)]


def _scales(moments: Moments, is_scaled: bool) -> Floats | None:
    """What StandardScaler divides by. None if a column varies only in its last few digits."""
    variances, means = moments.products.diagonal()[:-1] / moments.weight, moments.means[:-1]
    is_constant = variances <= (moments.weight * _EPSILON * means) ** 2
    if (~is_constant & (variances < 1e-12 * means**2)).any():
        return None
    return np.where(is_constant | (not is_scaled), 1.0, np.sqrt(variances))


def _solutions(gram: Floats, target: Floats, penalties: Floats) -> Floats:
    """The slopes for each penalty, or NaN where the equations are too ill-conditioned."""
    slopes = np.full((len(penalties), len(target)), np.nan)
    is_open = ~np.isnan(penalties)
    if is_open.sum() >= _FEWEST_FOR_EIGENVALUES:
        values, vectors = np.linalg.eigh(gram)
        is_sound = values[-1] + penalties < _WORST_CONDITION * (values[0] + penalties)
        slopes[is_sound] = target @ vectors / (values + penalties[is_sound, None]) @ vectors.T
        is_open &= ~is_sound
    # Cholesky's error, unlike that of the eigenvalues, does not grow with unequal scales.
    for at in np.flatnonzero(is_open):
        sizes = np.sqrt(gram.diagonal() + penalties[at])
        if sizes.all():
            balanced = gram / np.outer(sizes, sizes)
            np.fill_diagonal(balanced, 1)
            factor, fault = lapack.dpotrf(balanced)
            norm = np.abs(balanced).sum(axis=0).max()
            if not fault and lapack.dpocon(factor, norm)[0] * _WORST_CONDITION > 1:
                slopes[at] = lapack.dpotrs(factor, target / sizes)[0] / sizes
    return slopes
