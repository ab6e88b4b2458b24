"""Know a selection that was only run again after an upgrade, so that it costs no look."""

from typing import Any

from unseen.core.results import BASELINE, ENSEMBLE, Selection
from unseen.loop.signature import signature
from unseen.search.comparison import SearchResult
from unseen.store.base import ESTIMATOR, Store
from unseen.store.models import load_model

# What scikit-learn makes the default of a parameter that it retires, or leaves to itself.
_PLACEHOLDERS = ("deprecated", "warn", "auto")
_DEFAULT_IN_FORMAT_1 = {BASELINE, "linear", "tree", "forest", "boosting"}


def is_rerun(
    store: Store, earlier: Selection, later: Selection, searched: SearchResult, trust: bool
) -> bool:
    """Whether the same was asked for, and only the versions differ."""
    if earlier.versions == later.versions or _request(earlier, searched) != _request(
        later, searched
    ):
        return False
    if earlier.best.source == later.best.source == "built-in":
        return True
    # Of a user's own estimators, only the winner is stored and so can be known again.
    now = searched.fitted.get(earlier.winner)
    if now is None or (later.best.source != "built-in" and later.best.name != now.name):
        return False
    return now.source == "built-in" or _has_same_settings(
        load_model(store.read(ESTIMATOR) or b"", trust)[-1], now.steps[-1]
    )


def _request(selection: Selection, searched: SearchResult) -> object:
    """A built-in model's own settings are ours to change, and `seconds` tries what it can."""
    names = {each.name for each in selection.candidates if each.source == "built-in"}
    is_default = names == _DEFAULT_IN_FORMAT_1 or names >= {ENSEMBLE, "linear", "tree"}
    is_timed = selection.asked.seconds is not None
    candidates = {
        (each.name, each.source)
        if is_timed or each.name in searched.with_usual_settings
        else (each.id, each.source, repr(each.params))
        for each in selection.candidates
        if each.source != "built-in" or selection.asked.model or not is_default
    }
    # Left to us, the metric is ours to change too.
    metric = selection.metric if selection.asked.has_own_metric else None
    return selection.asked, metric, candidates


def _has_same_settings(stored: Any, now: Any) -> bool:
    if hasattr(now, "get_params") and not isinstance(now, type):
        settings = now.get_params(deep=False).items()
        return type(stored) is type(now) and all(
            _has_same_settings(getattr(stored, name, None), value) for name, value in settings
        )
    if isinstance(now, list | tuple) and isinstance(stored, list | tuple):
        return len(stored) == len(now) and all(map(_has_same_settings, stored, now, strict=True))
    return (isinstance(now, str) and now in _PLACEHOLDERS) or signature(stored) == signature(now)
