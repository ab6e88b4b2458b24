"""How often the reported interval holds the tested model's score on many fresh units.

Beside `unseen.run` with no roles given stands the usual script: `train_test_split`, a forest on
every column, and a bootstrap of the test rows.

Usage: honesty.py [TRIALS]
"""

import sys

import numpy as np
import polars as pl
from joblib import Parallel, delayed
from peers import row_bootstrap
from scipy.signal import lfilter
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import r2_score
from sklearn.model_selection import train_test_split

import unseen

WIDTH, FRESH = 5, 20_000


def table_of(random, numbers, extra=0):
    signal = numbers[:, 0] + np.sin(2 * numbers[:, 1])
    return pl.DataFrame(numbers).with_columns(
        y=signal + extra + random.normal(0, 0.5, len(numbers))
    )


def grouped(random, rows):
    size, share = random.choice([5, 10, 20]), random.uniform(0.5, 0.9)

    def draw(rows, first):
        who = np.arange(rows) // size
        own = random.normal(size=(who[-1] + 1, WIDTH + 1))[who]
        numbers = np.sqrt(share) * own[:, 1:] + np.sqrt(1 - share) * random.normal(
            size=(rows, WIDTH)
        )
        return table_of(random, numbers, own[:, 0]).with_columns(k=who + first)[
            random.permutation(rows)
        ]

    return draw(rows, 0), draw(FRESH, rows)


def autocorrelated(random, rows, drift=0):
    pull = random.uniform(0.8, 0.97)
    series = lfilter(
        [np.sqrt(1 - pull**2)], [1, -pull], random.normal(size=(WIDTH + 1, rows + FRESH + 200))
    )[:, 200:]
    table = table_of(random, series[1:].T, series[0] + drift * np.arange(rows + FRESH) / rows)
    if drift or random.random() < 0.5:
        table = table.with_columns(
            on=np.datetime64("2000-01-01") + np.arange(len(table)).astype("m8[D]")
        )
    # Under drift there is no one population: the fresh rows are those of the next period.
    return table.head(rows), table[rows : rows + (rows // 5 if drift else FRESH)]


def copied(random, rows):
    table = table_of(
        random,
        random.normal(size=(rows // 2 + FRESH, WIDTH)),
        random.normal(size=rows // 2 + FRESH),
    )
    return table[random.integers(0, rows // 2, rows)], table.tail(FRESH)


def leaky(random, rows):
    """The leak is not known yet when fresh rows are predicted, so there it is any other row's."""
    table = table_of(
        random, random.normal(size=(rows + FRESH, WIDTH)), random.normal(size=rows + FRESH)
    )
    table = table.with_columns(later=[3 * pl.col("y") + 1, pl.col("y").exp()][random.integers(2)])
    return table.head(rows), table.tail(FRESH).with_columns(pl.col("later").reverse())


PROBLEMS = {
    "grouped": grouped,
    "autocorrelated": autocorrelated,
    "copied": copied,
    "leaky": leaky,
    "continuing drift (no target)": lambda random, rows: autocorrelated(random, rows, drift=4),
}


def trial(kind, seed):
    """For unseen and for the script: whether the interval held, and by how much it overstated."""
    random = np.random.default_rng(seed)
    table, fresh = PROBLEMS[kind](random, int(random.choice([400, 800, 1500])))
    study = unseen.run(table, "y", model=["linear", "forest"], jobs=1)
    ours, true = study.test["r2"], r2_score(fresh["y"], study.model.predict(fresh))

    def matrix(rows):
        return rows.drop("y").select(pl.all().to_physical()).to_numpy()

    X, X_test, y, y_test = train_test_split(
        matrix(table), table["y"].to_numpy(), test_size=0.2, random_state=seed
    )
    forest = RandomForestRegressor(50, random_state=0).fit(X, y)
    said, their_true = forest.predict(X_test), forest.score(matrix(fresh), fresh["y"].to_numpy())
    low, high = row_bootstrap.intervals("regression", y_test, said)["r2"]
    held = ours.low <= true <= ours.high, low <= their_true <= high
    return *held, ours.value - true, r2_score(y_test, said) - their_true


if __name__ == "__main__":
    trials = int(sys.argv[1]) if sys.argv[1:] else 100
    print("| problem | unseen holds | the script holds | unseen's excess | the script's |")
    print("|---|---|---|---|---|")
    for kind in PROBLEMS:
        found = np.array(Parallel(2)(delayed(trial)(kind, seed) for seed in range(trials)))
        held, over = found[:, :2].mean(axis=0), np.median(found[:, 2:], axis=0)
        print(
            f"| {kind} | {held[0]:.0%} | {held[1]:.0%} | {over[0]:z.2f} | {over[1]:z.2f} |",
            flush=True,
        )
