import numpy as np
import polars as pl
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import BaggingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import TargetEncoder

import unseen
from unseen.models.preparing import Encode

SEEN = []


class Spy(ClassifierMixin, TransformerMixin, BaseEstimator):
    """Notes the first column of all that it is given, beside that of the rows it was fitted on."""

    def __init__(self, n_jobs=None):
        self.n_jobs = n_jobs

    def fit(self, X, y):
        self.classes_, self.fitted_on_ = np.unique(y), set(X[:, 0])
        SEEN.append(("fit", self.fitted_on_, self.n_jobs))
        return self

    def transform(self, X):
        SEEN.append(("transform", self.fitted_on_, set(X[:, 0])))
        return X

    def predict_proba(self, X):
        SEEN.append(("predict", self.fitted_on_, set(X[:, 0])))
        return np.column_stack([1 - X[:, 0] % 7 / 7, X[:, 0] % 7 / 7])

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


@pytest.fixture
def visits():
    """Patients with an outcome each, which nothing else foretells."""
    SEEN.clear()
    random, patient = np.random.default_rng(0), np.tile(np.arange(150), 6)
    return pl.DataFrame(
        {
            "row": np.arange(900.0),
            "patient": patient,
            "ward": [f"w{each}" for each in patient],
            "y": (random.random(150) < 0.35)[patient].astype(int),
        }
    )


@pytest.mark.parametrize(
    "design", [{}, {"group": "patient"}, {"time": "row"}, {"balance": "train"}]
)
@pytest.mark.parametrize("folds", [None, 3])
def test_no_test_row_reaches_any_step_of_any_search(visits, design, folds):
    study = unseen.split(visits, "y", feature="row", folds=folds, **design)
    model = make_pipeline(Spy(), CalibratedClassifierCV(Spy(), cv=2))
    study.select(model, nested=True, threshold="tune")
    met = set().union(*(rows for _, *sets in SEEN for rows in sets if isinstance(rows, set)))
    assert {step for step, *_ in SEEN} == {"fit", "transform", "predict"}
    assert met >= set(study.train["row"])
    assert not met & set(study.test_inputs["row"])


@pytest.mark.parametrize(
    ("design", "feature"), [({"group": "patient"}, "patient"), ({"balance": "train"}, "row")]
)
def test_calibration_keeps_groups_and_repeats_together(visits, design, feature):
    study = unseen.split(visits, "y", feature=feature, **design)
    study.select(CalibratedClassifierCV(Spy(), cv=3, ensemble=False))
    # With its own rows, the last model of each fit is asked for the training score.
    inner = [(a, b) for step, a, b in SEEN if step == "predict" and not a >= b]
    assert len(inner) > 10
    assert not any(a & b for a, b in inner)
    assert study.model[-1].cv == 3
    clone(study.model).fit(visits.head(200), visits["y"].head(200))


def test_inner_folds_in_time_are_periods(visits):
    unseen.split(visits, "y", feature="row", time="row").select(CalibratedClassifierCV(Spy(), cv=4))
    asked = [rows for step, _, rows in SEEN if step == "predict"]
    assert all(max(rows) - min(rows) == len(rows) - 1 for rows in asked)


def test_nested_folds_keep_groups_together(visits):
    unseen.split(visits, "y", feature="patient", group="patient", folds=3).select(
        Spy(), nested=True
    )
    assert sum(step == "fit" for step, *_ in SEEN) > 3 + 3 * 5
    assert all(a == b or not a & b for step, a, b in SEEN if step == "predict")


def test_an_estimator_within_a_resampler_keeps_its_own_folds(visits):
    model = BaggingClassifier(
        CalibratedClassifierCV(LogisticRegression()), 2, max_samples=0.5, bootstrap=False
    )
    study = unseen.split(visits, "y", feature="row", group="patient").select(model)
    assert study.winner.status == "ok"


@pytest.mark.parametrize("own", [False, True])
def test_target_encoding_learns_nothing_from_a_rows_own_group(visits, own):
    encode = make_column_transformer((TargetEncoder(), ["ward"]))
    model = make_pipeline(encode, LogisticRegression()) if own else "linear"
    for group, is_trusted in (("patient", False), (None, True)):
        study = unseen.split(visits, "y", feature="ward", group=group, no_infer=True).select(model)
        slope = (study.model[-1][-1] if own else study.model[-1]).coef_[0, -1]
        assert (slope > 1) == is_trusted


@pytest.mark.parametrize("target", ["number", "class"])
def test_the_effects_of_many_categories_are_scikit_learns(target):
    random = np.random.default_rng(0)
    shop = random.permutation(np.repeat(np.arange(100), 6))
    y = random.normal(size=100)[shop] + random.normal(size=600)
    y = y if target == "number" else (y > 0).astype(int)
    X, fold = pl.DataFrame({"shop": [f"s{each}" for each in shop]}), np.arange(600) % 5
    folds = [(np.flatnonzero(fold != at), np.flatnonzero(fold == at)) for at in range(5)]
    ours, theirs = Encode(target=target), TargetEncoder(smooth=5, cv=folds)
    means = np.array([y[rows].mean() for rows, _ in folds])[fold]
    assert ours.fit_transform(X, y)[:, -1] * y.std() == pytest.approx(
        theirs.fit_transform(X, y)[:, 0] - means
    )
    assert ours.transform(X)[:, -1] * y.std() == pytest.approx(theirs.transform(X)[:, 0] - y.mean())


def test_a_category_among_hundreds_is_learned():
    random = np.random.default_rng(0)
    shop = random.integers(0, 400, 4000)
    y = random.normal(size=400)[shop] + random.normal(0, 0.3, 4000)
    table = pl.DataFrame({"shop": [f"s{each}" for each in shop], "y": y})
    for model in ("linear", "tree"):
        assert unseen.split(table, "y").select(model).winner.validation.value > 0.8


def test_one_freak_row_does_not_wreck_a_linear_model():
    random = np.random.default_rng(0)
    X = random.normal(size=(400, 30))
    table = pl.DataFrame(X).with_columns(y=X.sum(axis=1) + random.normal(0, 3, 400))
    study = unseen.split(table, "y", folds=5).select("linear")
    assert abs(study.predict(table.head(1).with_columns(column_0=1000.0))["prediction"][0]) < 30


def test_data_that_is_linear_in_its_tails_is_not_clipped():
    x = np.random.default_rng(0).lognormal(0, 1.5, 400)
    study = unseen.run(pl.DataFrame({"x": x, "y": 2 * x}), "y", model="linear")
    assert study.predict(pl.DataFrame({"x": [1e4]}))["prediction"][0] == pytest.approx(
        2e4, rel=1e-3
    )


def test_an_estimators_own_jobs_do_not_multiply_the_workers(visits):
    unseen.split(visits, "y", feature="row").select(Spy(n_jobs=-1))
    assert {jobs for step, _, jobs in SEEN if step == "fit"} == {1}
