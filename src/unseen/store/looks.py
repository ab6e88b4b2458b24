"""The predictions that earlier looks scored."""

from unseen.core.arrays import Hashes, lookup
from unseen.core.predictions import Predictions
from unseen.store import ledger
from unseen.store.base import Store
from unseen.store.rows import predictions_in, read_frame


def predictions_by_look(store: Store, model: str, keys: Hashes) -> dict[int, Predictions]:
    """Of each look that scored this model on all these rows, the latest first."""
    found = {}
    for look in reversed(ledger.looks(store)):
        file = ledger.files_of(look.number)[0]
        if look.model == model and (y_pred := stored_predictions(store, file, keys)):
            found[look.number] = y_pred
    return found


def stored_predictions(store: Store, file: str, keys: Hashes) -> Predictions | None:
    """None unless the file has some for all these rows."""
    frame = read_frame(store, file, lambda scan: scan.sort("key"))
    if frame is None or ((rows := lookup(frame["key"].to_numpy(), keys)) < 0).any():
        return None
    return predictions_in(frame).take(rows)
