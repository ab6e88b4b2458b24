"""The models that have names, simplest first. A new one is a function and a row of BUILT_IN.

A stored winner is made again from its name and its settings. So change what is tried in a recipe's
spaces, and leave its estimator as it is.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sklearn import dummy, ensemble, linear_model, neighbors, neural_network, tree
from sklearn.compose import TransformedTargetRegressor
from sklearn.preprocessing import StandardScaler

from unseen.core.results import BASELINE
from unseen.models.boosted import BoostedClassifier, BoostedRegressor, has_lightgbm
from unseen.models.preparing import Encode
from unseen.models.smooth import Landmarks, Splines
from unseen.models.spaces import Space
from unseen.models.steps import AsCategories, Clip, Step

# Past these many rows, so many more columns would take more memory than they are worth.
_MOST_ROWS_BY_DEFAULT = {"splines": 100_000, "kernel": 30_000}
_SEVERAL_ROWS, _MANY_ROWS, _HUGE = 8000, 15_000, 100_000
_MANY_CLASSES = 8
_STRENGTHS = [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000]


@dataclass(frozen=True)
class Recipe:
    """An estimator, the settings that are always tried, and those that a budget draws from.

    Each is tried with the first rounds of the `ladder`, and with the next if the last was best.
    """

    estimator: Any
    usual: Space = ({},)
    wider: Space = ()
    ladder: Sequence[Sequence[int]] = ()


@dataclass(frozen=True)
class BuiltIn:
    """`make(classes, rows)` gives the recipe, with 0 classes for numbers.

    `bend(settings, seed)` gives a step that adds columns, and takes its own out of the settings.
    """

    make: Callable[[int, int], Recipe]
    features: Literal["unused", "plain", "scaled", "sparse"] = "plain"
    scales_target: bool = False
    bend: Callable[[dict[str, Any], int], Step] | None = None

    def preparation(
        self, classes: int, settings: dict[str, Any], labels: Sequence[str], seed: int
    ) -> list[tuple[str, Step]]:
        """The steps before the estimator. Their settings are taken out of `settings`."""
        clip = settings.pop("clip", 4 if self.bend else None)
        if self.features == "unused":
            return []
        target: Literal["class", "number"] = "class" if classes else "number"
        encode = Encode(
            self.features != "plain", target=target, all_words=self.features == "sparse"
        )
        named: list[tuple[str, Step]] = [("name", AsCategories([*labels]))] if labels else []
        steps = [*named, ("prepare", encode), *([("clip", Clip(clip))] if clip else [])]
        return [*steps, ("bend", self.bend(settings, seed))] if self.bend else steps

    def finished(self, estimator: Any, classes: int) -> Any:
        if self.scales_target and not classes:
            return TransformedTargetRegressor(estimator, transformer=StandardScaler())
        return estimator


def _baseline(classes: int, rows: int) -> Recipe:
    return Recipe(dummy.DummyClassifier() if classes else dummy.DummyRegressor())


def _linear(classes: int, rows: int) -> Recipe:
    if classes:
        model = linear_model.LogisticRegression(max_iter=300)
        return Recipe(model, [{"alpha": [10, 1, 0.1]}], [{"alpha": _STRENGTHS[:1:-1]}])
    # Clipping keeps one freak row from ruining the score; plain least squares is there for data
    # that is linear even in its tails.
    usual: Space = [{"alpha": [100, 10, 1], "clip": [4]}, {"alpha": [0.001]}]
    return Recipe(linear_model.Ridge(), usual, [{"alpha": _STRENGTHS, "clip": [3, 4, 6]}])


def _splines(classes: int, rows: int) -> Recipe:
    usual = [10, 1] if classes else [100, 10, 1, 0.1]
    return Recipe(_penalised(classes), [{"alpha": usual}], [{"alpha": _STRENGTHS[3:]}])


def _kernel(classes: int, rows: int) -> Recipe:
    usual = {"gamma": [1], "alpha": [1] if classes else [10, 1, 0.1, 0.01]}
    wider = {"gamma": [0.25, 0.5, 1, 2, 4], "alpha": _STRENGTHS[1:-3]}
    return Recipe(_penalised(classes), [usual], [wider])


def _penalised(classes: int) -> Any:
    return (
        linear_model.LogisticRegression(max_iter=300, tol=5e-4) if classes else linear_model.Ridge()
    )


def _tree(classes: int, rows: int) -> Recipe:
    kind = tree.DecisionTreeClassifier if classes else tree.DecisionTreeRegressor
    wider = {"max_depth": [3, 5, 6, 10, 12, 24], "min_samples_leaf": [1, 3, 10, 30]}
    return Recipe(kind(min_samples_leaf=_leaf(rows, 5)), [{"max_depth": [2, 4, 8, 16]}], [wider])


def _forest(classes: int, rows: int) -> Recipe:
    # Past this size, trees on samples score the same and keep the stored model small.
    sample = 50_000 if rows > 100_000 else None
    settings = {"min_samples_leaf": 1 if rows < 5_000 else 2, "max_samples": sample}
    if classes:
        model = ensemble.RandomForestClassifier(**settings)
    else:
        model = ensemble.RandomForestRegressor(**settings, max_features=0.5)
    wider = {
        "max_features": [0.1, 0.2, 0.33, 0.5, 0.75, 1.0],
        "min_samples_leaf": [1, 2, 3, 5, 10, 20],
        "n_estimators": [200],
    }
    return Recipe(model, wider=[wider])


def _extra_trees(classes: int, rows: int) -> Recipe:
    kind = ensemble.ExtraTreesClassifier if classes else ensemble.ExtraTreesRegressor
    sample = {"bootstrap": True, "max_samples": 50_000} if rows > _HUGE else {}
    model = kind(50, min_samples_leaf=2 if rows < 5_000 else 4, max_features=0.5, **sample)
    wider = {
        "max_features": [0.2, 0.33, 0.5, 0.75, 1.0],
        "min_samples_leaf": [1, 2, 3, 5, 10, 20],
        "n_estimators": [100],
    }
    return Recipe(model, wider=[wider])


def _lightgbm(classes: int, rows: int) -> Recipe:
    kind = BoostedClassifier if classes else BoostedRegressor
    is_large = rows >= _MANY_ROWS
    model = kind(learning_rate=0.1 if is_large else 0.07, min_child_samples=_leaf(rows, 20))
    # On few rows, most of the time goes to searching the bins.
    model.set_params(max_bin=63 if rows < _SEVERAL_ROWS // 2 else 255)
    shallow = {"num_leaves": [6], "subsample": [0.8], "colsample_bytree": [0.6]}
    # Cuts at random places are smoother, which pays where rows are few.
    smooth = {"num_leaves": [16], "extra_trees": [True], "min_child_samples": [_leaf(rows, 10)]}
    deep: dict[str, list[float]] = {
        "num_leaves": [48 if is_large else 24],
        "colsample_bytree": [1.0],
        "colsample_bynode": [0.5],
    }
    usual: Space = [shallow, smooth if rows < _SEVERAL_ROWS else deep]
    wider = {
        "num_leaves": [3, 4, 6, 10, 16, 24, 48, 96],
        "learning_rate": [0.02, 0.04, 0.08],
        "colsample_bytree": [0.3, 0.5, 0.7, 1.0],
        "subsample": [0.5, 0.8, 1.0],
        "min_child_samples": [3, 5, 10, 20, 50],
        "reg_lambda": [0.0, 1.0, 10.0],
        "extra_trees": [False, True],
    }
    ladder = [(30, 60, 120), (200, 400), (800,)]
    if rows > _HUGE:
        usual, ladder = [deep], [(100, 200, 400)]
    elif is_large:
        ladder = [(75, 150, 300), (600,)]
    if classes > _MANY_CLASSES:
        # Each round has a tree for each class.
        usual, ladder = usual[:1], ladder[: 1 if is_large else 2]
    return Recipe(model, usual, [wider], ladder)


def _boosting(classes: int, rows: int) -> Recipe:
    kind = (
        ensemble.HistGradientBoostingClassifier
        if classes
        else ensemble.HistGradientBoostingRegressor
    )
    # Early stopping would make a split of its own, blind to groups and time. The study's folds
    # choose the rounds instead, at the price of the longest fit alone.
    rounds = 100 if rows < 10_000 else 300
    model = kind(early_stopping=False, max_iter=rounds, min_samples_leaf=_leaf(rows, 20))
    usual = [
        {
            "max_leaf_nodes": [leaves],
            "max_iter": [most // 4, most // 2, most],
            "max_features": [0.5],
        }
        for leaves, most in ((6, 2 * rounds), (31, rounds))
    ]
    wider = {
        "max_leaf_nodes": [3, 6, 12, 31, 63],
        "max_iter": [rounds, 2 * rounds, 4 * rounds],
        "learning_rate": [0.02, 0.05, 0.1, 0.2],
        "max_features": [0.25, 0.5, 1.0],
        "min_samples_leaf": [2, 5, 10, 20, 50],
        "l2_regularization": [0.0, 1.0, 10.0],
    }
    return Recipe(model, usual, [wider])


def _neighbors(classes: int, rows: int) -> Recipe:
    kind = neighbors.KNeighborsClassifier if classes else neighbors.KNeighborsRegressor

    def counts(*values: int) -> list[int]:
        return [k for k in values if k <= rows // 4] + [1]

    wider = {
        "n_neighbors": counts(101, 51, 31, 21, 15, 9, 5, 3),
        "weights": ["uniform", "distance"],
        "p": [1, 2],
    }
    return Recipe(kind(), [{"n_neighbors": counts(31, 15, 5)}], [wider])


def _mlp(classes: int, rows: int) -> Recipe:
    kind = neural_network.MLPClassifier if classes else neural_network.MLPRegressor
    epochs = min(max(200_000 // rows, 10), 200)
    model = kind(hidden_layer_sizes=(64,), alpha=0.01, max_iter=epochs)
    usual = {"learning_rate_init": [0.001, 0.003, 0.01], "batch_size": [128, 32]}
    shapes = [[16], [64], [256], [64, 64], [256, 64]]
    wider = usual | {"hidden_layer_sizes": shapes, "alpha": [0.0001, 0.01, 0.1, 1]}
    return Recipe(model, [usual], [wider])


def _leaf(rows: int, usual: int) -> int:
    return min(max(rows // 20, 1), usual)


BUILT_IN = {
    BASELINE: BuiltIn(_baseline, "unused"),
    "linear": BuiltIn(_linear, "sparse"),
    "splines": BuiltIn(_splines, "sparse", bend=lambda settings, seed: Splines()),
    "kernel": BuiltIn(
        _kernel, "sparse", bend=lambda settings, seed: Landmarks(settings.pop("gamma", 1), seed)
    ),
    "tree": BuiltIn(_tree),
    "neighbors": BuiltIn(_neighbors, "scaled"),
    "forest": BuiltIn(_forest),
    "extra_trees": BuiltIn(_extra_trees),
    "boosting": BuiltIn(_boosting),
    "lightgbm": BuiltIn(_lightgbm),
    "mlp": BuiltIn(_mlp, "scaled", scales_target=True),
}


def default_models(rows: int) -> list[str]:
    names = "linear", "splines", "kernel", "tree", "extra_trees"
    affordable = (name for name in names if rows <= _MOST_ROWS_BY_DEFAULT.get(name, rows))
    return [*affordable, "lightgbm" if has_lightgbm() else "boosting"]
