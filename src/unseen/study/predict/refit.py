"""Keep the model that was fitted on every row from being scored on the test rows."""

import contextlib

import numpy as np

from unseen.core.arrays import Array, Hashes
from unseen.core.errors import UnseenError
from unseen.core.predictions import Predictions
from unseen.store.base import REFIT, Store
from unseen.store.rows import as_parquet, predictions_frame, read_frame
from unseen.tasks.base import Task

_OF_WINNER = "winner_"
_MOST_DECIMALS = 6


def remember_refit(
    store: Store, keys: Hashes, y_pred: Predictions, of_winner: Predictions, task: Task
) -> None:
    """Keep what both say of the test rows. A study that is read-only takes no look either."""
    beside = predictions_frame(keys, of_winner, task).drop("key")
    frame = predictions_frame(keys, y_pred, task).hstack(beside.rename(_OF_WINNER.__add__))
    with contextlib.suppress(UnseenError), store.locked():
        if manifest := store.manifest():
            store.commit(manifest, {REFIT: as_parquet(frame)})


def check_is_not_the_refit(
    store: Store, keys: Hashes, y_pred: Predictions, task: Task, again: str | None
) -> None:
    """An honest model may give the same labels or rounded numbers, so `again` lets those pass."""
    known, given = read_frame(store, REFIT), predictions_frame(keys, y_pred, task)
    if known is None or (both := given.join(known, "key", suffix="_refit")).is_empty():
        return
    name = "probabilities" if "probabilities_refit" in both else "prediction"
    ours, refit = both[name].to_numpy(), both[f"{name}_refit"].to_numpy()
    is_numeric = name == "probabilities" or task.is_numeric
    if is_numeric and abs(ours - refit).max() < 1e-6 * np.ptp(refit):
        raise UnseenError(
            "refit-on-test",
            "these predictions were made with --refit, which trains on the test rows. Evaluate "
            "the winner itself, without them.",
        )
    winner = both.get_column(_OF_WINNER + name, default=None)
    if not again and winner is not None and _is_rounded_from(ours, refit, winner.to_numpy()):
        raise UnseenError(
            "refit-on-test",
            "these predictions are those of --refit, which trains on the test rows. "
            "Evaluate the winner itself, without them. If another model made "
            'them, give --again "REASON".',
        )


def _is_rounded_from(given: Array, refit: Array, winner: Array) -> bool:
    """Whether they are the refit's to their last digit, and not the winner's as well."""
    decimals = (d for d in range(_MOST_DECIMALS) if np.allclose(given, given.round(d), 1e-9, 0))
    half_step = 0.5001 * 10.0 ** -next(decimals, _MOST_DECIMALS)
    return bool(abs(given - refit).max() <= half_step < abs(given - winner).max())
