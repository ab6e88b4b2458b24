"""What a metric is given, and what it gives back for an interval to be made from."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice
from typing import Any, cast

import numpy as np

from unseen.core.arrays import Array, Floats
from unseen.core.predictions import GroundTruth, Predictions
from unseen.tasks import make_task
from unseen.tasks.base import Task

LEFT_OUT = "classes with no true row are left out"


class Undefined(Exception):
    """The metric has no value on these rows; the message says why."""


@dataclass(frozen=True)
class Case:
    """Truth and predictions for the same rows, perhaps each with a weight of at most 1."""

    task: Task
    y_true: Array
    predicted: Predictions
    given_weight: Floats | None = None
    _known: dict[Any, Any] = field(default_factory=dict)

    @staticmethod
    def of(task: Task, y_true: GroundTruth, predicted: Predictions) -> Case:
        weight = y_true.weight
        if not (len(y_true.values) if weight is None else weight.any()):
            raise Undefined("no row has any weight")
        return Case(
            task, y_true.values, predicted, None if weight is None else weight / weight.max()
        )

    @cached_property
    def weight(self) -> Floats:
        return np.ones(len(self.y_true)) if self.given_weight is None else self.given_weight

    def once[Value](self, compute: Callable[[Case], Value]) -> Value:
        """What several metrics have in common."""
        if compute not in self._known:
            self._known[compute] = compute(self)
        return cast(Value, self._known[compute])

    def mean_of(self, values: Array, miss_loss: float = 0) -> Measured:
        weight = self.given_weight
        total = len(values) if weight is None else weight.sum()
        mean = float((values.sum() if weight is None else weight @ values) / total)
        influence = values - mean
        influence *= (1 if weight is None else weight) / total
        rows = total if weight is None else effective_count(weight)
        return Measured.of(mean, influence, rows, weight, miss_loss=miss_loss)

    def scores(self) -> Floats:
        if self.predicted.scores is None:
            raise Undefined("it needs probabilities or scores, and the predictions have none")
        return self.predicted.scores

    def probabilities(self) -> Floats:
        if self.predicted.scores is None or not self.predicted.are_probabilities:
            raise Undefined("it needs probabilities, and the predictions have none")
        return self.predicted.scores

    def labels(self) -> Iterator[Case]:
        """Each label of a multi-label case, as a case with two classes."""
        task, scores = make_task("classification", ("0", "1"), "1"), self.predicted.scores
        for at in range(self.y_true.shape[1]):
            both = None if scores is None else np.column_stack([1 - scores[:, at], scores[:, at]])
            predicted = replace(self.predicted, values=self.predicted.values[:, at], scores=both)
            yield Case(task, self.y_true[:, at], predicted, self.given_weight)


@dataclass(frozen=True)
class Measured:
    """A metric's value, with what its interval is made from.

    Attributes
    ----------
    influence
        Each row's influence value: to first order, the score's error is their sum.
    variance
        The square of the standard error, if the rows are independent.
    row_weights, rows
        How much each row counts, where that is unequal; and Kish's effective number of rows.
    trials, unknown, shortfall
        Of a share: the binomial trials that it is worth, the part of it that belongs to classes
        with no row, and its known downward bias.
    miss_loss, skewness
        Of a loss: that of one bad row, and the factor of the allowance for skewness.
    """

    value: float
    influence: Floats
    variance: float = 0
    rows: float = 0
    row_weights: Floats | None = None
    trials: float = 0
    unknown: float = 0
    shortfall: float = 0
    miss_loss: float = 0
    skewness: float = 1
    note: str | None = None

    @staticmethod
    def of(
        value: float, influence: Floats, rows: float, row_weights: Floats | None, **more: Any
    ) -> Measured:
        more.setdefault("trials", rows)
        return Measured(value, influence, float(influence @ influence), rows, row_weights, **more)


type Measure = Callable[[Case], Measured]


def effective_count(weight: Floats) -> float:
    """Kish's (1965) count of equal rows that carry as much information as these weighted ones."""
    return float(weight.sum() ** 2 / (weight @ weight)) if weight.any() else 0.0


def averaged(parts: Iterable[Measured]) -> Measured:
    first, *_ = few = list(islice(parts := iter(parts), 2))
    if not few[1:]:
        return first
    each_part, influence, row_weights = [], np.zeros(1), np.zeros(1)
    note = None
    for part in chain(few, parts):
        each_part.append((part.value, part.unknown, part.miss_loss, 1 / max(part.trials, 1)))
        influence = influence + part.influence
        own_weights = np.ones(len(part.influence)) if part.row_weights is None else part.row_weights
        row_weights = row_weights + own_weights / (own_weights.sum() or 1)
        note = note or part.note
    (value, unknown, miss_loss, noise), count = np.mean(each_part, axis=0).tolist(), len(each_part)
    more = {"trials": count / noise, "unknown": unknown, "miss_loss": miss_loss, "note": note}
    return Measured.of(value, influence / count, effective_count(row_weights), row_weights, **more)
