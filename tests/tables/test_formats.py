import datetime as dt
import gzip
import json
import pickle
import zipfile
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression

import unseen
from unseen import UnseenError
from unseen.tables.formats import text
from unseen.tables.formats.archives import check_archive
from unseen.tables.formats.parsing import parse_cells
from unseen.tables.formats.workbooks import workbook_of
from unseen.tables.reading import read_table


def save_book(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet.iter_rows() for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
    book.save(path)


def rows_of(table):
    return [table.columns, *table.rows()]


def save_in_folders(table):
    for (town,), rows in table.partition_by("town", as_dict=True, include_key=False).items():
        Path(f"saved/town={town}").mkdir(parents=True)
        rows.write_parquet(f"saved/town={town}/part-0.parquet")
    Path("saved/_SUCCESS").touch()


SAVERS = {
    "saved.xlsx": lambda t: save_book("saved.xlsx", one=rows_of(t)),
    "titled.xlsx": lambda t: save_book(
        "titled.xlsx", notes=[["Read me"]], data=[["Sales"], [], *([None, *r] for r in rows_of(t))]
    ),
    "saved.jsonl": lambda t: t.write_ndjson("saved.jsonl"),
    "saved.json": lambda t: t.write_json("saved.json"),
    "saved.tsv.gz": lambda t: Path("saved.tsv.gz").write_bytes(
        gzip.compress(t.write_csv(separator="\t").encode())
    ),
    "saved": save_in_folders,
    "units.csv": lambda t: Path("units.csv").write_text(
        t.write_csv().replace("\n", "\n,m2,count,,,,$\n", 1)
    ),
    "trailing.csv": lambda t: Path("trailing.csv").write_text(t.write_csv().replace("\n", ",\n")),
}


@pytest.mark.parametrize("name", SAVERS)
@pytest.mark.slow
def test_every_format_gives_the_same_parts_and_score(houses, name):
    SAVERS[name](houses)
    clean, saved = (unseen.run(each, "price", model="linear") for each in ("houses.csv", name))
    assert set(saved.test_inputs["id"]) == set(clean.test_inputs["id"])
    assert saved.test["r2"].value == pytest.approx(clean.test["r2"].value, abs=1e-9)
    assert len(saved.predict(name)) == 200


def test_a_workbooks_parts_keep_each_cell_and_its_type():
    odd = ["=1+1", "007", 7, "1234567890123456789", True, "http://a.b", dt.datetime(2020, 1, 2, 3)]
    rows = [(odd[at % 7], at / 8, at % 2) for at in range(70)]
    save_book("odd.xlsx", one=[("=name", "x", "y"), *rows])
    unseen.split("odd.xlsx", "y")
    found = []
    for part in ("train", "validation", "sealed/test"):
        sheet = openpyxl.load_workbook(f"odd.study/{part}.xlsx").active
        assert "f" not in {cell.data_type for row in sheet.iter_rows() for cell in row}
        found += list(sheet.values)[1:]
    assert sorted(map(repr, (row[0] for row in found))) == sorted(repr(row[0]) for row in rows)


def test_predictions_go_into_a_workbook_with_all_their_digits(houses):
    said = unseen.run("houses.csv", "price", model="linear").predict("houses.csv", out="p.xlsx")
    assert (
        pd.read_excel("p.xlsx", engine="openpyxl")["prediction"].tolist()
        == said["prediction"].to_list()
    )


def test_a_sheet_is_never_guessed(houses, cli):
    save_book("two.xlsx", old=rows_of(houses[:50]), new=rows_of(houses))
    assert '"old", "new"' in cli("split two.xlsx --target price", status=2).err
    assert 'mean "new"' in cli("split two.xlsx --sheet nwe", status=2).err
    assert sum(cli("split two.xlsx --sheet NEW --json").json["parts"].values()) == 200


def test_json_lines_keep_their_lines_and_long_ids():
    lines = [
        f'{{"id": {10**18 + n},  "x": {n}.50, "tags": [{n % 3}], "y": {n % 2}}}' for n in range(40)
    ]
    Path("t.jsonl").write_text("\n".join(lines))
    study = unseen.split("t.jsonl", "y", id="id")
    assert set(Path("t.study/train.jsonl").read_text().splitlines()) < set(lines)
    inputs = [*map(json.loads, Path("t.study/test_inputs.jsonl").read_text().splitlines())]
    assert [list(each) for each in inputs] == [["id", "x", "tags"]] * study.parts["test"]
    Path("t.jsonl").write_text("\n".join(lines)[:-3])
    with pytest.raises(UnseenError, match="line 40 of"):
        unseen.split("t.jsonl")


def test_options_settle_what_a_file_leaves_open(cli):
    rows = "".join(f"é{n}~{n + 1},{n:03}\n" for n in range(30))
    Path("t.txt").write_bytes(f"a~1\nname~size\n{rows}".encode("mac_roman"))
    options = {"encoding": "mac_roman", "separator": "~", "header": 2}
    guessed = unseen.split("t.txt", "size", out="a", **options)
    assert "undo: --decimal ," in guessed.status()["notes"][-1]
    told = unseen.split("t.txt", "size", out="b", decimal=",", **options)
    assert told.train["name"].str.starts_with("é").all()
    assert told.train["size"].max() < 31 < guessed.train["size"].min()
    assert sum(unseen.split("t.txt", out="c", **options | {"header": "none"}).parts.values()) == 32
    assert "--encoding" in cli("split t.txt --encoding utf8 --out d", status=2).err


@pytest.mark.parametrize(
    "option",
    ["--header=x", "--header=900", "--separator=ab", "--encoding=hex", "--decimal=;", "--sheet=1"],
)
def test_a_bad_reading_option_is_refused(houses, cli, option):
    assert cli("split houses.csv --json", option, status=2).json["error"]["code"] == "bad-option"


def test_a_file_of_many_windows_reads_the_same(houses, monkeypatch):
    Path("t.csv").write_text("Title\n" + houses.write_csv().replace("Oak", '5" é'), "utf-16")
    whole = read_table("t.csv")
    for module in (text, unseen.tables.formats.records):
        monkeypatch.setattr(module, "WINDOW", 100)
    monkeypatch.setattr(text, "_MOST_IN_MEMORY", 500)
    monkeypatch.setattr(unseen.tables.formats.records, "_SCAN_BYTES", 37)
    rows, pieces = np.arange(0, 200, 3), read_table("t.csv")
    assert pieces.cells.equals(whole.cells)
    assert b"".join(pieces.encoded(rows)) == b"".join(whole.encoded(rows))


def test_a_spreadsheets_serial_dates_are_a_time(houses):
    table = houses.sort("sold").with_columns(pl.col("sold").cast(int) + 25_569)
    assert unseen.split(table, "price").roles.time == "sold"


def test_a_full_stop_makes_no_new_class(sales):
    table = sales.with_columns(pl.col("dear") + pl.Series([".", ""] * 100))
    assert unseen.split(table, "dear").status()["classes"] == ["no", "yes"]


@pytest.mark.parametrize(
    ("name", "options", "shape"),
    [
        ("real_estate.xlsx", {}, (414, 8)),
        ("cpi_title_rows.xls", {"sheet": "Data"}, (266, 66)),
        ("stock_two_header_rows.xlsx", {"sheet": "all period"}, (63, 19)),
        ("sms_no_header.tsv", {}, (5574, 2)),
        ("horse_colic.data", {}, (300, 28)),
    ],
)
def test_the_public_files(shared, name, options, shape):
    study = unseen.split(shared / "files" / name, out="s", **options)
    assert (sum(study.parts.values()), study.train.width) == shape
    assert Path(f"s/train{Path(name).suffix.replace('.xls', '.xlsx').replace('xx', 'x')}").is_file()


def test_a_narrow_sparse_matrix_is_like_the_dense_one():
    X = sparse.random_array((200, 12), density=0.4, rng=0).tocsr()
    y = X @ np.arange(12) + np.random.default_rng(0).normal(size=200)
    ours, dense = (unseen.run(each, y, model="linear") for each in (X, X.toarray()))
    assert ours.test == dense.test
    assert np.array_equal(ours.train.toarray(), dense.train)


@pytest.mark.parametrize("model", ["linear", "tree", LogisticRegression()])
def test_a_wide_sparse_matrix_stays_sparse(model):
    y = np.arange(400) % 2
    noise = sparse.random_array((400, 100_000), density=6e-5, rng=0)
    X = sparse.hstack([noise, sparse.coo_array(y[:, None] * 2.0)], "csr")
    study = unseen.run(X, y, model=model, out="s")
    assert study.test["accuracy"].value == 1
    assert study.test_inputs.shape == (80, 100_001)
    assert unseen.load("s").predict(X).tolist() == y.tolist()
    with pytest.raises(UnseenError, match="100,001 columns"):
        study.predict(X[:, :500])


@pytest.mark.parametrize("levels", [("NA", "EU", ""), ("None", "x", "NA"), ("007", "7", "07")])
def test_categories_that_look_like_gaps_or_numbers_survive(levels):
    noise = np.random.default_rng(0).normal(size=(150, 2))
    rows = (f"{levels[n % 3]},{x},{n % 3 * 20 + e}" for n, (x, e) in enumerate(noise))
    Path("t.csv").write_text("\n".join(["code,x,y", *rows]))
    assert unseen.run("t.csv", "y", model="linear", keep="code").test["r2"].value > 0.98


def test_a_folder_of_parquet_loses_no_file_and_no_digit():
    Path("t").mkdir()
    ids = {"part.2": [10**18 + 1], "part.10": [None], "000011_0": [10**18 + 3]}
    for name, values in ids.items():
        kind = pl.Int64 if values[0] else pl.Float64
        pl.DataFrame({"id": pl.Series(values, dtype=kind)}).write_parquet(f"t/{name}")
    assert read_table("t").cells["id"].to_list() == [10**18 + 3, 10**18 + 1, None]


def test_files_put_end_to_end_have_one_header(houses):
    Path("t.csv").write_text(houses[:90].write_csv() + houses[90:].write_csv())
    assert read_table("t.csv").cells.equals(read_table("houses.csv").cells)


def test_a_merged_cell_is_the_value_of_each_of_its_rows():
    save_book("t.xlsx", one=[("who", "x"), ("Ada", 1), (None, 2), ("Bo", 3)])
    book = openpyxl.load_workbook("t.xlsx")
    book.active.merge_cells("A2:A3")
    book.save("t.xlsx")
    assert read_table("t.xlsx").cells["who"].to_list() == ["Ada", "Ada", "Bo"]


def test_json_lines_keep_their_spelling_without_the_target_and_with_predictions():
    lines = [f'{{"y": {n % 2}, "x" : {n}.50, "a": {{"y": ["\\"}}"]}}}}' for n in range(40)]
    Path("t.jsonl").write_text("\n".join(lines))
    unseen.run("t.jsonl", "y", model="tree").predict("t.study/test_inputs.jsonl", out="p.jsonl")
    for line in Path("p.jsonl").read_text().splitlines():
        assert line.partition(',"prediction"')[0] + "}" in {"{" + each[9:] for each in lines}


def test_the_files_order_is_a_time_on_the_command_line(houses, cli):
    assert cli("split houses.csv --time @row --json").json["roles"]["time"] == "@row"


@pytest.mark.parametrize("first", ["x^2", "x\N{ARABIC LETTER KEHEH}"])
def test_text_that_opens_like_zlib_is_read_as_text(first):
    Path("t.csv").write_text(f"{first},y\n1,a\n2,b\n", "utf-8")
    assert read_table("t.csv").cells.to_dict(as_series=False) == {
        first: ["1", "2"],
        "y": ["a", "b"],
    }
    piece = parse_cells(f"{first},1\nb,2\n".encode(), ",", dict.fromkeys("ab", pl.String))
    assert piece.rows() == [(first, "1"), ("b", "2")]


def test_a_date_before_1900_survives_a_workbook():
    Path("t.xlsx").write_bytes(workbook_of([["born", "n"], [dt.date(1850, 1, 2), 1]]))
    assert openpyxl.load_workbook("t.xlsx").active["A2"].value == "1850-01-02"


def test_json_lines_take_a_prediction_with_a_line_separator():
    Path("t.jsonl").write_text('{"a": 1}\n')
    written = read_table("t.jsonl").beside(pl.DataFrame({"p": ["b\u2028c"]}))
    assert json.loads(written) == {"a": 1, "p": "b\u2028c"}


def test_text_that_looks_like_markup_survives_a_workbook():
    Path("t.xlsx").write_bytes(workbook_of([["a", "n"], ["<r>b</r>", 1]]))
    assert read_table("t.xlsx").cells["a"].to_list() == ["<r>b</r>"]


def test_an_error_is_a_gap_and_stays_an_error_in_a_part():
    save_book("t.xlsx", one=[("x", "n"), ("#DIV/0!", 1), ("#NAME?", 2), (1.5, 3)])
    table = pickle.loads(pickle.dumps(read_table("t.xlsx")))
    assert table.cells["x"].to_list() == [None, None, 1.5]
    Path("part.xlsx").write_bytes(b"".join(table.encoded(np.arange(2))))
    cells = openpyxl.load_workbook("part.xlsx").active["A"][1:]
    assert [(each.value, each.data_type) for each in cells] == [("#DIV/0!", "e"), ("#NAME?", "e")]


def test_a_workbook_takes_decimals_as_numbers_and_long_ids_as_text():
    cells = [Decimal("0.10"), Decimal("0.1234567890123456789"), 2**60, 7]
    Path("t.xlsx").write_bytes(workbook_of([cells]))
    found = next(openpyxl.load_workbook("t.xlsx").active.values)
    assert found == (0.1, "0.1234567890123456789", "1152921504606846976", 7)


def test_the_first_days_of_1900_stay_dates_in_a_workbook():
    for cell in (dt.date(1900, 1, 1), dt.date(1900, 2, 28), dt.datetime(1900, 2, 28, 12)):
        Path("t.xlsx").write_bytes(workbook_of([["day", "n"], [cell, 1]]))
        assert read_table("t.xlsx").cells["day"].to_list() == [cell]


def test_a_duration_past_pythons_range_is_refused():
    book = openpyxl.Workbook()
    book.active.cell(1, 1, 1e12).number_format = "[h]:mm"
    book.save("t.xlsx")
    with pytest.raises(UnseenError, match="as a workbook"):
        read_table("t.xlsx")


def test_an_extension_type_is_read_as_it_is_stored():
    months = pd.period_range("2020-01", periods=40, freq="M")
    pd.DataFrame({"month": months, "y": [0, 1] * 20}).to_parquet("t.parquet")
    assert read_table("t.parquet").cells["month"].to_list() == list(range(600, 640))
    unseen.split("t.parquet", "y")
    assert pd.read_parquet("t.study/train.parquet")["month"].dtype == months.dtype


@pytest.mark.parametrize("tag", ['x:c r="XFD1000000"', 'c t="n" r="XFD1000000"'])
def test_a_far_cell_is_found_however_its_tag_is_written(tag):
    with zipfile.ZipFile("t", "w") as book:
        book.writestr("xl/worksheets/sheet1.xml", f"<{tag}><v>1</v>")
    with pytest.raises(UnseenError, match="spans 16,384,000,000 cells"):
        check_archive(Path("t").read_bytes(), "t")
