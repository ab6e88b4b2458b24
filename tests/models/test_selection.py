import numpy as np
import polars as pl
import pytest
from lightgbm import LGBMClassifier
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor, StackingRegressor
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.multioutput import MultiOutputClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from xgboost import XGBClassifier

import unseen

SEEN = []
MODELS = ["linear", "tree", "forest", "boosting", "neighbors", "mlp"]


class Recorder(RegressorMixin, BaseEstimator):
    def fit(self, X, y, sample_weight=None):
        SEEN.append(("fit", X.copy(), sample_weight))
        self.mean_ = y.mean()
        return self

    def predict(self, X):
        SEEN.append(("predict", X.copy(), None))
        return np.full(len(X), self.mean_)


class Broken(Recorder):
    def fit(self, X, y):
        raise RuntimeError("out of order\nsecond line")


@pytest.fixture(autouse=True)
def nothing_seen():
    SEEN.clear()


@pytest.mark.parametrize("design", [{}, {"folds": 3}, {"time": "sold", "folds": 3}])
def test_no_test_row_reaches_a_model_before_the_test(houses, design):
    study = unseen.split(houses.unique("area"), "price", feature="area", **design).select(
        Recorder()
    )
    tested = set(study.test_inputs["area"])
    assert not tested & {area for _, X, _ in SEEN for area in X[:, 0]}
    assert len(SEEN[-1][1]) == study.parts["train"] + study.parts["validation"]
    study.evaluate()
    assert (SEEN[-1][0], set(SEEN[-1][1][:, 0])) == ("predict", tested)


def test_gaps_are_filled_from_the_fold_alone(houses):
    gappy = houses.with_columns(area=pl.when(pl.col("rooms").is_not_null()).then("area"))
    unseen.split(gappy, "price", feature="area", folds=4).select(Recorder(), jobs=1)
    fills = set()
    for X in (X for step, X, _ in SEEN if step == "fit"):
        was_gap = X[:, 1] == 1
        assert set(X[was_gap, 0]) == {np.median(X[~was_gap, 0])}
        fills.add(X[was_gap, 0][0])
    assert len(fills) > 1


def test_fold_scores_equal_scikit_learns(houses):
    study = unseen.split(houses, "price", feature="area", folds=4).select(Ridge(), metric="mse")
    X, y, scoring = study.train[["area"]], study.train["price"], "neg_mean_squared_error"
    theirs = cross_validate(Ridge(), X, y, cv=study.folds, scoring=scoring, return_train_score=True)
    assert study.winner.folds == pytest.approx(-theirs["test_score"])
    assert study.winner.validation.value == pytest.approx(-theirs["test_score"].mean())
    assert study.winner.train == pytest.approx(-theirs["train_score"].mean())


def test_weights_reach_fitting_and_scoring(houses):
    houses = houses.with_columns(w=pl.col("area") ** 2)
    study = unseen.split(houses, "price", feature="area", weight="w").select(
        Recorder(), metric="mae"
    )
    assert all(np.allclose(w, X[:, 0] ** 2) for step, X, w in SEEN if step == "fit")
    errors = abs(study.validation["price"] - study.train["price"].mean())
    assert study.winner.validation.value == pytest.approx(
        np.average(errors, weights=study.validation["w"])
    )


def test_a_failure_is_shown_and_the_rest_go_on(houses):
    models = {"broken": Broken(), "wrong": LogisticRegression(), "typo": (Ridge(), {"alfa": [1]})}
    study = unseen.split(houses, "price").select(models | {"ridge": Ridge()})
    reasons = {each.id: each.reason for each in study.candidates if each.status == "failed"}
    assert study.winner.id == "ridge"
    assert (
        reasons["broken"] == "RuntimeError: out of order (given the prepared matrix, without names)"
    )
    assert "cannot do regression" in reasons["wrong"]
    assert "alfa" in reasons["typo"]
    assert "out of order" in repr(study)
    with pytest.raises(unseen.UnseenError, match=r"every model failed.*out of order"):
        study.select(Broken())
    assert study.winner.id == "ridge"


@pytest.mark.parametrize("task", ["regression", "classification", "multilabel"])
@pytest.mark.slow
def test_every_built_in_model_beats_the_baseline(houses, task):
    table = houses.select("area", "town", "price").with_columns(
        a=pl.col("price") > 480, b=pl.col("area") > 130, c=pl.col("price") // 250
    )
    target = {"regression": "price", "classification": "c", "multilabel": ["a", "b"]}[task]
    study = unseen.split(table, target, feature=["area", "town"], sizes="70/20/10").select(MODELS)
    assert study.task == task
    assert {each.status for each in study.candidates} == {"ok"}
    best = {each.name: each.validation.value for each in reversed(study.candidates)}
    assert all(best[name] > best["baseline"] + 0.15 for name in MODELS)


def test_results_depend_on_neither_jobs_nor_row_order(houses):
    first = unseen.split(houses, "price").select(["forest", DecisionTreeRegressor()], jobs=1)
    second = unseen.split(houses.reverse(), "price").select(
        ["forest", DecisionTreeRegressor()], jobs=2
    )
    for one, other in zip(first.candidates, second.candidates, strict=True):
        assert one.validation.value == pytest.approx(other.validation.value, rel=1e-12)


def test_a_pipeline_may_prepare_the_table_itself(houses):
    prepare = make_column_transformer((OneHotEncoder(), ["town"]), ("passthrough", ["area"]))
    unseen.run("houses.csv", "price", model=make_pipeline(prepare, Ridge()))
    model = unseen.load("houses.study").model
    assert list(model[-1][0].transformers_[0][1].categories_[0]) == ["Ash", "Elm", "Oak"]
    assert np.corrcoef(model.predict(houses), houses["price"])[0, 1] > 0.98


