"""A target that is a formula of a few columns: a sum, a product, a share, or a mix."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from unseen.checks.sample import Variable
from unseen.core.arrays import Floats, Mask

_FEWEST_ROWS, _FEWEST_VALUES = 20, 8
_MOST_COLUMNS, _MOST_MULTIPLIED, _PAIRS_EXTENDED = 300, 12, 30
_MOST_EXPONENTS = 30
_LONGEST_SUM, _ROWS_TO_A_TERM = 32, 6
# A fit that leaves more of the variance on its better rows is not worth a closer look.
NEARLY_ALL, _PROMISING = 0.001, 0.02

# A product of columns, as the position and the power of each. Among logarithms, power 0 stands
# for a column that is one already, such as a log return.
type Term = tuple[tuple[int, int], ...]
# The terms add up to the target, to its reciprocal, or as logarithms to its logarithm.
type Form = Literal["sum", "reciprocal", "logs"]


@dataclass(frozen=True)
class Formula:
    """Fitted on the `rows` in which all its variables are known. The terms index `variables`."""

    variables: list[Variable]
    form: Form
    terms: list[Term]
    weights: Floats
    rows: Mask

    @property
    def names(self) -> list[str]:
        return [each.name for each in self.variables]

    def predict(self, moved: int | None = None) -> Floats:
        """For its rows; with one variable `moved`, the change in that for each unit of it."""
        columns = [each.numbers[self.rows] for each in self.variables]
        if moved is None:
            return self._of(columns)
        before, step = self._of(columns), 1e-6 * (columns[moved].std() or 1)
        columns[moved] = columns[moved] + step
        return (self._of(columns) - before) / step

    def _of(self, columns: Sequence[Floats]) -> Floats:
        with np.errstate(all="ignore"):
            total = _values(self.form, self.terms, columns) @ self.weights[1:] + self.weights[0]
            inverse = {"sum": np.positive, "reciprocal": np.reciprocal, "logs": np.exp}
            return np.asarray(inverse[self.form](total))


def close_fits(variables: Sequence[Variable], y: Floats) -> Iterator[Formula]:
    """Formulas that come near the target on most rows, the simplest kinds first."""
    numeric = [
        v
        for v in variables
        if v.kind != "text" and v.counts.sum() > len(y) / 2 and v.counts[1:].any()
    ]
    if len(y) < _FEWEST_ROWS or len(np.unique(y)) < _FEWEST_VALUES or not numeric:
        return
    ranks = y.argsort().argsort() - (len(y) - 1) / 2
    numeric = sorted(numeric, key=lambda each: -abs(np.nansum(each.ranks * ranks)))[:_MOST_COLUMNS]
    columns = [each.numbers for each in numeric]
    plain: list[Term] = [((at, 1),) for at in range(len(numeric))]
    exponents: list[Term] = [((at, 0),) for at in range(min(len(numeric), _MOST_EXPONENTS))]
    products = plain + _products(len(numeric))
    searches: tuple[tuple[Form, list[Term]], ...] = (
        ("sum", plain),
        ("logs", plain + exponents),
        ("sum", products),
        ("reciprocal", products),
    )
    for form, terms in searches:
        with np.errstate(all="ignore"):
            aim = {"sum": y, "reciprocal": 1 / y, "logs": np.log(abs(y))}[form]
            values = _values(form, terms, columns)
            is_long = form == "sum" and terms is plain
            choices = [*dict.fromkeys(_likeliest(terms, values, aim, is_long))]
            fits = [
                _fitted(numeric, form, [terms[at] for at in c], values[:, c], aim) for c in choices
            ]
        yield from filter(None, fits)


def _values(form: Form, terms: Sequence[Term], columns: Sequence[Floats]) -> Floats:
    matrix = np.empty((len(columns[0]), len(terms)), order="F")
    for at, ((first, own), *others) in enumerate(terms):
        matrix[:, at] = np.log(abs(columns[first])) if form == "logs" and own else columns[first]
        for other, power in others:
            (np.multiply if power > 0 else np.divide)(matrix[:, at], columns[other], matrix[:, at])
    return matrix


def _products(count: int) -> list[Term]:
    pairs = itertools.combinations(range(min(count, _MOST_MULTIPLIED)), 2)
    triples = itertools.combinations(range(min(count, _MOST_MULTIPLIED // 2)), 3)
    return [
        *(t for a, b in pairs for t in (((a, 1), (b, 1)), ((a, 1), (b, -1)), ((b, 1), (a, -1)))),
        *(((a, 1), (b, 1), (c, 1)) for a, b, c in triples),
    ]


def _likeliest(
    terms: Sequence[Term], values: Floats, aim: Floats, is_long: bool
) -> Iterator[tuple[int, ...]]:
    """The best one, two and three terms by least squares, on the rows that are not far off."""
    rows = np.isfinite(aim)
    usable = np.flatnonzero(np.isfinite(values[rows]).sum(axis=0) > rows.sum() / 2)
    if rows.sum() < max(_FEWEST_ROWS, len(aim) / 2) or not len(usable):
        return
    matrix = np.column_stack([values[:, usable], aim])[rows]
    is_known = np.isfinite(matrix)
    matrix = np.where(is_known, matrix, np.where(is_known, matrix, 0).sum(0) / is_known.sum(0))
    kept = matrix
    # A few wrong targets may mislead the first choice; without its worst rows, the second is right.
    for _ in range(2):
        gram = np.nan_to_num(np.corrcoef(kept, rowvar=False))
        np.fill_diagonal(gram, 1)
        choices = _best_subsets(gram, [terms[at] for at in usable.tolist()])
        choices += _long_sum(gram, len(kept)) if is_long else []
        yield from (tuple(usable[chosen].tolist()) for chosen in choices)
        errors = abs(_residuals(matrix[:, choices[-1]], matrix[:, -1])[0])
        kept = matrix[errors <= np.quantile(errors, 0.85)]


def _best_subsets(gram: Floats, terms: Sequence[Term]) -> list[list[int]]:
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
        return len({column for at in chosen for column, _ in terms[at]}) <= 3

    triples = []
    for pair in (pairs := [*filter(fits, pairs)]):
        slopes = np.linalg.lstsq(within[np.ix_(pair, pair)], within[pair])[0]
        left = 1 - (slopes * within[pair]).sum(axis=0)
        gain = np.where(left > 1e-9, (aim - aim[pair] @ slopes) ** 2 / left, 0)
        third = int(gain.argmax())
        if fits([*pair, third]):
            triples.append((explained[*pair] + gain[third], [*pair, third]))
    return best + pairs[:1] + ([max(triples)[1]] if triples else [])


def _long_sum(gram: Floats, rows: int) -> list[list[int]]:
    """Forward selection, then without each term that the others make needless."""
    left, chosen = gram.copy(), list[int]()
    while len(chosen) < min(_LONGEST_SUM, rows // _ROWS_TO_A_TERM) and left[-1, -1] > 1e-12:
        spread = left.diagonal()[:-1]
        gain = np.where(spread > 1e-9, left[-1, :-1] ** 2 / spread, 0)
        if gain.max() <= 0:
            break
        chosen.append(best := int(gain.argmax()))
        left = left - np.outer(left[best], left[best]) / left[best, best]
    if (unexplained := max(left[-1, -1], 1e-12)) > _PROMISING * 5:
        return []
    while chosen[3:]:
        inverse = np.linalg.pinv(gram[np.ix_(chosen, chosen)], hermitian=True)
        costs = (inverse @ gram[-1, chosen]) ** 2 / inverse.diagonal()
        if costs.min() > unexplained / 4:
            return [chosen]
        del chosen[int(costs.argmin())]
    return [chosen] if chosen else []


def _residuals(columns: Floats, aim: Floats, rows: Any = slice(None)) -> tuple[Floats, Floats]:
    """Of a fit on these rows; and its intercept and slopes."""
    means = columns[rows].mean(axis=0)
    scales, level = columns[rows].std(axis=0) + 1e-300, aim[rows].mean()
    scaled = (columns - means) / scales
    slopes = np.linalg.lstsq(scaled[rows], aim[rows] - level)[0]
    weights = np.append(level - means @ (slopes / scales), slopes / scales)
    return np.asarray(aim - level - scaled @ slopes), weights


def _fitted(
    numeric: Sequence[Variable], form: Form, terms: list[Term], values: Floats, aim: Floats
) -> Formula | None:
    """By least squares on the rows that fit best, so that a few wrong ones do not bend it."""
    rows = np.isfinite(values).all(axis=1) & np.isfinite(aim)
    if rows.sum() < max(_FEWEST_ROWS, len(aim) / 2):
        return None
    values, aim = values[rows], aim[rows]
    errors, weights = _residuals(values, aim)
    for at, share in enumerate((0.9, 0.8, 0.8, 0.9)):
        better = abs(errors) <= np.quantile(abs(errors), share)
        if at == 2 and errors[better].var() > _PROMISING * aim.var():
            return None
        errors, weights = _residuals(values, aim, better)
    # Trimming biases a fit whose errors are only rounding, so the last takes all that are near.
    near = abs(errors) <= 2 * np.quantile(abs(errors), 0.9)
    weights = _residuals(values, aim, near)[1]
    used = sorted({column for term in terms for column, _ in term})
    own = [tuple((used.index(column), power) for column, power in term) for term in terms]
    return Formula([numeric[at] for at in used], form, own, weights, rows)
