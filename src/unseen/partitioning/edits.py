"""Find a stored study's rows that were edited: gone under their keys, and back under others."""

import numpy as np
import polars as pl

from unseen.core.arrays import Ints, Mask
from unseen.core.design import PARTS, UNPLACED, UNUSED
from unseen.core.errors import UnseenError
from unseen.core.manifest import Manifest
from unseen.core.schema import Column
from unseen.partitioning.stored import stored_table
from unseen.store.base import Store
from unseen.tables.formats.series import supported
from unseen.tables.pairing import Content, paired_rows, pairing_columns
from unseen.tables.table import Table, stacked

MOST_CELLS_PAIRED = 20_000_000


def stored_content(store: Store, manifest: Manifest, rows: pl.DataFrame, chosen: Mask) -> Content:
    """Of the `chosen` lines of rows.parquet, in its order."""
    columns = pairing_columns(manifest.data.columns, manifest.roles)
    frames, places = [], []
    for part in PARTS:
        own = np.flatnonzero((rows["part"] == part).to_numpy())
        if chosen[own].any():
            table = stored_table(store, manifest, part)
            frames.append(table.verbatim(np.flatnonzero(chosen[own]), [c.name for c in columns]))
            places.append(own[chosen[own]])
    cells = stacked([pl.DataFrame([*map(supported, frame)]) for frame in frames])
    return Content(cells[np.argsort(np.concatenate(places))], columns, bool(manifest.roles.target))


def parts_before_edits(
    store: Store,
    rows: pl.DataFrame,
    is_gone: Mask,
    table: Table,
    columns: list[Column],
    is_new: Mask,
) -> Ints:
    """For each row of the table, the part of the gone row that it is an edit of, or UNPLACED."""
    parts, manifest = np.full(len(is_new), UNPLACED, np.int8), store.manifest()
    size = max(is_new.sum(), is_gone.sum()) * len(columns)
    if not (manifest and is_new.any() and is_gone.any() and 0 < size <= MOST_CELLS_PAIRED):
        return parts
    try:
        old = stored_content(store, manifest, rows, is_gone)
    except UnseenError:
        # Splitting again is how a damaged part is restored.
        return parts
    cells = table.frame([each.name for each in columns], np.flatnonzero(is_new))
    new = Content(cells, columns, old.has_target)
    codes = dict(zip(PARTS[:UNUSED], range(UNUSED), strict=True))
    earlier = rows["part"].filter(is_gone).replace_strict(codes, default=UNPLACED).to_numpy()
    parts[is_new] = np.append(earlier, UNPLACED)[paired_rows(old, new)]
    return parts
