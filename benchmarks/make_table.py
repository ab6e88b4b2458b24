"""Write a CSV of an id, eight numbers, a category and a class: make_table.py FILE ROWS."""

import sys

import numpy as np
import polars as pl

random, rows = np.random.default_rng(0), int(sys.argv[2])
numbers = {f"x{position}": random.normal(size=rows).round(5) for position in range(8)}
city = pl.Series(["Oslo", "Lima", "Pune", "Kyiv"]).gather(random.integers(0, 4, rows))
y = (numbers["x0"] * numbers["x1"] + numbers["x2"] + random.normal(size=rows) > 0).astype(int)
pl.DataFrame({"id": np.arange(rows), **numbers, "city": city, "y": y}).write_csv(sys.argv[1])
