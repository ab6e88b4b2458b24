"""Each verb on a CSV past memory, and on a tenth of it."""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from measure import process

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


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        streamed(Path(name))
