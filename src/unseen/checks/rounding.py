"""What the digits of a formula's columns say: whether it is exact, and which was computed last.

A column that was computed and then rounded differs from the formula by up to half of its last
place, evenly. One that was measured lies on its grid far more closely than that.
"""

import math
from dataclasses import dataclass

import numpy as np

from unseen.checks.formulas import Formula
from unseen.checks.target_leaks import EXACT
from unseen.core.arrays import Floats

# A formula is within this share of the usual deviation; or this, if rounding explains that.
_LOOSEST, _LOOSEST_IF_ROUNDED = 0.005, 0.06
# Median errors, in last places. Rounding gives a quarter.
_ON_THE_GRID, _FILLS_THE_PLACE, _HALF_A_PLACE = 0.1, 0.15, 0.6
_MORE_DIGITS, _ABSURD = 30, 1e50
# Single precision keeps about this share of a number, and a fit on such numbers a little less.
_SINGLE, _MOST_DECIMALS = 2e-7, 9


@dataclass(frozen=True)
class Verdict:
    """`unexplained` is a share of the variance. `measured` columns gave rise to another."""

    is_exact: bool
    unexplained: float
    measured: tuple[str, ...] = ()


def judge(formula: Formula, y: Floats) -> Verdict:
    y = y[formula.rows]
    errors = abs((abs(y) if formula.form == "logs" else y) - formula.predict())
    # A target that is nearly always one value is matched by a formula that says just that.
    usual = np.quantile(abs(y - np.median(y)), 0.9)
    if not usual or not (errors < _ABSURD * usual).all():
        return Verdict(False, 1)
    unexplained = float(np.mean((errors / y.std()) ** 2))
    if np.mean(errors <= _LOOSEST_IF_ROUNDED * usual) < EXACT:
        return Verdict(False, unexplained)
    unit = _last_place(y)
    loosest = min(2 * unit + 1e-4 * usual, _LOOSEST * usual)
    is_exact = bool(np.mean(errors <= max(loosest, 0.65 * unit)) >= EXACT)
    digits = [_Digits.of(formula, at, errors) for at in range(len(formula.variables))]
    # Small whole numbers are mostly counts, beside which small noise is no rounding.
    is_exact |= any(
        each.is_rounded_result and (each.place < 1 or each.steps > _MORE_DIGITS) for each in digits
    )
    if not is_exact:
        return Verdict(False, unexplained)
    could_be_result = bool(unit) and _Digits("", unit, 0, errors / (unit or 1)).is_rounded_result
    return Verdict(True, unexplained, _measured(formula, digits, bool(unit), could_be_result))


@dataclass(frozen=True)
class _Digits:
    """A column's last `place`, how many of those it spans, and the formula's errors in them."""

    name: str
    place: float
    steps: float
    errors: Floats

    @staticmethod
    def of(formula: Formula, at: int, errors: Floats) -> _Digits:
        name, values = formula.names[at], formula.variables[at].numbers[formula.rows]
        if not (place := _last_place(values)):
            return _Digits(name, 0, math.inf, np.full(1, math.inf))
        with np.errstate(all="ignore"):
            in_places = np.nan_to_num(errors / abs(formula.predict(at)) / place, posinf=_ABSURD)
        return _Digits(name, place, float(values.std()) / place, in_places)

    @property
    def is_on_its_grid(self) -> bool:
        return bool(np.median(self.errors) < _ON_THE_GRID)

    @property
    def is_rounded_result(self) -> bool:
        fills = np.median(self.errors) > _FILLS_THE_PLACE
        return bool(fills and np.mean(self.errors <= _HALF_A_PLACE) >= EXACT)


def _measured(
    formula: Formula, digits: list[_Digits], is_rounded: bool, could_be_result: bool
) -> tuple[str, ...]:
    """The others, if one column shows that it was computed. The flags are about the target."""
    coarsest = min((each.steps for each in digits if each.is_on_its_grid), default=math.inf)
    derived = [
        each.name
        for each in digits
        if (is_rounded and not each.place)
        or (each.is_rounded_result and not could_be_result)
        or (is_rounded and not each.is_on_its_grid and each.steps > _MORE_DIGITS * coarsest)
    ]
    is_positive = formula.weights[1:] > 0
    if not derived and len(digits) > 3 and is_positive.sum() == 1:
        # A total, less its other parts.
        derived = [formula.names[formula.terms[int(is_positive.argmax())][0][0]]]
    return tuple(name for name in formula.names if name not in derived) if derived else ()


def _last_place(values: Floats) -> float:
    """The unit to which they are rounded, or 0 if they have all their digits."""
    size = float(np.median(abs(values))) or float(abs(values).max())
    for decimals in range(_MOST_DECIMALS):
        off = abs(values - values.round(decimals))
        # Numbers that were once stored in single precision are off in their eighth digit.
        is_plain = 10.0**-decimals > 20 * _SINGLE * size
        if (off <= (_SINGLE if is_plain else 1e-12) * abs(values)).all():
            is_coarse = decimals < 4 or math.log10(size) + decimals < 6.3
            return 10.0**-decimals if is_coarse else 0
    return 0
