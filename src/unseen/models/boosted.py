"""LightGBM's boosted trees, stored as plain text that is checked before it is used."""

from functools import cache
from importlib import import_module
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from unseen.core.arrays import Array, Floats
from unseen.store.trees import checked_lightgbm_text

# Summing row by row is a little quicker, and needs a second copy of the rows.
_MOST_ROWS_HELD_TWICE = 50_000


@cache
def has_lightgbm() -> bool:
    """On macOS its wheel needs Homebrew's libomp, which pip cannot install."""
    try:
        import_module("lightgbm")
    except OSError:
        return False
    return True


class Boosted(BaseEstimator):  # type: ignore[misc]
    """The settings have LightGBM's names. `booster_` is the fitted `lightgbm.Booster`."""

    def __init__(
        self,
        n_estimators: int = 100,
        learning_rate: float = 0.06,
        num_leaves: int = 31,
        min_child_samples: int = 20,
        colsample_bytree: float = 0.8,
        colsample_bynode: float = 1.0,
        subsample: float = 1.0,
        reg_lambda: float = 0.0,
        extra_trees: bool = False,
        max_bin: int = 255,
        random_state: int | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.num_leaves = num_leaves
        self.min_child_samples = min_child_samples
        self.colsample_bytree = colsample_bytree
        self.colsample_bynode = colsample_bynode
        self.subsample = subsample
        self.reg_lambda = reg_lambda
        self.extra_trees = extra_trees
        self.max_bin = max_bin
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _boost(self, X: Floats, y: Array, weight: Floats | None, **objective: Any) -> Self:
        if not has_lightgbm():
            raise OSError("LightGBM cannot be loaded; on macOS, run: brew install libomp")
        import lightgbm

        settings = self.get_params() | objective | {"subsample_freq": 1, "verbose": -1}
        # Left to itself, LightGBM chooses its way of summing by a timing.
        way = "force_row_wise" if X.shape[0] < _MOST_ROWS_HELD_TWICE else "force_col_wise"
        settings |= {"deterministic": True, way: True, "n_jobs": self.n_jobs or 1}
        settings["random_state"] = (self.random_state or 0) % 2**31
        rounds = settings.pop("n_estimators")
        self.booster_ = lightgbm.train(settings, lightgbm.Dataset(X, y, weight=weight), rounds)
        self.n_features_in_ = X.shape[1]
        return self

    def _answers(self, X: Floats) -> Floats:
        """Of the first `n_estimators` rounds, so that one long fit serves every shorter one."""
        threads = self.n_jobs or 0
        return np.asarray(self.booster_.predict(X, 0, self.n_estimators, num_threads=threads))

    def __getstate__(self) -> dict[str, Any]:
        state = {name: each for name, each in vars(self).items() if name != "booster_"}
        has_booster = "booster_" in vars(self)
        return state | ({"text_": self.booster_.model_to_string()} if has_booster else {})

    def __getattr__(self, name: str) -> Any:
        if name != "booster_" or "text_" not in vars(self):
            raise AttributeError(name)
        import lightgbm

        self.booster_ = lightgbm.Booster(model_str=checked_lightgbm_text(self.text_))
        return self.booster_

    @property
    def feature_importances_(self) -> Floats:
        gains = self.booster_.feature_importance("gain")
        return np.asarray(gains / (gains.sum() or 1))


class BoostedRegressor(RegressorMixin, Boosted):  # type: ignore[misc]
    def fit(self, X: Floats, y: Floats, sample_weight: Floats | None = None) -> Self:
        # LightGBM keeps its targets in single precision.
        self.centre_, self.spread_ = float(np.mean(y)), float(np.std(y)) or 1.0
        standard = (np.asarray(y) - self.centre_) / self.spread_
        return self._boost(X, standard, sample_weight, objective="regression")

    def predict(self, X: Floats) -> Floats:
        return self._answers(X) * self.spread_ + self.centre_


class BoostedClassifier(ClassifierMixin, Boosted):  # type: ignore[misc]
    def fit(self, X: Floats, y: Array, sample_weight: Floats | None = None) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) > 2:
            count = len(self.classes_)
            return self._boost(X, codes, sample_weight, objective="multiclass", num_class=count)
        return self._boost(X, codes, sample_weight, objective="binary")

    def predict_proba(self, X: Floats) -> Floats:
        shares = self._answers(X)
        if shares.ndim == 2:
            return shares
        return np.column_stack([1 - shares, shares])[:, : len(self.classes_)]

    def predict(self, X: Floats) -> Array:
        return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])
