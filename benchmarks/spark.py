"""A split on Spark, beside Spark's own ways to split."""

import shutil
import tempfile
import time
from pathlib import Path

from large import pieces
from measure import Row, print_table
from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as f

import unseen


def on_spark(folder, rows=20_000_000):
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
        print_table(on_spark(Path(name)))
