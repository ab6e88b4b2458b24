"""The sums that a ridge regression needs of its rows, and its solutions from them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from unseen.core.arrays import Floats

# Past this condition number, two sound ways to solve may differ in the eighth digit.
_WORST_CONDITION = 1e7
# With fewer alphas, a Cholesky factor for each costs less than one eigendecomposition.
_FEWEST_FOR_EIGENVALUES = 12
# A variance below this share of the squared mean has lost too many digits to rounding.
_FAINTEST_VARIANCE = 1e-12


@dataclass(frozen=True)
class Moments:
    """Of some rows with the target as their last column: weight, means, and centred products."""

    weight: float
    means: Floats
    products: Floats

    @staticmethod
    def of(X: Floats, y: Floats, weight: Floats | None = None) -> Moments:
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
            is_faint = products.diagonal() / total < _FAINTEST_VARIANCE * means**2
        # What a constant column seems to hold is the rounding of its mean.
        for at in np.flatnonzero(is_faint[:-1]):
            if (X[:, at] == X[0, at]).all():
                means[at], products[at], products[:, at] = X[0, at], 0, 0
        return Moments(total, means, products)

    @staticmethod
    def pooled(blocks: Sequence[Moments]) -> Moments:
        weights = np.array([each.weight for each in blocks])
        means = np.array([each.means for each in blocks])
        with np.errstate(all="ignore"):
            # From the first block's means, so that a constant column stays exactly constant.
            mean = means[0] + weights @ (means - means[0]) / weights.sum()
            between = (means - mean).T * weights @ (means - mean)
            return Moments(weights.sum(), mean, sum(each.products for each in blocks) + between)

    @property
    def variances(self) -> Floats:
        return self.products.diagonal()[:-1] / self.weight

    def solved(
        self, penalties: Floats, is_scaled: bool, by_svd: bool
    ) -> tuple[Floats, Floats] | None:
        """What StandardScaler divides by, and the slopes of the scaled columns for each penalty.

        None if a column or the target varies only in its last few digits.
        """
        if not np.isfinite(self.products).all():
            return None
        variances = self.products.diagonal() / self.weight
        varies, is_faint = variances[:-1] > 0, variances < _FAINTEST_VARIANCE * self.means**2
        if is_faint[-1] or (varies & is_faint[:-1]).any():
            return None
        scales = np.where(varies & is_scaled, np.sqrt(variances[:-1]), 1.0)
        gram = self.products[:-1, :-1] / np.outer(scales, scales)
        return scales, _solutions(gram, self.products[-1, :-1] / scales, penalties, by_svd)


def _solutions(gram: Floats, target: Floats, penalties: Floats, by_svd: bool) -> Floats:
    """The slopes for each penalty, or NaN where the equations are too ill-conditioned."""
    slopes = np.full((len(penalties), len(target)), np.nan)
    is_open = ~np.isnan(penalties)
    if by_svd or is_open.sum() >= _FEWEST_FOR_EIGENVALUES:
        values, vectors = np.linalg.eigh(gram)
        is_sound = values[-1] + penalties < _WORST_CONDITION * (values[0] + penalties)
        slopes[is_sound] = target @ vectors / (values + penalties[is_sound, None]) @ vectors.T
        is_open &= ~is_sound & (not by_svd)
    # Cholesky's error, unlike that of eigenvalues or an SVD, does not grow with unequal scales.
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
