"""All that unseen takes from scikit-learn's private parts, which any release may change.

Each name is looked up when it is first imported from here. So one that has gone stops only what
needs it, with one error, and never a split.
"""

from functools import reduce
from importlib import import_module
from typing import Any

from unseen.core.errors import UnseenError

# The last release in which the tests found every name.
KNOWN_RELEASE = "1.10"
NAMES = {
    "safe_indexing": "utils:_safe_indexing",
    # SearchCV gathers its results as GridSearchCV does.
    "fit_context": "base:_fit_context",
    "check_method_params": "utils.validation:_check_method_params",
    "score": "model_selection._validation:_score",
    "insert_error_scores": "model_selection._validation:_insert_error_scores",
    "report_fit_failures": "model_selection._validation:_warn_or_raise_about_fit_failures",
    "get_scorers": "model_selection:GridSearchCV._get_scorers",
    "get_routed_params": "model_selection:GridSearchCV._get_routed_params_for_fit",
    "format_results": "model_selection:GridSearchCV._format_results",
    "check_refit_for_multimetric": "model_selection:GridSearchCV._check_refit_for_multimetric",
    "select_best_index": "model_selection:GridSearchCV._select_best_index",
    "Scorer": "metrics._scorer:_Scorer",
    "MultimetricScorer": "metrics._scorer:_MultimetricScorer",
    "PassthroughScorer": "metrics._scorer:_PassthroughScorer",
    # A stored model's trees are checked before they are used.
    "Tree": "tree._tree:Tree",
    "TreePredictor": "ensemble._hist_gradient_boosting.predictor:TreePredictor",
}
_SEARCH_HOOKS = ("_run_search", "_format_results", "_check_input_parameters")


def __getattr__(name: str) -> Any:
    if name not in NAMES:
        raise AttributeError(name)
    module, _, path = NAMES[name].partition(":")
    try:
        return reduce(getattr, path.split("."), import_module(f"sklearn.{module}"))
    except (ImportError, AttributeError) as error:
        raise _lacks(path) from error


def _lacks(name: str) -> UnseenError:
    return UnseenError(
        "unsupported-scikit-learn",
        f"scikit-learn {import_module('sklearn').__version__} has no {name}, which unseen needs "
        f'here. Upgrade unseen, or pip install "scikit-learn=={KNOWN_RELEASE}.*".',
    )


def _attribute(owner: Any, name: str) -> Any:
    if not hasattr(owner, name):
        raise _lacks(name)
    return getattr(owner, name)


def scorers_in(multimetric_scorer: Any) -> dict[str, Any]:
    scorers: dict[str, Any] = _attribute(multimetric_scorer, "_scorers")
    return scorers


def scorer_parts(scorer: Any) -> tuple[Any, int, Any, dict[str, Any]]:
    """What `make_scorer` was given: the function, its sign, the response method and keywords."""
    names = ("_score_func", "_sign", "_response_method", "_kwargs")
    function, sign, response_method, keywords = (_attribute(scorer, name) for name in names)
    return function, sign, response_method, keywords


def has_callbacks(estimator: Any) -> bool:
    return hasattr(estimator, "_skl_callbacks")


def overrides_search(subclass: type, base: type) -> bool:
    return any(getattr(subclass, hook) is not _attribute(base, hook) for hook in _SEARCH_HOOKS)


def is_brute_force(neighbors: Any) -> bool:
    return bool(_attribute(neighbors, "_fit_method") == "brute")


def as_tree_search(neighbors: Any) -> Any:
    """Only with a tree does `predict` always go through `kneighbors`."""
    neighbors._fit_method = "kd_tree"
    return neighbors


def fitted_targets(neighbors: Any) -> Any:
    return _attribute(neighbors, "_y")


def boosted_trees(histogram_boosting: Any) -> list[Any]:
    return [tree for stage in getattr(histogram_boosting, "_predictors", ()) for tree in stage]
