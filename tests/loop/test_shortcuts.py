"""Each shortcut gives the plain loop's scores from fewer fits, or gives way to it."""

import functools
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lightgbm import LGBMClassifier, LGBMRegressor
from scipy import sparse
from sklearn import ensemble
from sklearn.datasets import make_classification, make_regression
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold, ShuffleSplit, TimeSeriesSplit
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from xgboost import XGBClassifier, XGBRegressor

from unseen import SearchCV

X, Y = make_regression(240, 5, noise=30, random_state=0)
CX, CY = make_classification(240, 6, n_informative=4, n_classes=3, flip_y=0.2, random_state=0)
ALPHAS = np.logspace(-1, 4, 12)


@pytest.fixture
def fits(monkeypatch):
    """The number of real fits that SearchCV makes of an estimator's class, over three folds."""

    def count(estimator, grid, X, y):
        kind, calls = type(estimator[-1] if hasattr(estimator, "steps") else estimator), []

        @functools.wraps(fit := kind.fit)
        def counted(self, X, *others, **keywords):
            calls.append(X.shape[0] > 2)
            return fit(self, X, *others, **keywords)

        with monkeypatch.context() as patch:
            patch.setattr(kind, "fit", counted)
            SearchCV(estimator, grid, cv=3, refit=False).fit(X, y)
        return sum(calls)

    return count


@pytest.mark.parametrize("cv", [KFold(4), ShuffleSplit(3, random_state=0), TimeSeriesSplit(3)])
@pytest.mark.parametrize(
    "scaler", ["passthrough", StandardScaler(), StandardScaler(with_std=False), MinMaxScaler()]
)
@pytest.mark.parametrize("alphas", [ALPHAS, [0, 30]])
def test_ridge(same_search, cv, scaler, alphas):
    same_search(make_pipeline(scaler, Ridge()), {"ridge__alpha": alphas}, X + 5, Y, cv=cv)


def outlier():
    changed = X.copy()
    changed[0, 0] = 1e9
    return changed


AWKWARD = {
    "unequal scales": X * [1e-3, 1, 1e2, 1e4, 1e6],
    "far from zero": X + 1e5,
    "varies in its last digits": X + np.array([1e12, 0, 0, 0, 0]),
    "nanoseconds": X * [1e4, 1, 1, 1, 1] + [1.7e18, 0, 0, 0, 0],
    "a constant": np.column_stack([X, np.full(240, 0.1)]),
    "constant in one fold": np.column_stack([X, np.arange(240) < 3]),
    "twin columns": np.column_stack([X, X[:, 0]]),
    "an outlier": outlier(),
    "whole numbers": (X * 10).astype(int),
    "single precision": X.astype(np.float32),
    "wide": np.random.default_rng(0).normal(size=(240, 300)),
    "a table": pd.DataFrame(X).add_prefix("x").assign(flag=Y > 0),
}


@pytest.mark.filterwarnings("ignore::scipy.linalg.LinAlgWarning")
@pytest.mark.parametrize("scaler", ["passthrough", StandardScaler()])
@pytest.mark.parametrize("case", AWKWARD)
@pytest.mark.slow
def test_ridge_on_awkward_columns(same_search, case, scaler):
    same_search(make_pipeline(scaler, Ridge()), {"ridge__alpha": ALPHAS}, AWKWARD[case], Y, cv=3)


@pytest.mark.parametrize(
    ("ridge", "inputs", "targets", "expected"),
    [
        (Ridge(), X, Y, 0),
        (Ridge(), AWKWARD["unequal scales"], Y, 0),
        (Ridge(), AWKWARD["a constant"], Y, 0),
        (Ridge(solver="svd"), X, Y, 0),
        (Ridge(solver="svd"), X * np.logspace(-12, 12, 5), Y, 36),
        (Ridge(solver="lsqr"), X, Y, 36),
        (Ridge(positive=True), X, Y, 36),
        (Ridge(fit_intercept=False), X, Y, 36),
        (Ridge(), sparse.csr_array(X), Y, 36),
        (Ridge(), X, np.column_stack([Y, -Y]), 36),
    ],
)
@pytest.mark.filterwarnings("ignore::scipy.linalg.LinAlgWarning")
def test_ridge_gives_way_where_it_would_not_be_exact(
    same_search, fits, ridge, inputs, targets, expected
):
    assert fits(ridge, {"alpha": ALPHAS}, inputs, targets) == expected
    same_search(ridge, {"alpha": ALPHAS}, inputs, targets, cv=3)


