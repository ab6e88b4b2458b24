"""Numbers stay numbers, distinct values stay distinct, and dates are read as a whole column."""

import shlex
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

import unseen
from unseen.tables.columns import infer_columns, typed
from unseen.tables.reading import read_table
from unseen.tables.streaming import Streaming

RANDOM = np.random.default_rng(0)
SIZES = RANDOM.uniform(1, 90, 60).round(1).tolist()
NOISE = RANDOM.normal(size=300).round(3)


def values(cells, separator=","):
    table = pl.DataFrame({"a": cells})
    return typed(table, infer_columns(table, separator))["a"].to_list()


def test_a_dot_beside_smaller_whole_numbers_marks_thousands():
    assert values(["2.469", "850", "1.120", "975"], ";") == [2469, 850, 1120, 975]
    assert values(["2.469", "3", "1.120", "1"], ";") == [2.469, 3, 1.12, 1]


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        (["unknown"] * 12, [None] * 12),
        (["refused"] * 12, [None] * 12),
        (["<0.3", ">100", "90+"], [0.3, 100, 90]),
    ],
)
def test_words_and_bounds_leave_a_measurement_a_number(others, expected):
    assert values([*map(str, SIZES), *others]) == [*SIZES, *expected]


@pytest.mark.parametrize("unit", [" kmpl", "CC", " m²"])
def test_a_unit_leaves_a_number(unit):
    assert values([f"{size}{unit}" for size in SIZES]) == SIZES


def test_decimals_that_large_values_lack_are_no_thousands():
    sizes = np.exp(np.random.default_rng(0).uniform(0, 6.5, 100))
    cells = [f"{each:.3f}" if each < 100 else f"{each:.0f}" for each in sizes]
    assert values(cells) == [*map(float, cells)]


def test_currencies_are_units_and_millions_are_not():
    dollars = [f"${size}" for size in SIZES]
    assert values([*dollars, "¥500"]) == [*SIZES, None]
    assert values([*dollars, *(f"¥{size}" for size in SIZES)])[0] == dollars[0]
    assert values([*(f"{size}M" for size in SIZES), "2000000"])[-2:] == [SIZES[-1] * 1e6, 2e6]


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("OrderDate", "date"),
        ("sold_on", "date"),
        ("units_sold", "number"),
        ("sales_to_date", "number"),
    ],
)
def test_only_a_name_tells_serial_days_from_counts(name, kind):
    assert infer_columns(pl.DataFrame({name: range(40_000, 45_000, 50)}))[0].kind == kind


def test_units_of_one_kind_are_converted():
    assert values([*(f"{size} kg" for size in SIZES), "500 g"])[-1] == 0.5


@pytest.mark.parametrize(
    ("kinds", "shares", "is_apart"),
    [
        (["AA", "Aa", "aa"], [0.3, 0.4, 0.3], True),
        (["Ash", "ash", "Elm"], [0.5, 0.03, 0.47], False),
    ],
)
def test_spellings_are_merged_only_where_they_are_strays(kinds, shares, is_apart):
    kind = np.random.default_rng(1).choice(3, 300, p=shares)
    table = pl.DataFrame({"kind": np.array(kinds)[kind], "y": 5 * kind + NOISE})
    study = unseen.split(table, "y").select("linear")
    first, second = study.predict(pl.DataFrame({"kind": kinds[:2]}))["prediction"]
    assert second - first == pytest.approx(5 * is_apart, abs=0.5)
    assert ("are different values" if is_apart else "are one value") in str(study.status()["notes"])


def test_versions_are_labels_groups_and_ids_of_their_own():
    versions = ["1.1", "1.10", "1.2"] * 40
    ids = [f"{row // 20}.{row % 20 + 1}" for row in range(120)]
    pl.DataFrame({"id": ids, "x": NOISE[:120], "version": versions}).write_csv("a.csv")
    assert unseen.split("a.csv", "version", id="id").status()["classes"] == versions[:3]
    unseen.split("a.csv", "x", group="id", out="grouped")
    assert pl.read_parquet("grouped/rows.parquet")["unit"].n_unique() == 120
    assert unseen.score(versions, ["1.1", "1.1", "1.10"] * 40, "accuracy").value == 1 / 3


def test_classes_that_are_fractions_come_back_as_numbers():
    table = pl.DataFrame({"x": NOISE, "y": np.where(NOISE + NOISE[::-1] > 0, 1.5, 0.5)})
    study = unseen.split(table, "y").select("linear")
    assert study.model.predict(pl.DataFrame({"x": [-3.0, 3]})).tolist() == [0.5, 1.5]


def test_a_categorical_target_of_codes_is_classified():
    codes = np.arange(300) % 15 * 10
    frame = pd.DataFrame({"x": NOISE, "y": pd.Categorical(codes)})
    as_polars = pl.DataFrame({"x": NOISE, "y": pl.Series(codes).cast(str).cast(pl.Categorical)})
    assert unseen.split(frame, "y").task == unseen.split(as_polars, "y").task == "classification"
    assert unseen.split(frame[["x"]], frame["y"]).task == "classification"
    assert "accuracy" in unseen.score(frame["y"], codes)


