"""What `predict` and `--threshold` promise, measured on real tables of the corpus.

Half of each table makes the study, and the other half is new. With the argument `tuning`, this
takes the tables on which the limits were set.
"""

import logging
import sys
from itertools import islice

import numpy as np
import polars as pl
from corpus import splits
from crepes import ConformalRegressor
from crepes.extras import DifficultyEstimator

import unseen
from unseen.models.preparing import Encode
from unseen.partitioning.stored import load_parts

MODELS = ["linear", "extra_trees"]
MOST_ROWS, MOST_TABLES = 5000, 40
BATCHES = 1, 10, 100, 1000
RANDOM = np.random.default_rng(0)


def studies(design):
    """Each with its new rows, whose targets are known."""
    for study in islice(
        splits(design, "50/50", MOST_ROWS, sys.argv[1:] == ["tuning"]), MOST_TABLES
    ):
        yield study.select(MODELS, jobs=1), load_parts(study._store, study._manifest, ["test"])


def intervals(study, new):
    """The share held, that in each third of the predicted range, and the width over crepes'."""
    said = study.predict(study.test_inputs, interval=0.9)
    y_pred, low, high = (said[f"prediction{end}"].to_numpy() for end in ("", "_low", "_high"))
    y_true = new.y_true.values
    holds = (low <= y_true) & (y_true <= high)
    thirds = [each.mean() for each in np.array_split(holds[np.argsort(y_pred, kind="stable")], 3)]

    # crepes gets the same held-out residuals: half to scale by, and half to calibrate.
    known = load_parts(study._store, study._manifest, ["train"])
    held_out = pl.read_parquet(study._store.read("predictions.parquet"))
    held_out = known.rows.with_row_index("at").join(
        held_out.filter(candidate=study.winner.id), "key"
    )
    at, encode = held_out["at"].to_numpy(), Encode(scale=True).fit(known.dataset.features)
    residuals = known.y_true.values[at] - held_out["prediction"].to_numpy()
    X = encode.transform(known.dataset.features[at])
    half = len(at) // 2
    difficulty = DifficultyEstimator().fit(X[:half], residuals=residuals[:half], scaler=True)
    peer = ConformalRegressor().fit(residuals[half:], sigmas=difficulty.apply(X[half:]))
    sigmas = difficulty.apply(encode.transform(new.dataset.features))
    least = 0 if known.y_true.values.min() >= 0 else -np.inf
    theirs = peer.predict_int(y_pred, sigmas=sigmas, confidence=0.9, y_min=least)
    held_by_peer = np.mean((theirs[:, 0] <= y_true) & (y_true <= theirs[:, 1]))
    return holds.mean(), *thirds, held_by_peer, np.mean(high - low) / np.diff(theirs).mean()


def alarms(study, new, size):
    """In batches of rows at random; with groups or time, group by group or in order of time."""
    inputs, found = study.test_inputs, []
    order = RANDOM.permutation(len(inputs))
    if study.roles.time or study.roles.group:
        key = new.y_true.time if study.roles.time else new.y_true.unit
        order = order[np.argsort(key[order], kind="stable")]
    for start in RANDOM.permutation(max(len(inputs) // size, 1))[:10] * size:
        study.predict(inputs[order[start : start + size]])
        found.append(bool(study.drift))
    return np.mean(found)


def caught(study):
    """Whether the most important column is named if it is emptied, rescaled or respelled."""
    name = next(iter(study.status()["importance"] or study.roles.features))
    if name in (study.roles.time, *study.roles.time_parts):
        return []
    rows = study.test_inputs.sample(min(100, study.parts["test"]), seed=0)
    other = rows[name] * 10.76 if rows[name].dtype.is_numeric() else rows[name].cast(str) + "_x"
    found = []
    for changed in (pl.lit(None).alias(name), other):
        study.predict(rows.with_columns(changed))
        found.append(any(name in each.columns for each in study.drift))
    return found


def promises(study, new):
    """For each rule that is not refused, whether it holds on the new rows."""
    code = study.status()["classes"].index(study.status()["positive"])
    is_positive = new.y_true.values == code
    halfway = round((is_positive.mean() + 1) / 2, 2)
    for metric, least in (("recall", 0.8), ("precision", halfway)):
        try:
            study.select(MODELS, threshold=f"{metric}>={least}", jobs=1)
        except unseen.UnseenError:
            continue
        yield study.evaluate(again="another rule")[metric].value >= least


if __name__ == "__main__":
    logging.disable()
    tables = {"intervals": [], "alarms": [], "promises": []}
    for design in ("rows", "groups", "time"):
        held, raised, named, kept = [], [], [], []
        for study, new in studies(design):
            if study.task == "regression":
                held.append(intervals(study, new))
            raised.append([alarms(study, new, size) for size in BATCHES])
            named += caught(study)
            if study.status()["positive"] and design == "rows":
                kept += promises(study, new)
        *shares, _ = np.mean(held, axis=0)
        cells = [
            design,
            len(held),
            *(f"{s:.1%}" for s in shares),
            f"{np.median(np.array(held)[:, -1]):.2f}",
        ]
        tables["intervals"].append(cells)
        cells = [design, len(raised), *(f"{s:.1%}" for s in np.mean(raised, axis=0))]
        tables["alarms"].append([*cells, f"{np.mean(named):.0%}"])
        tables["promises"] += [f"{sum(kept)} of {len(kept)}"] * bool(kept)
    headers = {
        "intervals": [
            "new",
            "tables",
            "held",
            "lowest third",
            "middle",
            "highest",
            "held by crepes",
            "width over crepes'",
        ],
        "alarms": [
            "new",
            "tables",
            *(f"alarms in batches of {n:,}" if n == 1 else f"{n:,}" for n in BATCHES),
            "faults named",
        ],
    }
    for name, header in headers.items():
        for cells in (header, ["---"] * len(header), *tables[name]):
            print("|", " | ".join(map(str, cells)), "|")
        print()
    print(f"Of the thresholds that were promised, {tables['promises'][0]} held on the new rows.")
