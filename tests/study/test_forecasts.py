"""Series, horizons and naive baselines."""

import json
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import mean_absolute_error

import unseen
from unseen.splitting.horizon import Horizon


def panel(times, effect, count=12, noise=1.0):
    random = np.random.default_rng(0)
    store, at = np.divmod(np.arange(count * len(times)), len(times))
    level = random.normal(100, 20, count)[store]
    return pl.DataFrame(
        {
            "store": store + 1,
            "when": pl.Series(times).gather(at),
            "x": random.normal(size=len(at)).round(2),
            "y": (level + effect(random, store, at) + random.normal(0, noise, len(at))).round(2),
        }
    )


MONTHS = pl.date_range(date(2015, 1, 1), date(2020, 12, 1), "1mo", eager=True)


def seasons(random, store, at):
    return random.normal(0, 15, (store.max() + 1, 12))[store, at % 12]


def walks(random, store, at):
    return random.normal(0, 3, (store.max() + 1, at.max() + 1)).cumsum(axis=1)[store, at]


@pytest.fixture
def stores():
    table = panel(MONTHS, seasons)
    table.write_csv("stores.csv")
    return table


@pytest.mark.parametrize("times", [MONTHS, np.arange(1990, 2010)])
def test_entities_that_share_a_calendar_are_forecast(times):
    table = panel(times, walks, count=30).sample(fraction=1, shuffle=True, seed=0)
    study = unseen.split(table, "y")
    assert (study.roles.time, study.roles.series, study.roles.group) == ("when", ("store",), ())
    assert "store" in study.roles.features
    assert study.train["when"].max() < study.test_inputs["when"].min()
    assert not study.audit().fails_at("error")


def test_elapsed_time_a_constant_target_and_a_short_calendar_mean_new_groups():
    tables = [
        panel(np.arange(20), walks, count=30).rename({"when": "week"}),
        panel(MONTHS, lambda *_: 0, count=30, noise=0),
        panel(np.arange(2001, 2006), walks, count=60),
    ]
    for table in tables:
        roles = unseen.split(table, "y").roles
        assert (roles.group, roles.time) == (("store",), None)


def test_entities_that_come_and_go_are_groups():
    table = panel(np.arange(10), walks, count=60)
    days = pl.date(2020, 1, 1) + pl.duration(days=pl.col("when") + 3 * pl.col("store"))
    assert unseen.split(table.with_columns(when=days), "y").roles.group == ("store",)


def test_series_that_two_columns_name(stores):
    table = stores.with_columns(
        store=pl.col("store") % 4, item=pl.format("i{}", pl.col("store") % 3)
    )
    assert {*unseen.split(table, "y", time="when").roles.series} == {"store", "item"}


@pytest.mark.parametrize(
    ("effect", "name", "lag"), [(seasons, "seasonal", 12), (walks, "last value", 0)]
)
def test_the_baseline_is_the_best_naive_forecast(effect, name, lag):
    table = panel(MONTHS, effect)
    study = unseen.run(table, "y", sizes="rest/3mo", model="tree", metric="mae")
    y = table["y"].to_numpy().reshape(12, -1)
    forecast = y[:, -3 - lag : -lag] if lag else y[:, [-4] * 3]
    assert study.baseline_name == study.status()["baseline_name"] == name
    assert study.baseline["mae"].value == pytest.approx(mean_absolute_error(y[:, -3:], forecast))
    assert f"baseline  {name}" in str(study)


def test_the_baseline_knows_no_more_than_the_model(stores):
    """Two years on, the same month of last year is still in the test period."""
    y = stores["y"].to_numpy().reshape(12, -1)
    study = unseen.split(stores, "y", sizes="rest/2y")
    study.evaluate(np.zeros(study.parts["test"]))
    expected = mean_absolute_error(y[:, -24:], np.tile(y[:, -36:-24], 2))
    assert study.baseline["mae"].value == pytest.approx(expected)


def test_a_steady_level_is_forecast_by_each_series_mean_and_a_week_by_its_days():
    steady = unseen.run(panel(MONTHS, lambda *_: 0, noise=8), "y", model="linear")
    assert steady.baseline_name == "series mean"
    # The numbers of the stores are names to a built-in model.
    assert steady.test["r2"].value > 0.7
    days = pl.date_range(date(2020, 1, 1), date(2020, 6, 30), eager=True)
    weekly = unseen.run(panel(days, lambda r, s, at: 20 * (at % 7), 1), "y", model="tree")
    assert (weekly.baseline_name, weekly.baseline["mae"].value < 2) == ("seasonal", True)


def test_a_stored_study_keeps_the_mean_until_it_is_split_afresh(stores, cli):
    cli("split stores.csv --target y --time when")
    path = Path("stores.study/manifest.json")
    manifest = json.loads(path.read_text())
    del manifest["design"]["naive_baseline"], manifest["roles"]["holdout"]["ongoing"]
    manifest["roles"]["inferred"] = []
    path.write_text(json.dumps(manifest))
    found = cli("run stores.csv --model tree --json").json
    assert (found["baseline_name"], found["roles"]["series"]) == ("mean", [])
    found = cli("run stores.csv --model tree --json --resplit --again new").json
    assert (found["baseline_name"], found["roles"]["series"]) == ("seasonal", ["store"])


