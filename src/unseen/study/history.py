"""What a study remembers of its rows and groups, also of those that have left the data."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from unseen.core.arrays import Hashes, Ints, lookup
from unseen.core.design import PARTS, UNPLACED, UNUSED
from unseen.splitting.reasons import GAP, LINKS_PARTS, OTHER_PERIOD, REASONS
from unseen.store.base import MEMORY, ROWS, Store
from unseen.store.rows import read_frame
from unseen.tables.table import plain_name

# A row that was set aside to keep the parts apart stays aside, so those reasons are places too.
_PLACES = dict(enumerate(PARTS[:UNUSED])) | {
    c: REASONS[c] for c in (GAP, OTHER_PERIOD, LINKS_PARTS)
}
_CODES = {place: code for code, place in _PLACES.items()}
_ROW = ""


@dataclass(frozen=True)
class History:
    """The place of every key: a row's where `group` is empty, else a value's in that column."""

    places: pl.DataFrame

    def of_rows(self, keys: Hashes) -> Ints:
        """Each row's part, or the lasting reason that it has none, or UNPLACED for a new row."""
        return self.of_group(_ROW, keys)

    def of_group(self, column: str, hashes: Hashes) -> Ints:
        known = self.places.filter(pl.col("group") == plain_name(column)).sort("key")
        codes = known["place"].replace_strict(_CODES, return_dtype=pl.Int64).to_numpy()
        return np.append(codes, UNPLACED)[lookup(known["key"].to_numpy(), hashes)]


def read_history(store: Store) -> History:
    rows, memory = read_frame(store, ROWS), read_frame(store, MEMORY)
    assert rows is not None
    places = rows.select(group=pl.lit(_ROW), key="key", place=pl.coalesce("reason", "part"))
    places = places.filter(pl.col("place").is_in(list(_CODES)))
    return History(places if memory is None else pl.concat([places, memory]))


def remembered(
    history: History | None, keys: Hashes, homes: Ints, outcome: Ints, groups: dict[str, Hashes]
) -> pl.DataFrame | None:
    """What rows.parquet will not say: the places of groups, and of rows that are not in theirs."""

    def entries(column: str, hashes: Hashes, chosen: Ints) -> pl.DataFrame:
        place = pl.Series(homes[chosen]).replace_strict(_PLACES, return_dtype=pl.String)
        frame = pl.DataFrame({"key": hashes[chosen], "place": place})
        return frame.with_columns(group=pl.lit(plain_name(column))).select("group", "key", "place")

    pieces = [entries(_ROW, keys, np.flatnonzero(homes != outcome))]
    pieces += [entries(name, hashes, np.flatnonzero(homes >= 0)) for name, hashes in groups.items()]
    if history:
        said = pl.col("key").is_in(pl.Series(keys[np.isin(outcome, list(_PLACES))]).implode())
        pieces.append(history.places.filter((pl.col("group") != _ROW) | ~said))
    memory = pl.concat(pieces).unique(["group", "key"], keep="first", maintain_order=True)
    return memory if memory.height else None
