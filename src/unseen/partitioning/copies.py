"""The rows that are one record over again, whichever search found them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from unseen.core.arrays import Array, Ints, Mask, components, dense_codes
from unseen.core.errors import listed
from unseen.core.progress import waiting
from unseen.partitioning.row_keys import RowKeys
from unseen.splitting.units import UNLINKED, join
from unseen.tables.cells import FREE_TEXT, UNSPACED, WORD, spread_sample
from unseen.tables.copies.interpolated import interpolated_sets
from unseen.tables.copies.rows import find_copies
from unseen.tables.copies.texts import Texts, reworded_pairs
from unseen.tables.images.pictures import Pictures
from unseen.tables.table import Table

# Beside other columns, shorter texts such as "very good" are equal by chance.
_FEWEST_WORDS = 4
# The search for near copies holds every word in memory.
MOST_SEARCHED = 2_000_000
_MOST_CATEGORIES, _LONG = 20, 8
_SPACED = rf"\S\s+\S|[{UNSPACED}]"


@dataclass(frozen=True)
class Copies:
    """A code for each set of copies, and -1 for other rows; and the rows that are left apart.

    Those are in sets too large for a part, or in sets that would chain groups into such a one.
    `interpolated` counts the rows that lie on one line with others.
    """

    sets: Ints | None = None
    unjoined: int = 0
    across_groups: int = 0
    interpolated: int = 0
    are_lines_joined: bool = False


def copies_in(table: Table, row_keys: RowKeys, most_rows: int) -> Copies:
    """Equal rows, altered pictures and reworded texts."""
    equal, unjoined = find_copies(table, row_keys.compared, row_keys.feature_hash, most_rows)
    sets, is_left = equal, np.zeros(len(table), bool)
    for same, alike in _searches(table, row_keys) if len(table) <= MOST_SEARCHED else ():
        # Where near copies chain into a set too large for a part, the equal ones still hold.
        for link in (same, alike):
            if (link != UNLINKED).any():
                sets, too_large = _joined(sets, link, most_rows)
                is_left |= too_large
    return Copies(sets, max(unjoined, int(is_left.sum())))


def with_interpolated(
    copies: Copies, table: Table, row_keys: RowKeys, classes: Ints | None, most_rows: int
) -> Copies:
    if not (found := interpolated_sets(table, row_keys.compared, classes)):
        return copies
    sets, too_large = _joined(copies.sets, found[0], most_rows)
    return Copies(sets, copies.unjoined, 0, int(found[1].sum()), not too_large.any())


def unchained(copies: Copies, groups: list[Ints], most_rows: int) -> Copies:
    """Without the sets that tie groups into a unit of more than `most_rows`."""
    if copies.sets is None or (group := join(groups)) is None:
        return copies
    unit, sizes = dense_codes(np.asarray(join([group, copies.sets])))
    rows = np.flatnonzero((sizes[unit] > most_rows) & (copies.sets != UNLINKED))
    _, first, sets = np.unique(copies.sets[rows], return_index=True, return_inverse=True)
    apart = rows[np.isin(sets, sets[group[rows] != group[rows[first]][sets]])]
    if not len(apart):
        return copies
    left = copies.sets.copy()
    left[apart] = UNLINKED
    return replace(copies, sets=left if left.max() >= 0 else None, across_groups=len(apart))


def unsearched_notes(table: Table, row_keys: RowKeys) -> Iterator[str]:
    texts = (c.name for c in row_keys.compared if c.kind == "text" and len(table) > MOST_SEARCHED)
    if prose := [name for name in texts if _is_prose(table.cells[name], is_alone=False)]:
        yield f"Past {MOST_SEARCHED:,} rows, reworded copies in {listed(prose, 2)} are not sought."


def _searches(table: Table, row_keys: RowKeys) -> Iterator[tuple[Ints, Ints]]:
    is_alone = len(row_keys.compared) == 1
    for column in row_keys.compared:
        if column.kind == "image" and table.pictures:
            with waiting("Looking for copied images"):
                yield _of_pictures(table.pictures)
        elif column.kind == "text" and _is_prose(table.cells[column.name], is_alone):
            with waiting("Looking for copied texts"):
                fewest = 1 if is_alone else _FEWEST_WORDS
                yield _of_texts(Texts.of(table.frame([column.name]).to_series()), fewest)


def _of_texts(texts: Texts, fewest_words: int) -> tuple[Ints, Ints]:
    def search(first: Ints) -> Ints:
        return components(*reworded_pairs(texts, first), len(first))

    return _links(texts.wordings(), texts.lengths >= fewest_words, search)


def _is_prose(cells: pl.Series, is_alone: bool) -> bool:
    """Beside other columns, short texts that repeat a lot are the names of categories."""
    some = spread_sample(cells).drop_nulls().cast(pl.String)
    kinds, words = some.n_unique(), some.str.count_matches(WORD).to_numpy()
    if kinds <= _MOST_CATEGORIES or not some.str.contains(_SPACED).any():
        return False
    if is_alone:
        return bool(np.median(words) >= 2)
    if np.median(words) < _LONG and _are_names(some):
        return False
    seldom = 3 if np.median(words) < _LONG else 30
    return kinds > len(some) / seldom and 5 * some.str.contains(FREE_TEXT).sum() > len(some)


def _are_names(cells: pl.Series) -> bool:
    """A catalogue's names have two of three signs: few makes begin them, capitals, and repeats."""
    texts = cells.unique()
    has_few_starts = 6 * texts.str.extract(r"(\S+)").n_unique() <= len(texts)
    small, spaces = (texts.str.count_matches(each).sum() for each in (r"\s\p{Ll}", r"\s+"))
    has_capitals = 3 * small < spaces and texts.str.contains(r"\p{Lu}").all()
    return has_few_starts + has_capitals + (len(texts) < 0.75 * len(cells)) >= 2


def _of_pictures(pictures: Pictures) -> tuple[Ints, Ints]:
    from unseen.tables.copies.pictures import copied_sets

    def search(first: Ints) -> Ints:
        return copied_sets(pictures.pixels[first], pictures.shorter_side[first])

    digests = pictures.rows["digest"]
    codes = digests.rank("dense").fill_null(0).to_numpy()
    return _links(codes, digests.is_not_null().to_numpy(), search)


def _links(content: Array, counts: Mask, search: Callable[[Ints], Ints]) -> tuple[Ints, Ints]:
    """Codes for equal content, and for the sets that `search` finds among one row of each."""
    rows = np.flatnonzero(counts)
    _, first, codes = np.unique(content[rows], return_index=True, return_inverse=True)
    same, alike = np.full((2, len(content)), UNLINKED)
    if len(rows):
        same[rows], alike[rows] = codes, search(rows[first])[codes]
    return same, alike


def _joined(sets: Ints | None, link: Ints, most_rows: int) -> tuple[Ints | None, Mask]:
    """The sets with this link too, wherever none grows too large; and the rows where one would."""
    before = np.full(len(link), UNLINKED) if sets is None else sets

    def units_with(link: Ints) -> tuple[Ints, Ints]:
        codes, sizes = dense_codes(np.asarray(join([before, link])))
        return codes, sizes[codes]

    codes, sizes = units_with(link)
    if (too_large := sizes > most_rows).any():
        codes, sizes = units_with(np.where(too_large, UNLINKED, link))
    return (np.where(sizes > 1, codes, UNLINKED) if sizes.max() > 1 else None), too_large
