"""The scores of each subgroup, and which subgroups differ from the rest beyond chance."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from unseen.core.arrays import Array, Ints
from unseen.core.decision import Slicing, Subgroup
from unseen.core.estimate import Estimate
from unseen.scoring.differences import difference
from unseen.scoring.intervals import Scores
from unseen.scoring.metrics import BY_NAME, Metric

FEWEST_ROWS = 30
_SMALL = f"it rests on under {FEWEST_ROWS} rows"


def sliced(
    column: str,
    codes: Ints,
    values: Sequence[str],
    metrics: Sequence[Metric],
    ours: Scores,
    rival: Scores | None = None,
) -> Slicing:
    """`codes` are each row's position among the `values`. The first metric is the main one."""
    # A subgroup's R² says as much of its own spread as of the model.
    compared = BY_NAME["mae"] if metrics[0].name == "r2" else metrics[0]
    order, ends = np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()
    # Of two subgroups, each is the rest to the other: one comparison.
    comparisons = len(values) if len(values) > 2 else 1
    shared = next((m for m in metrics if rival and m.can_score(rival.predicted)), None)
    subgroups, jointly = [], []
    for value, rows in zip(values, np.split(order, ends[:-1]), strict=True):
        own, is_small = ours.of_rows(rows), len(rows) < FEWEST_ROWS
        scores = {each.name: _marked(own.estimate(each), is_small) for each in metrics}
        lead = difference(shared, own, rival.of_rows(rows)) if rival and shared else None
        subgroups.append(Subgroup(value, len(rows), scores, None, is_small, lead))
        jointly.append(own.among(comparisons).estimate(compared))
    weights = np.bincount(codes, ours.y_true.weight)
    sides = _sides(jointly, weights, compared)
    marked = (replace(each, differs=side) for each, side in zip(subgroups, sides, strict=True))
    return Slicing(column, compared.name, tuple(marked), shared.name if shared else None)


def _marked(score: Estimate, is_small: bool) -> Estimate:
    return replace(score, note="; ".join([*score.notes, _SMALL])) if is_small else score


def _sides(scores: Sequence[Estimate], weights: Array, metric: Metric) -> list[str | None]:
    """Each score against the weighted mean of the others, by Zou and Donner's (2008) MOVER.

    The score of the other rows pooled would not do: an AUC within a subgroup is lower than across
    subgroups wherever the column itself predicts the target.
    """
    low, value, high = np.array([(each.low, each.value, each.high) for each in scores], float).T
    is_known = np.isfinite(low)
    shares = np.where(is_known, weights, 0) * (1 - np.eye(len(scores)))
    has_rest = is_known & shares.any(axis=1)
    shares /= np.where(has_rest, shares.sum(axis=1), 1)[:, None]
    low, value, high = np.nan_to_num([low, value, high])
    lead, below, above = value - shares @ value, (value - low) ** 2, (high - value) ** 2
    is_above = has_rest & (lead > np.sqrt(below + shares**2 @ above) + 1e-12)
    is_below = has_rest & (-lead > np.sqrt(above + shares**2 @ below) + 1e-12)
    up, down = ("better", "worse") if metric.higher_is_better else ("worse", "better")
    # A score of an item may as well be a cost.
    up, down = ("higher", "lower") if metric.needs == "values" else (up, down)
    return [up if a else down if b else None for a, b in zip(is_above, is_below, strict=True)]
