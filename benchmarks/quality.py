"""The test score of `run`'s winner, beside scikit-learn's default boosting and forest.

All three are fitted on the same rows and scored on the same test rows.
"""

import sys
import tempfile

import numpy as np
from public_tables import FOLDER, TABLES
from sklearn import ensemble
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.multioutput import MultiOutputClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import unseen


def default(family, task):
    encoder = OneHotEncoder(handle_unknown="ignore", max_categories=64, sparse_output=False)
    encode = make_column_transformer(
        ("passthrough", make_column_selector(dtype_include="number")), remainder=encoder
    )
    kind = "Regressor" if task == "regression" else "Classifier"
    model = getattr(ensemble, family + kind)()
    if task == "multilabel":
        model = MultiOutputClassifier(model)
    return make_pipeline(encode, model)


def scores(name, seed):
    with tempfile.TemporaryDirectory() as folder:
        study = unseen.run(FOLDER / f"{name}.csv", **TABLES[name], seed=seed, out=f"{folder}/study")
        metric, ours = next(iter(study.test.items()))
        winner, found = study.winner.name, [ours.value]
        for family in ("HistGradientBoosting", "RandomForest"):
            study.select(default(family, study.task), metric=metric)
            found.append(study.evaluate(again="a benchmark's peer")[metric].value)
    return metric, winner, found


if __name__ == "__main__":
    seeds = range(int(sys.argv[1]) if sys.argv[1:] else 1)
    print("| table | metric | winner | unseen | boosting | forest |\n|---|---|---|---|---|---|")
    means = []
    for name in TABLES:
        metrics, winners, found = zip(*(scores(name, seed) for seed in seeds), strict=True)
        means.append(np.mean(found, axis=0))
        cells = [name, metrics[0], ", ".join(sorted({*winners})), *(f"{s:.3f}" for s in means[-1])]
        print("|", " | ".join(cells), "|", flush=True)
    print("| mean | | |", " | ".join(f"{s:.3f}" for s in np.mean(means, axis=0)), "|")
    leads = [ours - max(peers) for ours, *peers in means]
    print(f"\nLead over the better peer: mean {np.mean(leads):.4f}, median {np.median(leads):.4f}")
