from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.signal import lfilter
from sklearn import metrics as sk

from unseen import UnseenError, score

cases = given(st.integers(0, 10**6), st.booleans())


def assert_equal_to_sklearn(ours, truth, expected, weight):
    assert ours.keys() == expected.keys()
    for name, (function, predicted) in expected.items():
        estimate = ours[name]
        assert estimate.value == pytest.approx(function(truth, predicted, sample_weight=weight)), (
            name
        )
        assert estimate.low <= estimate.value <= estimate.high


def class_metrics(labels, odds, **average):
    return {
        "accuracy": (sk.accuracy_score, labels),
        "error_rate": (sk.zero_one_loss, labels),
        "balanced_accuracy": (sk.balanced_accuracy_score, labels),
        "precision": (partial(sk.precision_score, zero_division=0, **average), labels),
        "recall": (partial(sk.recall_score, **average), labels),
        "f1": (partial(sk.f1_score, **average), labels),
        "auc": (partial(sk.roc_auc_score, multi_class="ovr"), odds),
        "average_precision": (sk.average_precision_score, odds),
        "log_loss": (sk.log_loss, odds),
        "brier": (sk.brier_score_loss, odds),
    }


@cases
def test_regression(seed, weighted):
    truth, said, weight = np.random.default_rng(seed).random((3, 40))
    weight = weight if weighted else None
    functions = {"r2": sk.r2_score, "rmse": sk.root_mean_squared_error}
    functions |= {"mae": sk.mean_absolute_error, "mse": sk.mean_squared_error}
    expected = {name: (function, said) for name, function in functions.items()}
    assert_equal_to_sklearn(score(truth, said, weight=weight), truth, expected, weight)


@cases
def test_two_classes(seed, weighted):
    random = np.random.default_rng(seed)
    truth, odds = np.arange(40) % 3 // 2, random.random(40).round(1)
    weight = random.random(40) if weighted else None
    expected = class_metrics((odds > 0.5).astype(int), odds)
    assert_equal_to_sklearn(score(truth, odds, weight=weight), truth, expected, weight)


@cases
def test_many_classes(seed, weighted):
    random = np.random.default_rng(seed)
    truth, odds = np.array(list("abccd"))[np.arange(40) % 5], random.dirichlet([3, 3, 3, 1], 40)
    weight = random.random(40) if weighted else None
    expected = class_metrics(np.array(list("abcd"))[odds.argmax(axis=1)], odds, average="macro")
    assert_equal_to_sklearn(score(truth, odds, weight=weight), truth, expected, weight)


@cases
def test_many_labels(seed, weighted):
    random = np.random.default_rng(seed)
    truth, odds = (random.random((40, 3)) < 0.5).astype(int), random.random((40, 3))
    weight = random.random(40) if weighted else None
    expected = class_metrics((odds > 0.5).astype(int), odds, average="macro")

    def by_label(function, true, said, sample_weight):
        pairs = zip(true.T, said.T, strict=True)
        return np.mean([function(*pair, sample_weight=sample_weight) for pair in pairs])

    for name in ("balanced_accuracy", "log_loss", "brier"):
        expected[name] = partial(by_label, expected[name][0]), expected[name][1]
    assert_equal_to_sklearn(score(truth, odds, weight=weight), truth, expected, weight)


@pytest.mark.parametrize("name", ["mse", "MSE", "neg_mean_squared_error", sk.mean_squared_error])
def test_the_textbook_mse_by_any_name(name):
    assert score([5, 7, 10], [3, 6, 7], name).value == pytest.approx(14 / 3)


def test_a_function_of_ones_own():
    truth, said = np.random.default_rng(0).random((2, 200))
    estimate = score(truth, said, sk.median_absolute_error)
    assert estimate.low < estimate.value == np.median(abs(truth - said)) < estimate.high


def test_the_positive_class_can_be_set():
    truth, said = list("aabbb"), list("abbbb")
    assert score(truth, said, "recall").value == 1
    assert score(truth, said, "recall", positive="a").value == 0.5


