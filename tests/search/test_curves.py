import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import validation_curve
from sklearn.tree import DecisionTreeRegressor

import unseen


def linear(rows, columns):
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, columns))
    return pl.DataFrame(X).with_columns(y=X.sum(axis=1) + random.normal(0, 2, rows))


@pytest.mark.parametrize(
    ("rows", "columns", "verdict"), [(200, 60, "would help"), (2000, 2, "would hardly help")]
)
def test_more_rows_help_a_model_with_much_to_learn(rows, columns, verdict):
    study = unseen.split(linear(rows, columns), "y", sizes="80/20", folds=5).select(Ridge())
    curve = study.status()["learning_curve"]
    assert curve["more_data"] == verdict
    sizes = [point["at"] for point in curve["points"]]
    assert sizes == pytest.approx(0.64 * rows * np.array([1 / 8, 1 / 4, 1 / 2, 1]), abs=1)
    assert curve["points"][-1]["validation"] == pytest.approx(np.mean(study.winner.folds[-3:]))
    assert f"more rows {verdict}" in " ".join(repr(study).split())


def test_the_validation_curve_is_scikit_learns():
    study = unseen.split(linear(300, 1), "y", sizes="80/20", folds=4)
    study.select((DecisionTreeRegressor(), {"max_depth": [8, None, 2, 1], "min_samples_leaf": [3]}))
    X, y, depths = study.train.drop("y"), study.train["y"], [1, 2, 8, None]
    train, validation = validation_curve(
        DecisionTreeRegressor(min_samples_leaf=3),
        X,
        y,
        param_name="max_depth",
        param_range=depths,
        cv=study.folds,
    )
    ((setting, points),) = study.status()["validation_curves"].items()
    assert (setting, [each["at"] for each in points]) == ("max_depth", depths)
    assert [each["train"] for each in points] == pytest.approx(train.mean(axis=1))
    assert [each["validation"] for each in points] == pytest.approx(validation.mean(axis=1))
    assert sum("curve" in name for name in study.plots) == 2
