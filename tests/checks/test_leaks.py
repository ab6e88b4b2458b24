"""Which column of a relation is guilty, what is too good, and the outcome's own time."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import load_breast_cancer, load_iris, load_wine

import unseen
from unseen.checks import leaks


def found(study):
    return {each.code: each for each in study.findings}


def noise(rows=600, seed=0):
    random = np.random.default_rng(seed)
    return pl.DataFrame(random.normal(size=(rows, 3)).round(3), ["a", "b", "c"]), random


@pytest.mark.parametrize("decimals", [0, 2, 12])
def test_a_rate_goes_and_its_measured_denominator_stays(decimals):
    table, random = noise()
    area = random.integers(30, 200, 600)
    price = (area * random.lognormal(8, 0.2, 600)).round(-2)
    table = table.with_columns(area=area, y=price, rate=(price / area).round(decimals))
    study = unseen.split(table, "y")
    assert study.roles.dropped == {"rate": "restates the target"}
    assert "undo: --keep rate." in found(study)["target-leak"].message


def test_the_parts_of_a_total_all_go_and_come_back_one_by_one():
    table, random = noise()
    first, second = random.poisson([[40], [90]], (2, 600))
    table = table.with_columns(first=first, second=second, y=first + second)
    study = unseen.split(table, "y")
    assert set(study.roles.dropped) == {"first", "second"}
    assert " or --keep " in found(study)["target-leak"].message
    assert set(unseen.split(table, "y", keep="first").roles.dropped) == {"second"}
    assert not unseen.split(table, "y", keep=["first", "second"]).audit().fails_at("error")


@pytest.mark.parametrize("options", [{}, {"group": "who"}])
def test_an_earlier_target_stays(options):
    table, random = noise()
    walks = random.integers(-9, 10, (20, 30)).cumsum(axis=1) + random.integers(100, 300, (20, 1))
    who, year = np.divmod(np.arange(600), 30)
    table = table.with_columns(who=who, year=1990 + year, y=walks.ravel())
    table = table.with_columns(
        before=pl.col("y").shift().over("who"), change=pl.col("y").diff().over("who")
    )
    table = table if options else table.sample(fraction=1, shuffle=True, seed=0)
    assert unseen.split(table, "y", **options).roles.excluded_as("leak") == ("change",)


@pytest.mark.parametrize("decimals", [2, 12])
def test_a_rolling_mean_that_includes_today_goes_alone(decimals):
    y = pl.Series(np.random.default_rng(0).normal(100, 10, 600).round(1))
    lags = {f"lag{k}": y.shift(k) for k in range(1, 8)}
    table = pl.DataFrame({"y": y, "mean": y.rolling_mean(7).round(decimals), **lags})
    assert unseen.split(table, "y").roles.dropped == {"mean": "restates the target"}


@pytest.mark.parametrize("goals", [0.6, 1.4, 3, 80])
def test_exact_rules_for_a_class_are_dropped(goals):
    table, random = noise(1000)
    home, away = random.poisson([[1.2 * goals], [goals]], (2, 1000))
    result = table.with_columns(
        home=home, away=away, y=np.array([*"ADH"])[np.sign(home - away) + 1]
    )
    assert set(unseen.split(result, "y").roles.dropped) == {"home", "away"}
    flags = pl.DataFrame(random.random((1000, 3)) < 0.04, [*"pqr"]).cast(int)
    failure = table.hstack(flags).with_columns(y=pl.max_horizontal(*"pqr"))
    assert set(unseen.split(failure, "y").roles.dropped) == {*"pqr"}


def nearly_exact():
    table, random = noise(1500)
    flags = pl.DataFrame(random.random((1500, 3)) < 0.06, [*"pqr"]).cast(int)
    any_flag = pl.max_horizontal(*"pqr") | (pl.int_range(1500) % 300 == 7).cast(int)
    y = random.random(1500) < 0.3
    score = np.where(y, 0.9, 0.1) + random.normal(0, 0.01, 1500)
    filled = np.where(y & (random.random(1500) > 0.1), random.uniform(5, 90, 1500), np.nan)
    return {
        "flags": (table.hstack(flags).with_columns(y=any_flag), {*"pqr"}),
        "output": (table.with_columns(y=y, yes=score, no=1 - score), {"yes", "no"}),
        "filled": (table.with_columns(y=y, price=pl.Series(filled, nan_to_null=True)), {"price"}),
        "sum": (
            table.with_columns(d=random.normal(size=1500)).with_columns(
                y=pl.col("a") - pl.col("b") + random.normal(0, 0.02, 1500)
            ),
            {"a", "b"},
        ),
    }


@pytest.mark.parametrize("kind", nearly_exact())
def test_too_good_names_the_columns_fails_the_gate_and_drops_none(kind):
    table, columns = nearly_exact()[kind]
    study = unseen.split(table, "y")
    assert set(found(study)["too-good"].columns) == columns and not study.roles.dropped
    assert unseen.audit(table, "y").fails_at("error")
    assert not unseen.audit(table, "y", keep=[*columns]).fails_at("error")


def test_the_score_without_the_suspects_stands_beside_the_headline(cli):
    nearly_exact()["output"][0].write_csv("t.csv")
    line = "run t.csv --target y --model linear"
    shown, result = cli(line).out, cli(f"{line} --json --fail-on error", status=1).json
    without = result["without_suspects"]
    assert result["test"]["auc"]["value"] == 1 and abs(without["estimate"]["value"] - 0.5) < 0.06
    assert result["looks"] == 1
    for text in (shown, Path(result["report"]).read_text()):
        assert f"validation auc of {without['estimate']['value']:.3f}" in " ".join(text.split())


@pytest.mark.parametrize("load", [load_iris, load_wine, load_breast_cancer])
def test_easy_problems_are_not_accused(load):
    frame = load(as_frame=True).frame
    for seed, target in enumerate([frame["target"], *(frame["target"] == k for k in (0, 1))]):
        study = unseen.split(frame.assign(target=target), "target", seed=seed)
        assert not {"too-good", "target-leak"} & found(study).keys()


def test_ordinary_noise_is_not_accused():
    table, random = noise()
    for y in (
        3 * table["a"] + random.normal(0, 0.2, 600),
        table["a"] + random.normal(0, 0.1, 600) > 0,
    ):
        assert not unseen.audit(table.with_columns(y=y), "y").fails_at("error")


def test_partial_and_rare_forms_of_the_target():
    table, random = noise(1000)
    y = (random.lognormal(0, 1, 1000) * (random.random(1000) > 0.2)).round(3)
    table, target = table.with_columns(y=y), pl.col("y")
    for leak in (
        pl.when(target > 0).then(target.log()).otherwise(0),
        pl.when(pl.col("a") > 0.5).then(target.log1p().round(1)),
        (target > 6).cast(int),
        target > 0,
    ):
        assert set(unseen.split(table.with_columns(leak=leak), "y").roles.dropped) == {"leak"}


def oversampled(count, seed=0):
    random = np.random.default_rng(seed)
    X, y = random.normal(size=(600, 5)), np.arange(600) < 60
    nearest = np.argsort(((X[:60, None] - X[:60]) ** 2).sum(2), 1)[:, 1:4]
    source = random.integers(0, 60, count)
    towards = X[nearest[source, random.integers(0, 3, count)]]
    made = X[source] + random.uniform(0.1, 0.9, (count, 1)) * (towards - X[source])
    table = pl.DataFrame(np.vstack([X, made]).round(4)).with_columns(y=np.r_[y, [True] * count])
    return table, source


def test_interpolated_rows_stay_with_their_sources_or_are_reported():
    table, source = oversampled(25)
    study = unseen.split(table, "y", out="s", sizes="70/30")
    parts = pl.read_parquet("s/rows.parquet")["part"].to_numpy()
    assert found(study)["interpolated-rows"].status == "fixed"
    assert (parts[600:] == parts[source]).all()
    many = unseen.split(oversampled(480)[0], "y")
    assert found(many)["interpolated-rows"].fails_at("error")
    assert "interpolated-rows" not in found(unseen.split(oversampled(0)[0], "y", resplit=True))


def trial(rows=500):
    table, random = noise(rows)
    death, end = random.exponential(600 * np.exp(table["a"] / 2)), random.uniform(300, 1500, rows)
    return table.with_columns(
        age=random.integers(40, 80, rows), time=np.minimum(death, end).round(), status=death < end
    )


@pytest.mark.parametrize(
    ("time", "event"),
    [
        ("time", "status"),
        ("futime", "DEATH_EVENT"),
        ("rfs_time", "rfs_stat"),
        ("duration", "event"),
    ],
)
def test_follow_up_time_is_no_feature_no_design_and_no_test_input(time, event):
    table = trial().sort("time").with_row_index("n").rename({"time": time, "status": event})
    study = unseen.split(table, event)
    assert study.roles.dropped.keys() == {"n", time} and study.roles.time is None
    assert time not in study.test_inputs.columns
    assert "censoring is not modelled" in found(study)["outcome-time"].message
    assert time in unseen.split(table, event, keep=time).roles.features


def test_the_age_at_exit_goes_with_it_and_the_age_at_entry_stays():
    table = trial().with_columns(
        entry=pl.col("age") * 365, left=pl.col("age") * 365 + pl.col("time")
    )
    assert unseen.split(table.drop("age"), "status").roles.dropped.keys() == {"time", "left"}


def test_it_takes_both_the_names_and_the_values():
    for names in ({"time": "tenure"}, {"time": "term"}, {"status": "loan_status"}, {"status": "y"}):
        table = trial().rename(names)
        study = unseen.split(table, table.columns[-1])
        assert not study.roles.dropped and "outcome-time" not in found(study)
    unrelated = unseen.split(trial().with_columns(pl.col("time").reverse()), "status")
    assert found(unrelated)["outcome-time"].severity == "warning" and not unrelated.roles.dropped


def test_a_stored_study_keeps_its_features_and_its_tested_model(monkeypatch, cli):
    trial().with_columns(twice=pl.col("a") * 2).write_csv("t.csv")
    line = "run t.csv --target status --model linear --json"
    with monkeypatch.context() as earlier:
        earlier.setattr("unseen.partitioning.checking.follow_up_times", lambda *_: [])
        earlier.setattr(leaks, "restatement", lambda v, _: "is odd" * (v.name == "twice"))
        first = cli(line).json
    second = cli(line).json
    assert (second["roles"], second["test"]) == (first["roles"], first["test"])
    statuses = {each["code"]: each["status"] for each in second["findings"]}
    assert (statuses["outcome-time"], statuses["target-leak"]) == ("failed", "fixed")
    assert cli("split t.csv --resplit --json").json["roles"]["dropped"].keys() == {"time"}


def test_a_clock_beside_a_status_stays():
    table, random = noise(3000)
    fault = random.random(3000) < np.linspace(0.02, 0.4, 3000)
    table = table.with_columns(
        time=10 * np.arange(3000) + random.integers(0, 3, 3000), status=fault
    )
    assert "time" in unseen.split(table, "status").roles.features


def test_the_lags_of_a_trend_are_not_too_good_and_a_log_return_goes_alone():
    table, random = noise(1000)
    table = table.with_columns(date=np.datetime64("2015-01-01") + np.arange(1000).astype("m8[D]"))
    trend = table.with_columns(y=(np.arange(1000) / 2 + random.normal(size=1000)).round(2))
    lagged = trend.with_columns(lag=pl.col("y").shift())
    assert not unseen.audit(lagged, "y", time="date").fails_at("error")
    prices = table.with_columns(y=(100 * np.exp(random.normal(0, 0.02, 1000).cumsum())).round(2))
    prices = prices.with_columns(lag=pl.col("y").shift(), growth=pl.col("y").log().diff())
    assert unseen.split(prices, "y").roles.dropped.keys() == {"growth"}


def test_a_rounded_rate_of_a_small_count_goes_alone():
    table, random = noise()
    shown = random.integers(20, 500, 600)
    clicks = random.binomial(shown, 0.04)
    table = table.with_columns(shown=shown, y=clicks, rate=(clicks / shown).round(4))
    assert unseen.split(table, "y").roles.dropped.keys() == {"rate"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "target", "accused"),
    [
        ("machines", "Machine_failure", {"TWF", "HDF", "PWF", "OSF"}),
        ("telco", "Churn", set()),
        ("mushrooms", "class", set()),
        ("bank_churn", "Attrition_Flag", None),
    ],
)
def test_public_tables(shared, name, target, accused):
    study = unseen.split(shared / f"tables/{name}.csv", target)
    accused = {*study.train.columns[-2:]} if accused is None else accused
    codes = ("target-leak", "too-good", "outcome-time", "interpolated-rows")
    assert {c for f in study.findings if f.code in codes for c in f.columns or [f.code]} == accused


def test_a_huge_number_crashes_no_check():
    random = np.random.default_rng(0)
    table = {name: random.normal(size=60) for name in "abc"} | {"y": random.integers(0, 3, 60)}
    table["a"][::7] *= 1e240
    audit = unseen.audit(table, target="y", task="classification")
    assert "crashed" not in {each.status for each in audit.findings}
