"""Models trained elsewhere, which enter a selection by their predictions."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from unseen.external.aligning import aligned, labelled_predictions, model_name
from unseen.external.reading import read_predictions
from unseen.partitioning.stored import Loaded
from unseen.splitting.folds import Fold
from unseen.store.journal import Outcome


def entered_by_name(predictions: Any, taken: set[str]) -> dict[str, Any]:
    if isinstance(predictions, Mapping):
        pairs = list(predictions.items())
    else:
        several = isinstance(predictions, list | tuple) and all(
            isinstance(p, Path) for p in predictions
        )
        each = [] if predictions is None else predictions if several else [predictions]
        pairs = [(model_name(given), given) for given in each]
    named: dict[str, Any] = {}
    for name, given in pairs:
        # A model's settings are numbered after it, as in tree-2.
        is_taken = {name, re.sub(r"-\d+$", "", str(name))} & taken or name in named
        named[f"{name} ({len(named) + 1})" if is_taken else str(name)] = given
    return named


def entered_outcomes(
    given: Any, loaded: Loaded, folds: Sequence[Fold], on_validation: bool
) -> list[Outcome]:
    """Predictions for the validation part, or out-of-fold ones for the training part."""
    roles, part = loaded.manifest.roles, "validation" if on_validation else "train"
    table, index = labelled_predictions(given, roles.target)
    rows, needed = loaded.positions(part), np.sort(np.concatenate([held for _, held in folds]))
    # A walk forward never scores its first period, so predictions for it are optional.
    rows = needed if len(table) == len(needed) else rows
    cells = aligned(table, index, loaded, part, rows)[rows.searchsorted(needed)]
    y_pred = read_predictions(cells, loaded.dataset.task, loaded.labels_are_text)
    return [Outcome(y_pred.take(needed.searchsorted(held_out))) for _, held_out in folds]
