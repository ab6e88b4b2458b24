from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import mean_squared_error, roc_auc_score

import unseen


def test_the_score_and_baseline_are_those_of_the_sealed_rows(houses):
    study = unseen.run("houses.csv", "price", model="linear")
    test = pl.read_csv("houses.study/sealed/test.csv")
    mean = [study.train["price"].mean()] * len(test)
    assert study.test["mse"].value == pytest.approx(
        mean_squared_error(test["price"], study.model.predict(test))
    )
    assert study.baseline["mse"].value == pytest.approx(mean_squared_error(test["price"], mean))


def test_the_same_predictions_are_no_new_look(houses, cli):
    first = cli("run houses.csv --target price --model forest --json").json
    assert cli("run houses.csv --target price --model forest --json").json == first
    assert cli("evaluate houses.study --json").json == first
    assert len(Path("houses.study/ledger.jsonl").read_text().splitlines()) == first["looks"] == 1


def test_other_predictions_need_a_reason(houses, cli):
    cli("run houses.csv --target price --model linear")
    refused = cli("run houses.csv --target price --model tree --json", status=1).json
    assert (refused["error"]["code"], refused["test"], refused["looks"]) == (
        "test-set-sealed",
        None,
        1,
    )
    assert refused["winner"].startswith("tree")
    assert "has not been tested" in Path("houses.study/report.html").read_text()
    second = cli("evaluate houses.study --again", "a reviewer asked")
    assert "look 2 of 2" in second.out
    assert "a reviewer asked" in Path("houses.study/report.html").read_text()


def test_running_a_cell_again_is_no_fresh_start(houses):
    unseen.run(houses, "price", model="linear")
    assert unseen.run(houses.to_pandas(), "price", model="linear").looks == 1
    with pytest.raises(unseen.SealError):
        unseen.run(houses, "price", model="linear", seed=1)


def test_a_resplit_keeps_the_ledger_and_counts_reused_rows(houses, cli):
    cli("run houses.csv --target price --model linear")
    found = cli("run houses.csv --model linear --seed 1 --resplit --json", status=1).json
    assert found["looks"] == 1
    assert "reused-rows" in [each["code"] for each in found["findings"]]


def test_test_targets_choose_nothing(houses):
    marked = houses.with_columns(part=pl.Series(["train"] * 150 + ["test"] * 50))
    scrambled = marked.with_columns(
        price=pl.when(part="test").then(-pl.col("area")).otherwise("price")
    )
    one, other = (unseen.split(t, "price", part="part").select("tree") for t in (marked, scrambled))
    assert one.candidates == other.candidates


def test_predictions_join_by_id(sales, cli):
    cli("split sales.csv --target dear --id id")
    test = pl.read_csv("sales.study/sealed/test.csv")
    test.select("id", probability_yes=pl.col("area") / 200).reverse().write_csv("mine.csv")
    found = cli("evaluate sales.study --predictions mine.csv --json").json
    assert found["test"]["auc"]["value"] == pytest.approx(roc_auc_score(test["dear"], test["area"]))


def test_a_pandas_index_puts_predictions_in_order(houses):
    frame = houses.to_pandas().set_index("id")
    study = unseen.split(frame, "price")
    study.select([], predictions={"exact": study.validation["price"][::-1]})
    assert study.winner.validation.value == 1
    with pytest.raises(unseen.UnseenError, match="another order"):
        unseen.split(frame[["area"]], frame["price"][::-1])
    assert study.evaluate(frame["price"][study.test_inputs.index[::-1]])["mse"].value == 0


@pytest.mark.parametrize(
    "spoil",
    [
        lambda good: good[1:],
        lambda good: good.rename({"prediction": "dear"}).with_columns(guess=pl.lit("yes")),
        lambda good: good[1:].drop("id"),
        lambda good: pl.concat([good, good[:1]]),
        lambda good: good.with_columns(pl.col("id").shift(1, fill_value="stranger")),
        lambda good: good.with_columns(prediction=pl.lit("maybe")),
        lambda good: good.with_columns(pl.col("prediction").shift(1)),
        lambda good: good.with_columns(probability_yes=1.5),
    ],
)
def test_bad_predictions_spend_no_look(sales, spoil):
    study = unseen.split(sales, "dear", id="id")
    with pytest.raises(unseen.UnseenError) as error:
        study.evaluate(spoil(study.test_inputs.select("id", prediction=pl.lit("no"))))
    assert (error.value.code, study.looks) == ("bad-predictions", 0)


@pytest.mark.parametrize(("sizes", "part"), [("80/10/10", "validation"), ("80/20", "train")])
def test_a_model_trained_elsewhere_can_win(houses, cli, sizes, part):
    cli(f"split houses.csv --target price --sizes {sizes}")
    exact = pd.read_csv(f"houses.study/{part}.csv")["price"].rename("prediction")
    exact.to_csv("oracle.csv", index=False)
    found = cli("select houses.study --model linear --predictions oracle.csv --json").json
    assert (found["winner"], found["candidates"][-1]["validation"]["value"]) == ("oracle", 1)
    assert "--predictions" in cli("evaluate houses.study", status=2).err


def test_a_refit_on_every_row_is_not_the_tested_model(houses):
    study = unseen.run("houses.csv", "price", model="linear")
    tested = study.predict(houses)["prediction"]
    assert not np.allclose(study.predict(houses, refit=True)["prediction"], tested)
    assert study.predict(houses)["prediction"].equals(tested)
    assert study.evaluate() == study.test
    assert study.looks == 1


def test_a_removed_ledger_is_noticed(houses, cli):
    cli("run houses.csv --target price --model linear")
    Path("houses.study/ledger.jsonl").unlink()
    assert "lacks a look" in cli("run houses.csv --model tree", status=2).err


@pytest.mark.parametrize("form", ["by id", "by row", "by position", "saved", "stored", "unnamed"])
def test_predictions_follow_their_index(houses, form):
    study = unseen.split("houses.csv", "price", id="id" if form == "by id" else None)
    frame = houses.to_pandas()
    exact = frame[frame["id"].isin(study.test_inputs["id"])]
    exact = {"by id": exact.set_index("id"), "by position": exact.reset_index()}.get(form, exact)
    given = exact["price"].sample(frac=1, random_state=0)
    if form == "saved":
        given.to_csv(given := "p.csv")
    elif form == "stored":
        given.to_frame().to_parquet(given := "p.parquet")
    elif form == "unnamed":
        pd.DataFrame(exact["price"].to_numpy()).to_csv(given := "p.csv", index=False)
    assert study.evaluate(given)["mse"].value == 0


def test_a_test_row_of_gaps_is_still_predicted(houses, cli):
    gappy = houses.select("price", area=pl.when(pl.col("area") > 90).then("area"), rooms=None)
    gappy.write_csv("gappy.csv")
    cli("run gappy.csv --target price --model linear")
    assert (
        cli("predict gappy.study gappy.study/test_inputs.csv --out p.csv --json").json["rows"] == 40
    )
    assert len(unseen.load("gappy.study").test_inputs) == 40


def test_predictions_far_from_zero_are_still_told_apart(houses):
    study = unseen.split(houses.with_columns(price=1.7e9 + pl.col("price") / 100), "price")
    study.evaluate(1.7e9 + 0 * study.test_inputs["area"])
    with pytest.raises(unseen.SealError):
        study.evaluate(1.7e9 + 0.03 * study.test_inputs["area"])