def test_durations_set_the_parts_and_the_folds(stores, cli):
    study = unseen.split(stores, "y", sizes="rest/3 months")
    assert set(study.test_inputs["when"]) == set(MONTHS[-3:])
    held_out = [sorted(set(study.train["when"].gather(rows))) for _, rows in study.folds]
    assert held_out == [MONTHS[at : at + 3].to_list() for at in range(54, 69, 3)]
    assert cli("split stores.csv --target y --sizes rest/1y/6mo --json").json["parts"] == {
        "train": 54 * 12, "validation": 144, "test": 72, "unused": 0
    }  # fmt: skip
    assert cli("split stores.csv --sizes rest/1y/6mo --json").json["parts"]["test"] == 72
    assert "--resplit" in cli("split stores.csv --sizes rest/3mo", status=2).err
    assert len(unseen.split(stores, "y", sizes="rest/2y").folds) == 1
    years = unseen.split(panel(np.arange(1990, 2010), walks), "y", sizes="rest/2y")
    assert set(years.test_inputs["when"]) == {2008, 2009}
    *_, test = unseen.train_val_test_split(MONTHS.to_list(), time=MONTHS, sizes="rest/2mo")
    assert test == MONTHS[-2:].to_list()


@pytest.mark.parametrize(
    ("last", "before"),
    [("2021-02-28", "2020-11-30"), ("2021-12-01", "2021-09-01"), ("2021-05-30", "2021-02-28")],
)
def test_months_are_the_calendars(last, before):
    assert Horizon.parse("3mo").before(np.array([last], "M8[us]")) == np.datetime64(before)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--sizes rest/3mo --no-infer", "Give --time"),
        ("--sizes rest/3mo --time @row", "not dates"),
        ("--sizes rest/9y", "no time for training"),
        ("--sizes 1y/3mo", "rest/3mo"),
        ("--series store --no-infer", "Give --time"),
        ("--series store --group store --time when", "one role"),
        ("--series y --time when", "the target"),
        ("--series y", "the target"),
        ("--series when", "one role"),
    ],
)
def test_a_forecast_that_cannot_be_made_says_why(stores, cli, options, words):
    assert words in cli(f"split stores.csv --target y {options}", status=2).err


def test_each_design_is_scored_with_its_own_features_and_names_its_option(stores, cli):
    line = "run stores.csv --target y --model linear"
    shown, found = cli(line).out, cli(f"{line} --json").json
    designs = {each["new"]: each for each in found["designs"]}
    assert [(new, each["chosen"]) for new, each in designs.items()] == [
        ("rows", False), ("time", True), ("groups", False)
    ]  # fmt: skip
    assert designs["groups"]["columns"] == ["store"]
    score = {new: each["estimate"]["value"] for new, each in designs.items()}
    assert min(score["rows"], score["time"]) > 0.4 > 0.1 > score["groups"]
    assert found["random_split"] == designs["rows"]["estimate"]
    assert "extra trees" in shown and "--group store" in shown and "--no-infer" in shown
    assert "The score for each meaning of new" in Path(found["report"]).read_text()
    assert "price" in unseen.load("stores.study").plots

    grouped = cli(f"{line} --group store --out g --json").json
    scores = {each["new"]: each["estimate"]["value"] for each in grouped["designs"]}
    assert min(scores["rows"], scores["time"]) > 0.4 > 0.1 > scores["groups"]


def test_plain_rows_have_one_design(houses):
    study = unseen.run(houses, "price", model="linear")
    assert [(each.new, each.chosen, each.estimate) for each in study.designs] == [
        ("rows", True, study.corrected)
    ]
    assert (study.baseline_name, "Designs" in str(study)) == ("mean", False)


def test_a_fresh_split_switches_between_series_and_groups(stores, cli):
    def roles(options):
        found = cli(f"split stores.csv --target y --json --resplit {options}").json
        assert not found["parts"]["unused"]
        return found["roles"]["time"], found["roles"]["series"], found["roles"]["group"], found

    assert roles("--time when --series store")[:3] == ("when", ["store"], [])
    *grouped, found = roles("--group store")
    assert grouped == [None, [], ["store"]]
    assert any("--time when --series store" in each["message"] for each in found["findings"])
    assert roles("--time when --series store")[:3] == ("when", ["store"], [])


def test_a_gap_shortens_no_period_and_working_days_end_a_month(stores):
    days = pl.date_range(date(2020, 1, 1), date(2020, 6, 30), eager=True)
    study = unseen.split(panel(days, walks), "y", time="when", sizes="rest/7d/7d", gap="7d")
    assert [study.parts[part] for part in ("validation", "test")] == [84, 84]
    assert "test from 2020-06-24 to 2020-06-30" in str(study)
    ends = MONTHS.dt.month_end().dt.add_business_days(0, roll="backward")[:65]
    assert unseen.split(panel(ends, walks), "y", sizes="rest/1mo").parts["test"] == 12


def test_one_fold_is_named_and_repeatable_and_a_baseline_can_lead(stores):
    study = unseen.run(stores, "y", sizes="rest/2y", model="linear")
    assert "on the last period of the training rows" in str(study)
    assert "folds=" not in study.report(format="markdown")
    assert any(
        line.split()[:2] == ["baseline", "seasonal"] and "better" in line
        for line in str(study).splitlines()
    )


def test_parts_of_different_stores_pass_an_audit(stores):
    is_test = stores["store"] > 9
    audit = unseen.audit(train=stores.filter(~is_test), test=stores.filter(is_test), target="y")
    assert not audit.fails_at("error")
