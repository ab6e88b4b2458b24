import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn
from scipy import sparse
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_validate

from unseen import Folds, train_val_test_split

X = np.random.default_rng(0).normal(size=(60, 2))
Y, GROUPS = np.arange(60) % 2, np.arange(60) // 5


def test_each_array_keeps_its_kind_and_stays_aligned():
    rows = np.arange(60)
    given = [rows, list(rows), pd.Series(rows, index=rows + 7), pl.DataFrame({"a": rows})]
    given += [pa.table({"a": rows}), sparse.csr_matrix(rows[:, None])]
    tests = train_val_test_split(*given, stratify=pd.Series(Y).astype("category"))[2::3]
    assert [type(test) for test in tests] == [type(array) for array in given]
    assert list(tests[2].index) == list(tests[0] + 7)
    for column in (tests[1], tests[3]["a"], tests[4]["a"].to_numpy(), tests[5].toarray()[:, 0]):
        assert list(column) == list(tests[0])


def test_parts_are_shuffled_unless_by_time():
    rows = np.arange(2000)
    assert abs(np.corrcoef(train_val_test_split(rows)[0], np.arange(1600))[0, 1]) < 0.1
    assert list(train_val_test_split(rows, time=-rows)[2]) == list(range(199, -1, -1))


@pytest.mark.parametrize("routing", [False, True])
def test_groups_that_scikit_learn_passes_are_respected(routing):
    passed = {"params": {"groups": GROUPS}} if routing else {"groups": GROUPS}
    with sklearn.config_context(enable_metadata_routing=routing):
        cv = Folds(3, stratify=True)
        found = cross_validate(LogisticRegression(), X, Y, cv=cv, return_indices=True, **passed)
    for train, test in zip(*found["indices"].values(), strict=True):
        assert not set(GROUPS[train]) & set(GROUPS[test])


def test_folds_serve_as_cv_anywhere():
    cv = Folds(3, stratify=Y, groups=GROUPS, repeats=2)
    assert GridSearchCV(LogisticRegression(), {"tol": [0.1, 0.01]}, cv=cv).fit(X, Y).n_splits_ == 6
    assert len(cross_val_predict(LogisticRegression(), X, Y, cv=Folds(4))) == 60
    assert RidgeCV([1, 2], cv=Folds(3, time=np.arange(60))).fit(X, Y).alpha_ in (1, 2)


def test_repeats_differ():
    held_out = [tuple(rows) for _, rows in Folds(2, repeats=3).split(X)]
    assert len(set(held_out)) == 6


def test_leave_one_row_or_group_out():
    cv = Folds("leave-one-out")
    assert sorted(list(rows) for _, rows in cv.split(X)) == [[row] for row in range(60)]
    by_group = sorted(list(GROUPS[rows]) for _, rows in cv.split(X, groups=GROUPS))
    assert by_group == [[group] * 5 for group in range(12)]
    assert (cv.get_n_splits(X), cv.get_n_splits(X, groups=GROUPS)) == (60, 12)
