"""What the target, the names and the order may and may not decide."""

import json

import lightgbm
import numpy as np
import polars as pl
import pytest
from scipy import stats
from scipy.signal import lfilter

import unseen
from unseen.checks import evidence, scorer
from unseen.checks.evidence import Observed
from unseen.checks.sample import Sample, Variable
from unseen.core.holdout import NewRows
from unseen.partitioning import observing


def independent(seed, rows=600):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 3))
    y = x @ [1, 0.5, 0] + random.normal(0, 0.4, rows)
    return pl.DataFrame(x.round(3), ["a", "b", "c"]).with_columns(y=y.round(3)), random


def schools(seed, count=40, size=20):
    """The school shows in the target alone."""
    table, random = independent(seed, count * size)
    school = np.repeat(np.arange(count), size)
    return table.with_columns(pl.col("y") + random.normal(size=count)[school], v=school + 1)


@pytest.mark.parametrize("seed", range(3))
def test_a_file_sorted_by_the_target_is_no_series(seed):
    table = independent(seed)[0].sort("y")
    classes = table.with_columns(y=pl.Series(["low", "mid", "high"]).gather(np.arange(600) // 200))
    for each in (table, table.reverse(), table.with_row_index("n"), classes):
        assert unseen.split(each, "y", resplit=True).roles.holdout == NewRows()


@pytest.mark.parametrize("seed", range(3))
def test_a_column_that_restates_the_target_is_no_group(seed):
    table = independent(seed)[0]
    band = (pl.col("y").rank() // 20).cast(int)
    coded = table.with_columns(y=band).with_columns(site=pl.format("S{}", pl.col("y") * 7 % 31))
    for each in (
        table.with_columns(site=band),
        table.with_columns(site=pl.format("S{}", band)),
        coded,
    ):
        assert unseen.split(each, "y", resplit=True).roles.holdout == NewRows()


@pytest.mark.parametrize("name", ["neighbourhood", "brand", "v"])
@pytest.mark.parametrize("seed", range(3))
def test_a_predictive_category_stays_a_feature(name, seed):
    table, random = independent(seed, 1500)
    kind = random.choice(25, 1500, p=random.dirichlet(np.full(25, 3)))
    words = np.array(
        [
            a + b
            for a in ("North", "East", "Old", "Red", "Mill")
            for b in ("gate", "field", "wood", "ham", "side")
        ]
    )
    table = table.with_columns(
        pl.col("y") + random.normal(0, 2, 25)[kind], pl.Series(name, words[kind])
    )
    roles = unseen.split(table, "y").roles
    assert (roles.holdout, name in roles.features) == (NewRows(), True)


@pytest.mark.parametrize("seed", range(3))
def test_a_group_that_only_the_target_shows_is_found_with_its_evidence(seed):
    table = schools(seed)
    for each in (
        table,
        table.sample(fraction=1, shuffle=True, seed=0),
        table.rename({"v": "type"}),
    ):
        study = unseen.split(each, "y", resplit=True)
        assert study.roles.group == (each.columns[-1],)
        assert "40 of them; " in study.findings[0].message
        assert "% of the target's variance lies between them" in study.findings[0].message


def test_an_entity_with_one_target_for_all_its_rows_is_a_group():
    table, random = independent(0)
    who = random.permutation(600) // 10
    score, voice = random.normal(size=(2, 60))[:, who]
    table = table.with_columns(y=score, v=who)
    assert unseen.split(table.rename({"v": "patient"}), "y").roles.group == ("patient",)
    alike = table.with_columns(a=voice + table["a"] / 4, b=voice**2 + table["b"] / 4)
    assert unseen.split(alike, "y", resplit=True).roles.group == ("v",)


def test_a_lone_series_is_split_forward_in_any_order():
    price = 20 + np.random.default_rng(0).normal(size=240).cumsum().round(2)
    months = pl.date_range(pl.date(2001, 1, 1), pl.date(2020, 12, 1), "1mo", eager=True)
    table = pl.DataFrame({"v": months, "y": price})
    for each in (table, table.reverse(), table.sample(fraction=1, shuffle=True, seed=0)):
        study = unseen.split(each, "y", resplit=True)
        assert set(study.test_inputs["v"]) == set(months[-24:])


def test_the_target_chooses_the_kind_of_design_and_not_the_rows():
    table = schools(0)
    given, inferred = unseen.split(table, "y", group="v"), unseen.split(table, "y", resplit=True)
    assert given.test_inputs.equals(inferred.test_inputs)


def test_a_recorded_split_shows_only_its_training_targets():
    table = schools(0).with_columns(part=pl.Series(["train", "test"] * 400))
    noise = independent(0, 800)[0]["y"]
    hidden = table.sample(fraction=1, shuffle=True, seed=0)
    spoiled = hidden.with_columns(y=pl.when(part="test").then(noise).otherwise("y"))
    first, second = (unseen.split(each, "y", part="part").findings for each in (hidden, spoiled))
    assert (
        [f for f in first if f.code == "entity"] == [f for f in second if f.code == "entity"] != []
    )


def test_a_doubtful_number_groups_and_stays_a_feature(monkeypatch, cli):
    monkeypatch.setattr("unseen.checks.structure.STRONG", 1.1)
    schools(0).write_csv("t.csv")
    for options in ("--target y", "", "--drop a"):
        found = cli(f"split t.csv --json {options}").json
        assert (found["roles"]["group"], found["roles"]["kept"]) == (["v"], [])
        assert "v" in found["roles"]["features"]
        (entity,) = (each for each in found["findings"] if each["code"] == "entity")
        assert "weak evidence" in entity["message"] and entity["severity"] == "warning"


def test_a_crash_fails_every_check_that_it_served(monkeypatch, houses):
    monkeypatch.setattr(observing, "structure_of", lambda *_: 1 / 0)
    crashed = {f.code for f in unseen.split(houses, "price").findings if f.status == "crashed"}
    assert crashed >= {"entity", "time-order", "place"}


def test_the_order_of_a_large_file_is_read_from_neighbours():
    values = lfilter([1], [1, -0.8], np.random.default_rng(0).normal(size=(3, 100_000)))
    assert unseen.split(pl.DataFrame(values.T, ["a", "b", "y"]), "y").roles.time == "@row"


def test_the_intraclass_correlation_is_that_of_an_analysis_of_variance():
    table = schools(0)
    variables = {c.name: Variable(c.name, "number", c.cast(float)) for c in table}
    target = variables.pop("y")
    observed = Observed(Sample(variables, np.arange(800), 800), target)
    found = next(s for c, s in evidence.of_columns(observed, ()) if c.role == "group")
    f = stats.f_oneway(*stats.rankdata(table["y"]).reshape(40, 20)).statistic
    adjusted_r2 = 1 - 799 / (39 * f + 760)
    assert found["target_intraclass_correlation"] == pytest.approx(adjusted_r2, abs=0.002)


def test_the_trees_are_evaluated_as_their_library_does():
    random = np.random.default_rng(0)
    X = random.normal(size=(500, 3))
    settings = {"objective": "binary", "max_depth": scorer.DEPTH, "verbose": -1}
    model = lightgbm.train(settings, lightgbm.Dataset(X, X[:, 0] * X[:, 1] > X[:, 2]), 20)

    def node(tree):
        if "leaf_value" in tree:
            return float(tree["leaf_value"])
        sides = node(tree["left_child"]), node(tree["right_child"])
        return ["abc"[tree["split_feature"]], tree["threshold"], *sides]

    ours = scorer.Scorer.of([node(t["tree_structure"]) for t in model.dump_model()["tree_info"]])
    rows = [dict(zip("abc", row, strict=True)) for row in X]
    np.testing.assert_allclose(ours.probabilities(rows), model.predict(X))


def test_every_statistic_in_the_file_is_measured():
    table = schools(0).with_columns(
        day=np.datetime64("2020-01-01") + np.arange(800).astype("m8[D]"), lat="a", lon="b"
    )
    kinds = {"day": "date"}
    variables = {
        c.name: Variable(c.name, kinds.get(c.name, "number"), c.to_physical().cast(float))
        for c in table
    }
    target = variables.pop("y")
    observed = Observed(Sample(variables, np.arange(800), 800), target)
    measured = [*evidence.of_columns(observed, ()), *evidence.of_row_order(observed, ())]
    known = {name for _, found in measured for name in found}
    for role in json.loads(scorer.FILE.read_text()):
        assert {*scorer.fitted_scorer(role).statistics} - {""} <= known
