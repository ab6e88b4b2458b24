"""What candidates share must not let one of them change another's score."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_regression
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import Lasso, Ridge
from sklearn.metrics import make_scorer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import ExtraTreeRegressor

from unseen import SearchCV

X, Y = make_regression(120, 4, noise=20, random_state=0)


def in_hundreds(truth, said):
    truth /= 100
    return -abs(truth - said / 100).mean()


def erasing(model, X, y):
    score = model.score(X, y)
    X[:, 0] = 0
    return score


@pytest.mark.parametrize("scoring", [make_scorer(in_hundreds), erasing])
def test_a_scorer_may_write_to_its_input(same_search, scoring):
    same_search(Ridge(), {"alpha": [0.1, 1, 100]}, X, Y, scoring=scoring)


def test_a_step_may_write_to_its_input(same_search):
    options = {"return_train_score": False, "refit": False}
    filling = make_pipeline(FunctionTransformer(np.nan_to_num), Lasso())
    grid = {"functiontransformer__kw_args": [{"copy": False, "nan": n} for n in (0, 1, 2)]}
    same_search(filling, grid, np.where(X > 1, np.nan, X), Y, **options)
    scaling = make_pipeline(StandardScaler(copy=np.False_), Lasso())
    same_search(scaling, {"standardscaler__with_std": [True, False]}, X / 50, Y, **options)


def test_a_step_may_return_a_generator(same_search):
    lower = FunctionTransformer(lambda texts: (text.lower() for text in texts))
    model = make_pipeline(lower, CountVectorizer(tokenizer=str.split, token_pattern=None), Ridge())
    texts = [f"Size {int(y // 50)}" for y in Y]
    same_search(model, {"countvectorizer__binary": [True, False], "ridge__alpha": [1, 2]}, texts, Y)


def test_a_global_seed_gives_the_same_scores():
    scores = []
    for kind in (SearchCV, GridSearchCV):
        np.random.seed(0)
        model = make_pipeline(StandardScaler(), ExtraTreeRegressor())
        search = kind(model, {"extratreeregressor__max_depth": [2, 3, 4]}).fit(X, Y)
        scores.append(search.cv_results_["mean_test_score"])
    assert scores[0] == pytest.approx(scores[1])


def test_other_columns_than_at_fitting_are_an_error():
    model = make_pipeline(FunctionTransformer(lambda d: pd.get_dummies(d, dtype=float)), Ridge())
    kinds, cv = pd.DataFrame({"kind": [*"ab" * 50, *"az" * 10]}), [(range(100), range(100, 120))]
    with pytest.raises(ValueError, match="feature names"):
        SearchCV(model, {"ridge__alpha": [1, 2]}, cv=cv, error_score="raise").fit(kinds, Y)


def test_a_scorer_may_write_to_the_predictions(same_search):
    scoring = make_scorer(lambda truth, said: in_hundreds(said, truth))
    model = GradientBoostingRegressor(n_iter_no_change=1, learning_rate=1, random_state=0)
    same_search(model, {"n_estimators": [30, 40]}, X, Y, scoring=scoring)


def test_a_function_that_is_defined_again_is_another_function(same_search, monkeypatch):
    model, picks = make_pipeline(FunctionTransformer(), Lasso()), []
    for column in (0, 1):

        def pick(X, column=column):
            return X[:, [column]]

        # As if the loop stood at the top of a script.
        pick.__module__, pick.__qualname__ = "numpy", "pick"
        monkeypatch.setattr(np, "pick", pick, raising=False)
        picks.append(pick)
        same_search(model, {"functiontransformer__func": picks}, X, Y)
