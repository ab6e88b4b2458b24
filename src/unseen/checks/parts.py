"""How the training rows and the test rows differ, going by their features."""

import math

import numpy as np

from unseen.checks.found import Found
from unseen.checks.sample import Sample, Variable
from unseen.core.arrays import Floats, Ints, Mask
from unseen.core.errors import counted, listed
from unseen.tasks.base import Task

ROWS = 2000
# The largest distance between two distributions that is worth no word.
_SLIGHT = 0.15
_RISK = 0.002
_NEW_SHARE, _MOST_LEVELS = 0.05, 64
_RARE = 0.1
_FEWEST_TEST_ROWS, _FEWEST_TEST_GROUPS = 30, 5


def shift(sample: Sample, is_test: Mask, unit: Ints, is_expected: bool) -> Found | None:
    """The sample has rows of both parts. A shift `is_expected` between periods."""
    # A group counts once, since its rows may be all alike.
    chance = sum(1 / max(len(np.unique(unit[side])), 1) for side in (is_test, ~is_test))
    # The two-sample Dvoretzky-Kiefer-Wolfowitz bound, with the risk divided among the columns.
    least = math.sqrt(math.log(2 * max(len(sample.variables), 1) / _RISK) * chance / 2)
    weights = np.where(is_test, 1 / (is_test.sum() or 1), -1 / ((~is_test).sum() or 1))
    distances = {name: _distance(each, weights) for name, each in sample.variables.items()}
    moved = sorted(
        (n for n in distances if distances[n] > max(_SLIGHT, least)), key=lambda n: -distances[n]
    )
    if not moved:
        return None
    evidence = f"Training and test rows differ in {listed(moved, 3)}"
    if is_expected:
        return Found("shift", evidence, "Later rows may differ again", "", (*moved,), None, "note")
    return Found("shift", evidence, "Check that both were gathered alike", "", (*moved,))


def new_categories(sample: Sample, is_test: Mask) -> Found | None:
    is_new = {
        name: ~np.isin(each.codes[is_test], [-1, *np.unique(each.codes[~is_test])])
        for name, each in sample.variables.items()
        if each.kind == "text"
        and len(np.unique(each.codes[~is_test])) <= min(_MOST_LEVELS, (~is_test).sum() / 10)
    }
    lacking = [name for name, new in is_new.items() if new.sum() > max(_NEW_SHARE * len(new), 2)]
    if not lacking:
        return None
    share = np.any([is_new[name] for name in lacking], axis=0).mean()
    evidence = (
        f"{share:.0%} of the test rows have a value of {listed(lacking, 3)} that training lacks"
    )
    return Found(
        "new-categories", evidence, "Check the spelling, or gather such rows", "", (*lacking,)
    )


def imbalance(task: Task, training: Ints, target: tuple[str, ...]) -> Found | None:
    if not task.is_coded:
        return None
    counts = np.bincount(training, minlength=len(task.classes))
    rarest = int(np.where(counts > 0, counts, len(training)).argmin())
    if counts[rarest] >= _RARE * counts.max():
        return None
    share, label = counts[rarest] / len(training), listed([task.classes[rarest]])
    evidence = f"Only {share:.1%} of the training rows are {label}"
    return Found(
        "imbalance",
        evidence,
        "Read recall and precision, not accuracy",
        "",
        target,
        int(counts[rarest]),
    )


def small_test_set(rows: int, groups: int | None) -> Found | None:
    are_few_groups = groups is not None and groups < _FEWEST_TEST_GROUPS
    if rows >= _FEWEST_TEST_ROWS and not are_few_groups:
        return None
    size = counted(groups or 0, "group") if are_few_groups else counted(rows, "row")
    remedy = "Its score will be rough: give more data, or a larger share with --sizes"
    return Found("small-test-set", f"The test set has only {size}", remedy, rows=rows)


def _distance(variable: Variable, weights: Floats) -> float:
    """Kolmogorov's distance, with missing values least; for text, that of any one category.

    `weights` is each row's share of its part, negative in training.
    """
    excess = np.bincount(variable.codes + 1, weights)
    return round(float(abs(excess if variable.kind == "text" else excess.cumsum()).max()), 12)
