"""The audit, beside skore's checks and beside reading the file."""

import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
import polars as pl
import skore
from measure import Row, print_table, race
from public_tables import FOLDER
from skrub import tabular_pipeline

import unseen

HERE = Path(__file__).resolve().parent


def skores_checks(path, target):
    X = pd.read_csv(path)
    y = X.pop(target)
    return skore.evaluate(tabular_pipeline("regressor"), X, y).checks.summarize(fast_mode=True)


def rows():
    ames = FOLDER / "ames.csv", "SalePrice"
    seconds = race(lambda: unseen.audit(*ames), lambda: skores_checks(*ames), rounds=3)
    yield Row("audit of ames.csv", "skore's checks, without the slow ones", *seconds)
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder) / "table.csv"
        subprocess.run([sys.executable, HERE / "make_table.py", data, "1000000"], check=True)
        for peer, read in (("`pandas.read_csv`", pd.read_csv), ("`polars.read_csv`", pl.read_csv)):
            seconds = race(lambda: unseen.audit(data, "y"), lambda read=read: read(data))
            yield Row("audit of 1,000,000 rows, reading included", peer, *seconds)


if __name__ == "__main__":
    print_table(rows())
