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


@pytest.mark.slow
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
    with pytest.raises(unseen.UnseenError, match="resplit=True"):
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


@pytest.mark.parametrize(
    ("old", "new"),
    [("01/04/2020", ["03/25/2020"]), ("2020-01-04", ["pending"] * 20), ("1,100", ["1,5"])],
)
def test_new_rows_that_change_how_a_column_is_read_move_no_row(houses, split, old, new):
    table = houses.with_columns(odd=pl.Series([old] * (200 - len(new)) + new))
    before = split(table.head(-len(new)))
    assert before.items() <= split(table).items()


def test_rows_that_a_new_column_tells_apart_stay_apart(split):
    random = np.random.default_rng(0)
    table = pl.DataFrame(random.integers(0, 3, (300, 3)), schema=["a", "b", "price"])
    unseen.split(table, "price", out="s")
    table = table.with_columns(id=np.arange(300))
    assert split(table) == split(table.reverse())


def test_a_new_target_or_dropped_value_moves_no_row(houses, split):
    before = split(houses, drop="rooms")
    assert split(houses.with_columns(pl.col("price", "rooms") + 1)) == before


def test_rows_that_return_under_new_ids_follow_their_originals(houses, split):
    before = split(houses, id="id")
    after = split(houses.with_columns(pl.col("id") + "x"))
    assert list(after.values()) == list(before.values())


def test_data_that_the_study_does_not_know_is_refused(houses, split):
    split(houses.head(150))
    edited = houses.reverse().with_columns(
        pl.selectors.float() + 1, pl.col("street") + "x", pl.col("sold").dt.offset_by("9y")
    )
    for other in (houses.tail(50), edited):
        with pytest.raises(unseen.UnseenError, match="knows only 0"):
            split(other)
    assert unseen.load("s").parts["train"] == 120


def test_cuts_in_time_stay_when_rows_leave_or_stray(split):
    table = pl.DataFrame({"id": range(100), "t": range(0, 1000, 10), "price": np.arange(100.0)})
    before = split(table, time="t", id="id")
    late = pl.DataFrame({"id": [100], "t": [925], "price": [1.5]})
    assert split(pl.concat([table.head(80), table.tail(5), late]))[100] == "test"
    edited = table.with_columns(pl.col("t").replace(0, 999))
    assert split(edited) == before | {0: "unused"}
    assert split(table) == before


def test_the_files_order_survives_deleting_and_appending(houses, split):
    before = split(houses.head(150), time="@row")
    after = split(houses.slice(30))
    assert all(part == before.get(row, "test") for row, part in after.items())
    with pytest.raises(unseen.UnseenError, match="time order"):
        split(houses.reverse())


def test_balanced_parts_stay_as_they_are(sales, parts_by):
    seen, wider = [], sales.with_columns(extra=np.arange(200))
    for table in (sales.head(120), wider, wider, sales):
        unseen.split(table, "dear", balance="all", out="s")
        seen.append({pair for pair in parts_by("s", table).items() if pair[1] != "unused"})
    assert seen[0] < seen[1] == seen[2] == seen[3]


def test_a_fresh_start_sheds_gap_and_balance(sales):
    unseen.split(sales, "dear", time="sold", gap=3, balance="train", out="s")
    design = unseen.split(sales, "area", resplit=True, no_infer=True, out="s").design
    assert (design.gap, design.balance) == (None, None)


def test_ids_that_were_numbered_afresh_are_refused(houses, split):
    split(houses.drop("id").with_row_index("id"), id="id")
    with pytest.raises(unseen.UnseenError, match="numbered again"):
        split(houses.slice(1).drop("id").with_row_index("id"))


def test_groups_that_an_edit_merges_keep_one_part(houses, split):
    before = split(houses, id="id", group="street")
    streets = [
        houses.filter(id=next(r for r in before if before[r] == p))["street"][0]
        for p in ("train", "test")
    ]
    merged = houses.with_columns(pl.col("street").replace(streets, ["new", "new"]))
    after = split(merged)
    assert {after[row] for row in merged.filter(street="new")["id"]} == {"unused", "test"}


def test_a_resplit_without_the_year_is_not_ordered_by_the_month_alone():
    random = np.random.default_rng(0)
    table = pl.DataFrame(
        {"year": random.integers(2000, 2020, 200), "month": random.integers(1, 13, 200)}
    )
    table = table.with_columns(y=random.random(200))
    unseen.split(table, "y", time=["year", "month"], out="s")
    assert unseen.split(table.drop("year"), out="s", resplit=True).roles.time is None


def test_a_feature_that_only_later_looks_like_an_id_stays_and_is_reported(houses):
    assert "id" in unseen.split(houses.head(10), "price", out="s", sizes="60/40").roles.features
    study = unseen.split(houses, out="s")
    assert "id" in study.roles.features
    assert ("id-column", "failed") in [(each.code, each.status) for each in study.findings]
