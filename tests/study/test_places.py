import numpy as np
import polars as pl
import pytest
from scipy.spatial import KDTree

import unseen


def field(rows=1500, waves=8, seed=0):
    random = np.random.default_rng(seed)
    points = random.random((rows, 2))
    y = np.cos(points @ random.normal(0, waves, (2, 40)) + random.uniform(0, 7, 40)).sum(axis=1)
    table = pl.DataFrame((points * 2 + [45, 7]).round(5), ["lat", "lon"])
    return table.with_columns(x=random.normal(size=rows), y=y + random.normal(0, 1, rows))


def nearest_training_row(study):
    train, test = (each["lat", "lon"].to_numpy() for each in (study.train, study.test_inputs))
    return np.median(KDTree(train).query(test)[0])


def test_coordinates_hold_out_areas_in_any_order():
    table = field()
    study = unseen.run(table, "y", model="tree")
    assert study.roles.place == ("lat", "lon") and {"lat", "lon"} <= {*study.roles.features}
    at_random = unseen.split(table, "y", no_infer=True, sizes="80/20")
    assert nearest_training_row(study) > 2 * nearest_training_row(at_random)
    scores = {each.new: each.estimate.value for each in study.designs}
    assert scores["rows"] > scores["places"] + 0.1
    again = unseen.split(table.reverse(), "y", sizes="80/20", place=["lat", "lon"], resplit=True)
    assert set(again.test_inputs["x"]) == set(study.test_inputs["x"])


def test_areas_are_as_wide_as_the_target_stays_alike():
    wide, narrow = (
        unseen.split(field(6000, waves), "y", place=["lat", "lon"]).roles.holdout.cell[0]
        for waves in (5, 60)
    )
    assert wide >= 2 * narrow


def test_a_site_is_never_divided_and_growth_keeps_the_areas():
    sites = field(60).with_row_index("site")
    noise = np.random.default_rng(1).normal(size=(2, 600))
    table = sites[np.arange(600) % 60].with_columns(x=noise[0], y=pl.col("y") + noise[1])
    first = unseen.split(table.head(300).drop("site"), "y", place=["lat", "lon"], out="s")
    holdout, tested = first.roles.holdout, set(first.test_inputs["lat"])
    grown = unseen.split(table.drop("site"), place=["lon", "lat"], out="s")
    parts = table.with_columns(pl.read_parquet("s/rows.parquet")["part"])
    assert parts.n_unique(["site", "part"]) == 60
    assert (grown.roles.holdout, set(grown.test_inputs["lat"])) == (holdout, tested)


def test_a_row_with_no_place_is_unused_and_keep_undoes(cli):
    field().with_columns(pl.when(pl.col("x") < 2).then("lat")).write_csv("t.csv")
    found = cli("split t.csv --target y --json").json
    assert found["parts"]["unused"] == (field()["x"] >= 2).sum()
    assert "--resplit" in cli("split t.csv --keep lat", status=2).err
    assert cli("split t.csv --keep lat --resplit --json").json["roles"]["place"] == []


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--place area", "two coordinates"),
        ("--place area --place town", "holds no numbers"),
        ("--place area --place rooms --time sold", "Give only one"),
        ("--place area --place price", "the target"),
    ],
)
def test_a_place_that_cannot_be_says_why(houses, cli, options, words):
    assert words in cli(f"split houses.csv --target price {options}", status=2).err


@pytest.mark.slow
def test_california_has_one_answer(shared):
    table = pl.read_csv(shared / "tables/california.csv")
    studies = [
        unseen.split(each, "median_house_value", resplit=True)
        for each in (table, table.sample(fraction=1, shuffle=True, seed=0))
    ]
    assert studies[0].roles.place == ("latitude", "longitude")
    assert set(studies[0].test_inputs.rows()) == set(studies[1].test_inputs.rows())


@pytest.mark.parametrize("seed", range(3))
def test_coordinates_that_say_nothing_stay_features(seed):
    table = field(600, seed=seed).with_columns(y=pl.col("x") + pl.col("y").reverse() / 4)
    assert unseen.split(table, "y").roles.place == ()


def test_a_few_rows_from_one_town_are_split_at_random_and_areas_are_offered():
    town = field(500).with_columns(lat=45 + pl.col("lat") / 30, lon=7 + pl.col("lon") / 30)
    study = unseen.run(town, "y", model="tree")
    assert [(each.new, each.chosen) for each in study.designs] == [
        ("rows", True),
        ("places", False),
    ]
    assert "--place lat --place lon" in str(study) and not study.audit().fails_at("error")
