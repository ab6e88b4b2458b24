"""Know a table's rows again after columns were added, removed or redefined, or cells edited."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from unseen.core.arrays import Hashes, Ints, Mask, mix, positions_of, repeated
from unseen.core.roles import ID_KINDS, THE_INDEX, Roles
from unseen.core.schema import Column
from unseen.tables.columns import values_of
from unseen.tables.keys import hash_cells, make_distinct, name_weight
from unseen.tables.table import plain_name

UNPAIRED = -1
_MOST_COLUMNS = 48
# A column is left out where less than this share of its values is found again: first, and later.
_FOUND_AGAIN = (0.5, 0.9)


def pairing_columns(columns: Sequence[Column], roles: Roles) -> list[Column]:
    """Ids are left out, since unrelated tables share them. Of many, all forms choose the same."""
    ids = {roles.id, *(n for n, why in roles.dropped.items() if why in (THE_INDEX, *ID_KINDS))}
    plain = (each for each in columns if each.is_plain and each.name not in ids)
    return sorted(plain, key=lambda each: int(name_weight(each.name)))[:_MOST_COLUMNS]


@dataclass(frozen=True, eq=False)
class Content:
    """Some rows, in the `columns` by which they can be known again."""

    cells: pl.DataFrame
    columns: Sequence[Column]

    @cached_property
    def hashes(self) -> dict[Column, Hashes]:
        return {each: hash_cells(self.cells[each.name], each) for each in self.columns}

    @cached_property
    def totals(self) -> dict[Column, int]:
        return {each: int(hashes.sum()) for each, hashes in self.hashes.items()}

    def ranks(self, column: Column) -> pl.Series:
        return values_of(self.cells[column.name], column).rank("dense")


def paired_rows(old: Content, new: Content) -> Ints:
    """For each new row, the old one that agrees with it in the columns that did not change."""
    pairs = dict(_same_columns(old, new))
    fewest = max(2, (min(len(old.columns), len(new.columns)) + 1) // 2)
    found = np.full(len(new.cells), UNPAIRED)
    if len(pairs) < fewest:
        return found
    salts = np.array([name_weight(each.name) for each in pairs])[:, None]
    before = np.array([old.hashes[each] for each in pairs]) * salts
    after = np.array([new.hashes[each] for each in pairs.values()]) * salts
    is_left = np.ones(len(old.cells), bool)

    def pair_by(columns: Mask, is_whole: bool = False) -> None:
        olds, news = np.flatnonzero(is_left), np.flatnonzero(found == UNPAIRED)
        if columns.sum() < fewest or not (len(olds) and len(news)):
            return
        a, b = before[np.ix_(columns, olds)].sum(axis=0), after[np.ix_(columns, news)].sum(axis=0)
        at = _positions(a, b)
        if not (count := (at >= 0).sum()):
            return
        # A stranger equals an old row about as often as the old rows equal one another.
        by_chance = len(repeated(before[columns].sum(axis=0))) * len(a) * len(b) / len(is_left) ** 2
        if is_whole or len(a) == len(b) == count or count > 2 * by_chance:
            found[news[at >= 0]] = olds[at[at >= 0]]
            is_left[olds[at[at >= 0]]] = False

    def found_again(share: float) -> Mask:
        sides = zip(before[:, is_left], after[:, found == UNPAIRED], strict=True)
        return np.array([_overlap(a, b) >= share for a, b in sides])

    stable = found_again(_FOUND_AGAIN[0])
    pair_by(stable, is_whole=stable.sum() == len(old.columns))
    if stable.sum() >= fewest and is_left.any() and UNPAIRED in found:
        pair_by(stable & found_again(_FOUND_AGAIN[1]))
        for edited in np.flatnonzero(stable):
            pair_by(stable & (np.arange(len(stable)) != edited))
    if len(found) == len(is_left) and UNPAIRED in found and _keep_their_ranks(old, new, pairs):
        return np.arange(len(found))
    return found


def _same_columns(old: Content, new: Content) -> Iterator[tuple[Column, Column]]:
    """By name, or for one that was renamed or moved, by its values."""
    by_name = {plain_name(each.name): each for each in new.columns}
    by_total = {total: each for each, total in new.totals.items()}
    for column, total in old.totals.items():
        named = by_name.get(plain_name(column.name))
        is_unchanged = named is not None and new.totals[named] == total
        # Two columns of few values may have the same counts by chance.
        is_moved = total in by_total and not is_unchanged and _is_varied(old.hashes[column])
        if same := by_total[total] if is_moved else named:
            yield column, same


def _is_varied(hashes: Hashes) -> bool:
    return len(np.unique(hashes[:1000])) > 10


def _positions(old: Hashes, new: Hashes) -> Ints:
    """Where each new one is among the old. Equal ones are paired in their order."""
    old, new = (make_distinct(mix(each.copy())) for each in (old, new))
    return positions_of(new, old)


def _overlap(old: Hashes, new: Hashes) -> float:
    return float((_positions(old, new) >= 0).sum() / max(min(len(old), len(new)), 1))


def _keep_their_ranks(old: Content, new: Content, pairs: dict[Column, Column]) -> bool:
    """Whether most columns rank the rows as before, as they do when all were rescaled."""
    allowed = (len(pairs) - 1) // 3
    for before, after in pairs.items():
        allowed -= not old.ranks(before).equals(new.ranks(after))
        if allowed < 0:
            return False
    return True