def test_a_model_with_margins_is_ranked_but_has_no_log_loss(sales):
    scores = unseen.run(sales, "dear", feature="area", model=LinearSVC()).test
    assert scores["auc"].value > 0.8
    assert scores["log_loss"].value is None


@pytest.mark.parametrize("sign", [1, -1])
def test_a_functions_direction_is_found(houses, sign):
    def worst(truth, predicted):
        return sign * abs(truth - predicted).max()

    study = unseen.run(houses, "price", model={"mean": Recorder(), "ridge": Ridge()}, metric=worst)
    assert study.winner.id == "ridge"
    assert sign * study.test["worst"].value < sign * study.baseline["worst"].value


def test_leave_one_out_scores_the_rows_together(houses):
    study = unseen.split(houses.head(25), "price", feature="area", folds=20).select(Ridge())
    assert study.winner.folds == (None,) * 20
    assert 0.5 < study.winner.validation.value < 1


def test_words_and_dates_are_features():
    random = np.random.default_rng(0)
    day, urgent = random.permutation(400), random.random(400) < 0.5
    table = pl.DataFrame(
        {
            "note": [f"order {n} is {'urgent' if u else 'routine'}" for n, u in enumerate(urgent)],
            "on": np.datetime64("2021-01-04") + day.astype("m8[D]"),
            "y": 5 * urgent + 3 * (day % 7 == 2) + random.normal(0, 0.1, 400),
        }
    )
    assert unseen.run(table, "y", model="linear").test["r2"].value > 0.99


def test_verdicts():
    random = np.random.default_rng(0)
    x = random.uniform(-3, 3, 600)
    table = pl.DataFrame({"x": x, "y": np.cos(2 * x) + random.normal(0, 0.4, 600)})
    models = {
        "line": Ridge(),
        "right": DecisionTreeRegressor(max_depth=4),
        "deep": DecisionTreeRegressor(),
    }
    verdicts = {
        each.id: each.verdict
        for each in unseen.split(table, "y", folds=5).select(models).candidates
    }
    assert verdicts == {"line": "underfits", "right": "fits", "deep": "overfits", "baseline": None}


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(SimpleImputer(), SelectKBest(f_regression, k=3), Ridge()),
        StackingRegressor([("ridge", Ridge())]),
        GridSearchCV(
            make_pipeline(make_column_transformer(("passthrough", ["area"])), Ridge()),
            {"ridge__alpha": [1, 2]},
        ),
    ],
)
def test_composite_estimators_fit_and_load(houses, model):
    study = unseen.run("houses.csv", "price", model=model, sizes="60/20/20")
    assert study.test["r2"].value > 0.6
    assert unseen.load("houses.study").predict(houses).equals(study.predict(houses))


def test_a_pipeline_that_takes_several_labels_is_not_wrapped_again(houses):
    table = houses.select("area", a=pl.col("price") > 480, b=pl.col("area") > 130)
    model = make_pipeline(SimpleImputer(), MultiOutputClassifier(LogisticRegression()))
    assert unseen.split(table, ["a", "b"]).select(model).winner.validation.value > 0.8


@pytest.mark.parametrize("kind", [XGBClassifier, LGBMClassifier])
@pytest.mark.parametrize("threshold", [None, 0.3])
def test_boosting_libraries_take_labels_that_are_text(sales, kind, threshold):
    models = ["tree", (kind(min_child_weight=1), {"n_estimators": [10, 30]})]
    study = unseen.split("sales.csv", "dear", feature="area").select(models, threshold=threshold)
    assert min(each.validation.value for each in study.candidates[:-1]) > 0.75
    study.select(models[1], threshold=threshold)
    said = unseen.load("sales.study", trust=True).predict(sales, refit=True)
    assert (said["prediction"] == said["dear"]).mean() > 0.8
    assert (said["prediction"] == "yes").equals(said["probability_yes"] >= (threshold or 0.5))


def test_margins_of_pairs_are_not_taken_for_those_of_classes(houses):
    study = unseen.run(houses, "town", model=SVC(decision_function_shape="ovo"))
    assert study.test["auc"].value is None


def test_a_forest_that_has_all_cores_is_the_same_forest():
    X = np.random.default_rng(0).normal(size=(6500, 2))
    forest = {"forest": RandomForestRegressor(4)}
    one, two = (unseen.split(X, X.prod(axis=1)).select(forest, jobs=jobs) for jobs in (1, 2))
    assert one.winner == two.winner
    assert np.array_equal(one.predict(X), two.predict(X))
    assert two.model[-1].n_jobs is None


@pytest.mark.parametrize("metric", ["accuracy", "log_loss"])
def test_many_classes_keep_probabilities_only_for_a_metric_that_needs_them(metric):
    y = np.arange(1500) % 150
    table = pl.DataFrame({"x": y + np.random.default_rng(0).normal(size=1500), "y": y})
    model = DecisionTreeClassifier(min_samples_leaf=3)
    study = unseen.run(
        table, "y", task="classification", model=model, metric=metric, no_infer=True, out="s"
    )
    scoring = {"accuracy": "accuracy", "log_loss": "neg_log_loss"}[metric]
    X, y = study.train.drop("y"), study.train["y"]
    theirs = cross_validate(model, X, y, cv=study.folds, scoring=scoring)["test_score"]
    assert study.winner.folds == pytest.approx(abs(theirs))
    assert ("probabilities" in pl.read_parquet("s/predictions.parquet")) == (metric == "log_loss")
    assert study.test["auc"].value > 0.7
