"""Check a stored model's trees, whose indices scikit-learn follows without looking at them."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn import ensemble

from unseen.core.arrays import Array
from unseen.core.sklearn_private import Tree, TreePredictor, boosted_trees

_LEAF = -1
_BOOSTED = (ensemble.GradientBoostingClassifier, ensemble.GradientBoostingRegressor)
_BINNED = (ensemble.HistGradientBoostingClassifier, ensemble.HistGradientBoostingRegressor)


def has_sound_trees(objects: Iterable[Any]) -> bool:
    """Whether every tree among a model's objects leads each row to a leaf, by real columns."""
    for each in objects:
        # The estimator checks the width of the rows, and its trees rely on that.
        width = getattr(each, "__dict__", {}).get("n_features_in_", 0)
        if not all(_is_sound(tree, width) for tree in _trees_of(each)):
            return False
    return True


def _trees_of(estimator: Any) -> Iterable[Any]:
    learned = getattr(estimator, "__dict__", {})
    if isinstance(estimator, _BINNED):
        return boosted_trees(estimator)
    if isinstance(estimator, _BOOSTED):
        return (each.tree_ for each in np.ravel(learned.get("estimators_", ())))
    return [learned["tree_"]] if isinstance(learned.get("tree_"), Tree) else ()


def _is_sound(tree: Any, width: int) -> bool:
    if isinstance(tree, TreePredictor):
        nodes = tree.nodes
        bitsets = nodes["bitset_idx"][nodes["is_categorical"] != 0]
        links = nodes["is_leaf"] == 0, nodes["left"], nodes["right"], nodes["feature_idx"]
        return _leads_to_leaves(*links, width) and _are_below(
            bitsets, len(tree.raw_left_cat_bitsets)
        )
    if not (tree.node_count > 0 and tree.n_features == width):
        return False
    left = tree.children_left
    return _leads_to_leaves(left != _LEAF, left, tree.children_right, tree.feature, width)


def _leads_to_leaves(
    is_split: Array, left: Array, right: Array, feature: Array, width: int
) -> bool:
    """Children come after their parent, so no path is a loop."""
    parents = np.flatnonzero(is_split)
    children = np.stack([left[parents], right[parents]])
    is_ordered = len(is_split) > 0 and bool((children > parents).all())
    return (
        is_ordered and _are_below(children, len(is_split)) and _are_below(feature[parents], width)
    )


def _are_below(indices: Array, count: int) -> bool:
    return bool(((indices >= 0) & (indices < count)).all())
