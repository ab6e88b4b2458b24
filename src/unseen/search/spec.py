"""What a selection was asked to do."""

import contextlib
import math
from dataclasses import dataclass
from typing import Any

from joblib import cpu_count

from unseen.core.errors import UnseenError, whole_number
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
    def checked(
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

    def spelled(self) -> dict[str, Any]:
        """The options that can change the result, as far as a command line can say them.

        A metric that is a function is None.
        """
        models = self.model if isinstance(self.model, list | tuple) else [self.model]
        options = vars(self) | {"model": [each for each in models if isinstance(each, str)]}
        del options["jobs"]
        own = {"metric": None} if callable(self.metric) else {}
        return own | {
            k: v for k, v in options.items() if v and isinstance(v, str | int | float | list)
        }


def _seconds(given: Any) -> float:
    with contextlib.suppress(TypeError, ValueError):
        if 0 < float(given) < math.inf:
            return float(given)
    raise UnseenError("bad-option", f"--seconds cannot be {given!r}. Give a number above 0.")
