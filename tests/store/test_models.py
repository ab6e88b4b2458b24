"""What a stored model may hold without --trust."""

from pathlib import Path

import numpy as np
import pytest
from sklearn import ensemble
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, SplineTransformer
from sklearn.tree import DecisionTreeRegressor

import unseen
from unseen.store.models import dump_model, load_model

X = np.random.default_rng(0).integers(0, 4, (200, 3)).astype(float)
Y = X.sum(axis=1) + 5 * (X[:, 0] == 2)
BY_TYPE = make_column_transformer(
    (SplineTransformer(), make_column_selector(dtype_include=np.number)),
    (OneHotEncoder(), make_column_selector(dtype_include=[object, "string"])),
)
WITH_TREES = {
    "tree": (DecisionTreeRegressor(), lambda model: model.tree_),
    "forest": (ensemble.RandomForestRegressor(3), lambda model: model[2].tree_),
    "boosting": (
        ensemble.GradientBoostingRegressor(n_estimators=3),
        lambda model: model[2][0].tree_,
    ),
}


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(BY_TYPE, Ridge()),
        ensemble.HistGradientBoostingRegressor(max_iter=3, categorical_features=[1]),
        DecisionTreeRegressor(categorical_features=[1]),
    ],
    ids=["splines by type", "boosted categories", "a tree's categories"],
)
def test_scikit_learns_own_models_need_no_trust(houses, model):
    study = unseen.split("houses.csv", "price", feature=["area", "town"]).select(model)
    assert unseen.load("houses.study").predict(houses).equals(study.predict(houses))


@pytest.mark.parametrize("kind", WITH_TREES)
@pytest.mark.parametrize(
    ("field", "wrong"),
    [
        ("left_child", 10**9),
        ("right_child", -1),
        ("left_child", 0),
        ("feature", 3),
        ("feature", -2),
    ],
)
def test_a_tree_with_a_wrong_index_is_refused(kind, field, wrong):
    model, tree_of = WITH_TREES[kind]
    assert load_model(dump_model(model.fit(X, Y)), False).score(X, Y) == model.score(X, Y)
    state = tree_of(model).__getstate__()
    state["nodes"] = state["nodes"].copy()
    state["nodes"][field][0] = wrong
    tree_of(model).__setstate__(state)
    with pytest.raises(unseen.UnseenError, match="points outside"):
        load_model(dump_model(make_pipeline(model)), False)


@pytest.mark.parametrize(
    ("field", "wrong"), [("left", 10**9), ("right", 0), ("feature_idx", 3), ("bitset_idx", 10**6)]
)
def test_a_boosted_tree_with_a_wrong_index_is_refused(field, wrong):
    model = ensemble.HistGradientBoostingRegressor(max_iter=2, categorical_features=[0]).fit(X, Y)
    model._predictors[1][0].nodes[field][0] = wrong
    with pytest.raises(unseen.UnseenError, match="points outside"):
        load_model(dump_model(model), True)


def test_an_edited_model_is_refused_until_it_is_selected_again(houses, cli):
    cli("run houses.csv --target price --model tree --out other")
    cli("run houses.csv --target price --model linear")
    Path("other/model.skops").copy("houses.study/model.skops")
    refusal = cli("predict houses.study houses.csv --out p.csv --json", status=2).json["error"]
    assert (refusal["code"], "select again" in refusal["message"]) == ("edited-study", True)
    cli("run houses.csv --target price --model linear")
    cli("predict houses.study houses.csv --out p.csv")
