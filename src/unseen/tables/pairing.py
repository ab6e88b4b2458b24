"""Know a table's rows again after columns were added, removed or redefined, or cells edited."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from unseen.core.arrays import Floats, Hashes, Ints, Mask, mix, positions_of, repeated, thinned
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
_FEWEST_RUNS, _PAIRS_COMPARED, _VALUES_PROBED, _MOST_CELLS_LEFT = 10, 1000, 20, 200_000

# Positions among the old rows, and those of the new rows that they are paired with.
type Pairs = tuple[Ints, Ints]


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
    _hashes: dict[Column, Hashes] = field(default_factory=dict)
    _sortable: dict[Column, Floats] = field(default_factory=dict)

    def hashes(self, column: Column) -> Hashes:
        if column not in self._hashes:
            self._hashes[column] = hash_cells(self.cells[column.name], column)
        return self._hashes[column]

    def sortable(self, column: Column) -> Floats:
        """Numbers in the order of the column's values; missing values come first."""
        if column not in self._sortable:
            values = values_of(self.cells[column.name], column).to_physical()
            values = values if values.dtype.is_numeric() else values.rank("dense")
            self._sortable[column] = values.cast(pl.Float64).fill_null(-np.inf).to_numpy()
        return self._sortable[column]

    @cached_property
    def by_name(self) -> dict[str, Column]:
        return {plain_name(each.name): each for each in self.columns}


def paired_rows(old: Content, new: Content, by_values: bool = True) -> Ints:
    """For each new row, the old one that it is a version of, or UNPAIRED.

    Rows are paired by their labels, by position or, at more cost, `by_values`. A pairing stands
    only if the targets agree under it, since unrelated tables share their dates and numbering.
    """
    if old.columns and new.columns:
        for rows in _by_labels(old, new):
            some = _some_pairs(rows)
            is_same = _targets_agree(old, new, some) and (
                _target_is_telling(old, new, some) or _most_keep_their_ranks(old, new, some)
            )
            if is_same:
                return rows
        if by_values and _may_share_values(old, new):
            rows = _by_values(old, new)
            if _targets_agree(old, new, _some_pairs(rows)):
                return rows
    return np.full(len(new.cells), UNPAIRED)


def _by_labels(old: Content, new: Content) -> Iterator[Ints]:
    if not (old.labels is None or new.labels is None or np.array_equal(old.labels, new.labels)):
        yield _positions(old.labels, new.labels)
    if len(old.cells) == len(new.cells):
        yield np.arange(len(new.cells))


def _some_pairs(rows: Ints) -> Pairs:
    news = thinned(np.flatnonzero(rows >= 0), _PAIRS_COMPARED)
    return rows[news], news


def _ranks(old: Content, new: Content, columns: tuple[Column, Column], pairs: Pairs) -> Floats:
    """A line for each side, with ties averaged."""
    lines = []
    for side, column, rows in zip((old, new), columns, pairs, strict=True):
        _, codes, counts = np.unique(side.sortable(column)[rows], False, True, True)
        lines.append((counts.cumsum() - counts / 2)[codes])
    return np.array(lines)


def _correlation(ranks: Floats) -> float:
    """In absolute value. What is constant on both sides agrees."""
    varies = np.ptp(ranks, axis=1) > 0
    return float(abs(np.corrcoef(ranks[0], ranks[1]).flat[1]) if varies.all() else not varies.any())


def _targets_agree(old: Content, new: Content, pairs: Pairs) -> bool:
    """Under one name, the target may have been transformed, cut into classes or recoded."""
    if not (len(pairs[0]) and old.has_target and new.has_target):
        return bool(len(pairs[0]))
    before, after = targets = old.columns[0], new.columns[0]
    ranks = _ranks(old, new, targets, pairs)
    if _correlation(ranks) >= (_RELATED if before.name == after.name else _SAME):
        return True
    kinds = len(np.unique(ranks[0]))
    return 4 * kinds <= len(pairs[0]) and len(np.unique(ranks[0] + 1j * ranks[1])) == kinds


