from datetime import datetime

import polars as pl
import pytest

from unseen import UnseenError
from unseen.tables.cells import as_labels, per_distinct
from unseen.tables.columns import infer_columns, typed
from unseen.tables.target import infer_task


def values(cells, separator=",", **others):
    table = pl.DataFrame({"a": cells, **others})
    return typed(table, infer_columns(table, separator))["a"].to_list()


@pytest.mark.parametrize(
    "cells",
    [
        ["1234.5", "-2", None],
        ["1,234.5", "\N{MINUS SIGN}2", "NA"],
        ["1.234,5", "-2,0", "?"],
        ["1 234,5", " -2 ", " "],
        ["$1,234.50", "-$2", "#N/A"],
        ["\N{FULLWIDTH DIGIT ONE}234.5", "(2.0)", "-"],
        ["1.2345e3", "-2%", "inf"],
    ],
)
def test_spellings_of_numbers(cells):
    assert values(cells) == [1234.5, -2, None]


def test_the_table_settles_an_ambiguous_mark():
    assert values(["1,234", "5"]) == [1234, 5]
    assert values(["1,234", "5"], ";") == [1.234, 5]
    assert values(["1.234", "5"], ";") == [1.234, 5]
    assert values(["1.234", "5"], ";", b=["0,5", "1"]) == [1234, 5]


@pytest.mark.parametrize(
    "cell",
    ["2020-01-31", "31/01/2020", "1/31/20", "31.01.2020", "31 Jan 2020", "January 31, 2020",
     "2020-01-31T02:00:00+02:00", "1/31/2020 12:00 AM"],
)  # fmt: skip
def test_spellings_of_dates(cell):
    assert values([cell, "NA"]) == [datetime(2020, 1, 31), None]


def test_one_date_settles_the_order_of_all():
    assert values(["01/02/2020", "01/13/2020"])[0] == datetime(2020, 1, 2)
    assert values(["01/02/2020", "13/01/2020"])[0] == datetime(2020, 2, 1)


def test_a_word_is_a_gap_among_measurements_but_a_level_in_a_scale():
    assert values([*map(str, range(40)), "refused"])[-2:] == [39, None]
    assert values(["0", "1", "2"] * 20 + ["3+"])[-2:] == ["2", "3+"]


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["007", "7.0", "1234567890123456789"], ["007", "7", "1234567890123456789"]),
        (["None", "Mild", "NA"], ["None", "Mild", None]),
        (["EU", "NA", ""], ["EU", "NA", None]),
        (["YES", "NO", "NA", "None"], ["YES", "NO", None, None]),
        ([1.0, 2.5, float("nan")], ["1", "2.5", None]),
    ],
)
def test_labels(cells, labels):
    assert as_labels(pl.Series(cells)).to_list() == labels


@pytest.mark.parametrize("distinct", [["a", None, "b"], [2.5, None, float("nan")], [True, None]])
def test_converting_each_value_once_changes_nothing(distinct):
    cells = pl.Series(distinct[:1] * 9001 + distinct[1:])
    assert per_distinct(cells, lambda some: some.cast(pl.String)).equals(cells.cast(pl.String))


def task_of(cells, kind=None, positive=None):
    table = pl.DataFrame({"y": cells})
    return infer_task(table, infer_columns(table), kind, positive)[0]


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        ([0.5, 1.5, 2.5] * 9, "regression"),
        ([5, 7, 10], "regression"),
        ([*range(3, 10)] * 9, "regression"),
        ([*range(10)] * 9, "classification"),
        ([10, 20, 30] * 9, "classification"),
        (["a", "b", "c"] * 9, "classification"),
        ([True, False], "classification"),
    ],
)
def test_the_target_tells_the_task(cells, kind):
    assert task_of(cells).kind == kind


@pytest.mark.parametrize(
    ("cells", "positive"),
    [([0, 1], "1"), ([1, 2], "2"), (["yes", "no"], "yes"), (["no", "fraud"], "fraud")],
)
def test_the_positive_class(cells, positive):
    assert task_of(cells * 2).positive == positive


def test_labels_in_another_case_are_one_class():
    assert task_of(["Yes", "Yes", " yes ", "No"]).classes == ("No", "Yes")


def test_labels_with_accents_in_two_forms_are_one_class():
    assert task_of(["\xe9", "\xe9", "e\u0301", "a"]).classes == ("a", "\xe9")


def test_a_target_of_names_is_refused():
    with pytest.raises(UnseenError, match="too many for classes"):
        task_of([f"name {n}" for n in range(50)])
