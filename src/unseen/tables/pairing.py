"""Know a table's rows again after columns were added, removed or redefined, or cells edited."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from unseen.core.arrays import Floats, Hashes, Ints, Mask, mix, positions_of, repeated
from unseen.core.roles import ID_KINDS, Exclusion, Roles
from unseen.core.schema import Column
from unseen.tables.columns import values_of
from unseen.tables.keys import hash_cells, make_distinct, name_weight
from unseen.tables.table import plain_name

UNPAIRED = -1
_MOST_COLUMNS = 48
# A column is left out where less than this share of its values is found again: first, and later.
_FOUND_AGAIN = (0.5, 0.9)
# Rank correlations of a target that was redefined, one with a few edits, and a rescaled column.
_RELATED, _SAME, _SAME_RANKS = 0.7, 0.9, 0.999
_FEWEST_RUNS = 10


def pairing_columns(columns: Sequence[Column], roles: Roles) -> list[Column]:
    """Ids are left out, since unrelated tables share them. Of many, all forms choose the same."""
    ids = {roles.id, *roles.excluded_as(Exclusion.INDEX, *ID_KINDS)}
    plain = (each for each in columns if each.is_plain and each.name not in ids)
    ordered = sorted(
        plain, key=lambda c: (c.name not in roles.target[:1], int(name_weight(c.name)))
    )
    return ordered[:_MOST_COLUMNS]


@dataclass(frozen=True, eq=False)
class Content:
    """Some rows, in the columns by which they can be known again.

    The first column is the target, if it `has_target`. `labels` hash a pandas index or an id.
    """

    cells: pl.DataFrame
    columns: Sequence[Column]
    has_target: bool
    labels: Hashes | None = None

    @cached_property
    def hashes(self) -> dict[Column, Hashes]:
        return {each: hash_cells(self.cells[each.name], each) for each in self.columns}

    @cached_property
    def totals(self) -> dict[Column, int]:
        return {each: int(hashes.sum()) for each, hashes in self.hashes.items()}

    @cached_property
    def target_ranks(self) -> Floats:
        return self.ranks(self.columns[0])

    def ranks(self, column: Column) -> Floats:
        ranks = values_of(self.cells[column.name], column).rank().fill_null(0)
        return np.asarray(ranks.to_numpy(), float)


def paired_rows(old: Content, new: Content) -> Ints:
    """For each new row, the old one that it is a form of, or UNPAIRED.

    Rows are paired by their labels, by position or by their values. A pairing stands only if the
    targets agree under it, since unrelated tables share their dates and their numbering.
    """
    nothing = np.full(len(new.cells), UNPAIRED)
    if not (old.columns and new.columns):
        return nothing
    for rows in _by_labels(old, new):
        if _target_is_the_same(old, new, rows) or _most_keep_their_ranks(old, new, rows):
            return rows
    rows = _by_values(old, new)
    return rows if _targets_agree(old, new, rows) else nothing


def _by_labels(old: Content, new: Content) -> Iterator[Ints]:
    if old.labels is not None and new.labels is not None:
        yield _positions(old.labels, new.labels)
    if len(old.cells) == len(new.cells):
        yield np.arange(len(new.cells))


def _rank_correlation(old: Floats, new: Floats, rows: Ints) -> float:
    """In absolute value, over the paired rows. What is constant on both sides agrees."""
    before, after = old[rows[rows >= 0]], new[rows >= 0]
    if not len(before) or not (np.ptp(before) and np.ptp(after)):
        return float(len(before) > 0 and np.ptp(before) == np.ptp(after))
    return float(abs(np.corrcoef(before, after)[0, 1]))


def _target_is_the_same(old: Content, new: Content, rows: Ints) -> bool:
    """A target that is sorted, or repeats a pattern, could be the same by chance."""
    if not (old.has_target and new.has_target):
        return False
    y = new.target_ranks[rows >= 0]
    steps = np.diff(y)
    runs = np.diff(np.flatnonzero(steps))
    has_many_values = 2 * len(np.unique(y)) > len(y) and (steps < 0).any() and (steps > 0).any()
    is_irregular = len(runs) >= _FEWEST_RUNS and (has_many_values or len(np.unique(runs)) > 3)
    if not is_irregular or _rank_correlation(old.target_ranks, new.target_ranks, rows) < _SAME:
        return False
    # Two series with one trend are alike in rank too, but not from each row to the next.
    before = np.diff(old.target_ranks[rows[rows >= 0]])
    return bool(abs(np.sign(before) @ np.sign(steps)) >= _SAME * np.count_nonzero(steps))


def _most_keep_their_ranks(old: Content, new: Content, rows: Ints) -> bool:
    """As they do when all were rescaled."""
    if not _targets_agree(old, new, rows):
        return False
    pairs = dict(_same_columns(old, new))
    allowed = (len(pairs) - 1) // 3
    for before, after in pairs.items():
        allowed -= _rank_correlation(old.ranks(before), new.ranks(after), rows) < _SAME_RANKS
        if allowed < 0:
            return False
    return len(pairs) > 1


def _targets_agree(old: Content, new: Content, rows: Ints) -> bool:
    """Under one name, the target may have been transformed, cut into classes or recoded."""
    if not (old.has_target and new.has_target):
        return True
    before, after = (
        old.hashes[old.columns[0]][rows[rows >= 0]],
        new.hashes[new.columns[0]][rows >= 0],
    )
    kinds = len(np.unique(before))
    is_recoded = 4 * kinds <= len(before) and len(np.unique(mix(before.copy()) + after)) == kinds
    if is_recoded or (len(before) and (before == after).mean() >= _SAME):
        return True
    least = _RELATED if old.columns[0].name == new.columns[0].name else _SAME
    return _rank_correlation(old.target_ranks, new.target_ranks, rows) >= least


def _by_values(old: Content, new: Content) -> Ints:
    """By the columns that did not change; and then by all of those but one, for edited cells."""
    pairs, found = dict(_same_columns(old, new)), np.full(len(new.cells), UNPAIRED)
    if not pairs:
        return found
    salts = np.array([name_weight(each.name) for each in pairs])[:, None]
    before = np.array([old.hashes[each] for each in pairs]) * salts
    after = np.array([new.hashes[each] for each in pairs.values()]) * salts
    is_left = np.ones(len(old.cells), bool)
    fewest = max(2, (len(pairs) + 1) // 2)
    has_telling_target = old.has_target and new.has_target and _is_varied(before[0], 0.5)

    def pair_by(columns: Mask) -> None:
        olds, news = np.flatnonzero(is_left), np.flatnonzero(found == UNPAIRED)
        is_enough = columns.sum() >= fewest or (has_telling_target and columns[0])
        if not (is_enough and len(olds) and len(news)):
            return
        a, b = before[np.ix_(columns, olds)].sum(axis=0), after[np.ix_(columns, news)].sum(axis=0)
        at = _positions(a, b)
        if not (count := (at >= 0).sum()):
            return
        # A stranger equals an old row about as often as the old rows equal one another.
        by_chance = len(repeated(before[columns].sum(axis=0))) * len(a) * len(b) / len(is_left) ** 2
        if len(a) == len(b) == count or count > 2 * by_chance:
            found[news[at >= 0]] = olds[at[at >= 0]]
            is_left[olds[at[at >= 0]]] = False

    def found_again(share: float) -> Mask:
        sides = zip(before[:, is_left], after[:, found == UNPAIRED], strict=True)
        return np.array([_overlap(a, b) >= share for a, b in sides])

    stable = found_again(_FOUND_AGAIN[0])
    pair_by(stable)
    if stable.any() and is_left.any() and UNPAIRED in found:
        pair_by(stable & found_again(_FOUND_AGAIN[1]))
        for edited in np.flatnonzero(stable):
            pair_by(stable & (np.arange(len(stable)) != edited))
    return found


def _same_columns(old: Content, new: Content) -> Iterator[tuple[Column, Column]]:
    """By name, or for one that was renamed or moved, by its values."""
    by_name = {plain_name(each.name): each for each in new.columns}
    by_total = {total: each for each, total in new.totals.items()}
    for column, total in old.totals.items():
        if old.has_target and new.has_target and column == old.columns[0]:
            yield column, new.columns[0]
            continue
        named = by_name.get(plain_name(column.name))
        is_unchanged = named is not None and new.totals[named] == total
        # Two columns of few values may have the same counts by chance.
        is_moved = total in by_total and not is_unchanged and _is_varied(old.hashes[column], 0)
        if same := by_total[total] if is_moved else named:
            yield column, same


def _is_varied(hashes: Hashes, share: float) -> bool:
    return len(np.unique(hashes[:1000])) > max(10, share * len(hashes[:1000]))


def _positions(old: Hashes, new: Hashes) -> Ints:
    """Where each new one is among the old. Equal ones are paired in their order."""
    old, new = (make_distinct(mix(each.copy())) for each in (old, new))
    return positions_of(new, old)


def _overlap(old: Hashes, new: Hashes) -> float:
    return float((_positions(old, new) >= 0).sum() / max(min(len(old), len(new)), 1))
