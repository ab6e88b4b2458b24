from pathlib import Path

import numpy as np
import polars as pl
import pytest

import unseen


@pytest.fixture
def split(parts_by):
    def into_one_study(table, **options):
        unseen.split(table, "price", out="s", **options)
        return parts_by("s", table)

    return into_one_study


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "design",
    [
        {},
        {"id": "id"},
        {"group": "street"},
        {"time": "sold", "gap": 2},
        {"time": "sold", "group": "street"},
    ],
)
def test_known_rows_keep_their_parts_through_any_changes(houses, split, design, seed):
    random = np.random.default_rng(seed)
    known = split(houses.head(120), **design)
    for step in range(4):
        table = houses[random.permutation(200)[:170]]
        table = table.with_columns(extra=random.random(170)) if step % 2 else table
        now = split(table)
        assert all(known.setdefault(row, part) == part for row, part in now.items())
        used = table.with_columns(part=pl.Series(now.values())).filter(pl.col("part") != "unused")
        if "group" in design:
            assert used.group_by("street").agg(pl.col("part").n_unique())["part"].max() == 1
        if "time" in design:
            assert used.sort("sold")["part"].rle().len() == 3


def test_rows_added_one_at_a_time_restore_the_shares(houses, split):
    for rows in [100, *range(101, 131), 200]:
        parts = list(split(houses.head(rows), stratify="town").values())
        assert abs(parts.count("test") - rows / 10) <= 3


def test_with_an_id_an_edited_row_keeps_its_part(houses, split):
    before = split(houses, id="id")
    assert split(houses.with_columns(pl.col("area", "price") * 2).drop("town")) == before


def test_a_group_is_remembered_after_all_its_rows_have_left(houses, split):
    before = split(houses, group="street")
    gone = next(row for row, part in before.items() if part == "test")
    row = houses.filter(id=gone)
    split(houses.filter(pl.col("street") != row["street"][0]))
    assert (
        split(
            pl.concat(
                [
                    houses.filter(pl.col("street") != row["street"][0]),
                    row.with_columns(id=pl.lit("new")),
                ]
            )
        )["new"]
        == "test"
    )


def test_a_new_row_that_links_two_parts_is_unused(houses, split):
    houses = houses.with_columns(agent=pl.col("street") + "a")
    before = split(houses, group=["street", "agent"])
    trained, tested = (
        houses.filter(id=next(r for r in before if before[r] == p)) for p in ("train", "test")
    )
    link = trained.with_columns(id=pl.lit("link"), agent=tested["agent"])
    follower = trained.with_columns(id=pl.lit("follower"))
    after = split(pl.concat([houses, link, follower]))
    assert after == before | {"link": "unused", "follower": "train"}
    assert pl.read_parquet("s/rows.parquet")["reason"][-2] == "links two parts"


def test_a_new_copy_follows_its_original(houses, split):
    before = split(houses)
    unseen.split(pl.concat([houses, houses]), out="s")
    assert pl.read_parquet("s/rows.parquet")["part"].to_list() == [*before.values()] * 2


def test_later_rows_join_the_test_part_and_the_user_is_told(houses, split):
    houses = houses.sort("sold")
    split(houses.head(150), time="sold")
    assert set(list(split(houses).values())[150:]) == {"test"}
    assert any("--resplit" in note for note in unseen.load("s").status()["notes"])


@pytest.mark.parametrize(
    "option",
    [
        {"seed": 1},
        {"sizes": "50/50"},
        {"group": "town"},
        {"folds": 3},
        {"time": "sold"},
        {"no_infer": True},
    ],
)
def test_a_conflicting_option_needs_resplit(houses, split, option):
    before = split(houses)
    with pytest.raises(unseen.UnseenError, match="--resplit"):
        split(houses, **option)
    assert split(houses, sizes="8:1:1", seed=0) == before
    unseen.split(houses, out="s", resplit=True, **option)
    assert split(houses, **option) == split(houses)


def test_no_stale_file_is_left(houses):
    gappy = houses.with_columns(price=pl.when(pl.col("area") > 40).then("price"))
    gappy.write_csv("gappy.csv")
    unseen.split("gappy.csv", "price", out="s").select("linear")
    assert Path("s/unused.csv").exists()
    Path("s/notes.txt").write_text("mine")
    study = unseen.split(houses, out="s", sizes="80/20", resplit=True)
    files = {path.as_posix() for path in Path("s").rglob("[!.]*.*")}
    parts = {f"s/{name}.parquet" for name in ("rows", "train", "test_inputs", "sealed/test")}
    assert files == parts | {"s/manifest.json", "s/notes.txt"}
    assert study.winner is None


def test_the_model_outlives_a_split_only_if_nothing_changed(houses):
    unseen.split(houses, "price", out="s").select("linear")
    assert unseen.split(houses.reverse(), out="s").winner is not None
    assert unseen.split(houses.head(199), out="s").winner is None
