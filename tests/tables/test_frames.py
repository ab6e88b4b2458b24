import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import unseen
from unseen import UnseenError
from unseen.tables.reading import read_table

ROWS = 200


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    x, z, noise = random.normal(size=(3, ROWS)).round(3)
    return pd.DataFrame({"x": x, "z": z, "y": (2 * x + noise).round(3)})


@pytest.fixture
def visits(frame):
    return frame.set_axis(pd.Index([f"P{n % 40:03}" for n in range(ROWS)], name="patient_id"))


@pytest.mark.parametrize("kind", [lambda table: table, pl.from_arrow])
def test_arrows_form_of_an_index_leaves_no_target_in_the_test_inputs(frame, kind):
    X = frame[["x", "z"]].set_axis(np.random.default_rng(0).permutation(ROWS))
    inputs = unseen.split(kind(pa.Table.from_pandas(X)), frame["y"].to_numpy()).test_inputs
    assert pl.DataFrame(inputs).columns == ["x", "z", "__index_level_0__"]


@pytest.mark.parametrize("group", [lambda _: None, lambda _: "Patient_ID", lambda t: t.index])
def test_a_named_index_keeps_its_groups_together(visits, group):
    study = unseen.run(visits, "last", group=group(visits), model="linear")
    assert (study.roles.group, study.roles.features) == (("patient_id",), ("x", "z"))
    assert not {*study.train.index} & {*study.test_inputs.index}
    assert [*study.test_inputs.columns] == ["x", "z"]
    assert len(study.predict(visits.reset_index(drop=True))) == ROWS


def test_an_audit_sees_groups_in_the_index(visits):
    assert unseen.audit(train=visits[:150], test=visits[150:], target="y").fails_at("error")
    bare = visits[150:].reset_index(drop=True)
    assert not unseen.audit(train=visits[:150], test=bare, target="y").fails_at("error")


@pytest.mark.parametrize("name", [None, "day"])
def test_an_index_of_dates_is_the_time(frame, name):
    frame.index = pd.date_range("2020-01-01", periods=ROWS, name=name)
    for study in (unseen.split(frame, 3), unseen.split(frame, "y", time=frame.index)):
        assert study.train.index.max() < study.test_inputs.index.min()
        assert (study.roles.target, study.roles.features) == (("y",), ("x", "z"))


def test_an_index_of_ids_hides_no_copy_and_is_a_feature_only_on_request(frame):
    twice = pd.concat([frame, frame]).set_axis(pd.RangeIndex(2 * ROWS, name="number"))
    study = unseen.run(twice.assign(note=1), "y", model="linear", drop="note")
    assert not {*study.train.index % ROWS} & {*study.test_inputs.index % ROWS}
    assert len(study.predict(frame[["x", "z", "z"]].to_numpy())) == ROWS
    assert unseen.split(twice, "y", keep="number").roles.features == ("number", "x", "z")


def test_a_target_in_the_index_is_withheld(frame):
    inputs = unseen.split(frame.set_index("y"), "y").test_inputs
    assert [*inputs.reset_index().columns] == ["index", "x", "z"]


def test_a_tuple_names_a_column_of_two_levels(frame):
    frame.columns = pd.MultiIndex.from_tuples([("in", "x"), ("in", "z"), ("out", "y")])
    study = unseen.split(frame, ("out", "y"), drop=[("in", "z")])
    assert study.roles.features == ("('in', 'x')",)


@pytest.mark.parametrize("dtype", ["float32", "Float32", "float32[pyarrow]"])
def test_single_precision_gives_the_same_parts(frame, dtype):
    ours, theirs = (unseen.split(each, "y").train.index for each in (frame.astype(dtype), frame))
    assert ours.equals(theirs)


@pytest.mark.parametrize(
    "odd", [Decimal(1) / 3, Decimal(1) / Decimal(3 * 10**12), Decimal("Infinity"), 2**130]
)
@pytest.mark.parametrize("kind", [pd.DataFrame, dict, lambda t: pd.DataFrame(t).to_dict("records")])
def test_no_number_is_lost_beside_a_long_one(odd, kind):
    amounts = [odd, *(type(odd)(10**10 + n) for n in range(5))]
    cells = read_table(kind({"amount": amounts})).cells["amount"]
    assert [Decimal(cell) for cell in cells] == amounts


@pytest.mark.parametrize("dtype", [pl.Int128, pl.UInt128])
def test_the_widest_integers_can_be_a_time(frame, dtype):
    table = pl.from_pandas(frame).with_columns(at=pl.Series(range(ROWS), dtype=dtype))
    assert unseen.split(table, "y", time="at").train["at"].max() == 159


def test_scores_refuse_the_same_index_in_another_order(frame):
    shuffled = frame.sort_values("z")
    with pytest.raises(UnseenError, match=r"predicted\.loc\[y\.index\]"):
        unseen.score(frame["y"], shuffled["x"], "mae")
    by_position = unseen.score(shuffled["y"], shuffled["x"].reset_index(drop=True), "mae")
    assert by_position.value == pytest.approx((frame["y"] - frame["x"]).abs().mean())


def test_a_duration_is_written_to_csv_as_seconds(frame):
    pl.from_pandas(frame).with_columns(wait=dt.timedelta(hours=1)).write_parquet("t.parquet")
    unseen.run("t.parquet", "y", model="linear").predict("t.parquet", out="p.csv")
    assert pl.read_csv("p.csv")["wait"].unique().to_list() == [3600]


def test_dates_are_not_taken_for_a_features_numbers(frame):
    with pytest.raises(UnseenError, match='"x" held numbers'):
        unseen.run(frame, "y", model="linear").predict(frame.assign(x=pd.Timestamp("2020-01-01")))


def test_a_study_that_was_made_without_the_index_keeps_its_model(frame, visits):
    tested = unseen.run(frame, "y", model="linear", out="s").test
    assert unseen.split(visits, out="s").test == tested
