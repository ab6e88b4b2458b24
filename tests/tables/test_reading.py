import csv
import gzip
import io
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from unseen import UnseenError
from unseen.tables.formats import delimited, parsing
from unseen.tables.formats.text import Text
from unseen.tables.reading import read_table

CLEAN = "name,size,kind\n" + "".join(f"crème brûlée {n},{n}.50,{'ab'[n % 2]}\n" for n in range(30))


def read(content, name="t.csv", hints=()):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(name, hints)


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.replace(",", mark) for mark in ";\t|"),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\n\n", "\n,,\n")),
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        gzip.compress(CLEAN.encode(), mtime=0),
        CLEAN.rstrip(),
        CLEAN + "Total,450,\n",
        "Survey of 2020\n\n" + CLEAN,
        "Survey,,\n,,\n" + CLEAN,
        CLEAN.replace("name,size", " name , size"),
        CLEAN.replace("a\n", "a,\n"),
    ],
    ids=range(17),
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(content):
    assert read(content).cells.equals(read(CLEAN).cells)


def test_a_file_with_no_header_loses_no_row():
    table = read(CLEAN.split("\n", 1)[1])
    assert table.cells.rows() == read(CLEAN).cells.rows()
    assert [table.find(2), table.find("last")] == ["column_2", "column_3"]


def test_years_can_name_columns():
    assert read("town,2019,2020,2021\nAsh,5,9,2\nElm,7,1,4\n").cells.columns[1] == "2019"


def test_empty_and_repeated_names_become_distinct():
    assert read(",a,a,a_2\n0,1,2,3\n1,5,4,2\n").cells.columns == ["column_1", "a", "a_3", "a_2"]


@pytest.mark.parametrize("value", ["New York", "1,5", "a;b"])
def test_one_named_column_is_not_cut_up(value):
    assert read(f"guess\n{value}\n{value}\n", hints=["guess"]).cells.rows() == [(value,)] * 2


def test_a_bare_quote_is_text():
    table = read('item,n\n5" pipe,1\n"a, b",2\n6" pipe,3\n')
    assert table.cells["item"].to_list() == ['5" pipe', "a, b", '6" pipe']


@pytest.mark.parametrize("line", ["x,1", "x,1,a,b", '"x,1,a', "x,1\ny,1,a,b"])
def test_a_ragged_file_is_refused_with_the_line(line):
    with pytest.raises(UnseenError, match=r"line 33 of t\.csv"):
        read(f"Title\n{CLEAN}{line}\n")


@pytest.mark.parametrize(
    ("content", "name"), [(b"", "t.csv"), (b"\n,\n", "t.csv"), (b"PAR1x", "t"), (b"PK", "t.xlsx")]
)
def test_what_is_no_table_is_refused(content, name):
    with pytest.raises(UnseenError, match=name):
        read(content, name)


def test_the_csv_spectrum(shared):
    cases = sorted((shared / "files/csv-spectrum/csvs").iterdir())
    assert cases
    for case in cases:
        expected = json.loads((case.parents[1] / "json" / f"{case.stem}.json").read_text("utf-8"))
        assert read_table(case).cells.fill_null("").to_dicts() == expected


def test_a_large_file_keeps_its_spelling_although_numbers_are_parsed(monkeypatch):
    monkeypatch.setattr(parsing, "_PARSE_NUMBERS_FROM_BYTES", 0)
    table = read(CLEAN)
    assert table.cells["size"][3] == 3.5
    assert table.column_verbatim("size")[3] == "3.50"
    assert b"".join(table.encoded(np.arange(30))).decode() == CLEAN


def test_a_word_late_in_a_large_column_is_kept(monkeypatch):
    monkeypatch.setattr(parsing, "_PARSE_NUMBERS_FROM_BYTES", 0)
    assert read("a,b\n" + "1,2\n" * 100_000 + "x,3\n").cells["a"][-1] == "x"


