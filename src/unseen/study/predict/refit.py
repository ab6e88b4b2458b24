"""Keep the model that was fitted on every row from being scored on the test rows."""

import contextlib

import numpy as np

from unseen.core.arrays import Hashes
from unseen.core.errors import UnseenError
from unseen.core.predictions import Predictions
from unseen.core.roles import Task
from unseen.store.base import REFIT, Store
from unseen.store.rows import as_parquet, predictions_frame, read_frame


def remember_refit(store: Store, keys: Hashes, said: Predictions, task: Task) -> None:
    """Keep what it says of the test rows. A study that is read-only takes no look either."""
    with contextlib.suppress(UnseenError), store.locked():
        if manifest := store.manifest():
            store.commit(manifest, {REFIT: as_parquet(predictions_frame(keys, said, task))})


def check_is_not_the_refit(store: Store, keys: Hashes, said: Predictions, task: Task) -> None:
    """Labels alone prove nothing: an honest model may give the same."""
    name = "prediction" if task.kind == "regression" else "probabilities"
    known, given = read_frame(store, REFIT), predictions_frame(keys, said, task)
    if known is None or name not in known or name not in given:
        return
    both = given.join(known, "key")
    ours, theirs = both[name].to_numpy(), both[f"{name}_right"].to_numpy()
    if len(both) and abs(ours - theirs).max() < 1e-6 * np.ptp(theirs):
        raise UnseenError(
            "refit-on-test",
            "these predictions were made with --refit, which trains on the test rows. Evaluate "
            "the winner itself, without --predictions.",
        )
