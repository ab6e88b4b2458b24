from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.signal import lfilter
from sklearn.datasets import load_iris

import unseen
from unseen.checks import leaks
from unseen.core.holdout import NewBlocks


def statuses(study):
    return {each.code: each.status for each in study.audit().findings}


@pytest.fixture
def visits():
    """People with a voice of their own and a score of their own, which the voice does not cause."""
    random, who = np.random.default_rng(0), np.repeat(np.arange(40), 15)
    voice = random.normal(size=(40, 4))[who] + random.normal(0, 0.2, (600, 4))
    table = pl.DataFrame(voice.round(3)).with_columns(
        who=pl.Series([f"p{each}" for each in who]),
        day=np.datetime64("2020-01-01") + np.arange(600).astype("m8[D]"),
        y=(random.normal(size=40)[who] + random.normal(0, 0.1, 600)).round(3),
    )
    table.write_csv("visits.csv")
    return table


@pytest.fixture
def series():
    values = lfilter([0.3], [1, -0.95], np.random.default_rng(0).normal(size=(4, 1000))).round(3)
    return pl.DataFrame(dict(zip(["a", "b", "c", "y"], values, strict=True)))


@pytest.fixture
def leaky(houses):
    table = houses.with_columns(tax=(pl.col("price") * 0.07).round(2))
    table.write_csv("leaky.csv")
    return table


def test_run_groups_by_person_and_shows_the_other_designs(visits, cli):
    line = "run visits.csv --target y --model linear --model neighbors"
    shown, found = cli(line).out, cli(f"{line} --json").json
    assert found["roles"]["group"] == ["who"]
    assert found["random_split"]["value"] > 0.7 > 0.2 > found["corrected"]["value"]
    for text in (shown, Path(found["report"]).read_text()):
        assert "undo: --keep who" in text
        assert f"{found['random_split']['value']:.3f}" in text and "rows at random" in text
        assert "--time day" in text
    assert found["random_split"]["n"] <= found["parts"]["train"]


def test_the_undo_option_undoes_and_lasts(visits, cli):
    cli("split visits.csv --target y --drop day")
    assert "--resplit" in cli("split visits.csv --keep who", status=2).err
    for options in ("--keep who --drop day --resplit", ""):
        roles = cli(f"split visits.csv --json {options}").json["roles"]
        assert (roles["group"], roles["block"], "who" in roles["features"]) == ([], None, True)


def test_a_given_role_settles_the_design_and_the_checks_still_run(visits):
    timed = unseen.split(visits, "y", time="day")
    assert (timed.roles.group, statuses(timed)["entity"]) == ((), "failed")
    bare = unseen.split(visits, "y", no_infer=True)
    assert (bare.roles.group, bare.roles.time, bare.roles.dropped) == ((), None, {})
    assert bare.audit().fails_at("error")
    assert statuses(bare)["copied-rows"] == "skipped"


def test_a_dropped_entity_still_groups(visits):
    assert unseen.split(visits, "y", feature=["column_0", "column_1"]).roles.group == ("who",)


@pytest.mark.parametrize("by_prefix", [False, True])
def test_an_inferred_group_holds_as_the_data_grows(visits, by_prefix, parts_by):
    table = visits.drop("day").with_columns(person="who", at=pl.int_range(600) % 15)
    if by_prefix:
        table = table.with_columns(who=pl.format("{}_{}", "who", "at"))
    first = unseen.split(table.filter(pl.col("at") < 10).drop("person", "at"), "y", out="s")
    before = first.findings
    grown = unseen.split(table.drop("person", "at").reverse(), out="s")
    parts = pl.read_parquet("s/rows.parquet")["part"]
    assert (
        table.reverse()
        .with_columns(parts)
        .group_by("person")
        .agg(pl.col("part").n_unique())["part"]
        .max()
        == 1
    )
    assert grown.parts["unused"] == 0
    assert [f for f in grown.findings if f.code == "entity"] == [
        f for f in before if f.code == "entity"
    ]


@pytest.mark.slow
def test_a_second_run_is_the_same_study(visits, cli):
    table = visits.with_row_index("No").with_columns(twice=2 * pl.col("y"))
    table.write_csv("visits.csv")
    for features in ("", "--feature No --feature twice --feature column_0"):
        first = cli(
            f"run visits.csv --target y --model linear --out s{len(features)} --json {features}"
        ).json
        second = cli(f"run visits.csv --model linear --out s{len(features)} --json").json
        assert second["findings"] == first["findings"]
        assert second == first


def test_a_series_with_only_its_order_is_split_forward(series):
    study = unseen.split(series.head(800), "y", out="s")
    assert "--time @row" in study.findings[0].message
    assert study.test_inputs["a"].equals(series["a"][720:800])
    assert unseen.split(series, out="s").test_inputs["a"].equals(series["a"][720:])


