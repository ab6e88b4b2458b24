"""Write a study for each kind of winner, with what its model predicts for the table's first rows.

Run it with a released unseen and the scikit-learn of its day, and never write a folder again:

    python tests/store/write_fixtures.py tests/store/scikit_learn_1.9.1
"""

import contextlib
import sys
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeRegressor

import unseen

WINNERS = {
    "linear": ("dear", "linear"),
    "tree": ("price", "tree"),
    "forest": ("dear", "forest"),
    "boosting": ("dear", "boosting"),
    "own_logistic": ("dear", LogisticRegression(max_iter=500, class_weight="balanced")),
    "own_forest": ("dear", RandomForestClassifier(10)),
    "own_tree": ("price", DecisionTreeRegressor(max_depth=3)),
}


def houses(rows=240):
    random = np.random.default_rng(0)
    area, town = random.uniform(30, 200, rows).round(1), random.integers(0, 3, rows)
    age = random.integers(0, 90, rows)
    price = (3 * area + 80 * town - age + random.normal(0, 40, rows)).round(2)
    return pl.DataFrame(
        {
            "area": area,
            "age": [None if row % 17 == 0 else int(years) for row, years in enumerate(age)],
            "town": np.array(["Ash", "Elm", "Oak"])[town],
            "price": price,
            "dear": np.where(price + random.normal(0, 60, rows) > 400, "yes", "no"),
        }
    )


def write_all():
    houses().write_csv("grown.csv")
    houses()[:200].write_csv("houses.csv")
    for name, (target, model) in WINNERS.items():
        study = unseen.split(
            "houses.csv", target, feature=["area", "age", "town"], out=f"{name}.study"
        )
        study.select(model).evaluate()
        study.predict(houses()[:20], out=f"{name}_predicted.csv")
        Path(f"{name}.study/.lock").unlink(missing_ok=True)


if __name__ == "__main__":
    with contextlib.chdir(sys.argv[1]):
        write_all()
