"""The tables that a study keeps about its rows."""

from typing import IO

import numpy as np
import polars as pl

from unseen.core.arrays import Hashes
from unseen.core.errors import UnseenError, first_line
from unseen.core.predictions import Predictions
from unseen.core.roles import Task
from unseen.store.base import Content, Store


def as_parquet(frame: pl.DataFrame | pl.LazyFrame) -> Content:
    def write(file: IO[bytes]) -> None:
        try:
            # Most of it is hashes, which nothing compresses.
            frame.lazy().sink_parquet(file, compression="lz4", statistics=False)
        except pl.exceptions.ComputeError as error:
            # This is how Polars reports a full disk.
            raise OSError(None, first_line(error)) from error

    return write


def read_frame(store: Store, name: str) -> pl.DataFrame | None:
    content = store.read(name)
    try:
        return None if content is None else pl.read_parquet(content)
    except pl.exceptions.PolarsError as error:
        raise UnseenError(
            "damaged-study", f"the study's {name} cannot be read ({first_line(error)}). Restore it."
        ) from error


def predictions_frame(keys: Hashes, predicted: Predictions, task: Task) -> pl.DataFrame:
    """Predictions by row key. A class is its position in the task's list."""
    values = predicted.values.astype(float if task.kind == "regression" else np.int32)
    columns = {"key": pl.Series(keys), "prediction": pl.Series(values)}
    if predicted.scores is not None:
        columns["probabilities" if predicted.are_probabilities else "scores"] = pl.Series(
            predicted.scores
        )
    return pl.DataFrame(columns)


def predictions_in(frame: pl.DataFrame) -> Predictions:
    kinds = (name for name in ("probabilities", "scores") if name in frame and frame[name].count())
    kind = next(kinds, None)
    scores = None if kind is None else frame[kind].to_numpy()
    return Predictions(frame["prediction"].to_numpy(), scores, kind != "scores")


def keys_in(store: Store, name: str) -> Hashes:
    frame = read_frame(store, name)
    return np.empty(0, np.uint64) if frame is None else frame["key"].to_numpy()
