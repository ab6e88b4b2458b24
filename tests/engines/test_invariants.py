"""One suite for every way of moving the rows: whole, streamed, and on Spark."""

import os
import signal
import sys
from functools import partial
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

import unseen
from unseen.study.engines import local, session
from unseen.study.engines import spark as on_spark
from unseen.tables import reading
from unseen.tables.streaming import Streaming

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("spark")]

IN_BATCHES = Streaming(from_bytes=0, batch_bytes=12_000)
DESIGNS = {
    "strata": {"target": "kind", "stratify": ["kind", "town"], "id": "n", "keep": "day"},
    "numbers": {"target": "size", "sizes": "70/30", "keep": "day"},
    "groups": {"target": "kind", "group": "shop"},
    "time": {"target": "kind", "time": "day", "gap": "3d"},
}


@pytest.fixture
def table():
    """With gaps in the target and the group, and forty copied rows."""
    random, rows = np.random.default_rng(0), 1160
    made = pl.DataFrame(
        {
            "shop": [None if n % 97 == 0 else f"s{random.integers(150)}" for n in range(rows)],
            "day": np.datetime64("2020-01-01") + random.integers(0, 300, rows).astype("m8[D]"),
            "town": random.choice(["Ash", 'Elm, "old"\ntown', "Oak"], rows),
            "x": random.normal(size=rows),
            "size": random.lognormal(size=rows),
            "kind": pl.Series(random.choice(["a", "b", "c", ""], rows, p=[0.6, 0.3, 0.08, 0.02])),
        }
    ).with_columns(pl.col("kind").replace("", None))
    return made.vstack(made[100:140]).with_columns(n=pl.int_range(1200))


@pytest.fixture(params=["streamed csv", "streamed parquet", "spark csv", "spark frame"])
def handed(request, monkeypatch):
    """Gives a table as the data and the options of an engine."""
    for engine in (local.Engine, on_spark.SparkEngine):
        monkeypatch.setattr(engine, "streaming", IN_BATCHES)
    monkeypatch.setattr(reading, "WHEN_LARGE", IN_BATCHES)
    spark = request.getfixturevalue("spark") if "spark" in request.param else None

    def hand(table, name="t"):
        path = Path(f"{name}.csv" if "csv" in request.param else f"{name}.parquet").absolute()
        (table.write_csv if "csv" in request.param else table.write_parquet)(path)
        if request.param == "spark frame":
            return spark.read.parquet(str(path)).repartition(5), {}
        return path, {"engine": "spark" if spark else "local"}

    return hand


def split(handed, table, **options):
    data, engine = handed(table)
    return unseen.split(data, out="s", **engine, **options)


def placed(folder="s"):
    """Each row, by its number, with the part whose file holds it."""
    pieces = []
    for part in ("train", "validation", "sealed/test", "unused"):
        for file in Path(folder).glob(f"{part}.*"):
            rows = (pl.read_csv if file.suffix == ".csv" else pl.read_parquet)(file)
            pieces.append(rows.select("n", part=pl.lit(part.removeprefix("sealed/"))))
    return pl.concat(pieces).sort("n")


@pytest.mark.parametrize("design", DESIGNS)
def test_the_parts_are_those_of_the_table_in_memory(handed, table, design):
    whole, study = (
        unseen.split(table, out="whole", **DESIGNS[design]),
        split(handed, table, **DESIGNS[design]),
    )
    rows = table.join(placed(), "n")
    assert placed().equals(placed("whole")) and rows["n"].to_list() == list(range(1200))
    assert (study.parts, study.roles, study.status()["forecast"]) == (
        whole.parts,
        whole.roles,
        whole.status()["forecast"],
    )
    known = (pl.read_parquet(f"{s}/rows.parquet").drop("row").sort("key") for s in ("s", "whole"))
    assert next(known).equals(next(known))
    used = rows.filter(pl.col("part") != "unused")
    assert used.n_unique(["x", "part"]) == used["x"].n_unique()
    if design == "groups":
        assert used.n_unique(["shop", "part"]) == used["shop"].n_unique()
    if design == "time":
        assert used.sort("day")["part"].rle_id().max() == 2
    assert not Path("s/.scratch").exists()


def test_rows_and_groups_keep_their_parts_as_the_data_grows(handed, table):
    first = table[:700]
    unseen.split(first, out="whole", **DESIGNS["groups"])
    split(handed, first, **DESIGNS["groups"])
    before = placed()
    unseen.split(table, out="whole")
    split(handed, table.reverse())
    assert placed()[:700].equals(before) and placed().equals(placed("whole"))


def test_an_overlap_is_found(handed, table):
    (train, engine), (test, _) = handed(table[:900], "a"), handed(table[900:], "b")
    found = unseen.audit(train=train, test=test, target="kind", group="shop", **engine).findings
    expected = unseen.audit(
        train=table[:900], test=table[900:], target="kind", group="shop"
    ).findings
    failed = [{f.code: f.rows for f in each if f.fails_at("error")} for each in (found, expected)]
    assert failed[0] == failed[1] and failed[0].keys() == {"copied-rows", "group-overlap"}


def test_a_score_is_the_same(handed, table, cli):
    data, engine = handed(table)
    expected = unseen.score(table["size"], table["x"], "mse", groups=table["shop"])
    if engine:
        line = f"score {data} --truth size --predicted x --group shop --json --engine"
        found = unseen.Estimate(**cli(line, engine["engine"]).json["metrics"]["mse"])
    else:
        found = unseen.score("size", "x", "mse", groups="shop", data=data)
    assert (found.value, found.low, found.n) == pytest.approx((expected.value, expected.low, 1200))


