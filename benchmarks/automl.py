"""The winner's test error and the time to find it, beside AutoGluon's and FLAML's.

PEERS_PYTHON names a Python that has autogluon.tabular[lightgbm,catboost,xgboost] and flaml. The
peers take 40 minutes, so their predictions are kept, and used again while the parts are the same.
"""

import os
import subprocess
import time
import zlib
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from corpus import CACHE, MOST_OF_A_PACKAGE, half
from sklearn import metrics

import unseen

PEERS = "autogluon", "flaml"
TABLES = 30
ERRORS = {"regression": "RMSE", "binary": "1 - AUC", "multiclass": "log loss"}


class Problem:
    """One split of a table. Every tool learns from the same rows and features."""

    def __init__(self, labelled):
        self.name, self.target = labelled.path.stem, labelled.target
        self.table = pd.read_csv(labelled.path).dropna(subset=self.target)
        study = self.split()
        self.roles, self.classes = study.roles, [*map(str, study.status()["classes"] or ())]
        self.kind = {0: "regression", 2: "binary"}.get(len(self.classes), "multiclass")
        self.train = self.table.loc[study.train.index.union(study.validation.index)]
        self.test = self.table.loc[study.test_inputs.index]

    def split(self):
        return unseen.split(self.table, self.target, sizes="80/10/10", folds=5)

    def coded(self, part):
        target = part[self.target]
        if self.classes:
            target = target.map(lambda label: self.classes.index(_spelled(label, self.classes)))
        return part[[*self.roles.features]].assign(**{self.target: target})

    def error(self, y_pred):
        """RMSE, 1 - AUC or log loss."""
        y_true = self.coded(self.test)[self.target]
        if self.kind == "regression":
            return metrics.root_mean_squared_error(y_true, y_pred)
        if self.kind == "binary":
            return 1 - metrics.roc_auc_score(y_true, y_pred[:, 1])
        return metrics.log_loss(y_true, y_pred, labels=range(len(self.classes)))

    @property
    def plain_error(self):
        known = self.coded(self.train)[self.target]
        guess = np.bincount(known) / len(known) if self.classes else known.mean()
        return self.error(np.array([guess] * len(self.test)))

    def ours(self, **options):
        """The error, the seconds of `select`, and the study."""
        study, start = self.split(), time.perf_counter()
        study.select(**options)
        seconds, predicted = time.perf_counter() - start, study.predict(self.test)
        columns = [f"probability_{label}" for label in self.classes] or "prediction"
        return self.error(predicted[columns].to_numpy()), seconds, study

    def theirs(self, peer):
        parts = {"train": self.coded(self.train), "test": self.coded(self.test)}
        digest = zlib.crc32("".join(part.to_csv() for part in parts.values()).encode())
        folder = CACHE / f"{self.name}.{digest}"
        if not (kept := folder / f"{peer}.npz").exists():
            folder.mkdir(exist_ok=True)
            for name, part in parts.items():
                part.to_parquet(folder / f"{name}.parquet")
            script = Path(__file__).with_name("automl_peers.py")
            command = [os.environ["PEERS_PYTHON"], script, peer, folder, self.target, self.kind]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        with np.load(kept) as result:
            return self.error(result["y_pred"]), float(result["seconds"])


def _spelled(label, classes):
    """pandas holds whole numbers as floats where some were missing."""
    return str(label) if str(label) in classes else str(int(label))


def problems(tuning=False):
    """Tables of independent rows without leaks: 400 to 20,000 rows, and 6 columns or more."""
    taken = Counter()
    for each in half(tuning):
        if each.design not in ("rows", "either") or each.leaks:
            continue
        rows, columns = pd.read_csv(each.path, low_memory=False).shape
        if 400 <= rows <= 20_000 and columns >= 6 and taken[each.package] < MOST_OF_A_PACKAGE:
            roles = (problem := Problem(each)).roles
            # The peers would validate on rows at random.
            if not (roles.group or roles.time or roles.place):
                taken[each.package] += 1
                yield problem


def measured(problem):
    """By tool, the error and the seconds."""
    found = {peer: problem.theirs(peer) for peer in PEERS}
    *found["default"], study = problem.ours()
    *found["budget"], _ = problem.ours(seconds=30)
    return found, study.winner.name


def ratio(problem, error, reference):
    """A hundredth of the baseline's error is added to both, since either may be 0."""
    return (error + problem.plain_error / 100) / (reference + problem.plain_error / 100)


if __name__ == "__main__":
    names = {"default": "`select`", "budget": "`select(seconds=30)`", "flaml": "FLAML, 10 s"}
    names["autogluon"] = "AutoGluon, `best_quality`, 60 s"
    ratios, seconds = ({name: [] for name in names} for _ in range(2))
    rows = []
    for problem in islice(problems(), TABLES):
        found, winner = measured(problem)
        for name, (error, taken) in found.items():
            ratios[name].append(ratio(problem, error, found["autogluon"][0]))
            seconds[name].append(taken)
        cells = [problem.name, f"{len(problem.train):,}", ERRORS[problem.kind], winner]
        cells += [f"{found[name][0]:.4g}" for name in names] + [f"{found['default'][1]:.1f}"]
        rows.append(f"| {' | '.join(cells)} |")
    print("| | error over AutoGluon's: geometric mean | median | tables lost | seconds in all |")
    print("|---|---|---|---|---|")
    for name, words in names.items():
        logs = np.log(ratios[name])
        mean = f"{np.exp(logs.mean()):.3f} ± {logs.std(ddof=1) / len(logs) ** 0.5:.3f}"
        cells = (
            words,
            mean,
            f"{np.median(ratios[name]):.3f}",
            (logs > 0).sum(),
            round(sum(seconds[name])),
        )
        print("|", " | ".join(map(str, cells)), "|")
    print("\n| table | rows | error | winner | `select` | 30 s | FLAML | AutoGluon | seconds |")
    print("|---" * 9 + "|", *rows, sep="\n")
