"""The default models beside four plain ones, on real tables with groups or a time order."""

import logging
import time
from itertools import islice

import numpy as np
from corpus import splits

PLAIN = ["linear", "tree", "forest", "boosting"]
TABLES = 20


def error_and_seconds(study, models):
    """RMSE, 1 - AUC or log loss, with a hundredth of the baseline's added, since it may be 0."""
    status, start = study.status(), time.perf_counter()
    metric = "auc" if status["positive"] else "log_loss" if status["classes"] else "rmse"
    study.select(models, metric=metric)
    seconds, score = time.perf_counter() - start, study.evaluate(again="a benchmark")[metric]
    ours, plain = (abs((metric == "auc") - float(each)) for each in (score, study.baseline[metric]))
    return ours + plain / 100, seconds


if __name__ == "__main__":
    logging.disable()
    print("| new | tables | error: geometric mean | median | tables lost | time |")
    print("|---" * 6 + "|")
    for design in ("groups", "time"):
        studies = islice(splits(design, "70/30", most_rows=5000), TABLES)
        found = np.array([[error_and_seconds(s, m) for m in (None, PLAIN)] for s in studies])
        ratios, seconds = found[:, 0, 0] / found[:, 1, 0], found[:, :, 1].sum(axis=0)
        ratios = ratios[np.isfinite(ratios)]
        logs = np.log(ratios)
        mean = f"{np.exp(logs.mean()):.3f} ± {logs.std(ddof=1) / len(logs) ** 0.5:.3f}"
        cells = design, len(ratios), mean, f"{np.median(ratios):.3f}", (ratios > 1).sum()
        print("|", " | ".join(map(str, cells)), f"| {seconds[0] / seconds[1]:.2f} |", flush=True)
