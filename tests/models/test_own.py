"""Users' own estimators, as their libraries' manuals write them."""

import importlib
import json
import subprocess
import sys

import lightgbm
import numpy as np
import polars as pl
import pytest
import xgboost
from sklearn import ensemble
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge, SGDClassifier, SGDRegressor
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import unseen
from unseen.loop import stopping
from unseen.loop.steps import Step
from unseen.models.routing import FitRouting
from unseen.splitting.rows import Rows

RATIOS = """
def with_ratio(frame):
    return frame.assign(ratio=frame["area"] / frame["age"])

def numbers(frame):
    return frame.select_dtypes("number").assign(is_oak=frame["town"] == "Oak")
"""
Histogram = ensemble.HistGradientBoostingRegressor


@pytest.fixture
def shops():
    random, rows = np.random.default_rng(0), 400
    area, age, town = random.uniform(1, 9, rows), random.uniform(1, 5, rows), np.arange(rows) % 3
    good = random.random(rows) < 0.5
    words = random.integers(0, 50, (rows, 4))
    return pl.DataFrame(
        {
            "owner": random.permutation(rows) % 40,
            "area": area,
            "age": age,
            "town": np.array(["Ash", "Elm", "Oak"])[town],
            "review": [
                f"{'fine' if g else 'poor'} w{a} w{b} w{c} w{d}"
                for g, (a, b, c, d) in zip(good, words, strict=True)
            ],
            "verdict": np.where(good ^ (random.random(rows) < 0.05), "buy", "skip"),
            "sales": area / age + 2 * (town == 2) + random.normal(0, 0.3, rows),
        }
    )


def estimators(ratios):
    return {
        "xgboost stops": xgboost.XGBRegressor(n_estimators=300, early_stopping_rounds=3),
        "lightgbm stops": lightgbm.LGBMRegressor(
            n_estimators=300, early_stopping_rounds=3, verbose=-1
        ),
        "monotone": Histogram(max_iter=30, monotonic_cst={"area": 1, "age": -1}),
        "xgboost monotone": xgboost.XGBRegressor(n_estimators=20, monotone_constraints={"area": 1}),
        "categorical": Histogram(max_iter=30, categorical_features=["town"]),
        "lightgbm categorical": lightgbm.LGBMRegressor(categorical_feature=["town"], verbose=-1),
        "function of numbers": make_pipeline(FunctionTransformer(ratios.with_ratio), Ridge()),
        "function of all": make_pipeline(FunctionTransformer(ratios.numbers), Ridge()),
        "inner groups": GridSearchCV(Ridge(), {"alpha": [0.1, 10]}, cv=GroupKFold(3)),
        "text": make_pipeline(TfidfVectorizer(), LogisticRegression()),
    }


@pytest.mark.slow
def test_each_wins_is_stored_and_predicts_from_another_process(shops, tmp_path, monkeypatch):
    (tmp_path / "ratios.py").write_text(RATIOS)
    monkeypatch.syspath_prepend(tmp_path)
    shops.write_csv("shops.csv")
    said = {}
    for name, model in estimators(importlib.import_module("ratios")).items():
        target = "verdict" if name == "text" else "sales"
        features = ["review", "town"] if name == "text" else ["area", "age", "town"]
        study = unseen.split(shops, target, group="owner", feature=features, out=name)
        study.select({name: model}, jobs=1)
        assert study.winner.validation.value > 0.6, name
        said[name] = study.predict("shops.csv")["prediction"].to_list()
    script = (
        "import json, sys, unseen; json.dump({name: unseen.load(name, trust=True).predict("
        "'shops.csv')['prediction'].to_list() for name in sys.argv[1:]}, open('said.json', 'w'))"
    )
    subprocess.run([sys.executable, "-c", script, *said], check=True)
    assert json.loads((tmp_path / "said.json").read_text()) == said


def test_a_constraint_by_name_binds_that_feature(shops):
    model = Histogram(max_iter=20, monotonic_cst={"area": -1})
    study = unseen.split(shops, "sales", feature=["town", "age", "area"]).select(model)
    rows = pl.DataFrame({"town": "Oak", "age": 2.0, "area": np.linspace(1, 9, 30)})
    assert (study.predict(rows)["prediction"].diff().drop_nulls() <= 0).all()


STOPPERS = [
    xgboost.XGBRegressor(n_estimators=200, early_stopping_rounds=2),
    lightgbm.LGBMRegressor(n_estimators=200, early_stopping_rounds=2, verbose=-1),
    Histogram(early_stopping=True, n_iter_no_change=2, max_iter=200),
    ensemble.GradientBoostingRegressor(n_iter_no_change=2, n_estimators=200, learning_rate=0.5),
    MLPRegressor(hidden_layer_sizes=4, early_stopping=True, n_iter_no_change=2, max_iter=8),
    SGDRegressor(early_stopping=True, learning_rate="constant", eta0=1e-6, max_iter=8),
]


