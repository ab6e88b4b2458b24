"""Splits for people who keep their own scikit-learn code. These infer nothing and write nothing."""

import logging
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from unseen.core.arrays import Ints, draws_by_position, shuffled_by_bin
from unseen.core.design import DEFAULT_FOLDS, UNPLACED, UNUSED
from unseen.core.errors import UnseenError, counted, whole_number
from unseen.partitioning.records import set_aside
from unseen.splitting.folds import Fold, make_folds
from unseen.splitting.gap import parse_gap
from unseen.splitting.parts import split_rows
from unseen.splitting.presence import some_part_lacks
from unseen.splitting.reasons import NO_GROUP, tally_of_reasons
from unseen.splitting.rows import Rows
from unseen.splitting.sizes import SizesLike, parse_sizes
from unseen.splitting.strata import Stratifier, stratified
from unseen.study.array_roles import check_length, length_of, stratifiers_of, times_of, units_of

log = logging.getLogger("unseen")

_THREADS_FROM_ROWS = 200_000
LEAVE_ONE_OUT = "leave-one-out"


def train_val_test_split(
    *arrays: Any,
    sizes: SizesLike = (80, 10, 10),
    stratify: Any = None,
    groups: Any = None,
    time: Any = None,
    gap: Any = None,
    seed: int = 0,
) -> list[Any]:
    """Split arrays into training, validation and test rows. Nothing is inferred or written.

    Parameters
    ----------
    *arrays : array-like
        Lists, arrays, sparse matrices or data frames of one length.
    sizes : str or tuple, default (80, 10, 10)
        Shares, a ratio, counts or durations, as for `split`.
    stratify : array-like, optional
        Classes or numbers whose distribution each part keeps.
    groups : array-like, optional
        Rows that share a value stay in one part.
    time : array-like, optional
        Each row's time. Earlier rows then train, and later rows score.
    gap : int, str or timedelta, optional
        Rows or a duration left out between periods.
    seed : int, default 0
        The seed of the shuffle.

    Returns
    -------
    list
        The three parts of the first array, then those of the second, and so on.

    Examples
    --------
    >>> import unseen
    >>> unseen.train_val_test_split(list("abcde"), sizes="60/20/20", time=[1, 2, 3, 4, 5])
    [['a', 'b', 'c'], ['d'], ['e']]
    """
    if not arrays:
        raise UnseenError("bad-shape", "there is nothing to split. Give at least one array.")
    count = length_of(arrays[0])
    for position, array in enumerate(arrays[1:], 2):
        check_length(f"array {position}", length_of(array), count)
    rows, by, usable = _design(count, stratify, groups, time, seed)
    wanted = parse_sizes(sizes)
    weights = wanted.weights(len(rows), times=rows.time, gap=gap)
    rows = stratified(rows, by, weights)
    parts = split_rows(rows, weights, parse_gap(gap, rows.time), bool(wanted.horizon))
    if rows.time is None:
        chosen = shuffled_by_bin(parts, rows.draw, UNUSED)
        if rows.strata is not None and rows.are_classes and some_part_lacks(rows.strata, parts):
            log.warning(
                "Some classes have too few rows or groups for every part; training had them first."
            )
    else:
        order = np.argsort(rows.time, kind="stable")
        chosen = [order[parts[order] == part] for part in range(UNUSED)]
        if (parts < 0).any():
            log.warning(tally_of_reasons(parts))
    work = [
        (array, some if usable is None else usable[some]) for array in arrays for some in chosen
    ]
    if count < _THREADS_FROM_ROWS:
        return [_taken(*each) for each in work]
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(_taken, *zip(*work, strict=True)))


