"""What a study remembers of its rows and groups, also of those that have left the data."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from unseen.core.arrays import Coded, Hashes, Ints, Mask, blocks, lookup, repeated
from unseen.core.design import PARTS, UNPLACED, UNUSED
from unseen.core.schema import Column
from unseen.partitioning.edits import parts_before_edits
from unseen.partitioning.row_keys import RowKeys, hash_signature
from unseen.splitting.reasons import GAP, LINKS_PARTS, OTHER_PERIOD, REASONS, SURPLUS
from unseen.store.base import MEMORY, ROWS, Store
from unseen.store.rows import read_frame
from unseen.tables.images.folders import IMAGE
from unseen.tables.table import Table, plain_name

# A row that was set aside to keep the parts apart stays aside, so those reasons are places too.
_PLACES = dict(enumerate(PARTS[:UNUSED])) | {
    c: REASONS[c] for c in (GAP, OTHER_PERIOD, LINKS_PARTS)
}
_CODES = {place: code for code, place in _PLACES.items()}
# What a key is of, as memory.parquet spells it. The first two are also columns of rows.parquet.
_ROW, _FEATURES, _IN_USE = "key", "likeness", "in use"


@dataclass(frozen=True)
class History:
    """The `place` of every `key`, which is `of` a row, of its features, or of a group column."""

    store: Store
    rows: pl.DataFrame
    places: pl.DataFrame

    def of_rows(self, row_keys: RowKeys) -> Ints:
        """Each row's part, or the lasting reason that it has none, or UNPLACED for a new row."""
        found = [(width, self._of(_ROW, keys)) for width, keys in row_keys.known_as]
        # More columns tell more rows apart; of two readings, the right one knows more rows.
        found.sort(key=lambda each: (-each[0], (each[1] == UNPLACED).sum()))
        known = found[0][1]
        for _, places in found[1:]:
            known = np.where(known == UNPLACED, places, known)
        return known

    def of_lookalikes(self, row_keys: RowKeys, copies: Ints | None) -> Ints:
        """The place of an earlier row with the same features, where that can be no coincidence."""
        places = self._of(_FEATURES, row_keys.feature_hash)
        equal = repeated(row_keys.feature_hash)
        places[equal if copies is None else equal[copies[equal] < 0]] = UNPLACED
        return places

    def of_files(self, files: pl.Series, row_keys: RowKeys) -> Ints:
        """The part of an image that had this name, and is gone: it was edited or saved again."""
        if IMAGE not in self.rows:
            return np.full(len(files), UNPLACED)
        gone = self.rows.filter(~pl.col("key").is_in(pl.Series(row_keys.key).implode()))
        places = {file: _CODES.get(part, UNPLACED) for file, part in gone[IMAGE, "part"].rows()}
        return np.array([places.get(file, UNPLACED) for file in files])

    def of_edited(
        self, table: Table, columns: list[Column], row_keys: RowKeys, is_new: Mask
    ) -> Ints:
        """The part of a row that is gone, and agrees with a new one in most `columns`."""
        if not is_new.any():
            return np.full(len(is_new), UNPLACED, np.int8)
        is_gone = np.ones(len(self.rows), bool)
        for _, keys in row_keys.known_as:
            is_gone &= lookup(np.sort(keys), self.rows["key"].to_numpy()) < 0
        return parts_before_edits(self.store, self.rows, is_gone, table, columns, is_new)

    def of_group(self, column: Column, hashes: Hashes) -> Ints:
        return self._of(_group_name(column), hashes)

    def were_in_use(self, row_keys: RowKeys) -> Mask:
        formerly = self.places.filter(pl.col("of") == _IN_USE)["key"]
        now = self.rows.filter(pl.col("part") != "unused")["key"]
        in_use = pl.concat([now, formerly]).sort().to_numpy()
        keyed = (keys for _, keys in row_keys.known_as)
        return np.asarray(np.any([lookup(in_use, keys) >= 0 for keys in keyed], axis=0))

    def _of(self, kind: str, hashes: Hashes) -> Ints:
        known = self.places.filter(pl.col("of") == kind).sort("key", maintain_order=True)
        codes = known["place"].replace_strict(_CODES, return_dtype=pl.Int64).to_numpy()
        return np.asarray(np.append(codes, UNPLACED)[lookup(known["key"].to_numpy(), hashes)])


def read_history(store: Store) -> History:
    rows, memory = read_frame(store, ROWS), read_frame(store, MEMORY)
    assert rows is not None
    placed = rows.with_columns(place=pl.coalesce("reason", "part"))
    placed = placed.filter(pl.col("place").is_in(list(_CODES)))
    current = [
        placed.select(of=pl.lit(kind), key=kind, place="place") for kind in (_ROW, _FEATURES)
    ]
    return History(store, rows, pl.concat(current if memory is None else [memory, *current]))


def remembered(
    history: History | None,
    row_keys: RowKeys,
    homes: Ints,
    outcome: Ints,
    groups: dict[Column, Coded],
) -> pl.DataFrame | None:
    """What rows.parquet will not say: the places of groups, and of rows that are not in theirs."""

    def entries(kind: str, hashes: Hashes, chosen: Mask, places: Ints = homes) -> pl.DataFrame:
        place = pl.Series(places[chosen]).replace_strict(_PLACES, return_dtype=pl.String)
        frame = pl.DataFrame({"key": hashes[chosen], "place": place})
        return frame.with_columns(of=pl.lit(kind)).select("of", "key", "place")

    is_home = (outcome >= 0) | (outcome == SURPLUS)
    pieces = [entries(_ROW, row_keys.key, homes != outcome)]
    for column, group in groups.items():
        first = np.full(len(group.names), len(homes))
        for block in blocks(len(homes)):
            rows = block.start + np.flatnonzero(is_home[block])
            np.minimum.at(first, group.codes[rows], rows)
        places = homes[first.clip(max=len(homes) - 1)]
        pieces.append(entries(_group_name(column), group.names, first < len(homes), places))
    if history:
        placed = np.isin(homes, list(_PLACES))
        for _, keys in row_keys.known_as[1:]:
            pieces.append(entries(_ROW, keys, placed & (lookup(np.sort(row_keys.key), keys) < 0)))
            if SURPLUS in outcome:
                pieces.append(entries(_IN_USE, keys, outcome >= 0))
        lasting = history.places.filter(pl.col("of") != _IN_USE)
        current = [
            entries(_ROW, row_keys.key, placed),
            entries(_FEATURES, row_keys.feature_hash, placed),
        ]
        pieces.append(
            lasting.join(pl.concat(current), ["of", "key"], "anti", maintain_order="left")
        )
    memory = pl.concat(pieces).unique(["of", "key"], keep="first", maintain_order=True)
    return memory if memory.height else None


def _group_name(column: Column) -> str:
    return f"group {hash_signature(column) if column.kind == 'date' else plain_name(column.name)}"
