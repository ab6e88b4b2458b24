"""Every look at the test set. The seal stops accidents, not a determined owner."""

from datetime import UTC, datetime

import msgspec

from unseen.core.errors import SealError, UnseenError
from unseen.core.manifest import Manifest
from unseen.core.results import Look
from unseen.store.base import LEDGER, Content, Store


def looks(store: Store) -> list[Look]:
    try:
        return msgspec.json.Decoder(Look).decode_lines(store.read(LEDGER) or b"")
    except msgspec.MsgspecError as error:
        raise UnseenError(
            "damaged-study", f"the study's {LEDGER} cannot be read ({error}). Restore it."
        ) from error


def admit(store: Store, model: str, digest: str, rows: int, again: str | None) -> tuple[Look, bool]:
    """The look for these predictions, and whether it is a new one. A second needs a reason."""
    earlier = looks(store)
    if store.read(files_of(len(earlier) + 1)[0]) is not None:
        raise UnseenError(
            "damaged-study", f"the study's {LEDGER} lacks a look that was taken. Restore it."
        )
    for look in earlier:
        if look.digest == digest:
            return look, False
    reason = again.strip() if isinstance(again, str) else None
    if earlier and not reason:
        last = earlier[-1]
        raise SealError(
            "test-set-sealed",
            f"the test set was already opened, for {last.model} on {last.at[:10]}, and these "
            "predictions differ. Compare models by their validation scores, or give "
            '--again "REASON" to record another look.',
        )
    now = datetime.now(UTC).isoformat(timespec="seconds")
    return Look(len(earlier) + 1, now, model, digest, rows, reason), True


def record(
    store: Store, manifest: Manifest, look: Look, predictions: Content, training_keys: Content
) -> None:
    """Write the look down, with the predictions that it is for, before any score is computed."""
    ledger = [store.read(LEDGER) or b"", msgspec.json.encode(look), b"\n"]
    files = dict(zip(files_of(look.number), (predictions, training_keys), strict=True))
    store.commit(manifest, {LEDGER: ledger, **files})


def files_of(number: int) -> tuple[str, str]:
    """Where a look's predictions are, and the keys of the rows that were not held back from it."""
    return f"sealed/look-{number}.parquet", f"sealed/look-{number}-training.parquet"
