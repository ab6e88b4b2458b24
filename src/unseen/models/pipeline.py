"""The type of `study.model`."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils.metaestimators import available_if

from unseen.core.calibration import Calibration
from unseen.core.predictions import Predictions
from unseen.loop.steps import steps_of
from unseen.models.labels import WithLabels


class NamedPipeline(Pipeline):  # type: ignore[misc]
    """A pipeline that names the columns which its estimator is given.

    It applies the `calibration_`, if there is one, so that its last step stays the estimator.
    """

    calibration_: Calibration | None = None

    @available_if(lambda self: hasattr(self[-1], "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any, **arguments: Any) -> Any:
        raw = super().predict_proba(X, **arguments)
        return Predictions(raw, raw).calibrated(self.calibration_).scores

    @available_if(lambda self: hasattr(self[-1], "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_log_proba(self, X: Any, **arguments: Any) -> Any:
        return np.log(self.predict_proba(X, **arguments))

    @available_if(lambda self: hasattr(self[-1], "predict"))  # type: ignore[untyped-decorator]
    def predict(self, X: Any, **arguments: Any) -> Any:
        if self.calibration_ is None or self._has_threshold:
            return super().predict(X, **arguments)
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def fit(self, X: Any, y: Any = None, **arguments: Any) -> Any:
        """The map was that of the earlier fit."""
        self.calibration_ = None
        return super().fit(X, y, **arguments)

    def __getitem__(self, at: Any) -> Any:
        part = super().__getitem__(at)
        if isinstance(at, slice) and part.steps[-1:] == self.steps[-1:]:
            part.calibration_ = self.calibration_
        return part

    def calibrated(self, y_pred: Predictions) -> Predictions:
        """From the last step's predictions, the pipeline's."""
        mapped = y_pred.calibrated(self.calibration_)
        return replace(mapped, values=y_pred.values) if self._has_threshold else mapped

    @property
    def _has_threshold(self) -> bool:
        model = self[-1].estimator if isinstance(self[-1], WithLabels) else self[-1]
        return isinstance(model, FixedThresholdClassifier)

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        names, steps = input_features, steps_of(Pipeline(self.steps))
        last = steps[-1].estimator
        if hasattr(last, "feature_names_in_") and not hasattr(last, "transform"):
            return last.feature_names_in_
        for step in steps:
            if not step.is_last or hasattr(step.estimator, "transform"):
                names = step.estimator.get_feature_names_out(names)
        return names
