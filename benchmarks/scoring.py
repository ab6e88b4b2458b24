"""Scores with their intervals, beside SciPy's bootstrap and scikit-learn's bare values."""

import numpy as np
from measure import Row, print_table, race
from populations import POPULATIONS, class_scores, normals
from scipy import stats
from sklearn import metrics

import unseen


def sample(name, rows):
    return POPULATIONS[name].rows(normals(np.random.default_rng(0), rows, "independent", 2)[0])


def number_scores(y, said):
    names = "r2_score", "root_mean_squared_error", "mean_absolute_error", "mean_squared_error"
    return [getattr(metrics, name)(y, said) for name in names]


def rows():
    y, odds = sample("balanced classes", 100_000)
    options = {"paired": True, "n_resamples": 1000, "method": "percentile", "batch": 50}
    seconds = race(
        lambda: unseen.score(y, odds, "auc"),
        lambda: stats.bootstrap((y, odds), metrics.roc_auc_score, **options),
        rounds=1,
    )
    yield Row("AUC of 100,000 rows", "`scipy.stats.bootstrap`, 1,000 resamples", *seconds)
    for count in (200, 1_000_000):
        yield from all_metrics(count)


def all_metrics(count):
    peer, rounds = "scikit-learn, with no intervals", 9 if count > 1000 else 99
    y, odds = sample("balanced classes", count)
    seconds = race(
        lambda: unseen.score(y, odds), lambda: class_scores(y, odds > 0.5, odds, {}), rounds
    )
    yield Row(f"all 10 metrics of two classes, {count:,} rows", peer, *seconds)
    numbers = sample("normal errors", count)
    seconds = race(lambda: unseen.score(*numbers), lambda: number_scores(*numbers), rounds)
    yield Row(f"all 4 metrics of numbers, {count:,} rows", peer, *seconds)


if __name__ == "__main__":
    print_table(rows())
