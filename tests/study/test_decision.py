"""One look that compares, slices and gates."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import mean_absolute_error

import unseen
from unseen.core.rules import Rule


@pytest.fixture
def study():
    """Errors are four times as large in the north. old.csv has a worse model's predictions."""
    random, rows = np.random.default_rng(0), 1500
    x, region = random.normal(size=rows), random.choice(["north", "south", "<b>|east"], rows)
    y = 5 * x + random.normal(size=rows) * np.where(region == "north", 4, 1)
    table = pl.DataFrame({"id": np.arange(rows), "x": x, "region": region, "y": y})
    study = unseen.split(table, "y", id="id", drop="region", sizes="50/10/40", out="s")
    study.select("linear").test_inputs.select("id", prediction=3 * pl.col("x")).write_csv("old.csv")
    study.truth = table[study.test_inputs["id"]]
    return study


def ledger():
    return [json.loads(line) for line in Path("s/ledger.jsonl").read_text().splitlines()]


def test_one_look_compares_slices_and_gates(study, cli):
    rules = "--require", "mae <= against", "--require", "R²>=baseline+0.5", "--require", "mae<=1"
    found = cli("evaluate s --against old.csv --by REGION --by x --json", *rules, status=1).json
    assert (found["looks"], found["tested"]) == (1, study.winner.id)
    assert [each["holds"] for each in found["requirements"]] == [True, True, False]
    truth = study.predict(study.truth)
    paired = unseen.score(truth["y"], truth["prediction"], "mae", against=3 * truth["x"])
    assert found["against_difference"]["mae"]["low"] == pytest.approx(paired.low)
    assert found["against"]["mae"]["value"] == pytest.approx(
        mean_absolute_error(truth["y"], 3 * truth["x"])
    )
    north = truth.filter(region="north")
    alone = unseen.score(north["y"], north["prediction"], "mae")
    assert study.by["region"]["north"]["mae"].high == pytest.approx(alone.high)
    assert found["differing"] == {
        "region": {"north": "worse", "south": "better", "<b>|east": "better"},
        "x": {},
    }
    assert [each["mae"]["n"] for each in found["by"]["x"].values()] == [120] * 5


def test_every_view_shows_them_and_keeps_a_users_text_as_text(study, cli):
    cli("evaluate s --against old.csv --by region --require r2>=0.99", status=1)
    page, comment = study.report().read_text(), study.report(format="markdown")
    for text in (page, comment, repr(study), study._repr_html_()):
        assert "is better than" in text
        assert "trained on these test rows" in text
        assert "worse than the rest" in text
        assert "fails" in text.lower()
    assert "<b>|east" not in page + comment + study._repr_html_()


def test_a_rule_goes_by_the_bound_and_not_the_value(study):
    score = study.evaluate()["r2"]
    study.evaluate(require=[f"r2>={each}" for each in (score.low - 1e-6, score.low + 1e-6)])
    assert [each.holds for each in study.requirements] == [True, False]
    assert "met, but not beyond chance" in repr(study)


def test_later_slices_and_rules_cost_no_look_and_are_marked(study, cli):
    cli("evaluate s --against old.csv --require r2>=0.99", status=1)
    shown = cli("evaluate s --by region --require mae<=against").out
    cli("evaluate s --by region")
    (look,) = ledger()
    assert look["require"] == ["r2>=0.99"]
    assert [(a["kind"], a["value"]) for a in look["added"]] == [
        ("by", "region"),
        ("require", "mae<=against"),
    ]
    assert shown.count("added after the look") == 2
    assert study.against["mae"].value > study.test["mae"].value


def test_a_look_takes_one_rival(study, cli):
    study.evaluate()
    assert "added after the look" in cli("evaluate s --against old.csv").out
    pl.read_csv("old.csv").reverse().write_csv("same.csv")
    cli("evaluate s --against same.csv")
    study.test_inputs.select(prediction="x").write_csv("other.csv")
    assert "takes one rival" in cli("evaluate s --against other.csv", status=1).err
    assert study.looks == 1
    cli("evaluate s --against other.csv --again", "a second rival")
    assert [each["rival"] for each in ledger()] == ["old", "other"]
    assert "2 looks" in study.against["mae"].method


