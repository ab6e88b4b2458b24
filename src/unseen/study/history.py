"""What a study remembers of its rows and groups, also of those that have left the data."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from unseen.core.arrays import Hashes, Ints
from unseen.core.design import UNPLACED, UNUSED
from unseen.splitting.reasons import GAP, LINKS_PARTS, OTHER_PERIOD, REASONS
from unseen.store.base import MEMORY, ROWS, Store
from unseen.store.rows import part_codes, part_names, read_frame
from unseen.study.records import looked_up
from unseen.tables.table import plain_name

# A row that was set aside to keep the parts apart stays aside.
_LASTING = {REASONS[code]: code for code in (GAP, OTHER_PERIOD, LINKS_PARTS)}
_ROW = ""
_SCHEMA = pl.Schema({"group": pl.String, "key": pl.UInt64, "part": pl.String})


@dataclass(frozen=True)
class History:
    """The part of every key: a row's where `group` is empty, else a value's in that column."""

    homes: pl.DataFrame
    set_aside: pl.DataFrame

    def of_rows(self, keys: Hashes) -> Ints:
        """Each row's part, or the lasting reason that it has none, or UNPLACED for a new row."""
        reasons = self.set_aside["reason"].replace_strict(_LASTING, return_dtype=pl.Int64)
        aside = looked_up(self.set_aside["key"].to_numpy(), reasons.to_numpy(), keys)
        home = self.of_group(_ROW, keys)
        return np.where(home == UNPLACED, aside, home)

    def of_group(self, column: str, hashes: Hashes) -> Ints:
        homes = self.homes.filter(pl.col("group") == plain_name(column))
        return looked_up(homes["key"].to_numpy(), part_codes(homes["part"]), hashes)


def read_history(store: Store) -> History:
    rows, memory = read_frame(store, ROWS), read_frame(store, MEMORY)
    assert rows is not None
    in_use = rows.filter(pl.col("part") != "unused").select(
        group=pl.lit(_ROW), key="key", part="part"
    )
    homes = in_use if memory is None else pl.concat([in_use, memory])
    return History(homes, rows.filter(pl.col("reason").is_in(list(_LASTING))))


def remembered(
    history: History | None, keys: Hashes, homes: Ints, parts: Ints, groups: dict[str, Hashes]
) -> pl.DataFrame | None:
    """What rows.parquet will not say: the parts of groups, and of rows that are not in use now."""

    def entries(column: str, hashes: Hashes, chosen: Ints) -> pl.DataFrame:
        found = {
            "group": plain_name(column),
            "key": hashes[chosen],
            "part": part_names(homes[chosen]),
        }
        return pl.DataFrame(found, _SCHEMA) if len(chosen) else _SCHEMA.to_frame()

    pieces = [entries(_ROW, keys, np.flatnonzero((homes >= 0) & (parts == UNUSED)))]
    pieces += [entries(name, hashes, np.flatnonzero(homes >= 0)) for name, hashes in groups.items()]
    if history:
        in_use = pl.col("key").is_in(pl.Series(keys[parts != UNUSED]).implode())
        pieces.append(history.homes.filter((pl.col("group") != _ROW) | ~in_use))
    memory = pl.concat(pieces).unique(["group", "key"], keep="first", maintain_order=True)
    return memory if memory.height else None
