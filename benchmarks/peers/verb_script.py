"""What a user would write in place of a verb: verb_script.py VERB FILE [tree].

`fit` stands for `run` with one model, and leaves the files that the later verbs read.
"""

import sys

import numpy as np
import polars as pl

verb, table = sys.argv[1], pl.read_csv(sys.argv[2])


def interval(metric, truth, said):
    from scipy.stats import bootstrap

    found = bootstrap(
        (truth, said), metric, paired=True, vectorized=False, n_resamples=200, method="percentile"
    )
    print(metric(truth, said), found.confidence_interval)


def fit():
    import joblib
    from sklearn.compose import make_column_transformer
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GridSearchCV, train_test_split
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler
    from sklearn.tree import DecisionTreeClassifier

    train, test = train_test_split(table, test_size=0.2, stratify=table["y"], random_state=0)
    encoders = [
        (TfidfVectorizer(max_features=300), name)
        if name == "text"
        else (OneHotEncoder(handle_unknown="ignore"), [name])
        for name in table.drop("y").select(pl.selectors.string()).columns
    ]
    prepare = make_column_transformer(*encoders, remainder=StandardScaler())
    model, grid = LogisticRegression(max_iter=300), {"logisticregression__C": [0.1, 1, 10]}
    if "tree" in sys.argv[3:]:
        model, grid = DecisionTreeClassifier(), {"decisiontreeclassifier__max_depth": [2, 4, 8, 16]}
    search = GridSearchCV(
        make_pipeline(prepare, model),
        grid,
        n_jobs=2,
        return_train_score=True,
    )
    print(search.fit(train.drop("y"), train["y"]).score(test.drop("y"), test["y"]))
    joblib.dump(search.best_estimator_, "model.joblib")
    test.write_csv("test.csv")


def audit():
    from scipy.stats import ks_2samp

    numbers = table.select(pl.selectors.numeric())
    print(table.is_duplicated().sum(), [column.n_unique() for column in table])
    print([np.corrcoef(column, table["y"])[0, 1] for column in numbers])
    print([ks_2samp(column[::2], column[1::2]).pvalue for column in numbers])


def score():
    from sklearn.metrics import r2_score

    interval(r2_score, table["x0"].to_numpy(), table["x1"].to_numpy())


def predicted(rows):
    import joblib

    return joblib.load("model.joblib").predict_proba(rows.drop("y"))[:, 1]


def evaluate():
    from sklearn.metrics import roc_auc_score

    test = pl.read_csv("test.csv")
    interval(roc_auc_score, test["y"].to_numpy(), predicted(test))


def predict():
    table.with_columns(probability=predicted(table)).write_csv("out.csv")


def report():
    from sklearn import calibration, metrics

    test = pl.read_csv("test.csv")
    odds = predicted(test)
    for kind in (
        metrics.RocCurveDisplay,
        metrics.PrecisionRecallDisplay,
        calibration.CalibrationDisplay,
    ):
        kind.from_predictions(test["y"], odds).figure_.savefig(f"{kind.__name__}.svg")


globals()[verb]()
