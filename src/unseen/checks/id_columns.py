"""Columns that only number or name the rows."""

import math

import numpy as np

from unseen.checks.names import (
    names_a_being,
    names_a_quantity,
    names_a_rank,
    names_a_time,
    names_an_id,
)
from unseen.checks.sample import Sample, Variable
from unseen.core.roles import Exclusion

_FEWEST_ROWS = 12
_MOST_SHARING = 0.1
# A spreadsheet's days from 2000 to 2035. Distinct numbers among these are more likely dates.
_RECENT_SERIAL_DAYS = 36_526, 49_310
_WITH_A_UNIT = r"^-?[\d.,]+ ?[^\d\s]{1,5}$"
_CODE = r"^\S*\d\S*$|^[a-z]{1,12} #?\d+$"


def identifiers(sample: Sample) -> dict[str, Exclusion]:
    """By column, what it is."""
    found = {name: _kind_of_id(each, sample) for name, each in sample.variables.items()}
    return {name: kind for name, kind in found.items() if kind}


def sharing(variable: Variable, sample: Sample) -> float:
    """How many other rows of the whole table have the value of a usual row."""
    counts = variable.counts
    return float(counts @ (counts - 1) / max(counts.sum(), 1) * sample.total / len(sample))


def holds_labels(variable: Variable) -> bool:
    """Whether its values look made up to tell things apart: P017, or numbers spread evenly."""
    if variable.kind == "text":
        return bool((variable.values.drop_nulls().unique().str.contains(_CODE)).mean() > 0.9)  # type: ignore[operator]
    distinct = np.unique(variable.known)
    if not variable.is_whole or len(distinct) < 3 or distinct[0] < 0:
        return False
    along = (distinct - distinct[0]) / np.ptp(distinct)
    uneven = np.abs(along - np.linspace(0, 1, len(along))).max()
    return bool(uneven < 0.02 + 1.5 / math.sqrt(len(along)))


def _kind_of_id(variable: Variable, sample: Sample) -> Exclusion | None:
    name, known = variable.name, variable.known
    if (
        not (variable.kind == "text" or variable.is_whole)
        or len(known) < max(_FEWEST_ROWS, 0.9 * len(sample))
        or sharing(variable, sample) > _MOST_SHARING
    ):
        return None
    is_named = names_an_id(name) or names_a_being(name)
    if variable.kind == "text":
        if variable.values.str.contains(_WITH_A_UNIT).sum() > len(known) / 2 and not is_named:
            return None
        is_code = not variable.values.str.contains(r"\s").any() or holds_labels(variable)
        return Exclusion.LIKE_AN_ID if is_code or is_named else None
    if names_a_time(name) and not is_named:
        return None
    if names_a_rank(name):
        return None
    if (
        not is_named
        and _RECENT_SERIAL_DAYS[0] <= known.min() <= known.max() <= _RECENT_SERIAL_DAYS[1]
    ):
        return None
    density = sample.total / (np.ptp(known) + 1)
    if density > 0.9 or (density > 0.2 and len(known) > 50 and (np.diff(known) > 0).all()):
        return Exclusion.ROW_NUMBER
    if names_a_quantity(name) and not is_named:
        return None
    # Chance would have repeated some of so many numbers, unless they were chosen not to repeat.
    are_chosen = (
        len(variable.counts) == len(known) and density * len(known) ** 2 > 16 * sample.total
    )
    are_long = min(known.min(), np.ptp(known)) >= 1e5 and len(known) > (
        50 if known.min() >= 1e7 else 300
    )
    return (
        Exclusion.LIKE_AN_ID
        if is_named or (holds_labels(variable) and (are_chosen or are_long))
        else None
    )