def test_a_study_that_was_cut_into_blocks_keeps_them_as_rows_are_added(series, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(
            "unseen.partitioning.inferred_roles._with_holdout",
            lambda plan: replace(plan.given, holdout=NewBlocks(60), inferred=("block",)),
        )
        unseen.split(series.head(800), "y", out="s")
    grown = unseen.split(series, out="s")
    assert grown.roles.block == 60 and not grown.audit().fails_at("error")
    rows = pl.read_parquet("s/rows.parquet")
    assert rows.select(pl.col("row") // 60, "part").n_unique() == 17
    assert {each.new for each in grown.select("tree").designs} >= {"rows", "blocks"}


def test_a_sorted_table_has_no_alike_neighbours(series):
    independent = series.sample(fraction=1, shuffle=True, seed=0).with_columns(
        b=pl.col("a") + pl.col("b") / 4
    )
    for order in ("a", "y"):
        assert unseen.split(independent.sort(order), "y").roles.inferred == ()


def test_a_time_over_several_columns_orders_the_parts(series, cli):
    day = pl.Series(np.datetime64("2020-01-01") + np.arange(1000).astype("m8[D]"))
    table = series.with_columns(year=day.dt.year(), month=day.dt.month(), day=day.dt.day())
    table.sample(fraction=1, shuffle=True, seed=0).write_csv("days.csv")
    for name, options in {"a": "", "b": "--time year --time month --time day --gap 5d"}.items():
        cli(f"split days.csv --target y --out {name} {options}")
        study = unseen.load(name)
        train, test = (
            t.select(pl.date("year", "month", "day")).to_series()
            for t in (study.train, study.test_inputs)
        )
        assert train.max() < test.min()
    assert study.select("linear").status()["walk_forward"]


def test_dates_that_could_be_read_two_ways_are_split_in_the_files_order(series):
    days = [f"{day:02}/{month:02}/2020" for month in range(1, 11) for day in range(1, 11)]
    assert unseen.split(series.head(100).with_columns(on=pl.Series(days)), "y").roles.time == "@row"


def test_a_birth_date_is_no_time(houses):
    assert (
        unseen.split(houses.rename({"sold": "birth_date"}).sort("birth_date"), "price").roles.time
        is None
    )


def test_a_row_number_hides_no_copies_and_joins_predictions(houses):
    table = (
        houses.drop("id")
        .vstack(houses.drop("id").head(60))
        .sample(fraction=1, shuffle=True, seed=0)
        .with_row_index("n")
    )
    study = unseen.split(table, "price")
    assert (study.roles.id, statuses(study)["copied-rows"]) == ("n", "fixed")
    exact = table.join(study.test_inputs, "n", "semi").select("n", prediction="price").reverse()
    assert study.evaluate(exact)["mse"].value == 0


def test_an_inferred_id_may_repeat_later(houses):
    unseen.split(houses.head(100).drop("id").with_row_index("n"), "price", out="s")
    again = houses.drop("id").with_columns(n=pl.int_range(200) % 100)
    study = unseen.split(again, out="s")
    assert (study.roles.id, study.roles.dropped) == (None, {"n": "a row number"})


def test_copies_with_other_targets_are_counted(houses):
    table = houses.drop("id").vstack(houses.drop("id").head(50).with_columns(pl.col("price") + 1))
    study = unseen.split(table.sample(fraction=1, shuffle=True, seed=0), "price")
    found = next(each for each in study.findings if each.code == "conflicting-copies")
    assert found.rows == study.train.drop("price").is_duplicated().sum()


def test_a_leak_is_kept_from_the_model_and_the_test_inputs(leaky, cli):
    found = cli("run leaky.csv --target price --model linear --json --fail-on error").json
    assert found["roles"]["dropped"]["tax"] == "restates the target"
    assert found["test"]["r2"]["value"] < 0.999
    assert "tax" not in pl.read_csv("leaky.study/test_inputs.csv").columns
    assert "tax" not in unseen.split(leaky.to_pandas(), "price").test_inputs
    cli("predict leaky.study leaky.study/test_inputs.csv --out p.csv")
    assert "tax" in unseen.split(leaky, "price", keep="tax").roles.features


def test_the_test_targets_drop_no_column(leaky):
    marked = leaky.with_columns(part=pl.Series(["train"] * 60 + ["test"] * 140))
    spoiled = marked.with_columns(
        price=pl.when(part="test").then(pl.col("price").reverse()).otherwise("price")
    )
    assert unseen.split(spoiled, "price", part="part").roles.dropped["tax"] == "restates the target"


def test_the_only_feature_is_kept_and_the_leak_stands(leaky):
    study = unseen.split(leaky, "price", feature="tax")
    assert (study.roles.features, statuses(study)["target-leak"]) == (("tax",), "failed")


def test_classes_apart_by_a_margin_are_questioned_and_kept():
    iris = load_iris(as_frame=True).frame
    study = unseen.split(iris.assign(target=iris["target"] == 0), "target")
    assert (study.roles.dropped, statuses(study)["strong-feature"]) == ({}, "failed")
    assert "petal length (cm) (" in study.report().read_text()


def test_noise_that_happens_to_part_two_rare_rows_is_no_leak():
    for seed in range(25):
        table = pl.DataFrame(np.random.default_rng(seed).normal(size=(24, 30)))
        assert not unseen.split(table.with_columns(y=np.arange(24) < 3), "y").roles.dropped


def test_a_check_that_crashed_never_reads_as_passed(houses, cli, monkeypatch):
    monkeypatch.setattr(leaks, "spelling", lambda *_: 1 / 0)
    found = cli("audit houses.csv --target price --json", status=1).json["findings"]
    assert [f["status"] for f in found if f["code"] == "target-leak"] == ["crashed"]
    assert "Crashed" in cli("split houses.csv --target price").out


def test_without_a_target_its_checks_are_skipped(houses):
    assert statuses(unseen.split(houses))["target-leak"] == "skipped"


def tempting(random, rows=600):
    kind, step = random.choice(12, rows, p=random.dirichlet(np.full(12, 4))), np.arange(rows)
    return {
        "kinds with a being's name": {"device": np.array(list("abcdef"))[kind % 6]},
        "a count": {"num_customer": random.poisson(9, rows)},
        "a lookup": {
            "cpu": np.char.add("i", kind.astype(str)),
            "ghz": kind / 4,
            "cores": kind // 3,
        },
        "doses in runs": {"dose": step // 30 * 5},
        "sorted by a duration": {"reaction_time": np.sort(random.lognormal(size=rows))},
        "a measure with its unit": {"mass": [f"{x:.3f}kg" for x in random.uniform(40, 90, rows)]},
        "an index": {"price_index": random.integers(1000, 90_000, rows) ** 2 // 1000},
    }


@pytest.mark.parametrize("kind", tempting(np.random.default_rng(0)))
def test_a_tempting_column_stays_an_ordinary_feature(kind):
    random = np.random.default_rng(0)
    table = pl.DataFrame(tempting(random)[kind]).with_columns(
        x=random.normal(size=600), y=random.normal(size=600)
    )
    roles = unseen.split(table, "y").roles
    assert (roles.inferred, roles.dropped) == ((), {})


@pytest.mark.parametrize("form", ["img_{}_{}.png", "S{}V{}"])
def test_other_forms_of_prefix(visits, form):
    names = [form.format(at // 15, at % 15) for at in range(600)]
    assert unseen.split(visits.drop("day").with_columns(who=pl.Series(names)), "y").roles.by_prefix


def test_other_forms_of_leak(houses):
    random, price = np.random.default_rng(0), pl.col("price")
    tall, heavy = random.uniform(1.5, 2, 200).round(2), random.uniform(50, 110, 200).round()
    stay = random.integers(1, 60, 200)
    for leak in (
        {"a": pl.when(pl.col("id") < "h070").then(price)},
        {"a": pl.Series(["low", "mid", "high"]).gather(np.digitize(houses["price"], [300, 550]))},
        {"a": tall, "b": heavy, "price": (heavy / tall**2).round(1)},
        {"a": houses["sold"].to_numpy() + stay.astype("m8[D]"), "sold": "sold", "price": stay},
    ):
        dropped = unseen.split(houses.with_columns(**leak), "price").roles.dropped
        assert dropped.keys() == {"id", *leak} - {"price"}


def _wandering(rows, seed=0):
    random = np.random.default_rng(seed)
    return pl.DataFrame(random.normal(size=(rows, 4)).cumsum(axis=0), ["a", "b", "c", "y"])


@pytest.mark.parametrize("spelling", ["{}Q{}", "{}-q{}", "Q{1} {0}"])
def test_quarters_are_a_time(spelling):
    quarters = [spelling.format(1980 + at // 4, at % 4 + 1) for at in range(160)]
    study = unseen.split(_wandering(160).with_columns(when=pl.Series(quarters)).reverse(), "y")
    assert set(study.test_inputs["when"]) == set(quarters[-16:])


def test_a_year_and_the_name_of_a_month_are_a_time():
    days = pl.date_range(pl.date(2001, 1, 1), pl.date(2020, 12, 1), "1mo", eager=True)
    table = _wandering(240).with_columns(year=days.dt.year(), month=days.dt.strftime("%B"))
    study = unseen.split(table.sample(fraction=1, shuffle=True, seed=0), "y")
    assert study.roles.holdout.times == ("year", "month")
    assert set(study.test_inputs["year"]) == {2019, 2020}


def test_a_rank_is_no_row_number():
    table = pl.DataFrame(np.random.default_rng(0).normal(size=(200, 2)), ["a", "y"])
    assert not unseen.split(table.with_columns(rank=table["a"].rank("ordinal")), "y").roles.dropped


@pytest.mark.parametrize("formula", ["a / (a + b)", "a * b * (1 - c / 100)"])
def test_a_share_and_a_discount_are_formulas(formula):
    table = pl.DataFrame(np.random.default_rng(0).uniform(1, 40, (300, 4)).round(1), [*"abcd"])
    study = unseen.split(table.with_columns(y=pl.sql_expr(formula).round(4)), "y")
    assert set(study.roles.dropped) == set(formula) & set("abc")


def test_a_pulse_is_no_entity(shared):
    assert not unseen.split(shared / "files/horse_colic.data", 24).roles.group
