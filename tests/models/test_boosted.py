import pickle
import re

import lightgbm
import numpy as np
import pytest

import unseen
from unseen.models import built_in
from unseen.models.boosted import BoostedClassifier, BoostedRegressor

X = np.random.default_rng(0).normal(size=(300, 4))
Y = X[:, 0] * X[:, 1] + X[:, 2]


def reloaded(model):
    return pickle.loads(pickle.dumps(model))


@pytest.mark.parametrize("classes", [2, 3])
def test_it_predicts_as_lightgbms_own_class_does_also_when_reloaded(classes):
    labels = np.array([*"cab"])[np.digitize(Y, [0, 1][: classes - 1])]
    settings = {"n_estimators": 20, "num_leaves": 5, "learning_rate": 0.1, "colsample_bytree": 1}
    ours = BoostedClassifier(**settings).fit(X, labels)
    theirs = (
        lightgbm.LGBMClassifier(**settings, verbose=-1, n_jobs=1).fit(X, labels).booster_.predict(X)
    )
    assert ours.predict_proba(X)[:, -1] == pytest.approx(theirs.reshape(300, -1)[:, -1])
    assert (reloaded(ours).predict_proba(X) == ours.predict_proba(X)).all()


def test_a_target_keeps_digits_that_single_precision_lacks():
    model = BoostedRegressor(min_child_samples=5).fit(X, 1e12 + Y)
    assert np.std(model.predict(X) - 1e12 - Y) < np.std(Y) / 2


def test_a_model_that_found_no_split_is_reloaded():
    model = BoostedRegressor().fit(0 * X, Y)
    assert reloaded(model).predict(X) == pytest.approx(np.full(300, Y.mean()))


@pytest.mark.parametrize(
    ("pattern", "forged"),
    [
        (r"left_child=\S+", "left_child=0"),
        (r"left_child=\S+", "left_child=4"),
        (r"right_child=\S+", "right_child=-99"),
        (r"split_feature=\d", "split_feature=4"),
        (r"decision_type=\d+", "decision_type=1"),
        (r"leaf_value=\S+ ", "leaf_value="),
        (r"num_leaves=\d", "num_leaves=900"),
        (r"num_class=1", "num_class=3"),
    ],
)
def test_forged_trees_never_reach_lightgbm(pattern, forged):
    model = reloaded(BoostedRegressor(3, num_leaves=5).fit(X, Y))
    model.text_ = re.sub(pattern, forged, model.text_, count=1)
    with pytest.raises(unseen.UnseenError) as refusal:
        model.predict(X)
    assert refusal.value.code == "damaged-study"


def test_one_long_fit_answers_as_the_shorter_ones_do(same_search):
    same_search(
        BoostedRegressor(random_state=0, subsample=0.7), {"n_estimators": [3, 10, 25]}, X, Y
    )


def test_without_lightgbm_scikit_learns_boosting_is_a_default(monkeypatch):
    assert "boosting" not in built_in.default_models(500)
    monkeypatch.setattr(built_in, "has_lightgbm", lambda: False)
    assert {"boosting", "lightgbm"} & {*built_in.default_models(500)} == {"boosting"}
