"""The cases in which no known interval holds the truth as often as it claims."""

import math

import numpy as np

from unseen.core.arrays import Floats
from unseen.core.estimate import UNRELIABLE
from unseen.scoring.measured import Case, effective_count
from unseen.scoring.metrics import Metric
from unseen.scoring.regression import misses
from unseen.scoring.variance import TimeOrder

# These limits are where coverage gave way in simulation (benchmarks/interval_coverage.py).
_FEWEST_EFFECTIVE_ROWS = 8
_HANDFUL, _RARE = 12, 0.25
# Of normal errors, the mean size is 0.80 of the root mean square; of t(5) 0.74; of t(3) 0.64.
_LEAST_EVENNESS = 0.71
# Hill's (1975) estimate of one over the tail's index.
_HEAVIEST_TAIL = 0.27
# Where the coverage of R² gave way on real residuals (benchmarks/real_residuals.py).
_LEAST_SUPPORT = 620


def unreliability(metric: Metric, case: Case, order: TimeOrder | None) -> str | None:
    if order and order.effective_rows < _FEWEST_EFFECTIVE_ROWS:
        return f"{UNRELIABLE}: neighbours in time are so alike that the rows count as only a few"
    is_dominated = _DOMINATED.get(metric.name)
    if is_dominated and case.once(is_dominated):
        return f"{UNRELIABLE}: a few very large errors dominate it (mae is steadier)"
    if metric.name == "log_loss" and _has_a_handful(case):
        return f"{UNRELIABLE}: it rests on a handful of rows of a rare class"
    return None


def _has_heavy_tails(case: Case) -> bool:
    sizes = _counted(case, case.once(misses))
    count = int(np.count_nonzero(sizes))
    # A small sample of heavy tails mostly lacks their worst, and looks more even.
    least = _LEAST_EVENNESS + 0.25 / math.sqrt(max(count, 150))
    if count < 4 or sizes.sum() >= least * math.sqrt(count * (sizes @ sizes)):
        return False
    return _tail_weight(sizes) > _HEAVIEST_TAIL


def _rests_on_a_few_rows(case: Case) -> bool:
    """R² bears heavier tails than MSE, since a large error mostly comes with a large target.

    It gives way where few rows carry the errors and the variance, and the errors' tail is heavy.
    """
    if not case.once(_has_heavy_tails):
        return False
    errors, y_true = _counted(case, case.once(misses)), _counted(case, case.y_true)
    carriers = (
        effective_count((each / abs(each).max()) ** 2) for each in (errors, y_true - y_true.mean())
    )
    return math.prod(carriers) < _LEAST_SUPPORT * _tail_weight(errors) ** 4


def _counted(case: Case, values: Floats) -> Floats:
    return values if case.given_weight is None else values[case.weight > 0]


def _tail_weight(sizes: Floats) -> float:
    count = int(np.count_nonzero(sizes))
    tail = min(int(2 * math.sqrt(count)), count - 1)
    largest = np.partition(sizes, -tail - 1)[-tail - 1 :]
    return float(np.log(largest[1:] / largest[0]).mean())


def _has_a_handful(case: Case) -> bool:
    rows = len(case.y_true)
    if case.task.is_multilabel:
        usual = np.maximum(positives := case.y_true.sum(axis=0), rows - positives).min()
    else:
        usual = np.bincount(case.y_true).max()
    return bool(rows - usual <= min(_HANDFUL, _RARE * rows))


_DOMINATED = {"mse": _has_heavy_tails, "rmse": _has_heavy_tails, "r2": _rests_on_a_few_rows}
