import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.signal import lfilter
from sklearn import metrics as sk

from unseen import score

RANGES = {"r2": (-np.inf, 1), "brier": (0, 2)} | dict.fromkeys(
    ("mse", "rmse", "mae", "log_loss"), (0, np.inf)
)
DESIGNS = [{}, {"groups": np.arange(20) // 4}, {"time": np.arange(20)}]


def autoregressive(random, rows, pull):
    return lfilter([np.sqrt(1 - pull**2)], [1, -pull], random.normal(size=rows + 100))[100:]


@pytest.mark.parametrize("roles", DESIGNS)
@pytest.mark.parametrize("truth", [np.arange(20) % 2, np.arange(20) % 4, np.arange(20) * 1.5])
def test_a_perfect_score_has_an_interval_with_width(truth, roles):
    said = truth if truth.dtype == float else np.eye(truth.max() + 1)[truth]
    for name, each in score(truth, said, **roles).items():
        assert each.high - each.low > 0.02, name


@given(
    st.integers(0, 10**6),
    st.integers(2, 60),
    st.sampled_from(["numbers", "two", "many", "labels"]),
    st.sets(st.sampled_from(["groups", "time", "weight"])),
)
def test_bounds_hold_the_value_and_stay_in_range(seed, rows, kind, given_roles):
    random = np.random.default_rng(seed)
    all_roles = {
        "groups": random.integers(0, random.integers(1, 9), rows),
        "time": random.integers(0, random.integers(1, 40), rows),
        "weight": np.append(1, random.exponential(size=rows - 1) * (random.random(rows - 1) < 0.8)),
    }
    roles = {name: all_roles[name] for name in given_roles}
    truth, shape = {
        "numbers": (random.standard_cauchy(rows), rows),
        "two": ((random.random(rows) < 0.2).astype(int), rows),
        "many": (random.integers(0, 3, rows), (rows, 3)),
        "labels": (random.integers(0, 2, (rows, 3)), (rows, 3)),
    }[kind]
    if kind == "many":
        truth[:2] = 0, 2
    said, other = (random.random(shape).round(2).clip(0.01, 0.99) for _ in range(2))
    if kind == "many":
        said, other = (each / each.sum(axis=1)[:, None] for each in (said, other))
    roles["task"] = {"numbers": "regression", "labels": "multilabel"}.get(kind, "classification")
    for against in (None, other):
        for name, each in score(truth, said, against=against, **roles).items():
            least, most = RANGES.get(name, (0, 1)) if against is None else (-np.inf, np.inf)
            if each.low is None:
                assert each.note
            else:
                assert least <= each.low <= each.value <= each.high <= most, name
                assert np.isfinite([each.low, each.high]).all()


def test_one_hit_has_the_exact_lower_bound():
    truth = np.ones(40, int)
    found = score(truth, np.arange(40) == 0, "recall")
    assert found.low == pytest.approx(
        stats.binomtest(1, 40, alternative="greater").proportion_ci().low
    )


def test_many_independent_rows_get_about_the_t_interval():
    errors = np.random.default_rng(0).normal(size=50_000)
    found, usual = score(errors, 0 * errors, "mae"), stats.ttest_1samp(abs(errors), 0)
    assert (found.low, found.high) == pytest.approx(usual.confidence_interval(), abs=1e-4)
    timed = score(errors, 0 * errors, "mae", time=np.arange(50_000))
    assert timed.high - timed.low < 1.35 * (found.high - found.low)
    assert "no forecast" in timed.note


def test_a_slow_drift_widens_the_interval_although_neighbours_differ():
    random = np.random.default_rng(0)
    errors = random.normal(size=5000) * np.linspace(0.8, 1.2, 5000)
    plain, timed = (score(errors, 0 * errors, "mae", time=t) for t in (None, np.arange(5000)))
    assert timed.high - timed.low > 2.5 * (plain.high - plain.low)


def test_a_class_with_no_row_could_score_anything():
    found = score([0] * 200, [0] * 200, "balanced_accuracy")
    assert (found.value, found.high) == (1, 1)
    assert 0.45 < found.low < 0.5


def warned(draw, metric, **roles):
    random = np.random.default_rng(0)
    return np.mean([not score(*draw(random), metric, **roles).is_reliable for _ in range(60)])


@pytest.mark.slow
def test_the_cases_beyond_every_method_say_so():
    def errors(draw):
        return lambda random: (drawn := draw(random), np.zeros(len(drawn)))

    assert warned(errors(lambda r: r.standard_t(3, 1000)), "mse") > 0.9
    assert warned(errors(lambda r: r.standard_t(3, 1000)), "mae") == 0
    assert warned(errors(lambda r: r.normal(size=100)), "mse") < 0.05
    assert warned(errors(lambda r: r.lognormal(0, 2, 300)), "r2") > 0.8
    assert warned(errors(lambda r: r.laplace(size=1000)), "r2") == 0
    assert warned(errors(lambda r: autoregressive(r, 30, 0.9)), "mae", time=range(30)) > 0.9
    assert warned(errors(lambda r: autoregressive(r, 300, 0.5)), "mae", time=range(300)) == 0
    assert warned(lambda r: (np.arange(99) < 4, r.random(99)), "log_loss") == 1
    assert warned(lambda r: (np.arange(99) < 40, r.random(99)), "log_loss") == 0
    assert "unreliable" in str(score(np.arange(99) < 4, np.full(99, 0.1), "log_loss"))


def test_the_difference_in_accuracy_is_about_mcnemars():
    random = np.random.default_rng(0)
    truth = random.integers(0, 2, 4000)
    one = truth ^ (random.random(4000) < 0.2)
    other = one ^ (random.random(4000) < 0.05)
    found = score(truth, one, "accuracy", against=other)
    usual = stats.ttest_rel(1.0 * (one == truth), 1.0 * (other == truth)).confidence_interval()
    assert found.value == pytest.approx(
        sk.accuracy_score(truth, one) - sk.accuracy_score(truth, other)
    )
    assert (found.low, found.high) == pytest.approx(usual, abs=2e-4)


def test_models_that_agree_on_a_few_rows_may_still_differ():
    truth, said = np.arange(20) % 2, np.arange(20) % 3 % 2
    found = score(truth, said, "accuracy", against=said)
    assert found.low < -0.05 < found.value == 0 < 0.05 < found.high


def test_the_lead_of_an_auc_over_a_constant_has_the_aucs_interval():
    random = np.random.default_rng(0)
    truth, odds = np.arange(60) % 2, random.random(60)
    alone, lead = score(truth, odds, "auc"), score(truth, odds, "auc", against=np.full(60, 0.4))
    assert (lead.low, lead.high) == pytest.approx((alone.low - 0.5, alone.high - 0.5))


@pytest.mark.parametrize("metric", ["mae", lambda true, said: np.abs(true - said).mean()])
def test_differences_over_groups_cover_a_known_truth(metric):
    random, covered, group = np.random.default_rng(0), [], np.arange(240) % 12
    for _ in range(300):
        errors = 0.6 * random.normal(size=240) + 0.8 * random.normal(size=12)[group]
        found = score(errors, 0 * errors, metric, against=-0.2 * errors, groups=group)
        covered.append(found.low < -0.2 * np.sqrt(2 / np.pi) < found.high)
    assert 0.9 < np.mean(covered) < 1


def test_the_command_compares_two_columns(cli):
    random = np.random.default_rng(0)
    y = random.normal(size=50)
    table = pl.DataFrame(
        {"y": y, "old": y + random.normal(size=50), "new": y / 2, "day": range(50)}
    )
    table.write_csv("both.csv")
    line = "score both.csv --truth y --predicted new --against old --time day"
    found = cli(f"{line} --json").json
    expected = score(y, table["new"], "mse", against=table["old"], time=table["day"])
    assert found["difference"]["mse"]["low"] == pytest.approx(expected.low)
    assert found["against"]["mse"]["value"] == pytest.approx(sk.mean_squared_error(y, table["old"]))
    assert expected.interval in cli(line).out
    assert cli(line).out.count("no forecast") == 1


def test_labels_that_are_never_predicted_have_intervals_in_time():
    truth = np.array([[1, 0], [0, 1], [1, 1], [0, 0]])
    assert score(truth, 0 * truth, "precision", time=range(4)).high == 1


def test_f1_over_many_small_classes_covers():
    random, shares, covered = np.random.default_rng(0), 1 / np.arange(1, 51), []
    shares /= shares.sum()
    for _ in range(100):
        truth, guess = random.choice(50, (2, 400), p=shares)
        found = score(truth, np.where(random.random(400) < 0.7, truth, guess), "f1")
        covered.append(found.low < np.mean(0.7 + 0.3 * shares) < found.high)
    assert np.mean(covered) > 0.9


def test_a_tiny_difference_in_a_loss_has_width_and_can_be_read():
    y = np.random.default_rng(0).normal(size=200) * 1e-4
    assert str(score(y, 0.9 * y, "mae", against=0.5 * y)).startswith("-3.")
    same = score(y, y / 2, "mae", against=y / 2)
    assert same.low < 0 < same.high
