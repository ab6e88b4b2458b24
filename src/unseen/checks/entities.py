"""The column, or the prefix of an id, that ties rows to one person or thing.

An entity differs from a plain category in several small ways, no one of which is enough.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from unseen.checks import names
from unseen.checks.id_columns import holds_labels, sharing
from unseen.checks.sample import Sample, Variable, pairs_within
from unseen.core.arrays import Ints
from unseen.core.errors import counted
from unseen.tables.cells import FREE_TEXT, prefixes

_FEWEST_NAMED, _FEWEST, _MANY, _VERY_MANY = 5, 8, 20, 50
_LARGEST_SHARE = 0.25
_ALIKE, _VERY_ALIKE, _CONSTANT = 0.2, 0.5, 0.02
_MOST_PAIRS = 2000


@dataclass(frozen=True)
class Entity:
    name: str
    by_prefix: bool
    reason: str
    strength: tuple[bool, float, int]


@dataclass(frozen=True)
class _Trace:
    """How much more alike some other columns are within a group, and how many are constant."""

    similarity: list[float]
    constant: int
    columns: int

    @property
    def is_clear(self) -> bool:
        return len(self.similarity) >= 2 or max(self.similarity, default=0) >= _VERY_ALIKE

    @property
    def is_broad(self) -> bool:
        return self.is_clear and 3 * len(self.similarity) >= self.columns

    @property
    def is_deep(self) -> bool:
        return len(self.similarity) > 1 and sum(self.similarity) >= 0.3 * self.columns

    @property
    def is_a_lookup(self) -> bool:
        """Nothing but a few columns that follow from it, as a currency does from a country."""
        return 0 < self.constant == len(self.similarity) <= 3


def find_entity(sample: Sample, ids: Sequence[str], unfit: Sequence[str]) -> Entity | None:
    """`unfit` columns may show an entity, but not be one."""
    candidates = []
    for name, variable in sample.variables.items():
        by_prefix = name in ids and variable.kind == "text"
        if by_prefix:
            variable = Variable(name, "text", prefixes(variable.values))
        if name not in unfit and (by_prefix or name not in ids) and _could_be(variable, sample):
            candidates.append((variable, by_prefix))
    if not candidates:
        return None
    rows, compared = sample.distinct_rows(ids), sample.compared(ids)
    found = (
        _entity(variable, by_prefix, [v for v in compared if v.name != variable.name], rows, sample)
        for variable, by_prefix in candidates
    )
    return max(filter(None, found), key=lambda each: each.strength, default=None)


def _could_be(variable: Variable, sample: Sample) -> bool:
    if not (variable.is_whole or variable.kind == "text"):
        return False
    counts, name = variable.counts, variable.name
    if len(counts) < _FEWEST_NAMED or counts.sum() < len(sample) / 2:
        return False
    if _is_named_a_being(variable):
        return int(counts.max()) < len(sample) / 2
    if len(counts) < _FEWEST or counts.max() > _LARGEST_SHARE * counts.sum():
        return False
    if names.names_a_cycle(name) and not names.names_an_id(name):
        return False
    if variable.kind == "text":
        is_prose = variable.values.str.contains(FREE_TEXT).sum() > len(sample) / 4
        return not (is_prose or variable.holds_months)
    are_years = variable.known.min() > 1800 and variable.known.max() < 2100
    is_like_ids = not are_years and (holds_labels(variable) or len(counts) >= _MANY)
    return is_like_ids or names.names_an_id(name)


def _is_named_a_being(variable: Variable) -> bool:
    name, holds_codes = variable.name, variable.kind == "text" and holds_labels(variable)
    is_sure = holds_codes or len(variable.counts) >= _MANY or names.numbers_a_being(name)
    return is_sure and names.names_a_being(name)


def _entity(
    variable: Variable, by_prefix: bool, others: Sequence[Variable], rows: Ints, sample: Sample
) -> Entity | None:
    name, counts, is_all = variable.name, variable.counts, len(sample) == sample.total
    one, other = pairs_within(variable.codes, rows)
    repeats = len(one) / len(rows) if is_all else 1 - 1 / (1 + sharing(variable, sample))
    is_being = _is_named_a_being(variable) and not by_prefix
    if repeats < (0.05 if is_being else 0.3) or not len(one):
        return None
    trace = _trace(variable, others, rows, one[: _MOST_PAIRS * 5], other[: _MOST_PAIRS * 5])
    codes = variable.codes[variable.codes >= 0]
    are_together = np.count_nonzero(np.diff(codes)) < 1.1 * len(counts)
    # Rows dealt out to categories at random vary in number as much as their mean.
    are_even = is_all and counts.var() < counts.mean() * max(1 - 5 / math.sqrt(len(counts)), 0.2)
    is_regular, is_many = bool(are_together or are_even), len(counts) >= _MANY
    if names.names_a_kind(name) and not is_being:
        is_entity = trace.is_broad and is_many and bool(are_even)
    elif by_prefix:
        is_entity = trace.is_clear
    elif names.names_an_id(name) or names.names_a_being(name):
        is_entity = is_being or bool(trace.similarity) or (is_regular and is_many)
    elif trace.is_a_lookup and not is_regular and len(counts) <= _VERY_MANY:
        is_entity = False
    elif holds_labels(variable):
        # Doses are laid out in runs too, but seldom numbered one by one.
        is_numbered = variable.kind == "text" or np.ptp(variable.known) < len(counts)
        is_laid_out = bool(is_many and are_even and are_together and is_numbered)
        # A count of 0 to 10 looks like made-up numbers too.
        is_broad = trace.is_broad and (variable.kind == "text" or bool(trace.constant) or is_many)
        is_entity = is_broad or (trace.is_clear and (is_regular or is_many)) or is_laid_out
    elif variable.kind == "text":
        is_telling = is_regular or trace.constant > 1 or len(counts) > _VERY_MANY or trace.is_deep
        has_traits = trace.constant > 1 and (len(counts) > _VERY_MANY or bool(are_even))
        is_entity = ((trace.is_broad and is_telling) or has_traits) and len(counts) >= 2 * _FEWEST
    else:
        is_entity = trace.is_deep or (trace.is_broad and is_regular)
    if not is_entity:
        return None
    signs = {
        f"{counted(trace.constant, 'column')} constant within each": trace.constant,
        "the rows of each are alike": trace.similarity and not trace.constant,
        "going by its name": not trace.similarity and not is_regular,
        "each has its own run of rows": not trace.similarity and is_regular,
    }
    reason = f"{len(counts):,} of them, " * is_all + next(s for s, shows in signs.items() if shows)
    return Entity(name, by_prefix, reason, (is_being, round(sum(trace.similarity), 1), len(counts)))


def _trace(
    variable: Variable, others: Sequence[Variable], rows: Ints, one: Ints, other: Ints
) -> _Trace:
    # Of a measurement, such as age, the rows of the next value are nearly as alike as its own.
    by_code = np.full(len(variable.counts) + 1, -1)
    by_code[variable.codes[rows]] = rows
    beside = by_code[:-1][(variable.codes[one] + 1) % len(variable.counts)]
    near = one[beside >= 0], beside[beside >= 0]
    similarity, constant = [], 0
    for each in others:
        within, known = each.distance(one, other), (each.codes[one] >= 0) & (each.codes[other] >= 0)
        # A column of mostly missing values, or mostly one value, agrees by chance more easily.
        pairs = known.sum() * min(4 * (1 - each.counts.max() / each.counts.sum()), 1)
        by_chance = 4 / math.sqrt(max(pairs, 1))
        if within > 1 - max(_ALIKE, by_chance) or _is_a_recoding(variable, each):
            continue
        usual = 1.0 if variable.kind == "text" else min(each.distance(*near), 1)
        if usual - within > _ALIKE and usual > 0.4:
            similarity.append(usual - within)
            constant += within < _CONSTANT
    return _Trace(similarity, constant, len(others))


def _is_a_recoding(variable: Variable, other: Variable) -> bool:
    """A few categories under other names, such as a degree and its years, tell nothing new."""
    is_discrete = other.kind == "text" or other.is_whole
    return is_discrete and len(other.counts) == len(variable.counts) < _MANY