def _target_is_telling(old: Content, new: Content, pairs: Pairs) -> bool:
    """Whether it is the same from row to row, and neither sorted nor a repeating pattern."""
    if not (old.has_target and new.has_target):
        return False
    ranks = _ranks(old, new, (old.columns[0], new.columns[0]), pairs)
    before, steps = np.sign(np.diff(ranks))
    # A pattern that is sampled at even steps looks irregular, so this takes rows that are adjacent.
    y = new.sortable(new.columns[0])[:_PAIRS_COMPARED]
    runs = np.diff(np.flatnonzero(y[1:] != y[:-1]))
    is_varied = 2 * len(np.unique(y)) > len(y) and (steps < 0).any() and (steps > 0).any()
    is_irregular = len(runs) >= _FEWEST_RUNS and (is_varied or len(np.unique(runs)) > 3)
    return bool(is_irregular and abs(before @ steps) >= _SAME * np.count_nonzero(steps))


def _most_keep_their_ranks(old: Content, new: Content, pairs: Pairs) -> bool:
    """As they do when all were rescaled."""
    shared = [
        (each, new.by_name[name]) for name, each in old.by_name.items() if name in new.by_name
    ]
    allowed = (len(shared) - 1) // 3
    for columns in shared:
        allowed -= _correlation(_ranks(old, new, columns, pairs)) < _SAME_RANKS
        if allowed < 0:
            return False
    return len(shared) > 1


def _may_share_values(old: Content, new: Content) -> bool:
    """A quick look at some rows' numbers, which turns most unrelated tables away."""
    shared = [
        (each, new.by_name[name]) for name, each in old.by_name.items() if name in new.by_name
    ]
    fewer, more = sorted((0, 1), key=lambda at: len((old, new)[at].cells))
    changed = []
    for columns in (each for each in shared if each[0].kind == each[1].kind == "number"):
        sides = old.sortable(columns[0]), new.sortable(columns[1])
        some = thinned(sides[fewer], _VALUES_PROBED)
        if np.isin(some, sides[more]).mean() < _FOUND_AGAIN[0] / 2:
            changed.append(columns[0])
        elif old.has_target and columns[0] == old.columns[0] and 2 * len({*some}) > len(some):
            return True
        if 2 * len(changed) > len(shared):
            return False
    return True


def _by_values(old: Content, new: Content) -> Ints:
    """By the columns that did not change; and then by all of those but one, for edited cells."""
    pairs, found = dict(_same_columns(old, new)), np.full(len(new.cells), UNPAIRED)
    if not pairs:
        return found
    salts = np.array([name_weight(each.name) for each in pairs])[:, None]
    before = np.array([old.hashes(each) for each in pairs]) * salts
    after = np.array([new.hashes(each) for each in pairs.values()]) * salts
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
    # More passes are worth their cost where few rows are left, or many were found.
    is_promising = len(before) * is_left.sum() <= _MOST_CELLS_LEFT or is_left.mean() < 0.9
    if stable.any() and is_left.any() and UNPAIRED in found and is_promising:
        pair_by(stable & found_again(_FOUND_AGAIN[1]))
        for edited in np.flatnonzero(stable):
            pair_by(stable & (np.arange(len(stable)) != edited))
    return found


def _same_columns(old: Content, new: Content) -> Iterator[tuple[Column, Column]]:
    """By name, or for one that was renamed or moved, by its values."""
    totals = {each: int(new.hashes(each).sum()) for each in new.columns}
    by_total = {total: each for each, total in totals.items()}
    for column in old.columns:
        total, same = int(old.hashes(column).sum()), new.by_name.get(plain_name(column.name))
        if old.has_target and new.has_target and column == old.columns[0]:
            same = new.columns[0]
        # Two columns of few values may have the same counts by chance.
        elif (same is None or totals[same] != total) and _is_varied(old.hashes(column), 0):
            same = by_total.get(total, same)
        if same:
            yield column, same


def _is_varied(hashes: Hashes, share: float) -> bool:
    return len(np.unique(hashes[:1000])) > max(10, share * len(hashes[:1000]))


def _positions(old: Hashes, new: Hashes) -> Ints:
    """Where each new one is among the old. Equal ones are paired in their order."""
    old, new = (make_distinct(mix(each.copy())) for each in (old, new))
    return positions_of(new, old)


def _overlap(old: Hashes, new: Hashes) -> float:
    """About what share of the shorter side's values the other side has too."""
    fewer, more = sorted((old, new), key=len)
    if not len(some := thinned(fewer, _PAIRS_COMPARED)):
        return 0
    return float(pl.Series(some).is_in(pl.Series(more).implode()).sum() / len(some))
