"""Ways to get many candidates' predictions from one fit. A new one is a function and a row here.

A shortcut is given estimators that differ in one setting. For each it returns a stand-in, which
answers as that estimator would after its own fit, or None where that would not be exact.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from unseen.loop.inputs import Side
from unseen.loop.shortcuts import ensembles, neighbors, ridge


@dataclass(frozen=True)
class Shortcut:
    setting: str
    stand_ins: Callable[[Sequence[Any], Side, dict[str, Any]], Sequence[Any]]
    releases_the_gil: bool = False


def _both(family: str, shortcut: Shortcut) -> dict[str, Shortcut]:
    return {f"{family}Classifier": shortcut, f"{family}Regressor": shortcut}


# By package and exact class, since a subclass may fit or predict otherwise.
SHORTCUTS = {
    "sklearn.Ridge": Shortcut("alpha", ridge.alphas, releases_the_gil=True),
    **_both("sklearn.KNeighbors", Shortcut("n_neighbors", neighbors.every_k, True)),
    **_both("sklearn.HistGradientBoosting", Shortcut("max_iter", ensembles.staged)),
    **_both("sklearn.GradientBoosting", Shortcut("n_estimators", ensembles.staged)),
    **_both("sklearn.RandomForest", Shortcut("n_estimators", ensembles.forest)),
    **_both("sklearn.ExtraTrees", Shortcut("n_estimators", ensembles.forest)),
    **_both("lightgbm.LGBM", Shortcut("n_estimators", ensembles.lightgbm)),
    **_both("unseen.Boosted", Shortcut("n_estimators", ensembles.boosted)),
    **_both("xgboost.XGB", Shortcut("n_estimators", ensembles.xgboost)),
}


def shortcut_for(estimator: Any) -> Shortcut | None:
    kind = type(estimator)
    return SHORTCUTS.get(f"{kind.__module__.partition('.')[0]}.{kind.__name__}")
