"""A target that is a formula of up to three columns: a sum, a product, a share, or a mix."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from unseen.checks.sample import Variable
from unseen.checks.target_leaks import EXACT
from unseen.core.arrays import Floats

_FEWEST_ROWS, _FEWEST_VALUES = 20, 8
_MOST_COLUMNS, _MOST_MULTIPLIED, _PAIRS_EXTENDED = 300, 12, 30
# A formula is within this share of the usual deviation; or this, if that is the target's rounding.
_LOOSEST, _LOOSEST_IF_ROUNDED = 0.005, 0.06

# The positions of the columns that a term is made of, and its values.
type Term = tuple[frozenset[int], Floats]


def formula(variables: Sequence[Variable], y: Floats) -> list[str]:
    """The columns of a formula that gives the target on nearly every row, if there is one."""
    numeric = [
        v
        for v in variables
        if v.kind != "text" and v.counts.sum() > len(y) / 2 and v.counts[1:].any()
    ]
    if len(y) < _FEWEST_ROWS or len(np.unique(y)) < _FEWEST_VALUES or not numeric:
        return []
    ranks = y.argsort().argsort() - (len(y) - 1) / 2
    numeric = sorted(numeric, key=lambda each: -abs(np.nansum(each.ranks * ranks)))[:_MOST_COLUMNS]
    plain = [(frozenset([at]), each.numbers) for at, each in enumerate(numeric)]
    with np.errstate(all="ignore"):
        logs = [(made_of, np.log(abs(values))) for made_of, values in plain]
        products = plain + _products(plain)
        # The terms; what they add up to; and by how much the target moves with that.
        forms = (
            (plain, y, np.ones(len(y))),
            (logs, np.log(abs(y)), abs(y)),
            (products, y, np.ones(len(y))),
            (products, 1 / y, y**2),
        )
        for terms, aim, slope in forms:
            for chosen in _likeliest(terms, aim):
                if _is_exact([values for _, values in chosen], aim, y, slope):
                    return [
                        numeric[at].name
                        for at in sorted(frozenset().union(*(t[0] for t in chosen)))
                    ]
    return []


def _products(plain: Sequence[Term]) -> list[Term]:
    pairs = list(itertools.combinations(plain[:_MOST_MULTIPLIED], 2))
    triples = itertools.combinations(plain[: _MOST_MULTIPLIED // 2], 3)
    return [(i | j, term) for (i, a), (j, b) in pairs for term in (a * b, a / b, b / a)] + [
        (i | j | k, a * b * c) for (i, a), (j, b), (k, c) in triples
    ]


def _likeliest(terms: Sequence[Term], aim: Floats) -> Iterator[list[Term]]:
    """The best one, two and three terms by least squares, on the rows that are not far off."""
    rows = np.isfinite(aim)
    terms = [term for term in terms if np.isfinite(term[1][rows]).sum() > rows.sum() / 2]
    if rows.sum() < max(_FEWEST_ROWS, len(aim) / 2) or not terms:
        return
    matrix = np.column_stack([*(values[rows] for _, values in terms), aim[rows]])
    is_known = np.isfinite(matrix)
    matrix = np.where(is_known, matrix, np.where(is_known, matrix, 0).sum(0) / is_known.sum(0))
    kept = matrix
    # A few wrong targets may mislead the first choice; without its worst rows, the second is right.
    for _ in range(2):
        choices = _best_subsets(np.nan_to_num(np.corrcoef(kept, rowvar=False)), terms)
        yield from ([terms[at] for at in chosen] for chosen in choices)
        errors = abs(_residuals(matrix[:, choices[-1]], matrix[:, -1]))
        kept = matrix[errors <= np.quantile(errors, 0.85)]


def _best_subsets(gram: Floats, terms: Sequence[Term]) -> list[list[int]]:
    np.fill_diagonal(gram, 1)
    within, aim = gram[:-1, :-1], gram[-1, :-1]
    best = [[int(abs(aim).argmax())]]
    explained = (aim[:, None] ** 2 + aim**2 - 2 * np.outer(aim, aim) * within) / (1 - within**2)
    explained = np.triu(np.where(within**2 < 1 - 1e-9, explained, 0), 1)
    top = np.argsort(-explained, axis=None)[:_PAIRS_EXTENDED]
    pairs = [
        [*pair]
        for pair in zip(*np.unravel_index(top, explained.shape), strict=True)
        if explained[pair]
    ]

    def fits(chosen: list[int]) -> bool:
        return len(frozenset().union(*(terms[at][0] for at in chosen))) <= 3

    triples = []
    for pair in (pairs := [*filter(fits, pairs)]):
        slopes = np.linalg.lstsq(within[np.ix_(pair, pair)], within[pair])[0]
        left = 1 - (slopes * within[pair]).sum(axis=0)
        gain = np.where(left > 1e-9, (aim - aim[pair] @ slopes) ** 2 / left, 0)
        third = int(gain.argmax())
        if fits([*pair, third]):
            triples.append((explained[*pair] + gain[third], [*pair, third]))
    return best + pairs[:1] + ([max(triples)[1]] if triples else [])


def _residuals(columns: Floats, aim: Floats, rows: Any = slice(None)) -> Floats:
    centred = columns - columns[rows].mean(axis=0)
    scaled, level = centred / (centred[rows].std(axis=0) + 1e-300), aim[rows].mean()
    return np.asarray(aim - level - scaled @ np.linalg.lstsq(scaled[rows], aim[rows] - level)[0])


def _is_exact(terms: Sequence[Floats], aim: Floats, y: Floats, slope: Floats) -> bool:
    columns = np.column_stack(terms)
    known = np.isfinite(columns).all(axis=1) & np.isfinite(aim)
    if known.sum() < max(_FEWEST_ROWS, len(y) / 2):
        return False
    columns, aim, y = columns[known], aim[known], y[known]
    errors = abs(_residuals(columns, aim))
    for share in (0.9, 0.8, 0.8, 0.9):
        errors = abs(_residuals(columns, aim, errors <= np.quantile(errors, share)))
    errors *= slope[known]
    # A target that is nearly always one value is matched by a formula that says just that.
    usual = np.quantile(abs(y - np.median(y)), 0.9)
    unit = _last_place(y)
    loosest = min(2 * unit + 1e-4 * usual, _LOOSEST * usual)
    is_close = errors <= max(loosest, min(0.65 * unit, _LOOSEST_IF_ROUNDED * usual))
    return bool(usual and is_close.mean() >= EXACT)


def _last_place(y: Floats) -> float:
    places = next((at for at in range(9) if np.allclose(y, y.round(at), rtol=1e-12, atol=0)), 9)
    return float(10.0**-places)
