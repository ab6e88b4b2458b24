"""Write a CSV: make_table.py FILE ROWS, or with one of verbs.py's shapes in place of the rows."""

import sys

import numpy as np
import polars as pl

random = np.random.default_rng(0)


def plain(rows, width=8):
    """An id, numbers, a category and a class."""
    numbers = {f"x{position}": random.normal(size=rows).round(5) for position in range(width)}
    city = pl.Series(["Oslo", "Lima", "Pune", "Kyiv"]).gather(random.integers(0, 4, rows))
    y = (numbers["x0"] * numbers["x1"] + numbers["x2"] + random.normal(size=rows) > 0).astype(int)
    return pl.DataFrame({"id": np.arange(rows), **numbers, "city": city, "y": y})


def cities(rows):
    return "c" + pl.Series(random.integers(0, 20, rows) * (random.random(rows) < 0.5)).cast(str)


def texts(rows, words):
    return [" ".join(f"w{word}" for word in random.zipf(1.2, words) % 50_000) for _ in range(rows)]


SHAPES = {
    "columns": lambda: plain(1000, 5000),
    "classes": lambda: plain(20_000).with_columns(
        y="class " + ((pl.col("x0") + pl.col("x1")).rank("ordinal") - 1).floordiv(20).cast(str)
    ),
    "group": lambda: plain(200_000).with_columns(city=cities(200_000)),
    "equal": lambda: plain(1)[[0] * 200_000].with_columns(y=np.arange(200_000) % 2),
    "text": lambda: plain(2000).with_columns(text=pl.Series(texts(2000, 2000))),
}
if __name__ == "__main__":
    path, kind = sys.argv[1:]
    (SHAPES[kind]() if kind in SHAPES else plain(int(kind))).write_csv(path)