MONTHS = [datetime(2019 + month // 12, month % 12 + 1, 1) for month in range(30)]
DAYS = [datetime(2021, 1 + day // 28, day % 28 + 1) for day in range(90)]
YEARS = [datetime(year, 3, 25) for year in range(1950, 2010)]


@pytest.mark.parametrize(
    ("dates", "spelling"),
    [
        (MONTHS, "%m/%d/%Y"),
        (MONTHS, "%d/%m/%Y"),
        (DAYS, "%y-%m-%d"),
        (DAYS, "%d-%m-%y"),
        (DAYS, "%Y%m%d"),
        (YEARS, "%d/%m/%y"),
    ],
)
def test_dates_are_read_so_that_their_column_is_coherent(dates, spelling):
    assert values([f"{each:{spelling}}" for each in dates]) == dates


def test_dates_that_allow_two_splits_stop_it():
    days = [f"{day:02}/{month:02}/2021" for day in range(1, 11) for month in range(1, 11)]
    table = pl.DataFrame({"day": days, "x": NOISE[:100], "y": NOISE[100:200]})
    with pytest.raises(unseen.UnseenError, match="day or the month first"):
        unseen.split(table, "y", time="day")
    assert (
        unseen.split(table, "y", time="day", date_order="mdy").test_inputs["day"].min()[:2] == "10"
    )


def test_a_closing_total_is_no_row_of_a_streamed_file():
    x, y = np.random.default_rng(0).integers(1, 999, (2, 3000))
    lines = (f"shop {a % 9},{a},{b}\n" for a, b in zip(x, y, strict=True))
    Path("a.csv").write_text(f"shop,x,y\n{''.join(lines)}Total,{x.sum()},{y.sum()}\n")
    streamed = read_table("a.csv", streaming=Streaming(1000, 4000, 500))
    assert len(streamed.sizes) > 1
    assert len(streamed) == len(read_table("a.csv")) == 3000


def test_pictures_of_16_bits_keep_their_brightness():
    random = np.random.default_rng(0)
    for kind, level in {"dark": 8000, "bright": 30000}.items():
        Path("scans", kind).mkdir(parents=True)
        for number in range(25):
            pixels = (level * random.uniform(0.2, 1, (12, 12))).astype(np.uint16)
            Image.fromarray(pixels).save(f"scans/{kind}/{number}.png")
    study = unseen.run("scans", model="tree")
    assert study.test["accuracy"].value == 1
    assert set(study.predict("scans/dark")["prediction"]) == {"dark"}


def test_parquet_with_a_half_hour_zone_or_wide_decimals():
    moments = pa.array([0, 3600], pa.timestamp("s", "+05:30"))
    pq.write_table(pa.table({"at": moments}), "zone.parquet")
    cells = read_table("zone.parquet").cells
    assert typed(cells, infer_columns(cells))["at"][1] == datetime(1970, 1, 1, 1)
    pq.write_table(pa.table({"d": pa.array([Decimal("1.5")], pa.decimal256(50, 2))}), "d.parquet")
    with pytest.raises(unseen.UnseenError, match='"d" holds decimals of 50 digits'):
        read_table("d.parquet")


def test_long_names_of_products_are_no_copies_and_distances_no_ids():
    random = np.random.default_rng(0)
    names = [f"Make{a} Line{b} 1.6 Diesel Trim{c}" for a, b, c in np.ndindex(6, 8, 9)]
    distances = random.choice(np.arange(5000, 60000), 1000, replace=False)
    table = {"name": random.choice(names, 1000), "km_driven": distances, "y": random.random(1000)}
    study = unseen.split(table, "y")
    assert study.roles.features == ("name", "km_driven")
    assert "copied-rows" not in [each.code for each in study.findings]


def test_the_repeat_command_names_a_column_with_a_line_break(cli):
    pl.DataFrame({"x": NOISE, "price\n(eur)": NOISE[::-1]}).write_csv("a.csv")
    report = unseen.split("a.csv", "last").report(format="markdown")
    (line,) = (each for each in report.splitlines() if "unseen split" in each)
    cli("", *shlex.split(line)[1:], "--out", "again")
    assert Path("again/train.csv").read_bytes() == Path("a.study/train.csv").read_bytes()


def test_serial_days_under_any_name_are_no_id():
    days = np.random.default_rng(0).permutation(900)[:300] + 44_000
    assert unseen.split(
        {"when": days, "x": NOISE, "y": days + NOISE[::-1] * 200}, "y"
    ).roles.features == ("when", "x")


def test_a_row_of_dashes_and_units_is_no_record():
    rows = "".join(f"{size},Ash,{size * 2}\n" for size in SIZES)
    Path("a.csv").write_text(f"size,town,price\n-,,$\n{rows}")
    assert len(read_table("a.csv")) == len(SIZES)
