"""A target that is one of two or more classes."""

from typing import Any

import numpy as np

from unseen.core.arrays import Array, Floats, dense_codes
from unseen.core.predictions import GroundTruth, Predictions
from unseen.tasks.base import Task, class_scores, finite_predictions

# These predict their likeliest class, so one pass gives the probabilities and the class.
_BY_PROBABILITY = (
    *("LogisticRegression", "DecisionTreeClassifier", "KNeighborsClassifier", "MLPClassifier"),
    *("RandomForestClassifier", "ExtraTreesClassifier", "HistGradientBoostingClassifier"),
    *("BoostedClassifier", "EnsembleClassifier"),
)


_MOST_COLUMNS = 30


class Classification(Task):
    is_coded = True

    def default_metric(self, has_scores: bool) -> str:
        if self.positive is None:
            return "accuracy"
        return "auc" if has_scores else "balanced_accuracy"

    def labels(self, y_true: Array, classes: Array) -> Array:
        return classes[y_true]

    def as_columns(self, y_true: Array) -> Array:
        commonest = np.argsort(-np.bincount(y_true), kind="stable")[:_MOST_COLUMNS]
        return np.asarray(y_true[:, None] == commonest)

    def baseline(self, known: GroundTruth, rows: int) -> Predictions:
        counts = np.bincount(known.values, known.weight, len(self.classes))
        shares = np.tile(counts / counts.sum(), (rows, 1))
        return Predictions(np.full(rows, counts.argmax()), shares)

    def predict(self, model: Any, X: Any, classes: Array, with_scores: bool = True) -> Predictions:
        are_probabilities = hasattr(model, "predict_proba")
        # One against one, the margins are those of pairs of classes.
        by_pairs = getattr(model, "decision_function_shape", None) == "ovo" and len(classes) > 2
        is_wanted = with_scores and (are_probabilities or not by_pairs)
        if (raw := class_scores(model, X) if is_wanted else None) is None:
            return Predictions(_codes(model.predict(X), classes), None, False)
        known, kind = _codes(model.classes_, classes), type(model)
        is_known = kind.__module__.startswith(("sklearn.", "unseen."))
        is_argmax = is_known and kind.__name__ in _BY_PROBABILITY
        return Predictions(
            known[raw.argmax(axis=1)] if is_argmax else _codes(model.predict(X), classes),
            _by_class(finite_predictions(raw), known, len(classes), are_probabilities),
            are_probabilities,
        )

    def serial_signals(self, y_true: Array, y_pred: Predictions) -> list[Array]:
        commonest, scores = np.bincount(y_true).argmax(), y_pred.scores
        confidence = y_pred.values == commonest if scores is None else scores[:, commonest]
        return [y_true == commonest, dense_codes(confidence)[0]]

    def typical_variance(self, y_train: Array, score: float) -> tuple[str, float]:
        if self.positive is None:
            return super().typical_variance(y_train, score)
        share = min(max(float(y_train.mean()), 1 / len(y_train)), 1 - 1 / len(y_train))
        # Hanley and McNeil's (1982) variance of the AUC, in Newcombe's (2006) form.
        overlap = ((1 - score) / (2 - score) + score / (1 + score)) / 2
        return "auc", score * (1 - score) * overlap / (share * (1 - share))


def _codes(labels: Any, classes: Array) -> Array:
    position = {label: code for code, label in enumerate(classes.tolist())}
    if classes.dtype.kind == "f":
        # A model that 0.2.0 stored answers in text.
        position |= {str(label).removesuffix(".0"): code for label, code in position.items()}
    return np.array([position[label] for label in np.ravel(labels).tolist()], np.intp)


def _by_class(raw: Floats, known: Array, count: int, are_probabilities: bool) -> Floats:
    """A column for every class, also those that the model never met."""
    raw = np.column_stack([-raw, raw]) if raw.ndim == 1 else raw
    scores = np.full((len(raw), count), 0.0 if are_probabilities else raw.min() - 1)
    scores[:, known] = raw[:, : len(known)]
    return scores
