"""All that could tie a table's rows together: as a group, as a time or as a place.

The tests here only rule out what cannot have the role, and bound the work. The scorer decides.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
import polars as pl

from unseen.checks import names
from unseen.checks.sample import Sample, Variable
from unseen.core.holdout import ROW_ORDER
from unseen.tables.cells import prefixes
from unseen.tables.dates import from_calendar

type Role = Literal["group", "time", "place"]

_FEWEST_GROUPS, _FEWEST_TIMES, _FEWEST_PLACES, _FEWEST_ROWS = 5, 8, 10, 24
_MOST_COLUMNS, _MOST_UNNAMED_PLACES = 40, 4
_CURVE_BITS = 10


@dataclass(frozen=True, eq=False)
class Candidate:
    """`variable` has one value a row, also where that is made from several `columns`."""

    role: Role
    columns: tuple[str, ...]
    variable: Variable
    by_prefix: bool = False

    @property
    def is_row_order(self) -> bool:
        return self.columns == (ROW_ORDER,)


def candidates_in(sample: Sample, ids: Collection[str], unfit: Collection[str]) -> list[Candidate]:
    """`unfit` columns may show dependence, but cannot be given a role."""
    fit = {
        name: each
        for name, each in sample.variables.items()
        if name not in unfit and 2 * len(each.known) >= len(sample)
    }
    found = [*_groups(fit, ids)]
    if len(sample) >= _FEWEST_ROWS:
        found += [*_times(fit), *_places(fit)]
    return found


def row_order(sample: Sample) -> Candidate:
    positions = pl.Series(np.arange(len(sample), dtype=float))
    return Candidate("time", (ROW_ORDER,), Variable(ROW_ORDER, "number", positions))


def time_variable(variables: dict[str, Variable], columns: Sequence[str]) -> Variable:
    """One column as it is, or a year, a month and so on as dates."""
    if not columns[1:]:
        return variables[columns[0]]
    moments = from_calendar([variables[name].values for name in columns])
    return Variable(columns[0], "date", moments.to_physical().cast(pl.Float64))


def _groups(variables: dict[str, Variable], ids: Collection[str]) -> Iterator[Candidate]:
    for each in _likeliest([v for v in variables.values() if v.kind == "text" or v.is_whole]):
        by_prefix = each.name in ids and each.kind == "text"
        labels = Variable(each.name, "text", prefixes(each.values)) if by_prefix else each
        counts = labels.counts
        repeats = len(counts) >= _FEWEST_GROUPS and counts.max() < counts.sum() / 2
        repeats = repeats and counts.max() > 1
        is_period = each.holds_months or (each.holds_years and names.names_a_time(each.name))
        if repeats and (by_prefix or each.name not in ids) and not is_period:
            yield Candidate("group", (each.name,), labels, by_prefix)


def _times(variables: dict[str, Variable]) -> Iterator[Candidate]:
    ordered = [
        each
        for each in variables.values()
        if each.kind == "date"
        or (each.kind == "number" and (each.is_whole or each.holds_years or each.holds_stamps))
        or (each.kind == "number" and names.names_a_time(each.name))
    ]
    for columns, each in (*_calendars(variables), *(((v.name,), v) for v in _likeliest(ordered))):
        if len(each.counts) >= _FEWEST_TIMES and not any(map(names.names_a_birth, columns)):
            yield Candidate("time", columns, each)


def _calendars(variables: dict[str, Variable]) -> Iterator[tuple[tuple[str, ...], Variable]]:
    """Times that are spread over a year, a month and so on."""
    by_words = {
        " ".join(names.words(name)): name
        for name, each in variables.items()
        if each.is_whole or (each.kind == "text" and each.holds_months)
    }
    for stem in sorted({spelled.rpartition(" ")[0] for spelled in by_words}):
        spread: list[str] = []
        for spellings in names.CALENDAR.values():
            found = (by_words.get(f"{stem} {each}".strip()) for each in spellings)
            if (name := next(filter(None, found), None)) is None:
                break
            spread.append(name)
        if spread[1:]:
            yield tuple(spread), time_variable(variables, spread)


def _places(variables: dict[str, Variable]) -> Iterator[Candidate]:
    numbers = [each for each in variables.values() if each.kind == "number"]
    pairs = names.coordinate_pairs([each.name for each in numbers])
    if not pairs and len(numbers) <= _MOST_COLUMNS:
        in_degrees = (pair for pair in pairwise(numbers) if _may_be_degrees(*pair))
        pairs = [(one.name, other.name) for one, other in in_degrees][:_MOST_UNNAMED_PLACES]
    for pair in pairs:
        curve = _along_a_curve(*(variables[name] for name in pair))
        if len(curve.counts) >= _FEWEST_PLACES:
            yield Candidate("place", pair, curve)


def _may_be_degrees(*pair: Variable) -> bool:
    nearer, farther = sorted(abs(each.known).max() for each in pair)
    return bool(nearer <= 90 and 5 < farther <= 360 and not any(each.is_whole for each in pair))


def _along_a_curve(one: Variable, other: Variable) -> Variable:
    """Each row's position on a Z-order curve, where neighbours are close in both coordinates."""
    position = np.zeros(len(one.codes), np.int64)
    for axis, each in enumerate((one, other)):
        step = (each.codes.clip(0) << _CURVE_BITS) // len(each.counts)
        for bit in range(_CURVE_BITS):
            position |= (step >> bit & 1) << (2 * bit + axis)
    values = np.where((one.codes < 0) | (other.codes < 0), np.nan, position)
    return Variable(one.name, "number", pl.Series(values, nan_to_null=True))


def _likeliest(variables: list[Variable]) -> list[Variable]:
    """Of very many columns: dates, texts, those with a telling name, and the first."""
    if len(variables) <= _MOST_COLUMNS:
        return variables

    def is_plain(each: Variable) -> bool:
        tests = names.names_an_id, names.names_a_unit, names.names_a_time
        return each.kind == "number" and not any(test(each.name) for test in tests)

    varied = (v for v in sorted(variables, key=is_plain) if len(v.counts) >= _FEWEST_GROUPS)
    return [each for _, each in zip(range(_MOST_COLUMNS), varied, strict=False)]
