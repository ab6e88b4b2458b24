import os
from collections import UserList
from pathlib import Path

import joblib
import numpy as np
import pytest
from dask.distributed import Client, LocalCluster, get_worker
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso, Ridge
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

import unseen

pytestmark = pytest.mark.xdist_group("dask")


@pytest.fixture(scope="module")
def client():
    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(n_workers=2, resources={"licence": 1}, **settings) as cluster,
        Client(cluster) as connected,
    ):
        yield connected


def test_a_study_has_the_results_of_one_core(client, houses):
    def results(**options):
        study = unseen.split(houses, "price", group="street", folds=3)
        return study.select(["linear", "forest", "boosting"], **options).status()["candidates"]

    with joblib.parallel_config("dask"):
        spread = results()
    assert spread == results(jobs=1)


def test_the_data_is_sent_once(client):
    class Counted(UserList):
        def __reduce_ex__(self, protocol):
            sent.append(len(self))
            return np.array, (self.data,)

    sent, X = [], np.random.default_rng(0).normal(size=(300, 4))
    search = unseen.SearchCV(make_pipeline(StandardScaler(), SVR()), {"svr__C": [1, 2, 4]})
    expected = search.fit(X, X[:, 0]).cv_results_["mean_test_score"]
    with joblib.parallel_config("dask"):
        found = search.fit(Counted(X.tolist()), X[:, 0]).cv_results_["mean_test_score"]
    assert (found.tolist(), sent) == (expected.tolist(), [300])


@pytest.mark.filterwarnings("ignore:`apply_async` is deprecated")  # By joblib 1.5, of itself.
def test_a_search_can_run_inside_a_task(client):
    X = np.random.default_rng(0).normal(size=(60, 4))
    search = unseen.SearchCV(SVR(), {"C": [1, 2]}, cv=2)
    with joblib.parallel_config("dask"):
        spread = cross_val_score(search, X, X[:, 0], n_jobs=-1)
    assert spread.tolist() == cross_val_score(search, X, X[:, 0]).tolist()


def test_the_back_ends_options_and_the_warning_filters_reach_the_fits(client):
    def free_licences(model, X, y):
        return get_worker().state.available_resources["licence"]

    X = np.random.default_rng(0).normal(size=(60, 4))
    search = unseen.SearchCV(Lasso(1e-3, tol=1e-9), {}, error_score="raise", refit=False)
    with joblib.parallel_config("dask", resources={"licence": 1}):
        assert search.set_params(scoring=free_licences).fit(X, X[:, 0]).best_score_ == 0
        with pytest.raises(ConvergenceWarning):
            search.set_params(estimator__max_iter=1).fit(X, X.sum(axis=1))


def test_a_killed_worker_changes_nothing(client, houses):
    marker, driver = Path("killed").absolute(), os.getpid()

    class Dying(Ridge):
        def fit(self, X, y):
            if os.getpid() != driver and self.alpha == 10 and not marker.exists():
                marker.touch()
                os._exit(1)
            return super().fit(X, y)

    def scores():
        study = unseen.split(houses, "price", folds=3).select(
            (Dying(), {"alpha": [1, 10, 100]}), jobs=1
        )
        return [each.validation for each in study.candidates]

    with joblib.parallel_config("dask"):
        spread = scores()
    assert marker.exists() and spread == scores()