def test_a_rival_that_knows_the_test_rows_is_flagged_or_refused(study):
    refitted = study.predict(study.test_inputs, refit=True)["prediction"]
    with pytest.raises(unseen.UnseenError, match="refit"):
        study.evaluate(against=refitted)
    study.evaluate(against=study.truth["y"] * 0.9)
    assert "in-sample-predictions" in [each.code for each in study.findings]
    study.evaluate(against="old.csv", again="an honest one")
    assert "in-sample-predictions" not in [each.code for each in study.findings]


@pytest.mark.parametrize(
    ("options", "told"),
    [
        ("--require r2", "in quotes"),
        ("--require r2==0.5", "is no rule"),
        ("--require auc>=0.8", "no metric of this task"),
        ("--require r2>=80", "cannot reach"),
        ("--require mae<=1,500", "thousands"),
        ("--require mae<=against+5%", "percent"),
        ("--require mae<=5%", "no share"),
        ("--require mae<=against", "--against"),
        ("--by regoin", '"region"'),
        ("--against short.csv", "lacks"),
        ("--against absent.csv", "absent.csv"),
    ],
)
def test_a_fault_is_refused_before_the_look(study, cli, options, told):
    pl.read_csv("old.csv").head(9).write_csv("short.csv")
    assert told in cli(f"evaluate s {options}", status=2).err
    assert study.looks == 0


def test_a_rule_that_the_rival_cannot_be_scored_by_is_refused_before_the_look(sales):
    study = unseen.split(sales, "dear").select("linear")
    with pytest.raises(unseen.UnseenError, match="the other model gives none"):
        study.evaluate(against=["yes"] * 20, require="auc>=against")
    assert study.looks == 0


def test_run_gates_and_refuses_before_it_fits(houses, cli):
    cli("run houses.csv --target price --model linear --by twon", status=2)
    assert unseen.load("houses.study").winner is None
    cli("run houses.csv --target price --model linear --by town --require r2>=0.999", status=1)
    cli("run houses.csv --target price --model linear --require r2>=baseline")


@pytest.mark.parametrize("text", ["auc>=0.8", " AUC ≥ 80 % ", "auc => 0,8", "auc>=.8", "auc>=8e-1"])
def test_a_rule_is_read_as_people_type_it(text):
    rule = Rule.parse(text)
    assert (rule.metric, rule.sign, rule.limit, rule.other) == ("auc", ">=", 0.8, None)


@pytest.mark.parametrize("grouped", [False, True])
def test_equal_subgroups_seldom_differ_however_many(grouped):
    alarms = 0
    for seed in range(30):
        random, person = np.random.default_rng(seed), np.arange(1200) // (5 if grouped else 1)
        errors = random.normal(size=1200)[person]
        told = unseen.score(errors, 0 * errors, "mae", groups=person, by=person % 12)
        alarms += bool(told.differing["by"])
    assert alarms <= 3


def test_small_subgroups_are_pooled_or_marked_and_spellings_joined():
    labels = ["north"] * 95 + ["North "] * 5 + [None] * 15 + [*"bcdefgh"]
    told = unseen.score(values=np.arange(122.0), by={"kind": labels}).by["kind"]
    assert {value: each["mean"].n for value, each in told.items()} == {
        "north": 100,
        "(missing)": 15,
        "(others)": 7,
    }
    assert "under 30 rows" in told["(missing)"]["mean"].note


def test_asking_something_else_hides_no_failed_rule_and_no_subgroup(study):
    study.evaluate(require="r2>=0.99", by="region")
    study.evaluate(require="r2>=0.1", by="x")
    assert [each.holds for each in study.requirements] == [True]
    assert [*study.by] == ["region", "x"]
    for text in (study.report().read_text(), study.report(format="markdown"), repr(study)):
        assert "and not met" in text


def test_a_threshold_cuts_the_rival_too(sales):
    study, shares = unseen.split(sales, "dear"), np.linspace(0.05, 0.95, 20)
    study.evaluate(shares, against=shares, threshold=0.2)
    assert study.against_difference["accuracy"].value == 0
