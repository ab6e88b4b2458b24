"""SearchCV beside GridSearchCV, with the same arguments, and so the same cores, for both."""

import sys

import numpy as np
import pandas as pd
from measure import Row, print_table, race
from public_tables import FOLDER
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import make_classification, make_regression
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import Lasso, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from unseen import SearchCV


def telco():
    X = pd.read_csv(FOLDER / "telco.csv", na_values=" ").drop(columns="customerID").dropna()
    return X, X.pop("Churn")


def classes(rows, columns):
    return make_classification(rows, columns, n_informative=columns // 2, random_state=0)


def searches():
    numbers = make_regression(50_000, 50, noise=10, random_state=0)
    ridge, alphas = make_pipeline(StandardScaler(), Ridge()), np.logspace(-3, 3, 30)
    yield (
        "scaler and ridge, 30 alphas, 10 folds, 50,000 by 50",
        ridge,
        {"ridge__alpha": alphas},
        numbers,
        10,
    )
    ks = {"n_neighbors": range(1, 21)}
    yield "20 values of k, 20,000 by 20", KNeighborsClassifier(), ks, classes(20_000, 20), 5
    yield "20 values of k, 5,000 by 8", KNeighborsClassifier(), ks, classes(5_000, 8), 5
    boosting, rounds = HistGradientBoostingClassifier(random_state=0), range(20, 201, 20)
    yield (
        "10 values of boosting rounds, 5,000 by 20",
        boosting,
        {"max_iter": rounds},
        classes(5_000, 20),
        5,
    )
    forest, sizes = RandomForestClassifier(random_state=0), range(20, 101, 20)
    yield "5 forest sizes, 3,000 by 20", forest, {"n_estimators": sizes}, classes(3_000, 20), 5
    encode = make_column_transformer(
        (StandardScaler(), make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore"),
    )
    tree = make_pipeline(encode, DecisionTreeClassifier(random_state=0))
    depths = {
        "decisiontreeclassifier__max_depth": [3, 5, 7, 9],
        "decisiontreeclassifier__min_samples_leaf": [1, 10, 50],
    }
    yield "encoding and 12 settings of a tree, telco.csv", tree, depths, telco(), 5
    costs = {"C": [0.1, 1, 10], "gamma": ["scale", 0.01]}
    yield "6 settings of SVC, 150 by 4", SVC(), costs, classes(150, 4), 5
    yield "6 settings of SVC, 4,000 by 20", SVC(), costs, classes(4_000, 20), 5
    yield "6 alphas of Lasso, 50,000 by 50", Lasso(), {"alpha": alphas[::5]}, numbers, 5


def compare(work, estimator, grid, data, folds, jobs):
    ours, theirs = (
        kind(estimator, grid, cv=folds, n_jobs=jobs) for kind in (SearchCV, GridSearchCV)
    )
    seconds = race(lambda: ours.fit(*data), lambda: theirs.fit(*data), rounds=3)
    scores = [search.cv_results_["mean_test_score"] for search in (ours, theirs)]
    choice = "same" if ours.best_index_ == theirs.best_index_ else "ANOTHER"
    remark = f"{choice} choice; scores within {abs(scores[0] - scores[1]).max():.0e}"
    return Row(work, f"`n_jobs={jobs}`", *seconds, remark)


if __name__ == "__main__":
    wanted = sys.argv[1] if sys.argv[1:] else ""
    print_table(
        compare(*search, jobs) for search in searches() if wanted in search[0] for jobs in (None, 2)
    )
