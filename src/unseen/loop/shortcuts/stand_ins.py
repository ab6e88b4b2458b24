"""Copies of one fitted estimator, each of which answers for another candidate."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

_RESPONSES = ("predict", "predict_proba", "decision_function")


def twin(model: Any, **attributes: Any) -> Any:
    """A copy that shares all that the model has learned, except for these attributes."""
    copied = object.__new__(type(model))
    vars(copied).update(vars(model), **attributes)
    return copied


def responding(model: Any, answer: Callable[[str, Any], Any]) -> Any:
    """A twin whose predictions come from `answer(method, X)`."""

    def response(name: str) -> Callable[[Any], Any]:
        def respond(X: Any) -> Any:
            return answer(name, X)

        # A scorer reads the name to know what it was given.
        respond.__name__ = name
        return respond

    return twin(model, **{name: response(name) for name in _RESPONSES if hasattr(model, name)})


def answering(model: Any, count: int, answers: Callable[[str, Any], Sequence[Any]]) -> list[Any]:
    """Twins whose predictions come from one call of `answers(method, X)`, an item for each."""
    known = {name: remembering(partial(answers, name)) for name in _RESPONSES}

    def answer(position: int, method: str, X: Any) -> Any:
        return known[method](X)[position]

    return [responding(model, partial(answer, at)) for at in range(count)]


def remembering[Value](compute: Callable[[Any], Value]) -> Callable[[Any], Value]:
    """Compute once for each matrix. The matrix is kept, so that its id stays its own."""
    known: dict[int, tuple[Any, Value]] = {}

    def recall(X: Any) -> Value:
        if id(X) not in known:
            known[id(X)] = X, compute(X)
        return known[id(X)][1]

    return recall


def counts_of(models: Sequence[Any], setting: str) -> list[int]:
    """Each model's setting, or 0 where it is no count from 1 up."""
    values = (getattr(model, setting) for model in models)
    return [max(int(v), 0) if type(v) is int or isinstance(v, np.integer) else 0 for v in values]


def unless_zero(counts: Sequence[int], stand_ins: Sequence[Any]) -> list[Any]:
    return [each if count else None for count, each in zip(counts, stand_ins, strict=True)]
