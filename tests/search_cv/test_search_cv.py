"""SearchCV beside GridSearchCV: whatever the arguments, the same results."""

import pickle
import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin, clone
from sklearn.callback import FitCallback
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification, make_regression
from sklearn.decomposition import PCA
from sklearn.exceptions import FitFailedWarning
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_val_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler, TargetEncoder
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import check_estimator
from xgboost import XGBRegressor

from unseen import Folds, SearchCV

X, Y = make_regression(120, 6, noise=30, random_state=0)
CX, CY = make_classification(120, 6, random_state=0)
WEIGHTS, GROUPS = np.random.default_rng(0).uniform(0.1, 3, 120), np.arange(120) % 10
FRAME = pd.DataFrame({"kind": np.array(list("abcd"))[GROUPS % 4], "size": X[:, 0]})
ALPHAS, DEPTHS = {"alpha": [0.1, 10, 1000]}, {"max_depth": [1, 3, None]}
SCALED = Pipeline([("scale", StandardScaler()), ("model", Ridge())])
IN_PIPELINE = {"model__alpha": [0.1, 10, 1000]}
TREE = DecisionTreeClassifier(random_state=0)
FITS = []


class Counted(TransformerMixin, BaseEstimator):
    def __init__(self, name="", shift=0):
        self.name, self.shift = name, shift

    def fit(self, X, y=None):
        FITS.append(self.name)
        return self

    def transform(self, X):
        return X + self.shift


class Scribbler(RegressorMixin, BaseEstimator):
    """Writes to all that it is given."""

    def __init__(self, factor=1):
        self.factor = factor

    def fit(self, X, y):
        self.slopes_ = np.linalg.lstsq(X, y)[0]
        X *= 2
        y += 1
        return self

    def predict(self, X):
        X *= self.factor
        return X @ self.slopes_


class ColumnScribbler(Scribbler):
    def predict(self, X):
        return super().predict(X)[:, None]


@dataclass
class Cost:
    price: float

    def __call__(self, truth, said):
        return -self.price * abs(truth - said).mean()


def by_steps(pipeline, X, y):
    return pipeline.score(X, y) - abs(pipeline["model"].coef_).sum() / 1000


