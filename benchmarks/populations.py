"""Test sets drawn from populations whose true scores are known.

Rows depend on one another only through normal numbers, each standard on its own. So a population's
true scores are the same for every kind of dependence.
"""

from dataclasses import dataclass

import numpy as np
from scipy import signal, special, stats
from sklearn import metrics

import unseen

DEPENDENCE = ("independent", "40 groups", "8 groups", "AR(0.5)", "AR(0.9)")
# The part of each normal number's variance that a group's rows have in common.
WITHIN_GROUPS = 0.3
# The distance between the classes' scores, in deviations: an AUC of 0.89.
SEPARATION = 1.75


def normals(random, rows, dependence, columns):
    """Dependent standard normal numbers, and the keywords that tell `score` how they depend."""
    if dependence.startswith("AR"):
        pull = float(dependence[3:-1])
        shocks = random.normal(size=(columns, rows))
        shocks[:, 1:] *= np.sqrt(1 - pull**2)
        return signal.lfilter([1], [1, -pull], shocks), {"time": np.arange(rows)}
    own = random.normal(size=(columns, rows))
    if dependence == "independent":
        return own, {}
    count = int(dependence.split()[0])
    shares = random.lognormal(0, 0.75, count)
    group = np.append(np.arange(count), random.choice(count, rows - count, p=shares / shares.sum()))
    common = random.normal(size=(columns, count))[:, group]
    return np.sqrt(WITHIN_GROUPS) * common + np.sqrt(1 - WITHIN_GROUPS) * own, {"groups": group}


@dataclass(frozen=True)
class Numbers:
    """The prediction is the signal, of variance 4. The error is normal, or t with this freedom."""

    freedom: float
    task, columns = "regression", 2

    def rows(self, normal):
        error = normal[1]
        if self.freedom < np.inf:
            error = special.stdtrit(self.freedom, special.ndtr(error))
        return 2 * normal[0] + error, 2 * normal[0]

    def truth(self):
        error = stats.t(self.freedom) if self.freedom < np.inf else stats.norm()
        mse = error.var()
        return {"r2": 4 / (4 + mse), "rmse": mse**0.5, "mae": error.expect(abs), "mse": mse}


@dataclass(frozen=True)
class TwoClasses:
    """The prediction is the true probability of the positive class, given a normal score."""

    share: float
    task, columns = "classification", 2

    def rows(self, normal):
        y = (normal[0] > special.ndtri(1 - self.share)).astype(int)
        return y, self._probability(SEPARATION * y + normal[1])

    def truth(self):
        """scikit-learn's metrics, on a fine grid of quantiles of each class's scores."""
        grid = special.ndtri((np.arange(500_000) + 0.5) / 500_000)
        y = np.repeat([0, 1], len(grid))
        odds = self._probability(SEPARATION * y + np.tile(grid, 2))
        weight = {"sample_weight": np.where(y, self.share, 1 - self.share)}
        return class_scores(y, odds > 0.5, odds, weight)

    def _probability(self, score):
        return special.expit(special.logit(self.share) + SEPARATION * (score - SEPARATION / 2))


def class_scores(y, said, odds, options):
    return {
        "accuracy": metrics.accuracy_score(y, said, **options),
        "error_rate": metrics.zero_one_loss(y, said, **options),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, said, **options),
        "precision": metrics.precision_score(y, said, **options),
        "recall": metrics.recall_score(y, said, **options),
        "f1": metrics.f1_score(y, said, **options),
        "auc": metrics.roc_auc_score(y, odds, **options),
        "average_precision": metrics.average_precision_score(y, odds, **options),
        "log_loss": metrics.log_loss(y, odds, **options),
        "brier": metrics.brier_score_loss(y, odds, **options),
    }


@dataclass(frozen=True)
class FourClasses:
    task, columns, shares = "classification", 5, (0.5, 0.3, 0.15, 0.05)

    def rows(self, normal):
        y = np.searchsorted(np.cumsum(self.shares)[:-1], special.ndtr(normal[0]))
        scores = SEPARATION * np.eye(4)[y] + normal[1:].T
        return y, special.softmax(np.log(self.shares) + SEPARATION * scores, axis=1)

    def truth(self):
        return _of_many_rows(self)


@dataclass(frozen=True)
class ThreeLabels:
    task, columns = "multilabel", 6

    def rows(self, normal):
        labels = (TwoClasses(s).rows(normal[2 * at :]) for at, s in enumerate((0.5, 0.2, 0.1)))
        return tuple(map(np.column_stack, zip(*labels, strict=True)))

    def truth(self):
        return _of_many_rows(self)


def _of_many_rows(population):
    """The tests hold these values to scikit-learn's; only the intervals are in question."""
    rows = population.rows(np.random.default_rng(0).normal(size=(population.columns, 2_000_000)))
    return {name: each.value for name, each in unseen.score(*rows, task=population.task).items()}


POPULATIONS = {
    "normal errors": Numbers(np.inf),
    "t(5) errors": Numbers(5),
    "t(3) errors": Numbers(3),
    "balanced classes": TwoClasses(0.5),
    "5% positive": TwoClasses(0.05),
}