@settings(max_examples=30)
@given(
    st.sampled_from([KNeighborsClassifier, KNeighborsRegressor]),
    st.sampled_from(["brute", "kd_tree", "ball_tree", "auto"]),
    st.sampled_from(["uniform", "distance"]),
    st.sampled_from([1, 2]),
    st.sampled_from([0, 1, 6]),
    st.booleans(),
)
@pytest.mark.slow
def test_neighbors_with_and_without_ties(kind, algorithm, weights, p, digits, twice):
    inputs = np.tile(CX[:120, :3], (2, 1)) if twice else CX[:, :3]
    scoring = ["r2"] if kind is KNeighborsRegressor else ["accuracy", "neg_log_loss"]
    model, grid = kind(algorithm=algorithm, weights=weights, p=p), {"n_neighbors": [1, 2, 5, 8, 90]}
    ours, theirs = (
        search(model, grid, scoring=scoring, refit=False, cv=3).fit(inputs.round(digits), CY)
        for search in (SearchCV, GridSearchCV)
    )
    for name in scoring:
        scores = [each.cv_results_[f"mean_test_{name}"] for each in (ours, theirs)]
        assert scores[0] == pytest.approx(scores[1], abs=1e-12)


def test_neighbors_are_fitted_probed_and_searched_once_for_each_fold(
    fits, same_search, monkeypatch
):
    grid, asked, search = {"n_neighbors": range(1, 12)}, [], KNeighborsClassifier.kneighbors
    same_search(KNeighborsClassifier(), grid, CX, np.column_stack([CY == 0, CY == 1]), n_jobs=2)
    monkeypatch.setattr(
        KNeighborsClassifier, "kneighbors", lambda *given: asked.append(1) or search(*given)
    )
    assert (fits(KNeighborsClassifier(), grid, CX, CY), len(asked)) == (3, 2 * 3)


STOPPING = {"n_iter_no_change": 2, "learning_rate": 0.8}
ENSEMBLES = [
    ensemble.HistGradientBoostingClassifier(max_features=0.5),
    ensemble.HistGradientBoostingRegressor(early_stopping=True, **STOPPING),
    ensemble.GradientBoostingClassifier(subsample=0.5, **STOPPING),
    ensemble.GradientBoostingRegressor(subsample=0.5),
    ensemble.RandomForestClassifier(class_weight="balanced_subsample"),
    ensemble.RandomForestRegressor(max_features=2),
    ensemble.ExtraTreesClassifier(),
    ensemble.ExtraTreesRegressor(),
    LGBMClassifier(verbose=-1, n_jobs=1, subsample=0.5, subsample_freq=1),
    LGBMRegressor(verbose=-1, n_jobs=1, colsample_bytree=0.5),
    XGBClassifier(n_jobs=1, subsample=0.5),
    XGBRegressor(n_jobs=1),
]


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("model", ENSEMBLES, ids=lambda model: type(model).__name__)
@pytest.mark.slow
def test_every_size_of_an_ensemble_from_one_fit(same_search, fits, model, classes):
    model, y = model.set_params(random_state=0), CY % classes
    grid = {"max_iter" if hasattr(model, "max_iter") else "n_estimators": [4, 1, 9]}
    scoring = ["r2"]
    if "Classifier" in type(model).__name__:
        scoring = ["accuracy", "neg_log_loss", "roc_auc" if classes == 2 else "roc_auc_ovr"]
    weights = {"sample_weight": 1 + np.arange(240) % 3} if classes == 2 else {}
    same_search(model, grid, CX, y, scoring=scoring, refit=False, cv=2, keywords=weights)
    assert fits(model, grid, CX, y) == 3


class Halved(ensemble.RandomForestRegressor):
    def predict(self, X):
        return super().predict(X) / self.n_estimators


