"""What a selection was asked to do."""

import contextlib
import math
from dataclasses import dataclass
from typing import Any

from joblib import cpu_count

from unseen.core.errors import UnseenError, whole_number
from unseen.core.results import SearchOptions
from unseen.core.rules import Rule
from unseen.scoring.thresholds import Threshold, checked_threshold


@dataclass(frozen=True)
class SearchSpec:
    """The options of `select`, under their own names."""

    model: Any = None
    metric: Any = None
    jobs: int = 1
    trials: int | None = None
    seconds: float | None = None
    nested: bool = False
    threshold: Threshold | None = None

    @staticmethod
    def parse(
        model: Any = None,
        metric: Any = None,
        jobs: Any = None,
        trials: Any = None,
        seconds: Any = None,
        nested: bool = False,
        threshold: Any = None,
    ) -> SearchSpec:
        cores = int(cpu_count())
        return SearchSpec(
            model,
            metric,
            cores if jobs in (None, -1) else min(whole_number("--jobs", jobs, 1), cores),
            None if trials is None else whole_number("--trials", trials, 1),
            None if seconds is None else _seconds(seconds),
            bool(nested),
            checked_threshold(threshold),
        )

    @property
    def has_budget(self) -> bool:
        return bool(self.trials or self.seconds)

    @property
    def options(self) -> SearchOptions:
        models = self.model if isinstance(self.model, list | tuple) else [self.model]
        return SearchOptions(
            tuple(each for each in models if isinstance(each, str)),
            None if callable(self.metric) else self.metric,
            self.trials,
            self.seconds,
            self.nested,
            self.threshold.text if isinstance(self.threshold, Rule) else self.threshold,
            callable(self.metric),
        )


def _seconds(given: Any) -> float:
    with contextlib.suppress(TypeError, ValueError):
        if 0 < float(given) < math.inf:
            return float(given)
    raise UnseenError("bad-option", f"--seconds cannot be {given!r}. Give a number above 0.")
