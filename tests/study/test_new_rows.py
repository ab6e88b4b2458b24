"""New rows are read as the study's were, and written back as they came."""

import datetime as dt
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

import unseen

HEADER = "amount,rate,joined"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Of y = amount / 100 + rate + days since 2021 / 10, from a file in American spelling."""
    random, folder = np.random.default_rng(0), tmp_path_factory.mktemp("members")
    amount, rate, days = (random.integers(1, most, 150) for most in (5000, 99, 360))
    table = {
        "amount": [f"{each:,}" for each in amount],
        "rate": [f"{each}%" for each in rate],
        "joined": [f"{dt.date(2021, 1, 1) + dt.timedelta(int(n)):%m/%d/%Y}" for n in days],
        "y": amount / 100 + rate + days / 10 + random.normal(0, 0.5, 150),
    }
    pl.DataFrame(table).write_csv(folder / "members.csv")
    options = {"model": "linear", "no_infer": True, "out": folder / "study"}
    return unseen.run(folder / "members.csv", "y", **options)


@pytest.fixture(scope="module")
def expected(study):
    plain = pl.DataFrame({"amount": [1234], "rate": [73], "joined": [dt.date(2021, 2, 11)]})
    (value,) = study.predict(plain)["prediction"]
    assert value == pytest.approx(12.34 + 73 + 4.1, abs=1)
    return pytest.approx(value)


@pytest.mark.parametrize(
    "lines",
    [
        ['"1,234",73%,02/11/2021'],
        ['"1,234",73%,02/11/2021', '"12,345.5",1%,12/31/2021'],
        ["1234,73,2021-02-11"],
        ["1234,73 %,20210211"],
        ["1234,73%,44238"],
        ["1234,73%,11/02/2021", *["1,1%,31/12/2021"] * 3],
    ],
)
def test_a_row_is_predicted_alike_in_any_spelling_and_company(study, expected, lines):
    Path("new.csv").write_text("\n".join([HEADER, *lines]))
    assert study.predict("new.csv")["prediction"][0] == expected


@pytest.mark.parametrize("stray", ['"3,5",1%,12/31/2021', "1,1%,31/12/2021"])
def test_one_stray_cell_changes_no_other_row(study, stray):
    Path("new.csv").write_text(f'{HEADER}\n"1,234",73%,02/11/2021\n{stray}')
    with pytest.raises(unseen.UnseenError, match="as the study reads it"):
        study.predict("new.csv")


def test_per_cent_cells_of_a_workbook(study, expected):
    book = openpyxl.Workbook()
    book.active.append(HEADER.split(","))
    book.active.append([1234, 0.73, dt.date(2021, 2, 11)])
    book.active["B2"].number_format = "0%"
    book.save("new.xlsx")
    assert study.predict("new.xlsx")["prediction"][0] == expected


def test_a_pandas_column_of_missing_dates(study):
    Path("new.csv").write_text(f"{HEADER}\n1234,73%,\n")
    as_file, as_frame = study.predict("new.csv"), study.predict(pd.read_csv("new.csv"))
    assert as_frame["prediction"][0] == as_file["prediction"][0]


def test_dates_in_an_order_that_nothing_shows_are_refused(houses):
    study = unseen.split(houses, "price").select("linear")
    row = houses.head(1).with_columns(sold=pl.lit("02/11/2021"))
    with pytest.raises(unseen.UnseenError, match="day or the month first"):
        study.predict(row)
    told, plain = row, row.with_columns(sold=dt.date(2021, 2, 11))
    assert study.predict(told, date_order="mdy")[0, -1] == study.predict(plain)[0, -1]


def test_text_that_is_passed_through_keeps_its_value(study):
    texts = ["+447946010123", "$1.50", "1E5", "1.10", "007", "01/02/2020", "1234567890123456"]
    texts += ["2020-01-01T10:00:00+05:30", "1.123456789012345678", "=1+1"]
    names = ",".join(f"c{at}" for at in range(len(texts)))
    Path("new.csv").write_text(f"{HEADER},{names},n\n1234,73%,2021-02-11,{','.join(texts)},2.5\n")
    returned = study.predict("new.csv", out="out.xlsx").row(0)
    written = [*openpyxl.load_workbook("out.xlsx").active.values][1]
    assert written[:-1] == (1234, "73%", dt.datetime(2021, 2, 11), *texts, 2.5)
    assert [*map(str, returned[3:-2])] == texts


def test_typed_cells_that_are_passed_through_keep_their_value(study):
    own = [dt.time(8, 30), dt.timedelta(hours=30), "007", True]
    book = openpyxl.Workbook()
    for row in ([*HEADER.split(","), *"abcd"], [1, 2, None, *own], [1, 2, None, 1, 2, 3, 4]):
        book.active.append(row)
    book.save("new.xlsx")
    study.predict("new.xlsx", out="out.xlsx")
    assert [*openpyxl.load_workbook("out.xlsx").active.values][1][3:-1] == tuple(own)
    at = pl.Series([dt.datetime(2021, 1, 1, 8)]).dt.replace_time_zone("Asia/Tokyo")
    study.predict(pl.DataFrame({"amount": 1, "rate": 2, "joined": None, "at": at}), out="z.xlsx")
    written = [*openpyxl.load_workbook("z.xlsx").active.values][1][3]
    assert dt.datetime.fromisoformat(written) == at[0]


@pytest.fixture
def new_rows():
    Path("new.csv").write_text(f"{HEADER}\n1234,73%,2021-02-11\n")
    return "new.csv"


@pytest.mark.parametrize(
    "content",
    [
        "customer,prediction_date,revenue\nA,2020-01-01,5\n",
        "customer,prediction\nA,5\n",
        f"{HEADER},prediction,checked\n1,2,,3,yes\n",
        f"{HEADER},y,prediction\n1,2,,4,3\n",
        f"{HEADER},prediction\n1,2,,high\n",
        f"My title\n{HEADER},prediction\n1,2,,3\n",
    ],
)
def test_predictions_replace_no_other_table(study, new_rows, content):
    Path("out.csv").write_text(content)
    with pytest.raises(unseen.UnseenError, match="exists"):
        study.predict(new_rows, out="out.csv")
    assert Path("out.csv").read_text() == content


@pytest.mark.parametrize("out", ["out.csv", "out.tsv", "out.jsonl", "out.parquet", "out.xlsx"])
def test_predictions_replace_their_own(study, new_rows, out):
    study.predict(new_rows, out=out)
    before = Path(out).read_bytes()
    Path(new_rows).write_text(f"{HEADER}\n1,2%,\n")
    study.predict(new_rows, out=out)
    assert Path(out).read_bytes() != before


def test_a_workbook_that_was_worked_on_is_kept(study, new_rows):
    study.predict(new_rows, out="out.xlsx")
    book = openpyxl.load_workbook("out.xlsx")
    book.create_sheet("notes")["A1"] = "mine"
    book.save("out.xlsx")
    with pytest.raises(unseen.UnseenError, match="exists"):
        study.predict(new_rows, out="out.xlsx")
    assert "notes" in openpyxl.load_workbook("out.xlsx")


@pytest.mark.parametrize("out", ["report.md", "report.html"])
def test_a_report_replaces_only_a_report(study, out):
    own = study.report(out).read_text()
    assert study.report(out).read_text() == own
    for content in (
        "# My project\n",
        f"# My project\n\n{own}",
        f"{own}\nMy notes\n",
        own.replace("How", "Note: how"),
    ):
        Path(out).write_text(content)
        with pytest.raises(unseen.UnseenError, match="exists"):
            study.report(out)
        assert Path(out).read_text() == content


def test_a_url_is_no_folder(study, new_rows, houses):
    before = sorted(Path().iterdir())
    for write in (
        lambda: unseen.split(houses, "price", out="s3://bucket/study"),
        lambda: unseen.run("houses.csv", "price", out=Path("gs://bucket/study")),
        lambda: study.predict(new_rows, out="s3://bucket/out.csv"),
        lambda: study.report("abfss://bucket/report.html"),
    ):
        with pytest.raises(unseen.UnseenError, match="is a URL"):
            write()
    assert sorted(Path().iterdir()) == before
