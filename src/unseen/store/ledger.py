"""Every look at the test set. The seal stops accidents, not a determined owner."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

import msgspec

from unseen.core.errors import SealError, UnseenError
from unseen.core.manifest import Manifest
from unseen.core.results import Addition, Look
from unseen.store.base import LEDGER, Changes, Store


def looks(store: Store) -> list[Look]:
    try:
        return msgspec.json.Decoder(Look).decode_lines(store.read(LEDGER) or b"")
    except msgspec.MsgspecError as error:
        raise UnseenError(
            "damaged-study", f"the study's {LEDGER} cannot be read ({error}). Restore it."
        ) from error


def admit(
    store: Store, model: str, digest: str, rows: int, again: str | None, rival: str | None = None
) -> tuple[Look, bool]:
    """The look for these predictions, and whether it is a new one. A second needs a reason.

    `rival` is the digest of other predictions, of which a look takes one.
    """
    earlier = looks(store)
    if store.read(files_of(len(earlier) + 1)[0]) is not None:
        raise UnseenError(
            "damaged-study", f"the study's {LEDGER} lacks a look that was taken. Restore it."
        )
    same = [look for look in reversed(earlier) if look.digest == digest]
    for look in sorted(same, key=lambda look: bool(rival) and look.rival_digest != rival):
        if not rival or look.rival_digest in (rival, None):
            return look, False
    reason = again.strip() if isinstance(again, str) else None
    if same and not reason:
        raise SealError(
            "test-set-sealed",
            f"this look was already compared with {same[0].rival}, and takes one rival. Compare "
            'models by their validation scores, or give --again "REASON" to record another look.',
        )
    if earlier and not reason:
        last = earlier[-1]
        raise SealError(
            "test-set-sealed",
            f"the test set was already opened, for {last.model} on {last.at[:10]}, and these "
            "predictions differ. Compare models by their validation scores, or give "
            '--again "REASON" to record another look.',
        )
    return Look(len(earlier) + 1, _now(), model, digest, rows, reason), True


def with_question(
    look: Look,
    is_new: bool,
    rival: tuple[str, str] | None,
    by: Sequence[str],
    require: Sequence[str],
) -> Look:
    """`rival` is a name and a digest. What an earlier look was not asked is marked as added."""
    takes_rival = rival is not None and look.rival is None
    asked = (
        look
        if not (rival and takes_rival)
        else replace(look, rival=rival[0], rival_digest=rival[1])
    )
    if is_new:
        return replace(asked, by=tuple(by), require=tuple(require))
    new = [Addition(_now(), "against", str(asked.rival))] * takes_rival
    new += [Addition(_now(), "by", each) for each in by if each not in look.by]
    new += [Addition(_now(), "require", each) for each in require if each not in look.require]
    known = {(each.kind, each.value) for each in look.added}
    return replace(asked, added=(*look.added, *(a for a in new if (a.kind, a.value) not in known)))


def record(store: Store, manifest: Manifest, look: Look, files: Changes) -> None:
    """Write the look down, with the predictions that it is for, before any score is computed."""
    lines = (store.read(LEDGER) or b"").splitlines(keepends=True)
    lines = [line for line in lines if line.strip()]
    lines[look.number - 1 : look.number] = [msgspec.json.encode(look) + b"\n"]
    store.commit(manifest, {LEDGER: lines, **files})


def rival_file(number: int) -> str:
    return f"sealed/look-{number}-against.parquet"


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def files_of(number: int) -> tuple[str, str]:
    """Where a look's predictions are, and the keys of the rows that were not held back from it."""
    return f"sealed/look-{number}.parquet", f"sealed/look-{number}-training.parquet"
