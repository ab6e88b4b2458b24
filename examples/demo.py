"""Run the main job on the diabetes table that scikit-learn ships (Efron and others, 2004)."""

from pathlib import Path

import polars as pl
from sklearn.datasets import load_diabetes

from unseen.cli import main

diabetes, folder = load_diabetes(scaled=False), Path("demo")
folder.mkdir(exist_ok=True)
table = pl.DataFrame(diabetes.data, schema=diabetes.feature_names, orient="row")
table.with_columns(progression=diabetes.target).write_csv(folder / "diabetes.csv")

command = "run demo/diabetes.csv --target progression --out demo/diabetes.study"
print(f"$ unseen {command}\n")
main(command.split())