@pytest.mark.filterwarnings("ignore:.*(dart|num_iterations)")
@pytest.mark.parametrize(
    "model",
    [
        Halved(),
        LGBMRegressor(boosting_type="dart", verbose=-1, n_jobs=1),
        LGBMRegressor(num_iterations=3, verbose=-1, n_jobs=1),
        XGBRegressor(booster="dart", rate_drop=0.5, n_jobs=1),
    ],
    ids=lambda model: type(model).__name__,
)
def test_ensembles_that_are_no_prefix_of_one_another_are_each_fitted(fits, model):
    assert fits(model, {"n_estimators": [2, 4]}, X, Y) == 6


@pytest.mark.parametrize("as_frame", [False, True])
def test_the_best_scaled_ridge_on_many_rows_is_a_real_fit(as_frame):
    random = np.random.default_rng(0)
    X = np.column_stack([random.normal(size=(9000, 4)) * [1, 1e4, 1e-3, 5] + 7, np.full(9000, 0.1)])
    y = X @ [1, 1e-4, 1e3, 0, 0] + random.normal(size=9000)
    X = pd.DataFrame(X, columns=list("abcde")) if as_frame else X
    model = make_pipeline(StandardScaler(), Ridge())
    ours = SearchCV(model, {"ridge__alpha": [30, 1e5]}).fit(X, y).best_estimator_
    theirs = model.set_params(ridge__alpha=30).fit(X, y)
    for one, other in zip(ours, theirs, strict=True):
        assert vars(one).keys() == vars(other).keys()
        for name, value in vars(other).items():
            if np.asarray(value).dtype == float:
                assert vars(one)[name] == pytest.approx(value, rel=1e-9, abs=1e-11), name
            else:
                assert np.array_equal(vars(one)[name], value), name
    assert ours.predict(X) == pytest.approx(theirs.predict(X), rel=1e-10)


def test_boosting_is_staged_for_one_row_too(same_search):
    model = ensemble.GradientBoostingClassifier(random_state=0)
    same_search(model, {"n_estimators": [1, 9]}, CX[:12], CY[:12] == 0, cv=KFold(12))


def test_a_constant_column_gets_no_slope_from_rounding(same_search):
    inputs, y = make_regression(9000, 3, noise=20, random_state=0)
    inputs, model = (
        np.column_stack([inputs, np.full(9000, 0.1)]),
        make_pipeline(StandardScaler(), Ridge()),
    )
    with warnings.catch_warnings(action="ignore"):
        same_search(model, {"ridge__alpha": [0, 1e4]}, inputs, y)


def test_a_target_far_from_zero_is_left_to_ridge(same_search):
    same_search(Ridge(), {"alpha": ALPHAS}, X, Y + 1.7e12)


def test_weights_may_write_to_the_distances(same_search):
    model = KNeighborsRegressor(weights=lambda far: np.exp(np.negative(far, out=far)))
    same_search(model, {"n_neighbors": [1, 2, 3, 5]}, X, Y)


def test_large_weights_make_no_column_constant(same_search):
    weights = {"sample_weight": np.linspace(1e11, 2e11, 240)}
    same_search(Ridge(), {"alpha": [1e11, 1e14]}, X + 2000, Y, keywords=weights)


@pytest.mark.filterwarnings("ignore:Parameter p is found")
@pytest.mark.parametrize(
    "model",
    [
        KNeighborsRegressor(metric="braycurtis", leaf_size=2),
        KNeighborsRegressor(metric=lambda a, b: ((a - b) ** 2).sum(), leaf_size=5),
        KNeighborsClassifier(p=1, metric_params={"p": 3}, algorithm="brute"),
    ],
)
def test_neighbors_whose_order_depends_on_the_query(same_search, model):
    inputs = np.random.default_rng(0).uniform(-0.3, 0.7, (240, 3))
    same_search(model, {"n_neighbors": [1, 2, 9]}, inputs, CY, cv=2)


def test_weights_may_go_by_rank(same_search):
    model = KNeighborsRegressor(weights=lambda far: 1 / np.ones_like(far).cumsum(axis=1))
    same_search(model, {"n_neighbors": [2, 4, 6, 8]}, X[:120].repeat(2, axis=0), Y, cv=2)


def test_lightgbm_rounds_that_add_no_tree_still_count(same_search):
    sampling = {"subsample": 0.55, "subsample_freq": 1, "min_child_samples": 45}
    model = LGBMRegressor(verbose=-1, n_jobs=1, **sampling)
    same_search(model, {"n_estimators": [2, 5, 14]}, X, Y, cv=3)
