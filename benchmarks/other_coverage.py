"""Coverage for many classes and labels, weights, differences and folds, at 200 rows.

Usage: other_coverage.py [TRIALS]
"""

import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context

import numpy as np
import polars as pl
from populations import DEPENDENCE, FourClasses, Numbers, ThreeLabels, TwoClasses, normals
from scipy import special
from sklearn.linear_model import LogisticRegression, Ridge

import unseen

ROWS, MANY = 200, 2_000_000
NUMBERS, CLASSES = Numbers(np.inf), TwoClasses(0.3)


@cache
def truth_of(population):
    return population.truth()


def plain(population, random, dependence, is_weighted=False):
    normal, roles = normals(random, ROWS, dependence, population.columns)
    roles["weight"] = random.lognormal(0, 0.75, ROWS) if is_weighted else None
    return unseen.score(*population.rows(normal), task=population.task, **roles), truth_of(
        population
    )


def rivals(population, normal, is_baseline):
    """The truth, and the predictions of a model and of the baseline or a noisier model."""
    y, said = population.rows(normal)
    if population == NUMBERS:
        return y, said, 0 * said if is_baseline else said + 0.4 * normal[2]
    noisier = special.expit(special.logit(said) + 0.8 * normal[2])
    return y, said, np.full(len(y), population.share) if is_baseline else noisier


@cache
def true_difference(population, is_baseline):
    y, ours, theirs = rivals(
        population, np.random.default_rng(0).normal(size=(3, MANY)), is_baseline
    )
    return {name: each.value for name, each in unseen.score(y, ours, against=theirs).items()}


def differences(population, is_baseline, random, dependence):
    normal, roles = normals(random, ROWS, dependence, 3)
    y, ours, theirs = rivals(population, normal, is_baseline)
    found = unseen.score(y, ours, against=theirs, task=population.task, **roles)
    return found, true_difference(population, is_baseline)


def folds(population, random, dependence):
    """The truth is the score, on many new rows, of the model that the study then fits."""

    def table(normal):
        y, said = population.rows(normal)
        signal = said if population == NUMBERS else special.logit(said)
        return pl.DataFrame(normal[2:].T).with_columns(signal=signal, y=y)

    normal, roles = normals(random, ROWS, dependence, 6)
    roles = {name.removesuffix("s"): values for name, values in roles.items()}
    study = unseen.split(
        table(normal), "y", sizes="90/10", folds=3 if dependence == "8 groups" else 5, **roles
    )
    model, metric = (Ridge(), "r2") if population == NUMBERS else (LogisticRegression(), "auc")
    try:
        study.select(model, metric=metric, jobs=1)
    except unseen.UnseenError:
        # The first period may hold just one class.
        return {}, {}
    new = table(random.normal(size=(6, 20_000)))
    said = study.predict(new)["prediction" if population == NUMBERS else "probability_1"]
    return {metric: study.corrected}, {metric: unseen.score(new["y"], said, metric).value}


KINDS = {
    "four classes, the rarest 5%": partial(plain, FourClasses()),
    "three labels": partial(plain, ThreeLabels()),
    "weighted numbers": partial(plain, NUMBERS, is_weighted=True),
    "weighted classes": partial(plain, CLASSES, is_weighted=True),
    "two models, numbers": partial(differences, NUMBERS, False),
    "two models, classes": partial(differences, CLASSES, False),
    "model and baseline, numbers": partial(differences, NUMBERS, True),
    "model and baseline, classes": partial(differences, CLASSES, True),
    "folds, r2": partial(folds, NUMBERS),
    "folds, auc": partial(folds, CLASSES),
}


def line(kind, trials):
    """For each kind of dependence, the least and the most coverage among the metrics."""
    shown, trials = [], trials // 4 if "folds" in kind else trials
    for dependence in DEPENDENCE:
        random, covered = (
            np.random.default_rng([*f"{kind} {dependence}".encode()]),
            defaultdict(list),
        )
        for _ in range(trials):
            estimates, truth = KINDS[kind](random, dependence)
            for name, each in estimates.items():
                if each.value is not None and truth[name] is not None:
                    covered[name].append(
                        each.low is not None and each.low <= truth[name] <= each.high
                    )
        shares = sorted(100 * np.mean(each) for each in covered.values())
        shown.append(
            " to ".join(dict.fromkeys(f"{share:.0f}" for share in (shares[0], shares[-1])))
        )
    return f"| {kind} | {' | '.join(shown)} |"


if __name__ == "__main__":
    trials = int(sys.argv[1]) if sys.argv[1:] else 2000
    print(f"| scores | {' | '.join(DEPENDENCE)} |\n" + "|---" * (len(DEPENDENCE) + 1) + "|")
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        lines = [*pool.map(partial(line, trials=trials), KINDS)]
    print(*lines, sep="\n")
