"""What a user would write in place of a verb: verb_script.py VERB FILE [tree].

`fit` stands for `run` with one model, and leaves the files that the later verbs read.
"""

import sys

import numpy as np
import polars as pl


def interval(metric, truth, said):
    from scipy.stats import bootstrap

    found = bootstrap(
        (truth, said), metric, paired=True, vectorized=False, n_resamples=200, method="percentile"
    )
    return metric(truth, said), found.confidence_interval


def fit(table, kind="linear"):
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
    model, grid = LogisticRegression(max_iter=300), {"logisticregression__alpha": [10, 1, 0.1]}
    if kind == "tree":
        model, grid = DecisionTreeClassifier(), {"decisiontreeclassifier__max_depth": [2, 4, 8, 16]}
    search = GridSearchCV(make_pipeline(prepare, model), grid, n_jobs=2, return_train_score=True)
    search.fit(train.drop("y"), train["y"]).score(test.drop("y"), test["y"])
    return search.best_estimator_, test


def audit(table):
    from scipy.stats import ks_2samp

    numbers = table.select(pl.selectors.numeric())
    return (
        table.is_duplicated().sum(),
        [column.n_unique() for column in table],
        [np.corrcoef(column, table["y"])[0, 1] for column in numbers],
        [ks_2samp(column[::2], column[1::2]).pvalue for column in numbers],
    )


def score(table):
    from sklearn.metrics import r2_score

    return interval(r2_score, table["x0"].to_numpy(), table["x1"].to_numpy())


def predict(model, rows):
    return rows.with_columns(probability=model.predict_proba(rows.drop("y"))[:, 1])


def evaluate(model, test):
    from sklearn.metrics import roc_auc_score

    return interval(roc_auc_score, *predict(model, test)["y", "probability"].to_numpy().T)


def report(model, test):
    from matplotlib import pyplot
    from sklearn import calibration, metrics

    odds = predict(model, test)["probability"]
    for kind in (
        metrics.RocCurveDisplay,
        metrics.PrecisionRecallDisplay,
        calibration.CalibrationDisplay,
    ):
        kind.from_predictions(test["y"], odds).figure_.savefig(f"{kind.__name__}.svg")
    pyplot.close("all")


def main(verb, path, *kind):
    if verb in ("audit", "score"):
        print(globals()[verb](pl.read_csv(path)))
        return
    import joblib

    if verb == "fit":
        model, test = fit(pl.read_csv(path), *kind)
        joblib.dump(model, "model.joblib")
        test.write_csv("test.csv")
    elif verb == "predict":
        predict(joblib.load("model.joblib"), pl.read_csv(path)).write_csv("out.csv")
    else:
        print(globals()[verb](joblib.load("model.joblib"), pl.read_csv("test.csv")))


if __name__ == "__main__":
    main(*sys.argv[1:])
