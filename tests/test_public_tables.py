from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import unseen


@pytest.fixture
def split(shared):
    """The table as text, with each row's part, less the unused rows."""

    def with_parts(name, target, header=True, **options):
        path = shared / "tables" / f"{name}.csv"
        unseen.split(path, target, **options)
        parts = pl.read_parquet(f"{name}.study/rows.parquet")["part"]
        table = pl.read_csv(path, infer_schema=False, has_header=header).with_columns(parts)
        return table.filter(pl.col("part") != "unused")

    return with_parts


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "target"),
    [("headbrain", "Brain Weight(grams)"), ("real_estate", "price"), ("telco", "Churn"),
     ("ames", "SalePrice"), ("titanic", "Survived")],
)  # fmt: skip
def test_the_main_job_beats_the_baseline(shared, cli, name, target):
    found = cli("run --json --target", target, shared / "tables" / f"{name}.csv").json
    metric = found["metric"]
    assert found["test"][metric]["value"] > found["baseline"][metric]["value"] + 0.25
    assert {each["status"] for each in found["candidates"]} <= {"ok", "dropped"}
    assert Path(found["report"]).is_file()
    cli(f"predict {name}.study {name}.study/test_inputs.csv --out out.csv")
    assert (
        pl.read_csv("out.csv", infer_schema=False)["prediction"].count() == found["parts"]["test"]
    )


@pytest.mark.parametrize("test_share", [10, 20, 25, 30, 50])
def test_one_tree_and_two_parts(shared, test_share):
    path, sizes = shared / "tables/real_estate.csv", (100 - test_share, test_share)
    study = unseen.run(path, "price", model="tree", metric="mse", sizes=sizes)
    assert abs(study.parts["test"] - 4.14 * test_share) < 1
    assert (study.validation, len(study.winner.folds)) == (None, 5)
    assert study.test["mse"].value < study.baseline["mse"].value


def test_parkinsons_by_person(split):
    table = split("parkinsons", "total_UPDRS", group="subject#")
    assert table.select("subject#", "part").n_unique() == 42
    assert "?" not in table["subject#"]
    assert (table["part"] == "test").mean() == pytest.approx(0.1, abs=0.005)


def test_bike_hour_by_date(split):
    table = split("bike_hour", "cnt", time="dteday")
    in_order = table.sort(pl.col("dteday").str.to_date("%d/%m/%Y"))["part"]
    assert in_order.rle().struct["value"].to_list() == ["train", "validation", "test"]
    assert table.select("dteday", "part").n_unique() == table["dteday"].n_unique()
    assert (in_order == "test").mean() == pytest.approx(0.1, abs=0.002)


def test_emotions_by_label(split):
    table = split("emotions", range(1, 7))
    labels = table[:, :6].cast(int).to_numpy()
    for part, share in {"train": 0.8, "validation": 0.1, "test": 0.1}.items():
        assert (
            abs(labels[table["part"] == part].sum(axis=0) - share * labels.sum(axis=0)).max() <= 1
        )


def test_mammography_keeps_its_rare_class_and_splits_its_equal_rows(split):
    table = split("mammography", "last", header=False)
    assert table.filter(pl.nth(6) == "'1'")["part"].value_counts()["count"].sort().to_list() == [
        26,
        26,
        208,
    ]
    assert abs((table["part"] == "test").sum() - 1118.3) < 1


@pytest.mark.parametrize(
    ("name", "target"), [("ames", "SalePrice"), ("life_expectancy", "Life expectancy")]
)
@pytest.mark.slow
def test_pandas_gets_the_parts_that_the_file_gets(shared, name, target):
    path = shared / "tables" / f"{name}.csv"
    unseen.split(path, target, out="s")
    rows = pl.read_parquet("s/rows.parquet").filter(part="test")["row"]
    assert np.array_equal(unseen.split(pd.read_csv(path), target).test_inputs.index, rows)


def test_used_cars_have_measurements_with_units(shared):
    study = unseen.split(shared / "tables/used_cars.csv", "selling_price")
    assert [study.train[name].dtype for name in ("mileage", "engine", "max_power")] == [
        pl.Float64
    ] * 3
    (copies,) = (each for each in study.findings if each.code == "copied-rows")
    assert 1202 <= copies.rows < 1500
    assert not study.roles.holdout.is_clustered


def test_bank_churn_has_a_row_of_descriptions_an_id_and_an_event(shared):
    study = unseen.split(shared / "tables/bank_churn.csv", "Attrition_Flag")
    assert sum(study.parts.values()) == 10_127
    assert "CLIENTNUM" not in study.roles.features
    assert study.status()["positive"] == "Attrited Customer"
