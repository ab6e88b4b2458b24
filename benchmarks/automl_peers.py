"""Fit AutoGluon or FLAML on FOLDER/train.parquet, and predict FOLDER/test.parquet.

This runs in the peers' own environment: automl_peers.py PEER FOLDER TARGET KIND, where KIND is
regression, binary or multiclass. The predictions and the seconds of the fit go to FOLDER/PEER.npz.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

METRICS = {"regression": "rmse", "binary": "roc_auc", "multiclass": "log_loss"}


def autogluon(train, target, kind, scratch):
    from autogluon.tabular import TabularPredictor

    model = TabularPredictor(target, kind, METRICS[kind], scratch, verbosity=0)
    return model, lambda: model.fit(train, presets="best_quality", time_limit=60)


def flaml(train, target, kind, scratch):
    from flaml import AutoML

    task = "regression" if kind == "regression" else "classification"
    model = AutoML(task=task, metric=METRICS[kind], time_budget=10, seed=0, verbose=0)
    return model, lambda: model.fit(train.drop(columns=target), train[target])


if __name__ == "__main__":
    peer, folder, target, kind = sys.argv[1:]
    train, test = (pd.read_parquet(Path(folder, f"{part}.parquet")) for part in ("train", "test"))
    with tempfile.TemporaryDirectory() as scratch:
        model, fit = {"autogluon": autogluon, "flaml": flaml}[peer](train, target, kind, scratch)
        start = time.perf_counter()
        fit()
        seconds = time.perf_counter() - start
        predict = model.predict if kind == "regression" else model.predict_proba
        y_pred = np.asarray(predict(test.drop(columns=target)))
    np.savez(Path(folder, f"{peer}.npz"), y_pred=y_pred, seconds=seconds)
