"""How often the interval of R² holds, and is called unreliable, with real tables as populations.

Usage: real_residuals.py [DRAWS] [SEED]

The populations are the corpus's tables of over 5,000 rows with a numeric target. Gradient boosting
is fitted on 2,000 rows of each, and test sets are drawn from the others.
"""

import sys

import numpy as np
import polars as pl
from corpus import corpus
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.metrics import r2_score

import unseen

FITTED, SIZES = 2000, (100, 300, 1000, 2000)


def populations():
    for each in corpus():
        table = pl.read_csv(each.path, infer_schema_length=None).drop(each.leaks)
        y = table[each.target]
        if not y.dtype.is_numeric() or y.count() <= 5000 or y.n_unique() <= 20:
            continue
        table = table.drop_nulls(each.target).with_columns(pl.col(pl.String).rank("dense"))
        table = table[np.random.default_rng(0).permutation(len(table))].cast(float)
        y = table[each.target].to_numpy()
        X = table.drop(each.target).fill_null(-1).to_numpy()
        model = HistGradientBoostingRegressor(random_state=0).fit(X[:FITTED], y[:FITTED])
        yield each.path.stem, y[FITTED:], model.predict(X[FITTED:])


def outcomes(y_true, y_pred, size, draws, random):
    """For each test set, whether its interval is called reliable, and whether it holds."""
    truth = r2_score(y_true, y_pred)
    for rows in random.integers(0, len(y_true), (draws, size)):
        score = unseen.score(y_true[rows], y_pred[rows], "r2", task="regression")
        if score.low is not None:
            yield score.is_reliable, score.low <= truth <= score.high


def line(name, found):
    is_reliable, holds = np.array(found).T
    shares = (~is_reliable).mean(), holds[is_reliable].mean(), holds[~is_reliable].mean()
    return f"| {name} | " + " | ".join(f"{each:.1%}" for each in shares) + " |"


if __name__ == "__main__":
    draws, seed = (*map(int, sys.argv[1:]), *(200, 1)[len(sys.argv) - 1 :])
    random, tables = np.random.default_rng(seed), [*populations()]
    by_size = {
        size: [each for _, *table in tables for each in outcomes(*table, size, draws, random)]
        for size in SIZES
    }
    print(f"| test rows, from {len(tables)} tables | flagged | holds if not flagged | if flagged |")
    print("|---|---|---|---|")
    for size, found in by_size.items():
        print(line(f"{size:,}", found))
    print(line("all", [each for found in by_size.values() for each in found]))
