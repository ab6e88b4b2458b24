"""The probability that a candidate has its role, from small boosted trees.

For each role, scorer.json holds one tree a line. A node is [statistic, threshold, at most that,
above it], and a leaf is added to the log-odds. benchmarks/fit_scorer.py writes the file.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from unseen.core.arrays import Floats, Ints

type Node = Any

FILE = Path(__file__).with_name("scorer.json")
DEPTH = 4
# A statistic that does not apply is below every threshold.
ABSENT = -1e30
POSSIBLE, LIKELY, STRONG = 0.1, 0.4, 0.75
# Past this, the data speaks for itself, and no name counts against it.
_BEYOND_NAMES = 0.9


@dataclass(frozen=True)
class Scorer:
    """Each tree is a full one in a row, where the children of node i are 2i + 1 and 2i + 2."""

    statistics: list[str]
    tested: Ints
    numbers: Floats

    @staticmethod
    def of(trees: Sequence[Node]) -> Scorer:
        position: dict[str, int] = {}
        tested: list[int] = []
        numbers: list[list[Node]] = []
        for tree in trees:
            nodes = [tree]
            for at in range(2**DEPTH - 1):
                node = nodes[at]
                # A leaf above the last level becomes a test with itself on both sides.
                name, threshold, *sides = ("", 0, node, node) if isinstance(node, float) else node
                tested.append(position.setdefault(name, len(position)))
                nodes[at] = threshold
                nodes += sides
            numbers.append(nodes)
        return Scorer([*position], np.reshape(tested, (len(trees), -1)), np.array(numbers, float))

    def probabilities(self, evidence: Sequence[Mapping[str, float]]) -> Floats:
        values = as_matrix(evidence, self.statistics)
        is_name = np.array([name.startswith("named_") for name in self.statistics])
        nameless = np.where(is_name & (values > 0), 0, values)
        with_names, without = self._probabilities(np.vstack([values, nameless])).reshape(2, -1)
        return np.maximum(with_names, np.where(without > _BEYOND_NAMES, without, 0))

    def _probabilities(self, values: Floats) -> Floats:
        rows, trees = np.arange(len(values))[:, None], np.arange(len(self.tested))
        node = np.zeros((len(rows), len(trees)), np.intp)
        for _ in range(DEPTH):
            is_above = values[rows, self.tested[trees, node]] > self.numbers[trees, node]
            node = 2 * node + 1 + is_above
        return np.asarray(1 / (1 + np.exp(-self.numbers[trees, node].sum(axis=1))))


def as_matrix(evidence: Sequence[Mapping[str, float]], statistics: Sequence[str]) -> Floats:
    values = np.array([[each.get(name, ABSENT) for name in statistics] for each in evidence], float)
    return np.where(np.isnan(values), ABSENT, values)


@cache
def fitted_scorer(role: str) -> Scorer:
    return Scorer.of(_trees()[role])


@cache
def _trees() -> dict[str, list[Node]]:
    return msgspec.json.decode(FILE.read_bytes(), type=dict[str, list[Any]])