@pytest.mark.parametrize("model", STOPPERS, ids=lambda model: type(model).__name__)
@pytest.mark.parametrize("design", ["group", "time"])
def test_early_stopping_divides_no_group_and_watches_the_latest_rows(
    shops, monkeypatch, model, design
):
    parts, way_of = [], stopping._way_of

    def watching(model):
        def fit(model, fitting, watched):
            parts.append([{*side[0][:, 0]} for side in (fitting, watched)])
            way_of(model)(model, fitting, watched)

        return fit

    monkeypatch.setattr(stopping, "_way_of", watching)
    table = shops.select(pl.col("owner").alias("mark"), "owner", "area", "age", "sales")
    study = unseen.split(table, "sales", feature=["mark", "area", "age"], **{design: "owner"})
    study.select(model, jobs=1)
    scored = {*study.validation["mark"]}
    assert not scored & (parts[0][0] | parts[0][1])
    assert all(watched and not fitting & watched for fitting, watched in parts)
    assert design == "group" or all(max(fitting) < min(watched) for fitting, watched in parts)
    last = study.model[-1]
    rounds = (getattr(last, name, None) for name in ("best_iteration", "n_estimators_", "n_iter_"))
    assert next(each for each in rounds if each is not None) < 199


def test_on_independent_rows_scikit_learn_draws_the_rows_itself(shops, monkeypatch):
    monkeypatch.delattr(stopping, "_way_of")
    study = unseen.split(shops, "sales", feature=["area", "age"], no_infer=True).select(
        STOPPERS[2], jobs=1
    )
    assert study.model[-1].n_iter_ < 200


def test_an_estimator_that_takes_the_matrix_still_gets_it(shops):
    model = make_pipeline(FunctionTransformer(np.log1p), StandardScaler(), Ridge())
    study = unseen.split(shops, "sales", feature=["area", "town"]).select(model)
    assert type(study.model[:-1].transform(shops)) is np.ndarray
    assert [*study.model.feature_names_in_] == ["area", "town"]


class Fussy(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        raise TypeError(f"not a {type(X).__name__}")

    def predict(self, X):
        return np.zeros(len(X))


def test_a_failure_says_what_the_estimator_was_given(shops):
    study = unseen.split(shops, "sales", feature=["area", "age"]).select([Fussy(), "linear"])
    assert study.candidates[-1].reason == (
        "TypeError: not a ndarray (given the prepared matrix, without names); "
        "TypeError: not a DataFrame (given the table of features)"
    )


@pytest.mark.parametrize(
    "model", ["linear", "splines", "kernel", "tree", "lightgbm", Ridge()], ids=str
)
def test_every_column_that_an_estimator_gets_has_a_name(houses, model):
    study = unseen.split(houses, "price", id="id", no_infer=True, out="s").select(model)
    fitted = unseen.load("s").model
    names = fitted.get_feature_names_out()
    assert [*names] == [*fitted[:-1].get_feature_names_out()]
    assert len({*names}) == len(names) == fitted[-1].n_features_in_
    assert [*fitted.feature_names_in_] == [*study.roles.features]
    if isinstance(model, Ridge):
        effect = dict(zip(names, fitted[-1].coef_, strict=True))
        assert effect["area"] == pytest.approx(3, abs=0.4)
        assert effect["town=oak"] - effect["town=ash"] == pytest.approx(160, abs=15)


@pytest.mark.parametrize(
    "model",
    [
        lightgbm.LGBMClassifier(early_stopping_round=5, min_child_samples=5, verbose=-1),
        SGDClassifier("log_loss", early_stopping=True, class_weight="balanced"),
        MLPClassifier(3, solver="lbfgs", early_stopping=True, max_iter=20),
    ],
    ids=lambda model: type(model).__name__,
)
def test_early_stopping_does_not_depend_on_how_the_labels_are_spelled(shops, model):
    scores = set()
    for labels in ([0, 1], [1, 2], ["no", "yes"]):
        table = shops.with_columns(y=np.array(labels)[(shops["sales"] > 2.8).cast(int)])
        study = unseen.split(
            table, "y", id="area", group="owner", feature=["age", "town"], out=str(labels[0])
        )
        scores.add(study.select(model, jobs=1).winner.validation.value)
    assert len(scores) == 1
    assert scores.pop() > 0.7


@pytest.mark.parametrize("named", [["kind"], "name:kind"], ids=str)
def test_numbers_that_are_called_categorical_are_categories(shops, named):
    table = shops.with_columns(kind=pl.col("town").rank("dense"))
    model = lightgbm.LGBMRegressor(n_estimators=5, categorical_feature=named, verbose=-1)
    fitted = unseen.split(table, "sales", feature=["area", "kind"]).select(model).model[-1]
    assert fitted.booster_.dump_model()["feature_infos"]["kind"]["values"]


def test_a_name_inside_an_inner_search_is_found(shops):
    model = GridSearchCV(Histogram(max_iter=3), {"monotonic_cst": [{"area": 1}, None]}, cv=2)
    fitted = unseen.split(shops, "sales", feature=["area", "age"]).select(model).model
    assert np.isfinite(fitted[-1].cv_results_["mean_test_score"]).all()
    assert [*fitted.get_feature_names_out()] == ["area", "age"]


def test_with_time_and_groups_the_groups_that_start_last_are_held_back():
    rows = np.arange(300)
    routing = FitRouting(
        Rows(rows.astype(np.uint64), unit=rows // 3, time=rows // 3 + rows % 3), None
    )
    is_held_back = routing.arguments(Step("", None, True), clone(STOPPERS[0]), rows)[
        stopping.STOP_ON
    ]
    assert (is_held_back == (rows >= 270)).all()
