"""What a metric is given, and what it gives back for an interval to be made from."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice
from typing import Any, cast

import numpy as np

from unseen.core.arrays import Array, Floats
from unseen.core.predictions import Predictions, Truth
from unseen.tasks import make_task
from unseen.tasks.base import Task

LEFT_OUT = "classes with no true row are left out"


class Undefined(Exception):
    """The metric has no value on these rows; the message says why."""


@dataclass(frozen=True)
class Case:
    """Truth and predictions for the same rows, perhaps each with a weight of at most 1."""

    task: Task
    truth: Array
    predicted: Predictions
    given_weight: Floats | None = None
    _known: dict[Any, Any] = field(default_factory=dict)

    @staticmethod
    def of(task: Task, truth: Truth, predicted: Predictions) -> Case:
        weight = truth.weight
        if not (len(truth.values) if weight is None else weight.any()):
            raise Undefined("no row has any weight")
        return Case(
            task, truth.values, predicted, None if weight is None else weight / weight.max()
        )

    @cached_property
    def weight(self) -> Floats:
        return np.ones(len(self.truth)) if self.given_weight is None else self.given_weight

    def once[Value](self, compute: Callable[[Case], Value]) -> Value:
        """What several metrics have in common."""
        if compute not in self._known:
            self._known[compute] = compute(self)
        return cast(Value, self._known[compute])

    def mean_of(self, values: Array, miss: float = 0) -> Measured:
        weight = self.given_weight
        total = len(values) if weight is None else weight.sum()
        mean = float((values.sum() if weight is None else weight @ values) / total)
        influence = values - mean
        influence *= (1 if weight is None else weight) / total
        rows = total if weight is None else effective_count(weight)
        return Measured.of(mean, influence, rows, weight, miss=miss)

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
        for at in range(self.truth.shape[1]):
            both = None if scores is None else np.column_stack([1 - scores[:, at], scores[:, at]])
            predicted = replace(self.predicted, values=self.predicted.values[:, at], scores=both)
            yield Case(task, self.truth[:, at], predicted, self.given_weight)


@dataclass(frozen=True)
class Measured:
    """A value, and how far each row moves it: its error is about the sum of `influence`.

    `variance` is the error's if the rows are independent. `bearing` is each row's say in the value,
    where that is unequal, and `rows` is how many equal rows that comes to. For a share, `trials` is
    the coin tosses that it is worth, `unknown` the part of it that no row speaks for, and
    `shortfall` how far it is known to run low. For a loss, `miss` is that of one bad row, and
    `lean` says how skewed such losses are.
    """

    value: float
    influence: Floats
    variance: float = 0
    rows: float = 0
    bearing: Floats | None = None
    trials: float = 0
    unknown: float = 0
    shortfall: float = 0
    miss: float = 0
    lean: float = 1
    note: str | None = None

    @staticmethod
    def of(
        value: float, influence: Floats, rows: float, bearing: Floats | None, **more: Any
    ) -> Measured:
        more.setdefault("trials", rows)
        return Measured(value, influence, float(influence @ influence), rows, bearing, **more)


type Measure = Callable[[Case], Measured]


def effective_count(weight: Floats) -> float:
    """Kish's count of equal rows that carry as much information as these weighted ones."""
    return float(weight.sum() ** 2 / (weight @ weight)) if weight.any() else 0.0


def averaged(parts: Iterable[Measured]) -> Measured:
    first, *_ = few = list(islice(parts := iter(parts), 2))
    if not few[1:]:
        return first
    each_part, influence, bearing = [], np.zeros(1), np.zeros(1)
    note = None
    for part in chain(few, parts):
        each_part.append((part.value, part.unknown, part.miss, 1 / max(part.trials, 1)))
        influence = influence + part.influence
        say = np.ones(len(part.influence)) if part.bearing is None else part.bearing
        bearing = bearing + say / (say.sum() or 1)
        note = note or part.note
    (value, unknown, miss, noise), count = np.mean(each_part, axis=0).tolist(), len(each_part)
    more = {"trials": count / noise, "unknown": unknown, "miss": miss, "note": note}
    return Measured.of(value, influence / count, effective_count(bearing), bearing, **more)
