import csv
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import unseen

DESIGNS = [
    {},
    {"id": "id"},
    {"group": "street"},
    {"time": "sold", "gap": "3d"},
    {"time": "sold", "group": "street"},
    {"stratify": ["town", "area"], "seed": 7},
]


def ids(study):
    return [sorted(part["id"]) for part in (study.train, study.validation, study.test_inputs)]


@pytest.mark.parametrize("design", DESIGNS)
def test_the_same_rows_give_the_same_parts_and_folds_in_any_form(houses, design):
    def division(data):
        study = unseen.split(data, "price", **design)
        folds = [sorted(np.array(study.train["id"])[rows]) for _, rows in study.folds]
        return ids(study), folds

    shuffled = houses.sample(fraction=1, shuffle=True, seed=1).select(houses.columns[::-1])
    shuffled.write_parquet("other.parquet")
    houses.write_csv("european.csv", separator=";", decimal_comma=True, date_format="%d.%m.%Y")
    expected = division("houses.csv")
    for data in (houses, shuffled, "other.parquet", "european.csv", pd.read_csv("houses.csv")):
        assert division(data) == expected


def test_golden_parts():
    table = pl.DataFrame({"id": range(20), "y": [0, 1] * 10, "g": [n // 3 for n in range(20)]})
    assert ids(unseen.split(table, "y"))[1:] == [[11, 14], [16, 17]]
    assert ids(unseen.split(table, "y", group="g"))[1:] == [[6, 7, 8], [18, 19]]


def test_another_seed_gives_other_parts(houses):
    assert ids(unseen.split(houses, "price", seed=1)) != ids(unseen.split(houses, "price"))


def test_part_files_keep_values_and_order_and_hold_every_record():
    lines = [f'{n:03};{n}.50;"a;{n}";{"" if n % 10 == 3 else n % 2}\n' for n in range(50)]
    Path("t.csv").write_text("".join(["id;x;note;y\n", *lines]))
    study = unseen.split("t.csv", "y")
    assert study.parts["unused"] == 5
    rows = pl.read_parquet("t.study/rows.parquet")
    assert rows["row"].to_list() == list(range(50))
    assert rows["reason"].drop_nulls().to_list() == ["no target"] * 5
    for part in ("train", "validation", "sealed/test", "unused"):
        mine = rows.filter(part=part.removeprefix("sealed/"))["row"]
        expected = "".join(["id;x;note;y\n", *(lines[row] for row in mine)])
        assert Path(f"t.study/{part}.csv").read_text() == expected
    inputs, test = (
        list(csv.reader(Path(f"t.study/{name}.csv").read_text().splitlines(), delimiter=";"))
        for name in ("test_inputs", "sealed/test")
    )
    assert inputs == [row[:-1] for row in test]


def test_parts_are_the_callers_kind_of_table_with_its_index(houses):
    frame = houses.to_pandas().set_index("id")
    study = unseen.split(frame, "price")
    pd.testing.assert_frame_equal(study.train, frame.loc[study.train.index])
    assert list(study.test_inputs.columns) == list(frame.columns[:-1])
    assert type(unseen.split(houses.to_arrow(), "price").train) is type(houses.to_arrow())
    assert unseen.split(houses.select("area", "price").to_numpy(), "last").test_inputs.shape == (
        20,
        1,
    )
    assert list(Path().iterdir()) == [Path("houses.csv")]


def test_run_and_split_have_their_default_sizes(houses):
    assert unseen.split(houses, "price").design.sizes == (0.8, 0.1, 0.1)
    design = unseen.run(houses, "price", model="linear").design
    assert (design.sizes, design.folds) == ((0.8, 0, 0.2), 5)
    large = np.random.default_rng(0).normal(size=(20_000, 2))
    design = unseen.run(large, "last", model="linear").design
    assert (design.sizes, design.folds) == ((0.8, 0.1, 0.1), None)


def test_copies_stay_together_in_parts_and_folds(houses):
    doubled = pl.concat([houses, houses.head(80)])
    study = unseen.split(doubled, "price")
    train, validation, test = map(set, ids(study))
    assert not (train & test or train & validation or validation & test)
    assert study.parts["test"] == 28
    for fitted_on, held_out in study.folds:
        assert not set(study.train["id"][fitted_on]) & set(study.train["id"][held_out])
    train, _, test = map(set, ids(unseen.split(doubled, "price", no_infer=True)))
    assert train & test


def test_balance_train_repeats_only_rows_that_are_fitted_on(sales):
    study = unseen.split(sales, "dear", balance="train")
    assert ids(study) == ids(unseen.split(sales, "dear"))
    for fitted_on, held_out in study.folds:
        assert study.train["dear"][fitted_on].value_counts()["count"].n_unique() == 1
        assert sorted({*fitted_on} | {*held_out}) == list(range(160))
        assert not {*fitted_on} & {*held_out}


def test_balance_all_makes_every_part_even_and_says_so(sales):
    study = unseen.split("sales.csv", "dear", balance="all")
    for part in ("train", "validation", "sealed/test"):
        assert (
            pl.read_csv(f"sales.study/{part}.csv")["dear"].value_counts()["count"].n_unique() == 1
        )
    assert "balanced-population" in [finding.code for finding in study.findings]


def test_a_recorded_split_is_adopted_and_checked(houses, cli):
    marks = ["Train"] * 150 + ["val"] * 20 + ["TEST"] * 29 + [None]
    houses.with_columns(fold=pl.Series(marks)).write_csv("marked.csv")
    line = "split marked.csv --target price --part fold --group street --json --fail-on error"
    found = cli(line, status=1).json
    assert found["parts"] == {"train": 150, "validation": 20, "test": 29, "unused": 1}
    assert "group-overlap" in [each["code"] for each in found["findings"]]
    assert "fold" not in found["roles"]["features"]


def test_dates_that_could_be_read_two_ways_need_an_order():
    table = pl.DataFrame({"on": [f"{a}/{b}/2020" for a in range(1, 6) for b in range(1, 5)]})
    with pytest.raises(unseen.UnseenError, match="date_order="):
        unseen.split(table, time="on")
    assert unseen.split(table, time="on", date_order="mdy").test_inputs["on"][0] == "5/3/2020"
    assert unseen.split(table, time="on", date_order="dmy").test_inputs["on"][0] == "4/4/2020"


def test_feature_options(houses):
    def features(**options):
        return unseen.split(houses, "price", id="id", group="street", **options).roles.features

    assert features() == ("area", "rooms", "town", "sold")
    assert features(feature="AREA") == ("area",)
    assert features(drop=["sold", "rooms"], keep="street") == ("area", "town", "street")


def test_default_folds_in_time_are_as_many_as_there_is_room_for(houses):
    table = houses.with_columns(year=2010 + np.arange(200) % 5)
    assert len(unseen.split(table, "price", time="year", sizes="80/20").folds) == 3
    with pytest.raises(unseen.UnseenError, match="4 different times"):
        unseen.split(table, "price", time="year", folds=5)


def test_a_class_that_a_part_lacks_is_reported_and_cannot_be_balanced(sales):
    table = sales.with_columns(odd=pl.Series(["rare"] + ["usual"] * 199))
    for options in ({"target": "odd"}, {"target": "dear", "stratify": ["odd", "dear"]}):
        findings = unseen.split(table, **options).findings
        assert [f.columns for f in findings if f.code == "rare-class"] == [("odd",)]
    with pytest.raises(unseen.UnseenError, match='has no "rare"'):
        unseen.split(table, "odd", balance="all")


def test_a_stored_pandas_index_is_no_feature(houses):
    frame = houses.to_pandas().sample(frac=1, random_state=0)
    frame.to_parquet("indexed.parquet")
    study = unseen.run("indexed.parquet", "price", model="linear", sizes="80/10/10")
    assert list(study.roles.features) == houses.columns[1:-1]
    assert ids(study) == ids(unseen.split(frame, "price"))
    train = pl.read_parquet("indexed.study/train.parquet")
    assert train["id"].equals(houses["id"][train["__index_level_0__"]])


def test_roles_may_be_given_as_arrays():
    X, groups = np.random.default_rng(0).normal(size=(100, 2)), np.arange(100) // 5
    study = unseen.run(X, X[:, 0] * 2, group=groups, model="linear", no_infer=True)
    assert (study.roles.group, study.roles.features) == (("group",), ("column_1", "column_2"))
    assert study.predict(X[:3]) == pytest.approx(X[:3, 0] * 2, abs=0.01)
