"""What a user would write in place of `unseen run FILE --target COLUMN` on mixed columns.

Usage: skrub_script.py FILE COLUMN JOBS
"""

import sys

import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from skrub import TableVectorizer

X = pd.read_csv(sys.argv[1])
y = X.pop(sys.argv[2])
classify = y.nunique() == 2
X, X_test, y, y_test = train_test_split(
    X, y, test_size=0.2, stratify=y if classify else None, random_state=0
)
linear = LogisticRegression(max_iter=300) if classify else Ridge()
boosting = HistGradientBoostingClassifier() if classify else HistGradientBoostingRegressor()
grid = [
    {
        "fill": [make_pipeline(SimpleImputer(), StandardScaler())],
        "model": [linear],
        "model__alpha": [0.001, 0.01, 0.1, 1, 10, 100],
    },
    {"model": [boosting], "model__learning_rate": [0.05, 0.1], "model__max_leaf_nodes": [15, 31]},
]
pipeline = Pipeline([("encode", TableVectorizer()), ("fill", "passthrough"), ("model", linear)])
scoring = "roc_auc" if classify else "r2"
search = GridSearchCV(pipeline, grid, scoring=scoring, cv=5, n_jobs=int(sys.argv[3]))
print(search.fit(X, y).score(X_test, y_test))
