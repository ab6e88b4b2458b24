"""Each row's picture, opened once for all that a study needs of it."""

import io
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import xxhash

from unseen.core.arrays import Array, Ints
from unseen.core.errors import UnseenError, counted, listed
from unseen.core.progress import Progress
from unseen.tables.images import features
from unseen.tables.images.decoding import Unreadable, content_of, decoded, squared
from unseen.tables.images.embedding import Network, network

_AT_ONCE, _MOST_NAMED = 32, 10


@dataclass(frozen=True)
class Pictures:
    """`rows` has a line for each row of the table: `digest`, `features`, `thumbnail`, `fault`.

    `pixels` are small and square, for the search for copies; `shorter_side` is the file's own.
    """

    rows: pl.DataFrame
    pixels: Array
    shorter_side: Ints

    def notes(self, names: pl.Series) -> Iterator[str]:
        faults = self.rows["fault"]
        for fault in faults.drop_nulls().unique(maintain_order=True):
            those = names.filter(faults == fault).fill_null("")
            what = f"{counted(len(those), 'image')} ({fault})"
            yield f"Set aside {what}: {listed(those, _MOST_NAMED)}."


def open_pictures(
    files: Sequence[Path | None],
    embedding: str | None,
    known: Mapping[str, Array] | None = None,
    white: float | None = None,
) -> Pictures:
    """`known` has the features that need not be computed again, by digest."""
    model, distinct = network(embedding) if embedding else None, list(dict.fromkeys(files))
    batches = [distinct[at : at + _AT_ONCE] for at in range(0, len(distinct), _AT_ONCE)]
    opened: list[dict[str, Any]] = []
    # A network uses every core by itself.
    pool = ThreadPoolExecutor(1 if model else min(os.cpu_count() or 1, 8))
    with warnings.catch_warnings(), Progress("Reading", unit="images") as progress:
        # Of large pictures and odd metadata.
        warnings.simplefilter("ignore")
        progress.expect(len(distinct))
        try:
            for batch in pool.map(partial(_batch, model, known or {}, white), batches):
                opened += batch
                progress.step(len(batch))
        finally:
            pool.shutdown(cancel_futures=True)
    by_file = dict(zip(distinct, opened, strict=True))
    sound = next((each for each in opened if "fault" not in each), None)
    if sound is None:
        first = f"{files[0]}: {opened[0]['fault']}"
        raise UnseenError("no-images", f"no image can be read ({first}). Check the files.")
    return _together([by_file[file] for file in files], sound)


def _batch(
    model: Network | None,
    known: Mapping[str, Array],
    white: float | None,
    files: Sequence[Path | None],
) -> list[dict[str, Any]]:
    opened = [_opened(file, model, known, white) for file in files]
    if new := [each for each in opened if "input" in each]:
        inputs = [each.pop("input") for each in new]
        found = model.features(inputs) if model else features.plain_features(np.stack(inputs))
        for each, values in zip(new, found, strict=True):
            each["features"] = values
    return opened


def _opened(
    file: Path | None, model: Network | None, known: Mapping[str, Array], white: float | None
) -> dict[str, Any]:
    try:
        content = content_of(file)
        picture, shorter_side = decoded(content, model.side if model else 2 * features.SIDE, white)
    except Unreadable as fault:
        return {"fault": str(fault)}
    digest, square = f"#{xxhash.xxh3_128_hexdigest(content)}", squared(picture, features.SIDE)
    square.save(thumbnail := io.BytesIO(), "JPEG", quality=70)
    opened = {
        "digest": digest,
        "thumbnail": thumbnail.getvalue(),
        "pixels": np.asarray(squared(square, features.SIDE // 2)),
        "shorter_side": shorter_side,
    }
    if digest in known:
        return opened | {"features": known[digest]}
    return opened | {"input": model.prepare(picture) if model else np.asarray(square)}


def _together(opened: Sequence[dict[str, Any]], example: dict[str, Any]) -> Pictures:
    def stacked(name: str) -> Array:
        blank = np.zeros_like(example[name])
        return np.stack([each.get(name, blank) for each in opened])

    types = {"digest": pl.String, "thumbnail": pl.Binary, "fault": pl.String}
    rows = pl.DataFrame({name: [each.get(name) for each in opened] for name in types}, types)
    described = pl.when(pl.col("fault").is_null()).then(pl.Series(stacked("features")))
    return Pictures(
        rows.with_columns(features=described), stacked("pixels"), stacked("shorter_side")
    )