class Folds:
    """A scikit-learn splitter for strata, groups and time: give it as ``cv=``.

    Parameters
    ----------
    n_splits : int or "leave-one-out", default 5
        The number of folds; or leave out each row in turn, or each group.
    stratify : array-like or True, optional
        What each fold keeps the shares of. True is the `y` that `split` is given.
    groups : array-like, optional
        Rows that share a value stay in one fold. By default the `groups` that `split` is given.
    time : array-like, optional
        Each row's time. Earlier rows then train, and later rows score.
    gap : int, str or timedelta, optional
        Rows or a duration left out between periods.
    repeats : int, default 1
        How often the folds are drawn afresh.
    seed : int, default 0
        The seed of the shuffle.

    Examples
    --------
    >>> import unseen
    >>> folds = unseen.Folds(2, time=[1, 2, 3])
    >>> [(train.tolist(), test.tolist()) for train, test in folds.split([[0], [0], [0]])]
    [([0], [1]), ([0, 1], [2])]
    """

    def __init__(
        self,
        n_splits: int | Literal["leave-one-out"] = DEFAULT_FOLDS,
        *,
        stratify: Any = None,
        groups: Any = None,
        time: Any = None,
        gap: Any = None,
        repeats: int = 1,
        seed: int = 0,
    ) -> None:
        self.n_splits = None if n_splits == LEAVE_ONE_OUT else whole_number("folds", n_splits, 2)
        self.stratify, self.groups, self.time, self.gap = stratify, groups, time, gap
        self.repeats, self.seed = whole_number("repeats", repeats, 1), whole_number("seed", seed, 0)
        if time is not None and (self.repeats > 1 or self.n_splits is None):
            raise UnseenError(
                "bad-option",
                "folds in time order cannot repeat or leave one out. Give a number of folds alone.",
            )

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Fold]:
        """The positions to fit on and to score on, for each fold."""
        if self.stratify is True and y is None:
            raise UnseenError(
                "bad-option", "stratify=True needs y. Give y, or give stratify an array."
            )
        stratify = y if self.stratify is True else self.stratify
        rows, by, usable = _design(
            length_of(X), stratify, self._groups(groups), self.time, self.seed
        )
        count, gap = self.n_splits or rows.unit_count(), parse_gap(self.gap, rows.time)
        for fitted_on, held_out in make_folds(rows, by, count, gap, self.repeats):
            yield (fitted_on, held_out) if usable is None else (usable[fitted_on], usable[held_out])

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        if self.n_splits:
            return self.n_splits * self.repeats
        groups = self._groups(groups)
        count = length_of(X if groups is None else groups)
        return _design(count, None, groups, None, 0)[0].unit_count() * self.repeats

    def get_metadata_routing(self) -> Any:
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=self)
        request.split.add_request(param="groups", alias=True)
        return request

    def __repr__(self) -> str:
        roles = [
            role
            for role in ("stratify", "groups", "time", "gap")
            if getattr(self, role) is not None
        ]
        shown = [repr(self.n_splits or LEAVE_ONE_OUT), *(f"{role}=..." for role in roles)]
        return f"Folds({', '.join(shown)}, repeats={self.repeats}, seed={self.seed})"

    def _groups(self, passed: Any) -> Any:
        if self.groups is True and passed is None:
            raise UnseenError("bad-option", "groups=True needs groups. Pass them to split or fit.")
        return passed if self.groups is None or self.groups is True else self.groups


def _design(
    count: int, stratify: Any, groups: Any, time: Any, seed: int
) -> tuple[Rows, list[Stratifier], Ints | None]:
    """The rows that can be placed, what to stratify them by, and their positions if not all can."""
    if count < 2:
        raise UnseenError(
            "too-few-rows", f"{counted(count, 'row')} cannot be split. Give more data."
        )
    unit, lacking = units_of(groups, count)
    draw = draws_by_position(count, whole_number("seed", seed, 0))
    rows, by = Rows(draw, unit=unit, time=times_of(time, count)), stratifiers_of(stratify, count)
    if lacking is None:
        return rows, by, None
    status = np.full(count, UNPLACED)
    set_aside(status, lacking, NO_GROUP, "group", ("groups",))
    log.warning(tally_of_reasons(status))
    usable = np.flatnonzero(~lacking)
    return rows.take(usable), [replace(each, values=each.values[usable]) for each in by], usable


def _taken(array: Any, rows: Ints) -> Any:
    if isinstance(array, list | tuple | range):
        return [array[row] for row in rows.tolist()]
    if isinstance(array, np.ndarray):
        return array.take(rows, axis=0)
    if type(array).__module__.startswith(("pandas", "pyarrow")) or hasattr(array, "iloc"):
        return array.take(rows)
    if hasattr(array, "tocsr"):
        return array.tocsr()[rows].asformat(array.format)
    return array[rows]
