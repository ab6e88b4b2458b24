"""Check a stored model's trees, whose indices the libraries follow without looking at them."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn import ensemble

from unseen.core.arrays import Array
from unseen.core.errors import UnseenError
from unseen.core.sklearn_private import Tree, TreePredictor, boosted_trees

_LEAF = -1
_BOOSTED = (ensemble.GradientBoostingClassifier, ensemble.GradientBoostingRegressor)
_BINNED = (ensemble.HistGradientBoostingClassifier, ensemble.HistGradientBoostingRegressor)
_HEADER = re.compile(
    r"tree\nversion=v4\nnum_class=([1-9]\d{0,4})\nnum_tree_per_iteration=\1\nlabel_index=0\n"
    r"max_feature_idx=(\d+)\nobjective=(regression|binary sigmoid:1|multiclass num_class:\1)\n"
    r"feature_names=[\w ]+\nfeature_infos=[-+.:\w\[\] ]+\n",
    re.ASCII,
)
_NUMBERS = re.compile(r"(?:-?(?:\d[-+.e\d]*+|inf)(?: (?=.)|$))*+", re.ASCII)
_INDICES = "split_feature", "left_child", "right_child", "decision_type"
_OF_SPLITS = *_INDICES, "threshold", "split_gain", "internal_value", "internal_count"
_OF_LEAVES = "leaf_value", "leaf_count"


def damaged() -> UnseenError:
    return UnseenError(
        "damaged-study",
        "a tree of the stored model points outside itself. Restore the study, or run select again.",
    )


def checked_lightgbm_text(text: str) -> str:
    """Only what plain trees on numbers need, since LightGBM's parser trusts what it is given."""
    head, *trees = text.partition("end of trees")[0].split("\nTree=")
    header = _HEADER.match(head)
    try:
        if not header or (header[1] != "1") != header[3].startswith("multiclass"):
            raise ValueError
        if not trees or len(trees) % int(header[1]):
            raise ValueError
        width = int(header[2]) + 1
        checked = (f"Tree={at}\n{_checked_tree(each, width)}" for at, each in enumerate(trees))
        return "\n".join([header[0], *checked, "end of trees\n"])
    except (ValueError, KeyError, OverflowError) as error:
        raise damaged() from error


def _checked_tree(text: str, width: int) -> str:
    fields = dict(line.split("=") for line in text.splitlines()[1:] if line)
    leaves = int(fields["num_leaves"])
    counts = dict.fromkeys(_OF_SPLITS, leaves - 1) | dict.fromkeys(_OF_LEAVES, leaves)
    for name, count in counts.items():
        if not _NUMBERS.fullmatch(fields[name]) or len(fields[name].split()) != count:
            raise ValueError(name)
    feature, left, right, kind = np.array([fields[n].split() for n in _INDICES], np.int32)
    # Leaf k is written as -k - 1. Here the leaves follow the splits.
    children = np.stack([left, right])
    is_placed = children.max(initial=-1) < leaves - 1
    left, right = np.where(children < 0, leaves - 2 - children, children)
    is_split, is_categorical = np.arange(2 * leaves - 1) < leaves - 1, (kind & 1).any()
    if is_categorical or not (
        is_placed and _leads_to_leaves(is_split, left, right, feature, width)
    ):
        raise ValueError
    lines = [f"num_leaves={leaves}", "num_cat=0", *(f"{name}={fields[name]}" for name in counts)]
    return "\n".join([*lines, "", ""])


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
