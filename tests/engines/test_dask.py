import os
from collections import UserList
from pathlib import Path

import joblib
import numpy as np
import pytest
from dask.distributed import Client, LocalCluster
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

import unseen

pytestmark = pytest.mark.xdist_group("dask")


@pytest.fixture(scope="module")
def client():
    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **settings) as cluster, Client(cluster) as connected:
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