def test_models_are_fitted_on_a_sample_and_tested_on_every_test_row(handed, table):
    options = {"target": "size", "group": "shop", "sample": 400}
    whole = unseen.split(table, **options).select("linear")
    study = split(handed, table, **options).select("linear")
    assert study.evaluate()["r2"].value == pytest.approx(whole.evaluate()["r2"].value)
    assert study.test["r2"].n == study.parts["test"]
    assert 20 < study.winner.validation.n < 0.8 * study.parts["validation"]
    assert "sample of about 400" in study.report().read_text() and "split" in study.plots


def test_a_fault_in_the_input_is_the_usual_error(handed, table):
    with pytest.raises(unseen.UnseenError, match='has "7" more than once'):
        split(handed, table.with_columns(pl.col("n").replace(1100, 7)), id="n")
    assert not Path("s").exists()


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "Title\n" + text.replace("\ns1,", "\n,,,,,,\n\ns1,"),
        lambda text: text.replace("Oak", '5" oak'),
        lambda text: text + text.partition("\n")[0],
    ],
)
def test_a_streamed_file_may_be_as_people_save_it(table, change):
    Path("t.csv").write_text(change(table.write_csv()), "utf-16")
    whole, streamed = reading.read_table("t.csv"), reading.read_table("t.csv", streaming=IN_BATCHES)
    rows = np.arange(0, 1200, 7)
    assert len(streamed.sizes) > 3 and sorted(streamed.notes) == sorted(whole.notes)
    assert streamed.frame(["town", "n"], rows[::-1]).equals(whole.frame(["town", "n"], rows[::-1]))
    assert b"".join(streamed.encoded(rows, ["x"])) == b"".join(whole.encoded(rows, ["x"]))


def test_a_frame_gives_frames_whatever_its_partitions(spark, table):
    table.sort("day").write_parquet("t.parquet")
    frame = spark.read.parquet(str(Path("t.parquet").absolute()))
    one, other = (unseen.split(each, "kind") for each in (frame, frame.repartition(7, "town")))
    assert one.test_inputs.columns == [name for name in frame.columns if name != "kind"]
    assert one.train.dtypes == frame.dtypes
    assert sorted(one.train.collect(), key=str) == sorted(other.train.collect(), key=str)


def test_a_killed_executor_changes_nothing(spark, table, monkeypatch):
    marker, run = Path("killed").absolute(), session.on_executors

    def dying(task):
        result = task()
        if "write_shards" in repr(task) and not marker.exists():
            marker.touch()
            # Past Spark's Python daemon, to the executor's own process.
            os.kill(
                int(Path(f"/proc/{os.getppid()}/stat").read_text().rpartition(")")[2].split()[1]),
                signal.SIGKILL,
            )
        return result

    if sys.platform != "linux":
        pytest.skip("the executor is found through /proc")
    monkeypatch.setattr(
        on_spark, "on_executors", lambda s, tasks: run(s, [partial(dying, t) for t in tasks])
    )
    table.write_parquet("t.parquet")
    unseen.split(
        spark.read.parquet(str(Path("t.parquet").absolute())).repartition(4),
        out="s",
        **DESIGNS["groups"],
    )
    unseen.split(table, out="whole", **DESIGNS["groups"])
    assert marker.exists() and placed().equals(placed("whole"))
    assert unseen.load("s").train.height == unseen.load("whole").train.height


def test_a_missing_extra_or_java_is_one_line(houses, cli, monkeypatch):
    monkeypatch.setenv("JAVA_HOME", "nowhere")
    with pytest.raises(unseen.UnseenError, match="Install a JDK"):
        session._started(None, "local")
    monkeypatch.setitem(sys.modules, "pyspark.sql", None)
    assert cli("split houses.csv --engine spark", status=2).err.endswith('"unseen[spark]"\n')


def test_sparks_own_timestamps_keep_their_years(spark):
    moments = "timestamp'9999-12-31 00:00:00Z' late, timestamp'1600-01-01 00:00:00Z' early"
    spark.sql(f"select {moments}").write.parquet(session.spark_path(Path("t")))
    assert [each.year for each in reading.read_table("t").cells.row(0)] == [9999, 1600]


def test_a_windows_share_is_never_taken_for_a_local_folder():
    def spelled(path):
        return session.spark_path(SimpleNamespace(absolute=lambda: PureWindowsPath(path)))

    assert spelled(r"C:\a b\s") == "file:///C:/a b/s"
    with pytest.raises(unseen.UnseenError, match="drive letter"):
        spelled(r"\\host\share\s")


def test_a_studys_path_is_no_pattern_to_spark(spark):
    study = unseen.split(spark.range(40).selectExpr("id", "id % 2 y"), "y", out="s[1]{a,b}")
    assert study.train.count() == study.parts["train"]


def test_a_frame_may_have_repeated_names_voids_and_variants(spark):
    columns = ("id", "id", "null `a.``b`", "parse_json('[1]') v", "id % 2 y")
    train = unseen.split(spark.range(40).selectExpr(*columns), "y").train
    assert train.columns == ["id", "id_2", "a.`b", "v", "y"]
    assert train.first()[2:4] == (None, "[1]")


def test_an_audit_names_frames_by_their_parts(spark, table):
    frame = spark.range(40).selectExpr("id", "id % 2 kind")
    for each in (frame, table):
        said = str(unseen.audit(train=each, test=each, target="kind"))
        assert "the train part and the test part:" in said
