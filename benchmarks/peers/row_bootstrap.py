"""The usual interval: percentiles of a metric over resamples of the rows, all at once."""

import warnings
from functools import cache

import numpy as np

RESAMPLES = 1000


@cache
def _counts(rows):
    """How often each resample holds each row. The rows are new in each trial; these stay."""
    drawn = np.random.default_rng(0).multinomial(rows, np.full(rows, 1 / rows), RESAMPLES)
    return np.ascontiguousarray(drawn.T, np.float32)


@cache
def _running(rows):
    return _counts(rows).cumsum(axis=0)


def intervals(task, y, predicted):
    """By metric. A resample on which the metric is undefined is left out."""
    with warnings.catch_warnings(action="ignore"):
        found = (_numbers if task == "regression" else _classes)(y, predicted, _counts(len(y)))
        ends = np.nanpercentile(np.array([*found.values()]), [2.5, 97.5], axis=1)
    return dict(zip(found, ends.T, strict=True))


def _means(columns, counts):
    return np.array(columns, np.float32) @ counts / len(counts)


def _numbers(y, said, counts):
    mse, mae, mean, square = _means([(y - said) ** 2, abs(y - said), y, y**2], counts)
    return {"r2": 1 - mse / (square - mean**2), "rmse": mse**0.5, "mae": mae, "mse": mse}


def _classes(y, odds, counts):
    order = np.argsort(-odds)
    y, odds = y[order] == 1, odds[order]
    said, loss = odds > 0.5, -np.log(np.where(y, odds, 1 - odds))
    cells = [y & said, y & ~said, ~y & said, ~y & ~said, loss, (y - odds) ** 2]
    hit, missed, false, spared, log_loss, brier = _means(cells, counts)
    # No two rows have the same probability, so only a row's own repeats are tied.
    reached, positives = _running(len(y))[y], counts[y]
    found, total = positives.cumsum(axis=0), positives.sum(axis=0)
    return {
        "accuracy": hit + spared,
        "error_rate": missed + false,
        "balanced_accuracy": (hit / (hit + missed) + spared / (false + spared)) / 2,
        "precision": hit / (hit + false),
        "recall": hit / (hit + missed),
        "f1": 2 * hit / (2 * hit + missed + false),
        "auc": 1 - (positives * (reached - found)).sum(axis=0) / (total * (len(y) - total)),
        "average_precision": (positives * found / reached.clip(1)).sum(axis=0) / total,
        "log_loss": log_loss,
        "brier": brier,
    }
