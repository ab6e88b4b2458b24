"""What a user would write in place of `unseen split FILE --target y`."""

import sys

import numpy as np
import polars as pl
from sklearn.model_selection import train_test_split


def parts(table):
    y = table["y"].to_numpy()
    train, rest = train_test_split(np.arange(len(y)), test_size=0.2, stratify=y, random_state=0)
    validation, test = train_test_split(rest, test_size=0.5, stratify=y[rest], random_state=0)
    return {"train": table[train], "validation": table[validation], "test": table[test]}


if __name__ == "__main__":
    for name, part in parts(pl.read_csv(sys.argv[1])).items():
        part.write_csv(f"{name}.csv")
