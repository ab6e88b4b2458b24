"""A single column that restates the target. It is the form that tells, and not the strength."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from unseen.checks.sample import Variable
from unseen.core.arrays import Array, Floats, Ints, Mask, dense_codes

EXACT = 0.98
_MOST_CLASSES, _MOST_BANDS, _FEWEST_KNOWN = 200, 20, 30
_FEWEST_FLAGGED = 5
# A stretch this many times as empty as those on both sides of it is a margin, and no cut.
_MARGIN = 2.5


@dataclass(frozen=True)
class Target:
    """One target or label on some rows. A find must beat chance by `min_log_odds`."""

    numbers: Floats
    is_class: bool
    unit: Ints
    min_log_odds: float

    @cached_property
    def variable(self) -> Variable:
        return Variable("", "number", pl.Series(self.numbers))

    def is_beyond_chance(
        self, levels: Ints, misses: int, rows: Mask | slice = slice(None), choices: float = 0
    ) -> bool:
        """Whether a column at random would hardly match these levels of the rows so well.

        `choices` is the logarithm of the number of ways in which the match was tried.
        """
        codes, counts = dense_codes(levels)
        if misses > min((1 - EXACT) * len(codes), 0.15 * (len(codes) - counts.max())):
            return False
        # A group whose rows share a level is one chance, not many.
        apart = np.bincount(np.unique(self.unit[rows] * len(counts) + codes) % len(counts))
        total = int(apart.sum())
        # Description length: a match counts if naming its exceptions costs less than chance would.
        log_arrangements = math.lgamma(total + 1) - sum(math.lgamma(n + 1) for n in apart.tolist())
        exception_cost = misses * total / len(codes) * 2 * math.log(total)
        return log_arrangements - exception_cost - choices > self.min_log_odds


def restatement(variable: Variable, target: Target) -> str | None:
    """How the column restates the target, as the end of a sentence."""
    is_missing, y = variable.codes < 0, target.numbers
    if is_missing.any() and _marks_a_value(is_missing, target):
        return "is empty for just one value of the target"
    is_binary = target.is_class and len(target.variable.counts) == 2
    if len(variable.counts) < 2:
        return None
    is_usual = variable.codes == variable.counts.argmax()
    is_filled_in = variable.kind != "text" and len(variable.counts) > 10
    if is_binary and is_filled_in and _marks_a_value(is_usual, target):
        return "has one value for just one class"
    if variable.kind == "text" and len(variable.counts) > _MOST_BANDS and not target.is_class:
        # Such as 7:45, which is in the order of its digits.
        digits = variable.values.str.replace_all(r"(\d)[^\w\s.-](\d)", "${1}${2}")
        variable = Variable(variable.name, "number", digits.cast(pl.Float64, strict=False))
        is_missing = variable.codes < 0
    if how := _in_order(variable, target, ~is_missing):
        return how
    # A logarithm, say, may have one value wherever it is undefined.
    if is_filled_in and not target.is_class and is_usual.sum() > max(len(y) / 50, 5):
        return _in_order(variable, target, ~is_missing & ~is_usual)
    return None


def _in_order(variable: Variable, target: Target, known: Mask) -> str | None:
    """Whether, on these rows, one of the two rises with the other."""
    x, y = variable.numbers[known], target.numbers
    if len(x) < min(len(y) / 2, _FEWEST_KNOWN) or len(variable.counts) < 2:
        return None
    if variable.kind == "text":
        if target.is_class:
            return None
        x = _by_median(variable.codes, target.variable, known)[known]
    along_x = x if variable.kind == "text" else variable.codes[known]
    if target.is_class:
        y = along_y = _by_median(target.variable.codes, variable, known)[known]
    else:
        y, along_y = y[known], dense_codes(target.variable.codes[known])[0]
    if abs(together := _correlation(along_x, along_y)) < 0.1:
        return None
    x, y = x.astype(float), y * np.sign(together)
    coarse, fine = (y, x) if along_y.max() <= along_x.max() else (x, y)
    # Cheap, and true of every column that could pass: nearly all rows are near their place.
    in_order = coarse[np.lexsort((coarse, fine))]
    if np.mean(np.diff(in_order) < 0) > 1.5 * (1 - EXACT):
        return None
    kept = _longest_rise(in_order)
    pairs = np.unique(
        np.column_stack([np.sort(fine)[kept], in_order[kept]]), axis=0, return_counts=True
    )
    agreeing = np.zeros(len(fine))
    np.maximum.at(agreeing, dense_codes(pairs[0][:, 0])[0], pairs[1])
    misses = len(x) - int(agreeing.sum())
    if not target.is_beyond_chance(dense_codes(coarse)[0], misses, known):
        return None
    if len(np.unique(coarse)) > min(_MOST_BANDS, len(np.unique(pairs[0][:, 0])) - 1):
        return (
            "is a copy of the target"
            if np.mean(x == abs(y)) > 0.5
            else "is the target in another form"
        )
    is_one_value = coarse is x and min(np.ptp(fine[x == level]) for level in np.unique(x)) == 0
    # A rare flag is an ordinary feature if it has exceptions, or may be why the target is zero.
    flagged = len(x) - np.unique(x, return_counts=True)[1].max()
    if (
        coarse is x
        and flagged < 0.1 * len(x)
        and (misses or is_one_value or flagged < _FEWEST_FLAGGED)
    ):
        return None
    # A flag for one value of a number has a margin, and is a band all the same.
    if not is_one_value and _has_a_margin(np.sort(fine)[kept], in_order[kept]):
        return None
    return "gives the target by a straight cut" if coarse is y else "is the target cut into bands"


def spelling(variables: Sequence[Variable], target: Target) -> list[str]:
    """Columns that each follow from the class, and are one-to-one with it, alone or together."""
    classes, counts = target.variable.codes, target.variable.counts
    if len(counts) > min(_MOST_CLASSES, len(classes) / 3):
        return []
    alone, parts = [], []
    together: Ints = np.zeros(len(counts), np.intp)
    for each in variables:
        if (
            1 < len(each.counts) <= len(counts) + 0.02 * len(classes)
            and each.counts.sum() > len(classes) / 2
        ):
            known = each.codes >= 0
            table = np.zeros((len(counts), len(each.counts)), np.intp)
            np.add.at(table, (classes[known], each.codes[known]), 1)
            of_class, misses = table.argmax(axis=1), int(table.sum() - table.max(axis=1).sum())
            if target.is_beyond_chance(of_class[classes[known]], misses, known):
                if _tells_apart(of_class, counts):
                    alone.append(each.name)
                else:
                    parts.append(each.name)
                    together = dense_codes(together * len(each.counts) + of_class)[0]
    return alone + (parts if parts and _tells_apart(together, counts) else [])


def _tells_apart(of_class: Ints, counts: Ints) -> bool:
    largest = np.zeros(of_class.max() + 1, np.intp)
    np.maximum.at(largest, of_class, counts)
    return bool(largest.sum() >= EXACT * counts.sum())


def _marks_a_value(flag: Mask, target: Target) -> bool:
    codes, counts = target.variable.codes, target.variable.counts
    flagged = np.bincount(codes[flag], minlength=len(counts))
    for side in (flagged, counts - flagged):
        value = side.argmax()
        misses = int(side.sum() + counts[value] - 2 * side[value])
        is_close = side[value] and misses <= (1 - EXACT) * len(codes)
        if is_close and target.is_beyond_chance((codes == value).astype(np.intp), misses):
            return True
    return False


def _by_median(classes: Ints, along: Variable, known: Mask) -> Array:
    """Each row's class, numbered in the order in which those of the known rows lie."""
    rows = along.order[known[along.order]]
    counts = np.bincount(own := classes[rows], minlength=classes.max() + 1)
    rows = rows[own.astype(np.min_scalar_type(len(counts))).argsort(kind="stable")]
    middles = along.numbers[rows[(counts.cumsum() - (counts + 1) // 2)[counts > 0]]]
    places = np.zeros(len(counts), np.intp)
    places[counts > 0] = middles.argsort().argsort()
    return places[classes]


def _correlation(one: Array, other: Array) -> float:
    one, other = one - one.sum() / len(one), other - other.sum() / len(other)
    return float(one @ other / (math.sqrt((one @ one) * (other @ other)) or 1))


def _longest_rise(values: Floats) -> Ints:
    """The positions of the longest subsequence that never falls."""
    ends: list[float] = []
    lengths = []
    for value in values.tolist():
        lengths.append(at := bisect_right(ends, value))
        ends[at : at + 1] = [value]
    kept, wanted = [], len(ends) - 1
    for position in reversed(range(len(lengths))):
        if lengths[position] == wanted:
            kept.append(position)
            wanted -= 1
    return np.array(kept[::-1])


def _has_a_margin(along: Floats, level: Floats) -> bool:
    """Whether, at half of the steps in `level`, the rows thin out. Both arrays are sorted."""
    distinct, starts, sizes = np.unique(along, return_index=True, return_counts=True)
    # Equal values are spread over their step, so that whole numbers have no margins between them.
    step = np.median(np.diff(distinct)) if len(distinct) < len(along) / 2 else 0
    along = np.sort(
        along + step * (np.arange(len(along)) - starts.repeat(sizes)) / sizes.repeat(sizes)
    )
    edges = np.r_[0, np.flatnonzero(np.diff(level)) + 1, len(along)]
    margins = []
    for start, cut, end in zip(edges, edges[1:], edges[2:], strict=False):
        half = max(min(cut - start, end - cut) // 8, min(cut - start, end - cut, 8) // 2, 1)
        sides = (np.linspace(a, b, 5)[1:-1].astype(int) for a, b in ((start, cut), (cut, end)))
        centres = (each.clip(half, len(along) - half) for each in (np.array([cut]), *sides))
        at_cut, *usual = (np.median(along[at + half - 1] - along[at - half]) for at in centres)
        margins.append(at_cut > _MARGIN * max(usual))
    return bool(np.mean(margins) >= 0.5)
