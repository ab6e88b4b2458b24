"""How often the 95% intervals hold the true score, beside the row bootstrap's.

Usage: interval_coverage.py [TRIALS]
"""

import sys
from collections import defaultdict

import numpy as np
from joblib import Parallel, delayed
from peers import row_bootstrap
from populations import DEPENDENCE, POPULATIONS, normals

import unseen

SIZES = (30, 200, 2000)
# These have the coverage of accuracy and of mse, so the tables leave them out.
MIRRORS = ("error_rate", "rmse")
SETTINGS = [(d, n) for d in DEPENDENCE for n in SIZES if (d, n) != ("40 groups", 30)]


def has_a_target(name, dependence, rows, metric):
    """False for the cases that are beyond every known method."""
    is_a_handful = (name, rows, metric) == ("5% positive", 30, "log_loss")
    return not (name == "t(3) errors" or (dependence, rows) == ("AR(0.9)", 30) or is_a_handful)


def cells(name, truth, dependence, rows, trials):
    """By metric: our coverage, the bootstrap's, the ratio of mean widths, and how often we warn."""
    population, found = POPULATIONS[name], defaultdict(list)
    random = np.random.default_rng([rows, *f"{name} {dependence}".encode()])
    for _ in range(trials):
        normal, roles = normals(random, rows, dependence, population.columns)
        y, said = population.rows(normal)
        usual = row_bootstrap.intervals(population.task, y, said)
        for metric, ours in unseen.score(y, said, task=population.task, **roles).items():
            if ours.value is not None:
                true, (low, high) = truth[metric], usual[metric]
                widths = ours.high - ours.low, high - low
                covered = ours.low <= true <= ours.high, low <= true <= high
                found[metric].append((*covered, *widths, not ours.is_reliable))
    means = {metric: np.nanmean(each, axis=0) for metric, each in found.items()}
    return {metric: (m[0], m[1], m[2] / m[3], m[4]) for metric, m in means.items()}


def print_population(name, by_setting):
    metrics = [metric for metric in by_setting[0] if metric not in MIRRORS]
    print(f"\n### {name.capitalize()}\n\n| rows | {' | '.join(metrics)} |")
    print("|---" * (len(metrics) + 1) + "|")
    for (dependence, rows), found in zip(SETTINGS, by_setting, strict=True):
        shown = []
        for metric in metrics:
            ours, theirs, ratio, warned = found[metric]
            cell = f"{100 * ours:.1f} / {100 * theirs:.0f}, {ratio:.2f}{'!' * int(warned > 0.5)}"
            shown.append(cell if has_a_target(name, dependence, rows, metric) else f"({cell})")
        print(f"| {rows:,}, {dependence} | {' | '.join(shown)} |")


def print_summary(targeted):
    ours, theirs, ratios, _ = np.array(targeted).T
    print("| | unseen | row bootstrap |\n|---|---|---|")
    print(f"| of {len(ours)} cells, those at 93% or more | {(ours >= 0.93).mean():.0%} |", end="")
    print(f" {(theirs >= 0.93).mean():.0%} |")
    print(f"| cells under 88% | {(ours < 0.88).sum()} | {(theirs < 0.88).sum()} |")
    print(f"| the lowest | {ours.min():.1%} | {theirs.min():.1%} |")
    fair = ratios[theirs >= 0.93]
    print(
        f"| width in the {len(fair)} cells where the bootstrap reaches 93%: median, most |", end=""
    )
    print(f" {np.median(fair):.2f}, {fair.max():.2f} | 1 |")


if __name__ == "__main__":
    trials, results = int(sys.argv[1]) if sys.argv[1:] else 2000, {}
    for name, population in POPULATIONS.items():
        truth = population.truth()
        results[name] = Parallel(2)(delayed(cells)(name, truth, *s, trials) for s in SETTINGS)
    print_summary(
        [
            cell
            for name, by_setting in results.items()
            for setting, found in zip(SETTINGS, by_setting, strict=True)
            for metric, cell in found.items()
            if has_a_target(name, *setting, metric)
        ]
    )
    for each in results.items():
        print_population(*each)
