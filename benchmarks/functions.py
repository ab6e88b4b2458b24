"""Each public function at three sizes, in one process, beside the lines that a user would write."""

import contextlib
import tempfile

from make_table import plain
from measure import Row, print_table, race
from peers import split_script, verb_script
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import unseen


def pairs(table):
    """By the name of the work, our way and the script's."""
    X, y = table.drop("id", "city", "y").to_numpy(), table["y"].to_numpy()
    search = (
        make_pipeline(StandardScaler(), LogisticRegression()),
        {"logisticregression__alpha": [10, 1, 0.1]},
    )
    study, fitted = unseen.run(table, "y", model="linear", folds=5), verb_script.fit(table)
    return {
        "`train_val_test_split`": (
            lambda: unseen.train_val_test_split(table, stratify=y),
            lambda: split_script.parts(table),
        ),
        "`Folds`": (
            lambda: [*unseen.Folds(5, stratify=True).split(X, y)],
            lambda: [*StratifiedKFold(5, shuffle=True).split(X, y)],
        ),
        "`SearchCV`": (
            lambda: unseen.SearchCV(*search).fit(X, y),
            lambda: GridSearchCV(*search).fit(X, y),
        ),
        "`score`": (
            lambda: unseen.score(table["x0"], table["x1"], "r2"),
            lambda: verb_script.score(table),
        ),
        "`audit`": (lambda: unseen.audit(table, "y"), lambda: verb_script.audit(table)),
        "`split`": (lambda: unseen.split(table, "y").train, lambda: split_script.parts(table)),
        "`split`, against a split and an audit": (
            lambda: unseen.split(table, "y").train,
            lambda: (split_script.parts(table), verb_script.audit(table)),
        ),
        "`run`": (
            lambda: unseen.run(table, "y", model="linear", folds=5),
            lambda: verb_script.evaluate(*verb_script.fit(table)),
        ),
        "`select`": (lambda: study.select("linear"), lambda: verb_script.fit(table)),
        "`evaluate`": (study.evaluate, lambda: verb_script.evaluate(*fitted)),
        "`predict`": (lambda: study.predict(table), lambda: verb_script.predict(fitted[0], table)),
        "`report`": (lambda: study.report("report.html"), lambda: verb_script.report(*fitted)),
    }


def rows():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for count in (500, 20_000, 200_000):
            for work, ways in pairs(plain(count)).items():
                yield Row(f"{work}, {count:,} rows", "a script", *race(*ways))


if __name__ == "__main__":
    print_table(rows())
