"""Fit any scikit-learn estimator, and read what it predicts."""

import contextlib
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from unseen.core.arrays import Array, Floats
from unseen.core.predictions import Predictions
from unseen.core.roles import Task
from unseen.fitting.dataset import Dataset


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """A fit that did not converge shows in its score; fifty warnings would say no more."""
    with warnings.catch_warnings(record=True):
        warnings.simplefilter("ignore")
        yield


def fit(estimator: Any, inputs: Any, data: Dataset) -> Any:
    weights = {}
    if data.truth.weight is not None:
        step, prefix = estimator, ""
        while isinstance(step, Pipeline):
            prefix, step = f"{prefix}{step.steps[-1][0]}__", step.steps[-1][1]
        weights[f"{prefix}sample_weight"] = data.truth.weight
    fitted = clone(estimator)
    fitted.fit(inputs, data.labels, **weights)
    return fitted


def predict(model: Any, inputs: Any, task: Task, classes: Array, by_odds: bool) -> Predictions:
    """`by_odds` says that the model predicts its likeliest class, so that one pass gives both."""
    if task.kind == "regression":
        return Predictions(_finite(model.predict(inputs)).reshape(len(inputs)))
    are_probabilities = hasattr(model, "predict_proba")
    scores = None
    if are_probabilities or hasattr(model, "decision_function"):
        raw = model.predict_proba(inputs) if are_probabilities else model.decision_function(inputs)
        if task.kind == "multilabel":
            scores = _by_label(raw, model)
        else:
            scores = _by_class(
                _finite(raw), _codes(model.classes_, classes), len(classes), are_probabilities
            )
    values: Array
    if task.kind == "multilabel":
        values = np.asarray(model.predict(inputs)).astype(np.int8)
    elif by_odds and scores is not None:
        values = scores.argmax(axis=1)
    else:
        values = _codes(model.predict(inputs), classes)
    return Predictions(values, scores, are_probabilities)


def _codes(labels: Any, classes: Array) -> Array:
    position = {label: code for code, label in enumerate(classes.tolist())}
    return np.array([position[label] for label in np.ravel(labels).tolist()], np.intp)


def _by_class(raw: Floats, known: Array, count: int, are_probabilities: bool) -> Floats:
    """A column for every class, also those that the model never met."""
    raw = np.column_stack([-raw, raw]) if raw.ndim == 1 else raw
    scores = np.full((len(raw), count), 0.0 if are_probabilities else raw.min() - 1)
    scores[:, known] = raw[:, : len(known)]
    return scores


def _by_label(raw: Any, model: Any) -> Floats:
    if isinstance(raw, list):
        raw = np.column_stack(
            [
                odds @ (np.asarray(known) == 1)
                for odds, known in zip(raw, model.classes_, strict=True)
            ]
        )
    return _finite(raw)


def _finite(values: Any) -> Floats:
    numbers = np.asarray(values, dtype=float)
    if not np.isfinite(numbers).all():
        raise ValueError("the model predicted values that are not finite")
    return numbers
