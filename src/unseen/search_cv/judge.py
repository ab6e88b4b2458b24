"""Score a fit as GridSearchCV does, and record it in the form that GridSearchCV gathers."""

import time
import traceback
import warnings
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any

from sklearn import get_config

from unseen.core.arrays import Ints
from unseen.core.sklearn_private import (
    MultimetricScorer,
    PassthroughScorer,
    Scorer,
    check_method_params,
    score,
    scorers_in,
)
from unseen.loop.inputs import Inputs, Side, row_count
from unseen.loop.steps import Step, steps_of
from unseen.search_cv.quick_scores import quick_score


@dataclass(frozen=True)
class GridJudge:
    """`fitting` and `scoring` are the caller's keywords; those with a value a row are cut."""

    rows: range
    scorer: Any
    fitting: dict[str, Any]
    scoring: dict[str, Any]
    error_score: Any

    @staticmethod
    def of(X: Any, scorer: Any, fitting: Any, scoring: Any, error_score: Any) -> GridJudge:
        return GridJudge(range(row_count(X)), scorer, dict(fitting), dict(scoring), error_score)

    def can_share(self, estimators: Sequence[Any]) -> bool:
        """Whether the scorers ask only for predictions, and each keyword is for one known step."""
        is_multimetric = isinstance(self.scorer, MultimetricScorer)
        scorers = scorers_in(self.scorer).values() if is_multimetric else [self.scorer]
        if not all(type(each) in (Scorer, PassthroughScorer) for each in scorers):
            return False
        if not (self.fitting or self.scoring):
            return True
        # A pipeline transforms X_val on its way to the last step.
        is_routed = get_config()["enable_metadata_routing"]
        is_routed |= any(name.endswith("X_val") for name in self.fitting)
        for steps in map(steps_of, estimators):
            paths = tuple(step.path for step in steps)
            if (is_routed and any(paths)) or not all(n.startswith(paths) for n in self.fitting):
                return False
        return True

    def arguments(self, step: Step, estimator: Any, rows: Ints) -> dict[str, Any]:
        own = {
            name.removeprefix(step.path): value
            for name, value in self.fitting.items()
            if name.startswith(step.path)
        }
        return self._cut(own, rows)

    def judged(self, model: Any, inputs: Inputs, seconds: float) -> dict[str, Any]:
        start = time.perf_counter()
        record = {"fit_error": None, "test_scores": self._scores(model, inputs.held_out)}
        record |= {"fit_time": seconds, "score_time": time.perf_counter() - start}
        if inputs.training:
            record["train_scores"] = self._scores(model, inputs.training)
        return record

    def failed(self, error: Exception, seconds: float) -> dict[str, Any]:
        if self.error_score == "raise":
            raise error
        return {
            "fit_error": "".join(traceback.format_exception(error)),
            "test_scores": self.error_scores(),
            "fit_time": seconds,
            "score_time": 0.0,
        }

    def error_scores(self) -> Any:
        if isinstance(self.scorer, MultimetricScorer):
            return dict.fromkeys(scorers_in(self.scorer), self.error_score)
        return self.error_score

    def _scores(self, model: Any, side: Side) -> Any:
        if not self.scoring and (quick := quick_score(self.scorer, model, side)) is not None:
            return quick
        try:
            X = side.X
        except Exception:
            if self.error_score == "raise":
                raise
            warnings.warn(f"Scoring failed. Details:\n{traceback.format_exc()}", stacklevel=2)
            return self.error_scores()
        arguments = self._cut(self.scoring, side.rows)
        return score(model, X, copy(side.y), self.scorer, arguments, self.error_score)

    def _cut(self, keywords: dict[str, Any], rows: Ints) -> dict[str, Any]:
        return check_method_params(self.rows, params=keywords, indices=rows) if keywords else {}
