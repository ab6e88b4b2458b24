"""The rows of one fold, as they stand before a step of a pipeline."""

from collections.abc import Callable, Iterator
from copy import copy, deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from unseen.core.arrays import Ints
from unseen.core.sklearn_private import safe_indexing


class Side:
    """Some rows of the data. `X` is cut out late, by the worker that needs it."""

    def __init__(self, rows: Ints, y: Any, fresh: Callable[[], Any], X: Any = None) -> None:
        self.rows, self.y, self._fresh, self._X = rows, y, fresh, X

    @property
    def X(self) -> Any:
        if self._X is None:
            self._X = self._fresh()
        return self._X

    def transformed(self, X: Any) -> Side:
        # A generator would be used up by the first candidate.
        X = list(X) if isinstance(X, Iterator) else X
        return Side(self.rows, self.y, partial(deepcopy, X), X)

    def through(self, transformer: Any) -> Side:
        """As in a pipeline, rows that cannot be transformed fail the scoring, not the fit."""
        try:
            return self.transformed(transformer.transform(self.X))
        except Exception as error:
            return Side(self.rows, self.y, partial(_raise, error))

    def private(self) -> Side:
        return Side(self.rows, copy(self.y), self._fresh)


@dataclass(frozen=True)
class Inputs:
    """`training` are those of the rows fitted on that are also scored, if any."""

    fitting: Side
    held_out: Side
    training: Side | None

    def private(self) -> Inputs:
        """For an estimator that may write to what it is given."""
        training = self.training and self.training.private()
        return Inputs(self.fitting.private(), self.held_out.private(), training)


@dataclass(frozen=True)
class Data:
    """At most `scored_in_training` of the rows fitted on are scored.

    With `is_pairwise`, X holds the similarity of each row to every other, as for a kernel.
    """

    X: Any
    y: Any
    scored_in_training: int = 0
    is_pairwise: bool = False

    def inputs(self, fitted_on: Ints, held_out: Ints) -> Inputs:
        def side(rows: Ints) -> Side:
            y = None if self.y is None else _cut(self.y, rows)
            return Side(
                rows, y, partial(_cut, self.X, rows, fitted_on if self.is_pairwise else None)
            )

        fitting, training = side(fitted_on), None
        if self.scored_in_training:
            stride = -(-len(fitted_on) // self.scored_in_training) or 1
            training = side(fitted_on[::stride]) if stride > 1 else fitting
        return Inputs(fitting, side(held_out), training)


def row_count(X: Any) -> int:
    """A sparse matrix has a shape and no length; a list has it the other way round."""
    return int(X.shape[0] if getattr(X, "shape", None) else len(X))


def _raise(error: Exception) -> None:
    raise error


def _cut(X: Any, rows: Ints, columns: Ints | None = None) -> Any:
    if columns is not None:
        return X[np.ix_(rows, columns)]
    return X.take(rows, axis=0) if type(X) is np.ndarray else safe_indexing(X, rows)
