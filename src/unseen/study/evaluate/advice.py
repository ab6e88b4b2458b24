"""What the user should know about a test score."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

import numpy as np

from unseen.core.arrays import Hashes
from unseen.core.errors import counted
from unseen.core.estimate import Estimate, figure
from unseen.core.finding import Finding
from unseen.scoring.metrics import Metric

# For 80% power at 5%, (1.96 + 0.84)² / 1.96² times the rows that would just show the lead.
_FOR_POWER = 2


def against_baseline(
    metric: Metric, leads: Mapping[str, Estimate], groups: int | None
) -> Iterator[Finding]:
    """`leads` are the model's scores less the baseline's; `groups` counts the test set's."""
    lead = leads[metric.name]
    # These rise and fall with the squared error, in whose difference a freak row cancels.
    if lead.value is None or (metric.name in ("r2", "rmse") and (leads["mse"].high or 0) < 0):
        return
    sign = 1 if metric.higher_is_better else -1
    gain, ends = sign * lead.value, [sign * end for end in (lead.low, lead.high) if end is not None]
    if ends and min(ends) > 0:
        return

    def size(growth: float) -> str:
        rows = counted(_round_up(lead.n * growth), "test row")
        return f"{counted(_round_up(groups * growth), 'group')} ({rows})" if groups else rows

    if not ends:
        advice = "That takes at least two test rows or groups, and usually dozens."
    elif gain > 0:
        growth = _FOR_POWER * (1 - min(ends) / gain) ** 2
        advice = f"A lead of {figure(gain)} would take about {size(growth)} to show."
    elif max(ends) > 0:
        advice = f"It could lead by {figure(max(ends))}; about {size(4)} would halve that margin."
    else:
        advice = ""
    if gain > 0:
        message = f"The test set is too small to tell the model from the baseline. {advice}"
        yield Finding("close-to-baseline", "failed", "note", message, rows=lead.n)
    else:
        warning = f" The test set is too small to be sure. {advice}" if advice else ""
        message = f"The model does no better than the baseline: try other features.{warning}"
        yield Finding("no-better-than-baseline", "failed", "warning", message)


def unreliable(metric: Metric, score: Estimate) -> Iterator[Finding]:
    if not score.is_reliable:
        message = f"For {metric.name}, {score.notes[0]}."
        yield Finding("unreliable-interval", "failed", "note", message)


def reused_since(
    earlier: Sequence[Sequence[Hashes]], test: Hashes, known: Hashes
) -> Iterator[Finding]:
    """`earlier` holds the rows that each earlier look scored, and those that it was fitted on."""
    if not earlier:
        return
    tested, fitted_on = map(np.concatenate, zip(*earlier, strict=True))
    again, learned = int(np.isin(test, tested).sum()), int(np.isin(test, fitted_on).sum())
    seen = int(np.isin(test, np.concatenate([tested, fitted_on])).sum())
    message = f"Of the {counted(len(test), 'test row')}, earlier looks scored {again:,}"
    message += f" and trained on {learned:,}" if learned else ""
    if moved := int(np.isin(known, tested).sum()):
        message += f"; {moved:,} that they scored now serve for training"
    message += ". What you learned then may flatter this score."
    if again or learned or moved:
        severity: Literal["warning", "note"] = "warning" if learned else "note"
        yield Finding("rows-seen-before", "failed", severity, message, rows=seen)


def _round_up(count: float) -> int:
    """To two digits."""
    step = 10 ** max(int(math.log10(max(count, 1))) - 1, 0)
    return int(math.ceil(count / step) * step)
