"""Carry the study's weights, groups and time into an estimator, and keep it to one thread."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import PredefinedSplit
from sklearn.pipeline import Pipeline

from unseen.core.arrays import Array, Floats, Ints, dense_codes, even_periods, redraw
from unseen.core.design import DEFAULT_FOLDS
from unseen.loop.steps import Step
from unseen.loop.stopping import STOP_ON, needs_rows_to_stop_on, stops_on_random_rows
from unseen.models.dataset import Dataset
from unseen.models.preparing import Encode
from unseen.splitting.assign import assign
from unseen.splitting.rows import Rows

_SHARE_TO_STOP_ON = 0.1
# These hand all their rows, in order, to the estimators within them.
_ROW_KEEPERS = (
    *("Pipeline", "ColumnTransformer", "FeatureUnion", "TransformedTargetRegressor"),
    *("MultiOutputClassifier", "OneVsRestClassifier", "VotingClassifier", "VotingRegressor"),
    *("FixedThresholdClassifier",),
)


@dataclass(frozen=True)
class FitRouting:
    """What an estimator must be told of the rows that it is fitted on."""

    rows: Rows
    weight: Floats | None

    @staticmethod
    def of(data: Dataset) -> FitRouting:
        y_true, is_coded = data.y_true, data.task.is_coded
        strata = y_true.values if is_coded else None
        rows = Rows(redraw(data.draws, 1), strata, is_coded, y_true.unit, y_true.time)
        return FitRouting(rows, y_true.weight)

    def arguments(self, step: Step, estimator: Any, rows: Ints) -> dict[str, Any]:
        """Adapt `estimator`, a copy of the step, and return the keywords to fit it with."""
        estimator.set_params(**self.settings(estimator, rows))
        weight = {} if self.weight is None else {"sample_weight": self.weight[rows]}
        if isinstance(estimator, Encode):
            return weight | {"folds": partial(self.fold_of_each, rows, DEFAULT_FOLDS)}
        if step.is_last and (held_back := self._to_stop_on(estimator, rows)) is not None:
            return weight | {STOP_ON: held_back}
        prefix = ""
        while isinstance(estimator, Pipeline):
            prefix, estimator = f"{prefix}{estimator.steps[-1][0]}__", estimator.steps[-1][1]
        return {prefix + name: value for name, value in weight.items() if step.is_last}

    def settings(self, estimator: Any, rows: Ints) -> dict[str, Any]:
        """The study's folds or groups for each `cv` that lacks them, and 1 for `n_jobs`."""
        given, changed = {"": estimator, **estimator.get_params()}, dict[str, Any]()
        fold_of_each: Callable[[int], Ints] = cache(partial(self.fold_of_each, rows))
        for key, value in given.items():
            owner, _, name = key.rpartition("__")
            if name == "n_jobs" and (value is not None or not _is_sklearn(given[owner])):
                changed[key] = 1
            elif name == "cv" and _is_sklearn(given[owner]):
                path = owner.split("__") if owner else []
                above = (given["__".join(path[:depth])] for depth in range(len(path)))
                sees_all = all(type(each).__name__ in _ROW_KEEPERS for each in above)
                is_count = value is None or isinstance(value, Integral)
                if sees_all and _wants_groups(value) and (unit := self.rows.unit) is not None:
                    strata = None if self.rows.strata is None else self.rows.strata[rows]
                    changed[key] = [*value.split(rows, strata, unit[rows])]
                elif sees_all and is_count and self._are_linked(rows):
                    fold = fold_of_each(int(value or DEFAULT_FOLDS))
                    if fold.any():
                        changed[key] = PredefinedSplit(fold)
        return changed

    def fold_of_each(self, rows: Ints, count: int) -> Ints:
        """Folds that keep units, and a balanced row's repeats, together; or else periods."""
        distinct, position = np.unique(rows, return_inverse=True)
        some = self.rows.take(distinct)
        if some.time is not None and some.unit_count() > len(some) // 2:
            fold = even_periods(some.time, count)
        else:
            fold = assign(some, [1] * min(count, some.unit_count()))
        return dense_codes(fold)[0][position]

    def _to_stop_on(self, estimator: Any, rows: Ints) -> Array | None:
        """Whole units or the latest period, for an estimator that stops early."""
        at_random = stops_on_random_rows(estimator, len(rows)) and self._are_linked(rows)
        if not (at_random or needs_rows_to_stop_on(estimator)):
            return None
        share = estimator.validation_fraction if at_random else _SHARE_TO_STOP_ON
        count = max(round(1 / share if share < 1 else len(rows) / share), 2)
        if (time := self.rows.time) is None:
            fold = self.fold_of_each(rows, count)
        else:
            # A unit goes whole into the period in which it starts.
            unit = dense_codes(rows if self.rows.unit is None else self.rows.unit[rows])[0]
            starts = np.full(unit.max() + 1, time[rows].max())
            np.minimum.at(starts, unit, time[rows])
            fold = even_periods(starts[unit], count)
        return np.asarray(fold == fold.max()) if np.ptp(fold) else None

    def _are_linked(self, rows: Ints) -> bool:
        is_designed = self.rows.unit is not None or self.rows.time is not None
        return is_designed or len(dense_codes(rows)[1]) < len(rows)


def _wants_groups(cv: Any) -> bool:
    is_splitter = hasattr(cv, "split") and hasattr(cv, "get_metadata_routing")
    return is_splitter and bool(cv.get_metadata_routing().consumes("split", ["groups"]))


def _is_sklearn(estimator: Any) -> bool:
    return type(estimator).__module__.startswith("sklearn.")
