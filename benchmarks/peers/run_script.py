"""What a user would write in place of `unseen run FILE --target y`, with the same models."""

import sys

import joblib
import numpy as np
import polars as pl
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, PredefinedSplit, train_test_split
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

table = pl.read_csv(sys.argv[1])
X, y, small = table.drop("y"), table["y"].to_numpy(), len(table) < 20_000
X, X_test, y, y_test = train_test_split(
    X, y, test_size=0.2 if small else 0.1, stratify=y, random_state=0
)
prepare = make_column_transformer(
    (OneHotEncoder(handle_unknown="ignore"), ["city"]),
    remainder=make_pipeline(SimpleImputer(strategy="median"), StandardScaler()),
)
forest = RandomForestClassifier(min_samples_leaf=1 if len(y) < 5_000 else 2)
boosting = HistGradientBoostingClassifier(early_stopping=False, max_features=0.5)
rounds = np.array([25, 50, 100]) * (1 if len(y) < 10_000 else 3)
grid = [
    {"model": [forest]},
    {"model": [boosting], "model__max_leaf_nodes": [6], "model__max_iter": 2 * rounds},
    {"model": [boosting], "model__max_leaf_nodes": [31], "model__max_iter": rounds},
    {"model": [DecisionTreeClassifier(min_samples_leaf=5)], "model__max_depth": [2, 4, 8, 16]},
    {"model": [LogisticRegression()], "model__alpha": [10, 1, 0.1]},
]
folds = 5 if small else PredefinedSplit(np.where(np.arange(len(y)) % 9, -1, 0))
pipeline = Pipeline([("prepare", prepare), ("model", "passthrough")])
search = GridSearchCV(
    pipeline, grid, scoring="roc_auc", cv=folds, n_jobs=2, return_train_score=True
)
search.fit(X, y)
print(roc_auc_score(y_test, search.predict_proba(X_test)[:, 1]))
joblib.dump(search.best_estimator_, "model.joblib")