CASES = {
    "bare": (Lasso(), ALPHAS, (X, Y), {}),
    "lists": (Ridge(), ALPHAS, (X.tolist(), Y.tolist()), {}),
    "polars": (SCALED, IN_PIPELINE, (pl.DataFrame(X), pl.Series(Y)), {}),
    "sparse": (Ridge(), ALPHAS, (sparse.coo_array(X), Y), {}),
    "ties": (TREE, {"max_depth": [None, 30, 40]}, (CX, CY), {}),
    "text labels": (TREE, DEPTHS, (CX, pd.Series(CY).map({0: "no", 1: "yes"})), {}),
    "no target": (KMeans(n_init=1, random_state=0), {"n_clusters": [2, 3]}, (X,), {}),
    "kernel": (SVC(kernel="precomputed"), {"C": [0.01, 1]}, (CX @ CX.T, CY), {}),
    "no settings": (SCALED, {}, (X, Y), {}),
    "masks": (Ridge(), ALPHAS, (X, Y), {"cv": [(GROUPS < 7, GROUPS >= 7)]}),
    "our folds": (SCALED, IN_PIPELINE, (X, Y), {"cv": Folds(4, groups=GROUPS, repeats=2)}),
    "two workers": (
        SCALED,
        IN_PIPELINE | {"scale__with_std": [True, False]},
        (X, Y),
        {"n_jobs": 2},
    ),
    "writes to its input": (
        make_pipeline(StandardScaler(copy=False), Scribbler()),
        {"scribbler__factor": [2, 1, 3], "standardscaler__with_std": [True, False]},
        (X * 3, Y),
        # GridSearchCV would score the training rows as the estimator left them.
        {"refit": False, "return_train_score": False},
    ),
    "writes, and predicts a column": (
        ColumnScribbler(),
        {"factor": [2, 3]},
        (X, Y),
        {"refit": False, "return_train_score": False},
    ),
    "an unhashable metric": (Ridge(), ALPHAS, (X, Y), {"scoring": make_scorer(Cost(2))}),
    "several scorers": (
        KNeighborsClassifier(),
        {"n_neighbors": [1, 4, 9]},
        (CX, CY),
        {
            "scoring": {"auc": "roc_auc", "f1": make_scorer(f1_score, pos_label=0)},
            "refit": "f1",
        },
    ),
    "a scorer that looks inside": (SCALED, IN_PIPELINE, (X, Y), {"scoring": by_steps}),
    "a function of several scores": (
        Ridge(),
        ALPHAS,
        (X, Y),
        {"scoring": lambda model, X, y: {"a": model.score(X, y), "b": 1}, "refit": "a"},
    ),
    "a rule of choice": (Ridge(), ALPHAS, (X, Y), {"refit": lambda results: 2}),
    "steps as settings": (
        Pipeline([("scale", StandardScaler()), ("reduce", None), ("model", Ridge())]),
        [
            {"reduce": [PCA(), "passthrough"], "model": [DecisionTreeRegressor(random_state=0)]},
            {"reduce": [SelectKBest(f_regression)], "reduce__k": [2, 4], **IN_PIPELINE},
        ],
        (X, Y),
        {"n_jobs": 2, "scoring": "neg_mean_absolute_error"},
    ),
    "a target encoder": (
        make_pipeline(
            make_column_transformer(
                (TargetEncoder(cv=KFold(3)), ["kind"]), remainder="passthrough"
            ),
            SCALED,
        ),
        {"pipeline__model__alpha": [1, 100]},
        (FRAME, Y),
        {"scoring": "neg_root_mean_squared_error"},
    ),
    "texts": (
        make_pipeline(CountVectorizer(), MultinomialNB()),
        {"multinomialnb__alpha": [0.1, 1], "countvectorizer__binary": [True, False]},
        ([f"word{at % 7} word{label}" for at, label in enumerate(CY)], CY),
        {"scoring": "neg_log_loss"},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_results_are_grid_searchs(case, same_search):
    estimator, grid, data, options = CASES[case]
    same_search(estimator, grid, *data, **options)


@pytest.mark.parametrize(
    ("estimator", "grid", "keywords"),
    [
        (Ridge(), ALPHAS, {"sample_weight": WEIGHTS}),
        (Lasso(), ALPHAS, {"sample_weight": list(WEIGHTS), "check_input": True}),
        (SCALED, IN_PIPELINE, {"model__sample_weight": WEIGHTS}),
        (SCALED, IN_PIPELINE, {"scale__sample_weight": WEIGHTS}),
    ],
)
def test_keywords_reach_their_steps(estimator, grid, keywords, same_search):
    same_search(estimator, grid, X, Y, cv=GroupKFold(3), keywords=keywords | {"groups": GROUPS})


@pytest.mark.parametrize("in_pipeline", [False, True])
def test_metadata_is_routed(in_pipeline, same_search):
    with sklearn.config_context(enable_metadata_routing=True):
        ridge = Ridge().set_fit_request(sample_weight="fitting")
        scale = StandardScaler().set_fit_request(sample_weight=True)
        same_search(
            Pipeline([("scale", scale), ("model", ridge)]) if in_pipeline else ridge,
            IN_PIPELINE if in_pipeline else ALPHAS,
            X,
            Y,
            cv=Folds(3),
            scoring=sklearn.metrics.get_scorer("r2").set_score_request(sample_weight=True),
            keywords={"fitting": WEIGHTS**2, "sample_weight": WEIGHTS, "groups": GROUPS},
        )


def test_failures_are_scikit_learns(same_search):
    grid = {"model__alpha": [-1, 1, 10]}
    with pytest.warns(FitFailedWarning, match="5 fits failed"), pytest.warns(match="non-finite"):
        SearchCV(SCALED, grid).fit(X, Y)
    with pytest.raises(ValueError, match="'alpha' parameter"):
        SearchCV(SCALED, grid, error_score="raise").fit(X, Y)
    with pytest.raises(ValueError, match="All the 15 fits failed"):
        SearchCV(SCALED, grid).fit(np.where(X > 1, np.nan, X), Y)
    with pytest.raises(ValueError, match="Invalid parameter 'alfa'"):
        SearchCV(SCALED, {"model__alfa": [1]}).fit(X, Y)
    rare = FRAME.assign(kind=["z", *FRAME["kind"][1:]])
    encoded = make_pipeline(make_column_transformer((OneHotEncoder(), ["kind"])), Ridge())
    with warnings.catch_warnings(action="ignore"):
        same_search(SCALED, grid, X, Y, error_score=-7)
        same_search(SCALED, grid, X, Y, scoring=["r2", "neg_mean_squared_error"], refit=False)
        same_search(encoded, {"ridge__alpha": [1, 2]}, rare, Y, error_score=-7)
        same_search(Ridge(), ALPHAS, X, np.where(np.arange(120) < 24, 1, Y))


def test_an_unchanged_step_is_fitted_once_for_each_fold():
    FITS.clear()
    steps = make_pipeline(Counted("first"), Counted("second"), Lasso())
    grid = {"counted-2__shift": [0, 1], "lasso__alpha": [1, 2, 3]}
    SearchCV(steps, grid, cv=4, refit=False).fit(X, Y)
    assert (FITS.count("first"), FITS.count("second")) == (4, 8)


def test_it_is_an_estimator_like_any_other(capsys):
    search = SearchCV(SCALED, IN_PIPELINE, verbose=2).fit(
        pd.DataFrame(X, columns=list("abcdef")), Y
    )
    assert len(capsys.readouterr().out.splitlines()) == 16
    assert list(pickle.loads(pickle.dumps(search)).feature_names_in_) == list("abcdef")
    nested = [cross_val_score(kind(Ridge(), ALPHAS), X, Y) for kind in (SearchCV, GridSearchCV)]
    assert nested[0] == pytest.approx(nested[1], abs=1e-12)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("estimator", "grid"),
    [
        (Ridge(), {"alpha": [0.1, 1]}),
        (LogisticRegression(), {"tol": [0.1, 0.001]}),
        (make_pipeline(StandardScaler(), Ridge()), {"ridge__alpha": [0.1, 1]}),
    ],
)
def test_it_passes_each_estimator_check_that_grid_search_passes(estimator, grid):
    ours, theirs = (
        {
            each["check_name"]
            for each in check_estimator(
                kind(estimator, grid, cv=2, error_score="raise"), on_fail=None
            )
            if each["status"] == "passed"
        }
        for kind in (SearchCV, GridSearchCV)
    )
    assert len(theirs) > 30
    assert theirs - ours == set()


def test_a_named_score_needs_a_classifiers_classes():
    class Classless(ClassifierMixin, Counted):
        def predict(self, X):
            return np.zeros(len(X), int)

    with pytest.raises(AttributeError, match="classes_"):
        SearchCV(Classless(), {}, scoring="accuracy", error_score="raise").fit(CX, CY)


def test_a_kernel_must_be_square_for_any_candidate_that_takes_one():
    with pytest.raises(ValueError, match="should be a square kernel"):
        SearchCV(SVC(), {"kernel": ["linear", "precomputed"]}).fit(CX, CY)


def test_the_refit_has_the_seed_that_was_searched_with():
    seeds = set()
    for kind in (SearchCV, GridSearchCV):
        model = XGBRegressor(n_estimators=1, n_jobs=1, random_state=np.random.RandomState(0))
        seeds.add(kind(model, {}, cv=2).fit(X, Y).best_estimator_.random_state)
    assert len(seeds) == 1


class Converting(Counted):
    def __init__(self, shift=0.0):
        self.name, self.shift = "", float(shift)

    def transform(self, X):
        return abs(X + self.shift)


class Deriving(Converting):
    def __init__(self, shift=0):
        self.name, self.shift, self.doubled = "", shift, 2 * shift

    def transform(self, X):
        return abs(X + self.doubled)


class Uncopied(Converting):
    def __sklearn_clone__(self):
        return self


@pytest.mark.parametrize("kind", [Converting, Deriving, Uncopied])
def test_a_setting_is_set_on_a_clone_and_not_cloned_again(same_search, kind):
    same_search(Pipeline([("step", kind()), ("model", Ridge())]), {"step__shift": [1, 3]}, X, Y)


def test_the_callbacks_of_a_pipeline_see_every_fit():
    class Watching(FitCallback):
        def setup(self, estimator, context):
            watched.append(type(estimator))

        def teardown(self, estimator, context): ...

        on_fit_task_begin = on_fit_task_end = teardown

    watched = []
    SearchCV(clone(SCALED).set_callbacks(Watching()), IN_PIPELINE).fit(X, Y)
    assert watched == [Pipeline] * 16


def test_a_subclass_is_given_all_that_grid_search_records():
    class Sized(SearchCV):
        def _format_results(self, settings, folds, out, more=None):
            self.sizes_ = [each["n_test_samples"] for each in out]
            return super()._format_results(settings, folds, out, more)

    assert Sized(Ridge(), ALPHAS).fit(X, Y).sizes_ == [24] * 15


def test_a_last_step_is_given_a_missing_target(same_search):
    class Clusters(KMeans):
        def fit(self, X, y):
            return super().fit(X)

    model = make_pipeline(StandardScaler(), Clusters(n_init=1, random_state=0))
    same_search(model, {"clusters__n_clusters": [2, 3]}, X)
