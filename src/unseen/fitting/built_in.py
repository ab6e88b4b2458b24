"""The models that have names, simplest first. A new one is a function and a row of BUILT_IN."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sklearn import dummy, ensemble, linear_model, neighbors, neural_network, tree
from sklearn.compose import TransformedTargetRegressor
from sklearn.preprocessing import StandardScaler

from unseen.core.results import BASELINE
from unseen.fitting.preparing import Preparation

Grid = Mapping[str, Sequence[Any]]
DEFAULT_MODELS = ("linear", "tree", "forest", "boosting")


@dataclass(frozen=True)
class BuiltIn:
    """`make(classify, rows)` gives an estimator and the settings to try, simplest first."""

    make: Callable[[bool, int], tuple[Any, Grid]]
    preparation: Preparation = "filled"
    scales_target: bool = False

    def configured(self, classify: bool, rows: int, params: dict[str, Any]) -> Any:
        estimator = self.make(classify, rows)[0]
        if "C" in params and "alpha" in estimator.get_params() and classify:
            # From scikit-learn 1.10, logistic regression takes the inverse of C.
            params = {"alpha": 1 / params.pop("C"), **params}
        return estimator.set_params(**params)

    def finished(self, estimator: Any, classify: bool) -> Any:
        if self.scales_target and not classify:
            return TransformedTargetRegressor(estimator, transformer=StandardScaler())
        return estimator


def _baseline(classify: bool, rows: int) -> tuple[Any, Grid]:
    return dummy.DummyClassifier() if classify else dummy.DummyRegressor(), {}


def _linear(classify: bool, rows: int) -> tuple[Any, Grid]:
    if classify:
        return linear_model.LogisticRegression(max_iter=300), {"C": [0.1, 1, 10]}
    return linear_model.Ridge(), {"alpha": [100, 10, 1, 0.001]}


def _tree(classify: bool, rows: int) -> tuple[Any, Grid]:
    kind = tree.DecisionTreeClassifier if classify else tree.DecisionTreeRegressor
    return kind(min_samples_leaf=_leaf(rows, 5)), {"max_depth": [2, 4, 8, 16]}


def _forest(classify: bool, rows: int) -> tuple[Any, Grid]:
    # Past this size, trees on samples score the same and keep the stored model small.
    sample = 50_000 if rows > 100_000 else None
    leaf = 1 if rows < 5_000 else 2
    if classify:
        return ensemble.RandomForestClassifier(min_samples_leaf=leaf, max_samples=sample), {}
    settings = {"min_samples_leaf": leaf, "max_samples": sample, "max_features": 0.5}
    return ensemble.RandomForestRegressor(**settings), {}


def _boosting(classify: bool, rows: int) -> tuple[Any, Grid]:
    kind = (
        ensemble.HistGradientBoostingClassifier
        if classify
        else ensemble.HistGradientBoostingRegressor
    )
    # Early stopping would make a split of its own, blind to groups and time.
    rounds = 100 if rows < 10_000 else 300
    model = kind(early_stopping=False, max_iter=rounds, min_samples_leaf=_leaf(rows, 20))
    return model, {"max_leaf_nodes": [6, 31]}


def _neighbors(classify: bool, rows: int) -> tuple[Any, Grid]:
    kind = neighbors.KNeighborsClassifier if classify else neighbors.KNeighborsRegressor
    return kind(), {"n_neighbors": [k for k in (31, 15, 5) if k <= rows // 4] + [1]}


def _mlp(classify: bool, rows: int) -> tuple[Any, Grid]:
    kind = neural_network.MLPClassifier if classify else neural_network.MLPRegressor
    epochs = min(max(200_000 // rows, 10), 200)
    model = kind(hidden_layer_sizes=(64,), alpha=0.01, max_iter=epochs)
    return model, {"learning_rate_init": [0.001, 0.003, 0.01], "batch_size": [128, 32]}


def _leaf(rows: int, usual: int) -> int:
    return min(max(rows // 20, 1), usual)


BUILT_IN = {
    BASELINE: BuiltIn(_baseline),
    "linear": BuiltIn(_linear, "scaled"),
    "tree": BuiltIn(_tree),
    "neighbors": BuiltIn(_neighbors, "scaled"),
    "forest": BuiltIn(_forest),
    "boosting": BuiltIn(_boosting),
    "mlp": BuiltIn(_mlp, "scaled", scales_target=True),
}
