"""Ways in which people reach the test set without meaning to."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import unseen


def table_of(seed, rows=200):
    random = np.random.default_rng(seed)
    x, z, kind = random.normal(size=rows), random.normal(size=rows), random.integers(0, 3, rows)
    town = np.array(["Ash", "Elm", "Oak"])[kind]
    return pl.DataFrame({"x": x, "z": z, "town": town, "y": x + kind + random.normal(size=rows)})


TABLE = table_of(0)
ROW = pl.int_range(pl.len())
CHANGES = {
    "added": lambda t: t.with_columns(w=pl.col("x") * pl.col("z")),
    "removed": lambda t: t.drop("z"),
    "redefined": lambda t: t.with_columns(pl.col("x").abs()),
    "rescaled": lambda t: t.with_columns(pl.col("x", "z") * 3, pl.col("town").rank("dense")),
    "recoded": lambda t: t.with_columns(pl.col("town").replace("Ash", "Ashford")),
    "edited": lambda t: t.with_columns(z=pl.when(ROW % 30 == 0).then(0).otherwise("z")),
    "fewer": lambda t: t.slice(6).sample(fraction=1, shuffle=True, seed=0).drop("town"),
}


def held_out(study, table=TABLE):
    return {*table["y"]} - {*study.train["y"], *study.validation["y"]}


def finding(study, code):
    return next((each for each in study.findings if each.code == code), None)


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_changed_table_in_memory_keeps_its_parts(change):
    before, changed = held_out(unseen.split(TABLE, "y")), change(TABLE)
    for _ in range(2):
        study = unseen.split(changed, "y")
        assert held_out(study, changed) == before & {*changed["y"]}
        assert "carried over" in str(study.status()["notes"])
    assert not unseen.split(TABLE, "y").status()["notes"]


@pytest.mark.parametrize("target", ["y", "label"])
def test_the_usual_steps_of_a_notebook_keep_the_parts(target):
    frame = TABLE.with_columns(label=pl.col("y") > 1).select("x", "z", "town", target).to_pandas()
    frame.loc[::25, "z"] = np.nan
    before = {*unseen.split(frame, target).test_inputs.index}
    complete = frame.dropna()
    scaled = complete.assign(x=complete["x"] * 2, z=complete["z"] * 2)
    encoded = pd.get_dummies(scaled, columns=["town"])
    for table in (scaled, encoded):
        assert {*unseen.split(table, target).test_inputs.index} == before & {*table.index}
    apart = unseen.split(encoded.drop(columns=target).assign(w=1.5), encoded[target].to_numpy())
    assert {*apart.test_inputs.index} == before & {*encoded.index}


def test_tables_that_share_only_a_calendar_or_few_values_are_unrelated():
    days = {"day": np.arange(200) * 7, "weekday": np.arange(200) % 7, "month": np.arange(200) % 12}
    for seed in (0, 1):
        levels = pl.DataFrame(
            np.random.default_rng(seed).integers(0, 3, (400, 4)), schema=[*"abcy"]
        )
        for table in (table_of(seed).select("x", "y", **days), levels):
            assert "carried" not in str(unseen.split(table, "y", no_infer=True).status()["notes"])


def test_a_table_of_few_values_keeps_its_parts_and_folds():
    table = pl.DataFrame(np.random.default_rng(0).integers(0, 2, (300, 4)), schema=[*"abcy"])
    frame = table.to_pandas()
    first, second = (unseen.split(each, "y", folds=3) for each in (frame, frame.drop(columns="a")))
    assert first.test_inputs.index.equals(second.test_inputs.index)
    assert np.array_equal(first.folds[0][1], second.folds[0][1])


@pytest.mark.parametrize("options", [{"seed": 1}, {"sizes": "60/20/20"}, {"resplit": True}])
def test_another_design_is_split_afresh(options):
    unseen.split(TABLE, "y")
    changed = CHANGES["added"](TABLE)
    in_memory = unseen.split(changed, "y", **options)
    assert in_memory.train.equals(unseen.split(changed, "y", out="s", **options).train)


@pytest.mark.parametrize("seed", range(1, 4))
def test_another_table_with_the_same_names_is_no_earlier_form(seed):
    def numbered(table):
        return table.with_row_index("id").with_columns(y=ROW % 2, z=pl.col("z") > 0)

    unseen.split(numbered(TABLE), "y").evaluate(np.zeros(20))
    study = unseen.split(numbered(table_of(seed)), "y")
    study.evaluate(np.zeros(20))
    assert not study.status()["notes"]
    assert not finding(study, "other-looks")


def test_looks_at_earlier_forms_are_counted_and_refuse_nothing():
    for count in range(3):
        study = unseen.split(TABLE.with_columns(z=pl.col("z") + count), "y")
        method = study.evaluate(np.full(20, count))["r2"].method
    note = finding(study, "other-looks")
    assert (note.message[:13], note.rows, note.fails_at("warning")) == ("2 other looks", 20, False)
    assert (study.looks, "jointly" in method, "first" in repr(study)) == (1, False, False)
    with pytest.raises(unseen.SealError):
        unseen.split(TABLE, "y").evaluate(np.ones(20))


def test_looks_of_sibling_studies_are_counted(cli):
    for name, table in {"a": TABLE, "b": CHANGES["added"](TABLE), "c": table_of(1)}.items():
        table.write_csv(f"{name}.csv")
    sizes = "--target y --sizes 50/50 --model linear --json --fail-on warning"
    notes = [
        [f for f in cli(f"run {line} {sizes}").json["findings"] if f["code"] == "other-looks"]
        for line in ("a.csv", "a.csv --out again", "b.csv", "c.csv")
    ]
    shared = pl.read_csv("a.study/sealed/test.csv").join(
        pl.read_csv("b.study/sealed/test.csv"), "y"
    )
    assert [[note["rows"] for note in each] for each in notes] == [[], [100], [len(shared)], []]
    assert notes[2][0]["message"].startswith("2 other looks")


@pytest.mark.parametrize("change", ["recoded", "edited", "redefined"])
def test_a_stored_study_knows_its_edited_rows(change):
    TABLE.write_csv("a.csv")
    before = held_out(unseen.split("a.csv", "y"))
    CHANGES[change](TABLE).reverse().write_csv("a.csv")
    assert held_out(unseen.split("a.csv", "y")) == before


@pytest.mark.parametrize("options", [{"drop": ["copy", "z"]}, {"feature": ["x", "town"]}])
def test_a_copy_of_the_target_that_was_set_aside_is_withheld(options):
    TABLE.with_columns(copy=pl.col("y") * 100).write_csv("a.csv")
    unseen.split("a.csv", "y", **options)
    assert pl.read_csv("a.study/test_inputs.csv").columns == ["x", "z", "town"]


def test_resorted_predictions_are_matched_by_their_features_or_refused():
    TABLE.write_csv("a.csv")
    study = unseen.split("a.csv", "y")
    given = study.test_inputs.with_columns(prediction=pl.col("x") + 1)
    others = study.validation.select("x", "z", prediction="x")
    for unclear in (
        given.select("town", "prediction"),
        given.select(pl.col("x").round(2), "prediction"),
    ):
        with pytest.raises(unseen.UnseenError, match="another order"):
            study.evaluate(unclear.sort("prediction"))
    for encoded in (
        given.select(pl.col("z").exp(), "prediction"),
        given.drop("x", "z").to_dummies("town"),
    ):
        with pytest.raises(unseen.UnseenError, match="another order"):
            study.evaluate(encoded.sort("prediction"))
    with pytest.raises(unseen.UnseenError, match="for other rows"):
        study.evaluate(others)
    assert study.looks == 0
    given.sort("prediction").write_csv("sorted.csv")
    rescaled = given.with_columns(pl.col("x", "z") * 10, pl.col("town").rank("dense"))
    assert study.evaluate("sorted.csv") == study.evaluate(given["prediction"])
    assert study.evaluate(rescaled) == study.test
    lumped = given.select(pl.col("town").replace("Oak", "other"), "prediction")
    assert study.evaluate(lumped) == study.test
    assert study.evaluate(given[["prediction"]].with_row_index().sort("prediction")) == study.test


def test_labels_and_rounded_numbers_of_a_refit_are_refused():
    labelled = TABLE.with_columns(y=pl.col("y") > 1)
    for table, model in ((TABLE, DecisionTreeRegressor()), (labelled, DecisionTreeClassifier())):
        study = unseen.split(table, "y").select(model)
        y_pred = study.predict(study.test_inputs, refit=True)["prediction"].cast(float).round(1)
        with pytest.raises(unseen.UnseenError, match="refit=True"):
            study.evaluate(y_pred)
        assert study.looks == 0
        study.evaluate(study.predict(study.test_inputs)["prediction"])


def test_in_sample_predictions_are_questioned():
    study = unseen.split(TABLE, "y", folds=3)
    X, y = study.train.select("x", "z").to_numpy(), study.train["y"].to_numpy()
    tree = DecisionTreeRegressor(max_depth=8, random_state=0)
    study.select([], predictions={"own": tree.fit(X, y).predict(X)})
    assert finding(study, "in-sample-predictions").fails_at("warning")
    the_truth = study.train.select(pl.col("x") + pl.col("town").rank("dense") - 1).to_series()
    study.select([], predictions={"own": the_truth})
    assert not finding(study, "in-sample-predictions")


def test_two_runs_at_once_each_keep_their_own_winner():
    TABLE.write_csv("a.csv")
    models = ["linear", "tree"]
    with ThreadPoolExecutor(2) as pool:
        runs = [*pool.map(lambda m: unseen.run("a.csv", "y", model=m, again="a race"), models)]
    for study, model in zip(runs, models, strict=True):
        assert study.winner.name == model
        assert study.status()["tested"] == study.winner.id
        assert len(study.predict(TABLE)) == 200
    (replaced,) = (each for each in runs if each.winner.id != unseen.load("a.study").winner.id)
    with pytest.raises(unseen.UnseenError, match="another call has replaced"):
        replaced.report()
