"""How often a threshold that was chosen for a rule keeps it on 50,000 fresh, simulated rows."""

import logging

import numpy as np
import polars as pl

import unseen

TRIALS = 60
RULES = {"precision": 0.8, "recall": 0.8}


def rows(count, seed, size):
    """The rows of a group of this `size` share a feature and an effect that no feature shows."""
    random, group = np.random.default_rng(seed), np.arange(count) // size
    X = random.normal(size=(count, 4))
    X[:, 1] = X[group, 1]
    odds = 2 * X[:, 0] + X[:, 1] * (1 + X[:, 2]) + random.normal(size=count)[group] - 1
    return pl.DataFrame(X).with_columns(y=odds + random.logistic(size=count) > 0, group=group)


if __name__ == "__main__":
    logging.disable()
    print("| rows | model | rule | refused | kept | median score |\n|---|---|---|---|---|---|")
    for size, words in ((1, "1,000 independent"), (20, "1,000 in 50 groups")):
        fresh = rows(50_000, TRIALS, size)
        for model in (("linear", {"alpha": [1]}), ("lightgbm", {"num_leaves": [6]})):
            for metric, least in RULES.items():
                scores = []
                for seed in range(TRIALS):
                    study = unseen.split(
                        rows(1000, seed, size), "y", group="group", folds=5, no_infer=True
                    )
                    try:
                        study.select(model, threshold=f"{metric}>={least}", jobs=1)
                    except unseen.UnseenError:
                        continue
                    y_pred, y_true = study.model.predict(fresh).astype(str), fresh["y"].to_numpy()
                    y_pred = np.char.lower(y_pred) == "true"
                    scores.append(
                        y_true[y_pred].mean() if metric == "precision" else y_pred[y_true].mean()
                    )
                cells = (
                    words,
                    model[0],
                    f"{metric}>={least}",
                    TRIALS - len(scores),
                    f"{np.mean(np.array(scores) >= least):.0%}",
                    f"{np.median(scores):.3f}",
                )
                print("|", " | ".join(map(str, cells)), "|", flush=True)
