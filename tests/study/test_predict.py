from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import unseen


def test_new_rows_keep_their_values_and_gain_predictions(sales, cli):
    cli("run sales.csv --target dear --id id --model linear")
    lines = ["TOWN,area,rooms,street,sold,note", "Fir,199.50,,s999,31/12/2022,007", "ash,31,1,,,"]
    Path("new.csv").write_text("\n".join(lines))
    assert cli("predict sales.study new.csv --out out.csv --json").json["rows"] == 2
    written = Path("out.csv").read_text().splitlines()
    assert all(out.startswith(f"{line},") for line, out in zip(lines, written, strict=True))
    found = pl.read_csv("out.csv")
    assert found.columns[-3:] == ["prediction", "probability_no", "probability_yes"]
    assert found["prediction"].to_list() == ["yes", "no"]
    assert np.allclose(found["probability_no"] + found["probability_yes"], 1)


def test_a_row_is_predicted_alike_alone_and_in_any_kind_of_table(houses):
    study = unseen.run("houses.csv", "price", model="linear")
    expected = study.predict("houses.csv")["prediction"].to_numpy()
    frame = houses.to_pandas().set_index(np.arange(200) * 2)
    assert study.predict(frame).index.equals(frame.index)
    for data in (houses, frame, houses.to_arrow(), pd.read_csv("houses.csv")):
        assert np.allclose(study.predict(data)["prediction"], expected)
    assert np.allclose(study.model.predict(houses[17]), expected[17])
    assert np.allclose(unseen.load("houses.study").model.predict(frame), expected)


def test_numpy_in_and_out():
    X = np.random.default_rng(0).normal(size=(200, 3))
    y = np.where(X[:, 0] > 0, 7, 3)
    study = unseen.run(X, y, model="linear", keep=1)
    assert study.predict(np.array([[2.0, 0, 0], [-2, 0, 0]])).tolist() == [7, 3]
    assert study.train.shape == (160, 4)
    with pytest.raises(unseen.UnseenError, match="2 columns"):
        study.predict(X[:, :2])


def test_many_labels(houses):
    table = houses.select("area", big=pl.col("area") > 100, small=pl.col("area") < 60)
    found = unseen.run(table, ["big", "small"], model="tree").predict(pl.DataFrame({"area": [150]}))
    assert found.row(0, named=True) == {
        "area": 150,
        "prediction_big": 1,
        "prediction_small": 0,
        "probability_big": 1,
        "probability_small": 0,
    }


def test_a_missing_feature_is_named(houses):
    study = unseen.split(houses, "price").select("linear")
    with pytest.raises(unseen.UnseenError, match='lacks "area"'):
        study.predict(houses.drop("area"))


@pytest.mark.parametrize("out", ["houses.csv", "houses.study/train.csv", "houses.study", "a.pdf"])
def test_predictions_never_overwrite_the_input_or_the_study(houses, cli, out):
    cli("run houses.csv --target price --model linear")
    before = {path: path.read_bytes() for path in Path().rglob("*.csv")}
    cli("predict houses.study houses.csv --out", out, status=2)
    assert {path: path.read_bytes() for path in Path().rglob("*.csv")} == before


def test_predictions_replace_only_predictions(houses, sales, cli):
    cli("run houses.csv --target price --model linear")
    for _ in range(2):
        cli("predict houses.study houses.csv --out out.csv")
    assert (
        "holds no predictions"
        in cli("predict houses.study houses.csv --out sales.csv", status=2).err
    )


def test_new_rows_may_spell_things_their_own_way():
    random = np.random.default_rng(0)
    x, flag, code = random.random(200), random.random(200) < 0.5, random.choice(["007", "A1"], 200)
    table = pl.DataFrame(
        {"x": x, "flag": flag, "code": code, "y": x + 10 * flag + 20 * (code == "007")}
    )
    study = unseen.run(table, "y", model="linear")
    Path("new.csv").write_text("x;flag;code\n1,250;1;7\n")
    assert study.predict("new.csv", out="out.csv")["prediction"][0] == pytest.approx(
        31.25, abs=0.01
    )
    assert Path("out.csv").read_text().splitlines()[1].startswith("1,250;1;7;31,2")
    assert study.predict([{"x": 1, "flag": False, "code": "a1"}])["prediction"][0] == pytest.approx(
        1, abs=0.01
    )
