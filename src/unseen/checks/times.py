"""The date or time that orders the rows."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from unseen.checks import names
from unseen.checks.sample import Sample, Variable
from unseen.tables.dates import from_calendar

_FEWEST_TIMES, _FEWEST_ROWS = 8, 30
# A number with no more values than this may be a month, a week, or a time of day.
_LONGEST_CYCLE = 100
_IN_ORDER = 0.98
_ALIKE = 0.2
# Dates that span more than this, and are in no order, are taken for those of births.
_GENERATION = 25 * 365 * 86_400e6


@dataclass(frozen=True)
class Time:
    """Several `columns` are a year, a month and so on. `direction` is a sorted file's, or 0."""

    columns: tuple[str, ...]
    reason: str
    direction: int


def find_time(sample: Sample, ids: Sequence[str], unfit: Sequence[str]) -> Time | None:
    found = []
    for columns, variable in _candidates(sample):
        is_rich = len(variable.counts) >= _FEWEST_TIMES and variable.counts.sum() >= _FEWEST_ROWS
        if is_rich and not {*columns} & {*unfit} and not any(map(names.names_a_birth, columns)):
            others = [each for each in sample.compared([*ids, *columns]) if each.kind != "date"]
            if time := _time(columns, variable, others, sample):
                found.append(
                    ((abs(time.direction), variable.kind == "date", len(variable.counts)), time)
                )
    return max(found, key=lambda each: each[0])[1] if found else None


def _candidates(sample: Sample) -> Iterator[tuple[tuple[str, ...], Variable]]:
    by_words = {
        " ".join(names.words(name)): name
        for name, each in sample.variables.items()
        if each.is_whole or (names.names_a_cycle(name) and each.holds_months)
    }
    for stem in {spelled.rpartition(" ")[0] for spelled in by_words}:
        spread: list[str] = []
        for spellings in names.CALENDAR.values():
            name = next(
                filter(None, (by_words.get(f"{stem} {s}".strip()) for s in spellings)), None
            )
            if name is None:
                break
            spread.append(name)
        if spread[1:]:
            moments = from_calendar([sample.variables[name].values for name in spread])
            yield tuple(spread), Variable(spread[0], "date", moments.to_physical().cast(pl.Float64))
    for name, each in sample.variables.items():
        if (
            each.kind == "date"
            or _is_a_stamp(each)
            or _is_a_serial(each)
            or (each.kind == "number" and names.names_a_time(name))
        ):
            yield (name,), each


def _is_a_stamp(variable: Variable) -> bool:
    """Whether it holds dates as 20150131, or seconds or milliseconds since 1970 in 2000 to 2040."""
    known = variable.known
    if not (variable.is_whole and len(known)):
        return False
    if known.min() > 19_000_000 and known.max() < 21_000_000:
        return bool((known % 100 <= 31).all() and (known % 10_000 <= 1231).all())
    return any(9.4e8 * unit < known.min() <= known.max() < 2.2e9 * unit for unit in (1, 1e3))


def _is_a_serial(variable: Variable) -> bool:
    """Whether it holds a spreadsheet's days since 1900, in 1990 to 2040, and no ids."""
    known = variable.known
    if (
        variable.kind != "number"
        or not len(known)
        or not 32_874 < known.min() < known.max() < 51_136
    ):
        return False
    steps = np.diff(known)
    is_sorted = bool((steps >= 0).all() and (steps != 1).any())
    return names.names_an_event(variable.name) or (
        is_sorted and not names.names_an_id(variable.name)
    )


def _time(
    columns: tuple[str, ...], variable: Variable, others: Sequence[Variable], sample: Sample
) -> Time | None:
    rows = np.flatnonzero(variable.codes >= 0)
    steps = np.diff(variable.codes[rows])
    for direction in (1, -1):
        # Going back once in a while is a late entry; going back a long way is a cycle.
        is_back = steps * direction < 0
        if is_back.mean() <= 1 - _IN_ORDER and abs(steps[is_back].sum()) < len(variable.counts) / 2:
            return Time(columns, "the file is in its order", direction)
    steps = np.diff(np.unique(variable.numbers[rows]))
    is_grid = np.mean(abs(steps / np.median(steps) - 1) < 0.11) > 0.95
    if (
        is_grid
        and len(steps) >= _FEWEST_ROWS
        and np.ptp(variable.counts) == 0
        and variable.kind == "date"
    ):
        return Time(columns, "it ticks at even steps", 0)
    if variable.kind == "date" and np.ptp(variable.numbers[rows]) > _GENERATION and not is_grid:
        return None
    rows = rows[np.argsort(variable.codes[rows], kind="stable")]
    least = max(_ALIKE, 4 / math.sqrt(len(rows)))
    alike = [
        each
        for each in others
        if each.distance(rows[:-1], rows[1:]) < 1 - least and not _follows_from(each, variable)
    ]
    # A car's year shows in its mileage, so a bare number must show in most of the columns.
    is_sure = variable.kind == "date" or _is_a_stamp(variable) or _is_a_serial(variable)
    if (
        not is_sure
        and len(variable.counts) <= _LONGEST_CYCLE
        and "year" not in names.words(variable.name)
    ):
        return None
    if alike and len(alike) >= (min(len(others), 8) / 4 if is_sure else max(len(others) / 2, 2)):
        return Time(columns, "rows that are close in it are alike", 0)
    return None


def _follows_from(other: Variable, time: Variable) -> bool:
    """A month or an age is the date over again."""
    if names.names_a_cycle(other.name):
        return True
    together = np.nanmean(other.ranks * time.ranks)
    return other.kind != "text" and bool(abs(together) > 0.995)
