"""What a metric is given, and what it gives back for an interval to be made from."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from unseen.core.arrays import Array, Floats
from unseen.core.predictions import Predictions
from unseen.core.roles import Task


class Undefined(Exception):
    """The metric has no value on these rows; the message says why."""


@dataclass(frozen=True)
class Case:
    """Truth and predictions for the same rows, each with a weight of at most 1."""

    task: Task
    truth: Array
    predicted: Predictions
    weight: Floats

    def scores(self) -> Floats:
        if self.predicted.scores is None:
            raise Undefined("it needs probabilities or scores, and the predictions have none")
        return self.predicted.scores

    def probabilities(self) -> Floats:
        if self.predicted.scores is None or not self.predicted.are_probabilities:
            raise Undefined("it needs probabilities, and the predictions have none")
        return self.predicted.scores

    def labels(self) -> Iterator["Case"]:
        """Each label of a multi-label case, as a case with two classes."""
        task, scores = Task("classification", ("0", "1"), "1"), self.predicted.scores
        for at in range(self.truth.shape[1]):
            both = None if scores is None else np.column_stack([1 - scores[:, at], scores[:, at]])
            predicted = replace(self.predicted, values=self.predicted.values[:, at], scores=both)
            yield Case(task, self.truth[:, at], predicted, self.weight)


@dataclass(frozen=True)
class Measured:
    """A value, and how far each row moves it: its error is about the sum of `influence`.

    For a value between 0 and 1, `trials` is the number of coin tosses that it is worth.
    """

    value: float
    influence: Floats
    trials: float = 0
    note: str | None = None


Measure = Callable[[Case], Measured]


def effective_count(weight: Floats) -> float:
    """Kish's count of equal rows that carry as much information as these weighted ones."""
    return float(weight.sum() ** 2 / (weight @ weight)) if weight.any() else 0.0


def mean_of(values: Array, weight: Floats) -> Measured:
    total = weight.sum()
    mean = float((weight * values).sum() / total)
    return Measured(mean, weight * (values - mean) / total, effective_count(weight))


def averaged(parts: Iterator[Measured] | Sequence[Measured], note: str | None = None) -> Measured:
    values, influence, noise = [], np.zeros(1), 0.0
    for part in parts:
        values.append(part.value)
        influence = influence + part.influence
        noise += 1 / max(part.trials, 1)
        note = note or part.note
    count = len(values)
    return Measured(sum(values) / count, influence / count, count**2 / noise, note)