@given(
    st.lists(st.lists(st.text('ab,"\n é', max_size=4), min_size=3, max_size=3), min_size=1),
    st.sets(st.integers(0, 2), max_size=2),
    st.sampled_from(["\n", "\r\n"]),
    st.randoms(),
)
def test_parts_hold_exactly_the_chosen_rows_and_columns(rows, dropped, line_end, random):
    rows = [row for row in rows if "".join(row).strip()] or [["a", "b", "a"]]
    names, written = ["x", "y", "z"], io.StringIO()
    csv.writer(written, lineterminator=line_end).writerows([names, *rows])
    form = delimited.TableFormat(".csv", ",")
    table = delimited.read_known(Text(written.getvalue().encode()), "t", form, names)
    chosen = sorted(random.sample(range(len(rows)), random.randint(1, len(rows))))
    part = b"".join(table.encoded(np.array(chosen), [names[at] for at in dropped])).decode()
    expected = [names, *(rows[at] for at in chosen)]
    kept = [[cell for at, cell in enumerate(row) if at not in dropped] for row in expected]
    assert list(csv.reader(io.StringIO(part, newline=""))) == kept


@given(st.randoms(), st.sampled_from(",;\t"), st.booleans())
def test_free_text_does_not_mislead_the_separator(random, mark, hinted):
    cells = ["Action|Drama|War", "one, two; three", "two\nlines here", "a b"]
    kind = random.choice(cells)
    rows = [(random.choice([kind, kind, *cells]), str(n % 3)) for n in range(random.randint(3, 80))]
    written = io.StringIO()
    csv.writer(written, delimiter=mark).writerows([("the text", "star rating"), *rows])
    assert read(written.getvalue(), hints=["star rating"] * hinted).cells.rows() == rows


@pytest.mark.parametrize(
    ("top", "hint", "rows"),
    [
        ("a,b,,\n", "b", 20),
        ("Exported,2020-01-01,today,\nw,x,y,z\n", "y", 20),
        ("town,2010,2020,2025\n", "last", 20),
        ("1,,,\n", "last", 21),
        ("1,2,3,4\n", "last", 21),
    ],
)
def test_the_first_rows_are_told_apart(top, hint, rows):
    assert len(read(top + "".join(f"{n},5,{n % 3},7\n" for n in range(20)), hints=[hint])) == rows


def test_a_row_called_sum_is_not_always_a_total():
    assert len(read("word,label\ncat,0\ndog,1\nrun,0\nsum,1\n")) == 4


@pytest.mark.parametrize(("first", "count"), [(",cm,kg", 9), ("crate,unknown,", 10), (",<1,", 10)])
def test_a_row_of_units_takes_two_of_them(first, count):
    rows = "".join(f"box {n},{n},{n}.5\n" for n in range(9))
    assert len(read(f"name,size,mass\n{first}\n{rows}")) == count


@pytest.mark.parametrize(
    ("wanted", "next_step"),
    [("nope.csv", "Check the path"), ("sals.csv", '"sales.csv"'), ("sales", '"sales.csv"')],
)
def test_only_a_file_with_a_like_name_is_suggested(wanted, next_step):
    for suffix in ("csv", "py", "study", "txt"):
        Path(f"sales.{suffix}").touch()
    with pytest.raises(UnseenError, match=next_step):
        read_table(wanted)


@pytest.mark.parametrize(
    ("closing", "rows"),
    [
        ("Average,fair,14", 9),
        ("Total,,126\nMean,,14", 9),
        ("Summe,,99", 9),
        (",Mean,14", 9),
        (",Mean,17", 10),
        ("10,Average,14", 10),
    ],
)
def test_closing_totals_and_means_are_no_records(closing, rows):
    body = "".join(f"{n + 1},{('Good', 'Average')[n % 2]},{10 + n}\n" for n in range(9))
    assert len(read(f"nr,rating,mass\n{body}{closing}\n")) == rows
