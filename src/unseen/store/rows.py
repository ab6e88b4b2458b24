"""The tables that a study keeps about its rows."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
import polars as pl

from unseen.core.arrays import Hashes
from unseen.core.errors import UnseenError, first_line
from unseen.core.predictions import Predictions
from unseen.store.base import Content, Store
from unseen.tables.formats.parquet import write_frames
from unseen.tasks.base import Task


def as_parquet(frames: pl.DataFrame | Iterable[pl.DataFrame]) -> Content:
    # Most of it is hashes, which nothing compresses.
    batches = [frames] if isinstance(frames, pl.DataFrame) else frames
    return partial(write_frames, batches, compression="lz4", statistics=False)


def read_frame(
    store: Store, name: str, query: Callable[[pl.LazyFrame], pl.LazyFrame] = lambda scan: scan
) -> pl.DataFrame | None:
    """Only what the `query` keeps is held in memory."""
    source = store.source(name)
    try:
        scan = None if source is None else query(pl.scan_parquet(source, glob=False))
        return None if scan is None else scan.collect(engine="streaming")
    except pl.exceptions.PolarsError as error:
        raise UnseenError(
            "damaged-study", f"the study's {name} cannot be read ({first_line(error)}). Restore it."
        ) from error


def predictions_frame(keys: Hashes, predicted: Predictions, task: Task) -> pl.DataFrame:
    """Predictions by row key. A class is its position in the task's list."""
    values = predicted.values.astype(np.int32 if task.has_classes else float)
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
