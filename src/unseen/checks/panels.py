"""Entities that share a calendar: which columns name the series, and whether they go on."""

from collections.abc import Collection
from itertools import combinations

import numpy as np

from unseen.checks.names import names_a_cycle
from unseen.checks.sample import Sample, Variable
from unseen.core.arrays import Floats, Ints, dense_codes

_FEWEST_PERIODS, _LEAST_FILL, _LAST_STRETCH = 6, 0.15, 0.8
_MOST_CONFINED, _MOST_COLUMNS, _FEWEST_CLASHES = 0.4, 10, 8
# Intraclass correlations past which a target hardly changes: for a few classes, and for others.
_SAME_CLASS, _SAME_NUMBER, _FEW_CLASSES = 0.9, 0.995, 10


def go_on_together(entities: Ints, time: Variable, sample: Sample) -> bool:
    """Whether the entities are measured in the same periods, from early on to the end."""
    known = (entities | time.codes) >= 0
    (entity, sizes), period = dense_codes(entities[known]), time.codes[known]
    rows, periods = len(entity) * sample.total / len(sample), len(time.counts)
    if rows < max(_FEWEST_PERIODS * len(sizes), _LEAST_FILL * len(sizes) * periods, 1.5 * periods):
        return False
    last = np.zeros(len(sizes), np.intp)
    np.maximum.at(last, entity, period)
    # In a sample of a large table, an entity's last rows may just not have been drawn.
    reaching = sizes[last >= _LAST_STRETCH * (periods - 1)].sum() / len(entity)
    reach_the_end = reaching > 0.5 or len(entity) < _FEWEST_PERIODS * len(sizes)
    return reach_the_end and intraclass_correlation(entity, time.ranks[known]) < _MOST_CONFINED


def hardly_changes(target: Variable, entities: Ints) -> bool:
    known = (entities | target.codes) >= 0
    alike = intraclass_correlation(dense_codes(entities[known])[0], target.ranks[known])
    return alike > (_SAME_CLASS if len(target.counts) <= _FEW_CLASSES else _SAME_NUMBER)


def series_columns(sample: Sample, time: Variable, unfit: Collection[str]) -> tuple[str, ...]:
    """The one or two columns within whose values no time comes twice, if times repeat."""
    if 1.5 * len(time.counts) > len(sample):
        return ()
    labels = [
        each
        for each in sample.compared(unfit)
        if (each.kind == "text" or each.is_whole) and not names_a_cycle(each.name)
    ][:_MOST_COLUMNS]
    for columns in (*combinations(labels, 1), *combinations(labels, 2)):
        entities = columns[0].codes * (len(columns[-1].counts) + 1) + columns[-1].codes
        if _is_a_key(entities, time) and go_on_together(entities, time, sample):
            return tuple(each.name for each in columns)
    return ()


def intraclass_correlation(codes: Ints, values: Floats) -> float:
    """The share of the variance that lies between the codes, which are numbered from 0."""
    sizes = np.bincount(codes)
    if len(values) <= len(sizes) or not values.var():
        return 0.0
    within = values @ values - (np.bincount(codes, values) ** 2 / sizes).sum()
    return float(1 - within / (len(values) - len(sizes)) / values.var())


def _is_a_key(entities: Ints, time: Variable) -> bool:
    """Far fewer pairs of rows share an entity and a time than chance would have."""
    known = (entities | time.codes) >= 0
    entity, sizes = dense_codes(entities[known])
    cells = dense_codes(entity * len(time.counts) + time.codes[known])[1]
    by_chance = time.counts @ (time.counts - 1) * ((sizes / max(len(entity), 1)) ** 2).sum()
    return bool(by_chance > 2 * _FEWEST_CLASHES and cells @ (cells - 1) < by_chance / 20)
