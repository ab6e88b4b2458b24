"""A CSV past memory, and Spark beside its own ways to split: large.py [stream] [spark]."""

import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from measure import Row, print_table, process

import unseen

COMMAND = Path(sys.executable).with_name("unseen")


def pieces(rows, numbers):
    """An id, a customer with thirty rows on average, numbers, a city and a class."""
    random = np.random.default_rng(0)
    for first in range(0, rows, 500_000):
        size = min(500_000, rows - first)
        columns = {f"x{at}": random.normal(size=size).round(5) for at in range(numbers)}
        yield pl.DataFrame(
            {
                "id": first + np.arange(size),
                "customer": "c" + pl.Series(random.integers(0, rows // 30, size)).cast(str),
                **columns,
                "city": pl.Series(["Oslo", "Lima", "Pune", "Kyiv"]).gather(
                    random.integers(0, 4, size)
                ),
                "y": (columns["x0"] + random.normal(size=size) > 1).astype(int),
            }
        )


def streamed(folder):
    print("| rows | file | verb | time | a million rows | peak memory |\n|---|---|---|---|---|---|")
    for rows in (3_000_000, 30_000_000):
        with (data := folder / "table.csv").open("wb") as file:
            for piece in pieces(rows, 18):
                piece.write_csv(file, include_header=not file.tell())
        roles = ["--target", "y", "--group", "customer"]
        for words in (
            ["split", data, *roles],
            ["select", "table.study", "--model", "linear"],
            ["evaluate", "table.study"],
            ["audit", data, *roles],
            ["score", data, "--truth", "x0", "--predicted", "x1", "--group", "customer"],
        ):
            seconds, memory = process([COMMAND, *words], folder)
            size, each = data.stat().st_size / 1e9, seconds / rows * 1e6
            print(
                f"| {rows:,} | {size:.1f} GB | `{words[0]}` | {seconds:.0f} s |"
                f" {each:.1f} s | {memory:,.0f} MB |",
                flush=True,
            )
        shutil.rmtree(folder / "table.study")


def on_spark(folder, rows=20_000_000):
    from pyspark.sql import SparkSession, Window
    from pyspark.sql import functions as f

    spark = (
        SparkSession.builder.master("local[2]").config("spark.driver.memory", "8g").getOrCreate()
    )
    (source := folder / "rows").mkdir()
    for at, piece in enumerate(pieces(rows, 8)):
        piece.write_parquet(source / f"{at}.parquet")
    grouped, out = spark.read.parquet(str(source)), folder / "out"
    frame = grouped.drop("customer")

    def at_random(frame):
        for at, part in enumerate(frame.randomSplit([0.8, 0.1, 0.1], seed=0)):
            part.write.parquet(str(out / str(at)))

    def by_window(frame):
        within = Window.partitionBy("y")
        rank = f.row_number().over(within.orderBy(f.xxhash64(*frame.columns))) / f.count("*").over(
            within
        )
        part = f.when(rank <= 0.8, 0).when(rank <= 0.9, 1).otherwise(2)
        frame.withColumn("part", part).write.partitionBy("part").parquet(str(out))

    def seconds(split, frame=frame):
        start = time.perf_counter()
        split(frame)
        taken = time.perf_counter() - start
        shutil.rmtree(out)
        return taken

    def ours(frame):
        unseen.split(frame, "y", out=out)

    for split in (ours, at_random, by_window):
        seconds(split, frame.limit(100_000))
    own, work = seconds(ours), f"three stratified parts of {rows:,} rows by 11, written out"
    yield Row(work, "`randomSplit`, which is not stratified", own, seconds(at_random))
    yield Row(work, "a window function", own, seconds(by_window))
    work = "the same with a column of customers, which only `unseen` keeps together"
    yield Row(work, "`randomSplit`", seconds(ours, grouped), seconds(at_random, grouped))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        if "stream" in sys.argv or not sys.argv[1:]:
            streamed(Path(name))
        if "spark" in sys.argv or not sys.argv[1:]:
            print_table(on_spark(Path(name)))