@pytest.mark.parametrize(
    ("truth", "said", "metric"),
    [
        ([1, 1, 1], [0.2, 0.9, 0.4], "auc"),
        ([0, 1, 1], [0, 0, 0], "precision"),
        ([2, 2], [1, 3], "r2"),
        ([0.0, 1e-100, 2e-100], [1e29, 0.0, 1.0], "r2"),
    ],
)
def test_an_undefined_metric_is_null_with_the_reason(truth, said, metric):
    estimate = score(truth, said, metric)
    assert (estimate.value, estimate.low, estimate.high) == (None, None, None)
    assert estimate.note


@pytest.mark.parametrize(
    ("truth", "said", "metric"),
    [
        ([], [], "mse"),
        ([1, 2], [1], "mse"),
        ([1, 2], [1, None], "mse"),
        (["a", "b"], ["a", "b"], "mse"),
        ([1, 2], [1, 2], "msee"),
    ],
)
def test_bad_input_is_our_error(truth, said, metric):
    with pytest.raises(UnseenError):
        score(truth, said, metric)


@pytest.mark.parametrize("right", [0, 13, 20])
def test_accuracy_has_wilsons_interval(right):
    truth = np.arange(20) % 2
    estimate = score(truth, np.where(np.arange(20) < right, truth, 1 - truth), "accuracy")
    assert (estimate.low, estimate.high) == pytest.approx(
        stats.binomtest(right, 20).proportion_ci(method="wilson")
    )


@pytest.mark.parametrize("design", ["rows", "groups", "time"])
@pytest.mark.slow
def test_intervals_cover_a_known_truth(design):
    random, rows, covered = np.random.default_rng(0), 300, []
    groups, truth = random.integers(0, 12, rows), np.arange(rows) % 2
    roles = {"rows": {}, "groups": {"groups": groups}, "time": {"time": np.arange(rows)}}[design]
    for _ in range(200):
        errors = random.normal(size=rows + 50)
        if design == "time":
            errors = lfilter([0.6], [1, -0.8], errors)
        errors = errors[50:]
        if design == "groups":
            errors = 0.6 * errors + 0.8 * random.normal(size=12)[groups]
        mse = score(truth + errors, truth, "mse", **roles)
        accuracy = score(truth, truth ^ (errors > 0.5), "accuracy", **roles)
        covered.append([mse.low < 1 < mse.high, accuracy.low < stats.norm.cdf(0.5) < accuracy.high])
    assert (np.mean(covered, axis=0) > 0.9).all()
    assert (np.mean(covered, axis=0) < 1).all()


@pytest.mark.parametrize(
    "classes", [["a", "B"], ["1", "10", "2"], [1, 10, 2], ["Other", "Vir", "set"]]
)
def test_a_bare_matrix_is_in_scikit_learns_order(classes):
    truth = np.array(classes * 4)
    assert score(truth, 1.0 * (truth[:, None] == np.unique(truth)), "accuracy").value == 1


@pytest.mark.parametrize(
    ("truth", "said"),
    [
        ([1, 0], [True, False]),
        ([True, False], [1, 0]),
        (["yes", "no"], [1.0, 0.0]),
        ([0, 1], np.eye(3)[:2].tolist()),
    ],
)
def test_right_answers_in_another_form_score_exactly_one(truth, said):
    assert (
        score(truth * 3, said * 3, "accuracy").value == score(truth * 7, said * 7, "f1").value == 1
    )


def test_labels_that_share_nothing_with_the_truth_are_refused():
    with pytest.raises(UnseenError, match="never is"):
        score(list("abcabc"), list("xyzxyz"), "accuracy")


@pytest.mark.parametrize("said", [[-1.2, 2.3, 0.1, 0.4, -0.2], [1, 5, 2, 4, 2], [0, 1, 0, 0, 1]])
def test_any_numbers_can_be_ranked(said):
    truth = [0, 1, 0, 1, 1]
    assert score(truth, said, "auc").value == pytest.approx(sk.roc_auc_score(truth, said))
