"""Looks at a study's test rows that its own ledger lacks. They are told, and change no score."""

import contextlib
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import polars as pl

from unseen.core.arrays import Hashes, Mask, positions_of
from unseen.core.errors import UnseenError, counted, listed
from unseen.core.finding import Finding
from unseen.core.manifest import Manifest
from unseen.partitioning.edits import stored_content
from unseen.partitioning.table_versions import subject_of, version_of
from unseen.store import ledger
from unseen.store.base import LEDGER, ROWS, Store
from unseen.store.folder import SiblingStore
from unseen.store.rows import keys_in, read_frame
from unseen.tables.pairing import paired_rows
from unseen.tables.table import plain_name

_MOST_SIBLINGS, _MOST_CELLS_PAIRED = 50, 2_000_000


def share_look(store: Store, manifest: Manifest, test: Hashes) -> None:
    """Let the table's later versions know of a look in memory."""
    if store.path is None and (version := version_of(manifest)):
        version.looks.append((version.subject, version.origins[positions_of(test, version.keys)]))


def other_looks(store: Store, manifest: Manifest, test: Hashes) -> Iterator[Finding]:
    found = [*_in_memory(store, manifest, test), *_of_siblings(store, manifest, test)]
    if looks := [(where, was_scored) for where, was_scored in found if was_scored.any()]:
        rows = int(np.any([was_scored for _, was_scored in looks], axis=0).sum())
        places = dict.fromkeys(where for where, _ in looks)
        studies = [each for each in places if each]
        sources = ["an earlier version of this table"] * (None in places)
        sources += [listed(studies, 3)] * bool(studies)
        message = (
            f"{counted(len(looks), 'other look')}, from {' and '.join(sources)}, scored {rows:,} "
            f"of the {counted(len(test), 'test row')}. What you learned then may "
            "flatter this score."
        )
        yield Finding("other-looks", "failed", "note", message, rows=rows)


def _in_memory(store: Store, manifest: Manifest, test: Hashes) -> Iterator[tuple[str | None, Mask]]:
    if (version := version_of(manifest)) and version.looks:
        origins = version.origins[positions_of(test, version.keys)]
        for subject, scored in version.looks:
            if store.path or subject != subject_of(manifest):
                yield None, np.isin(origins, scored)


def _of_siblings(
    store: Store, manifest: Manifest, test: Hashes
) -> Iterator[tuple[str | None, Mask]]:
    for folder in _tested_beside(store.path) if store.path else ():
        # What is wrong with another study is no fault of this one.
        with contextlib.suppress(UnseenError):
            sibling = SiblingStore(folder)
            theirs = sibling.manifest()
            if theirs and _names(theirs.roles.target) == _names(manifest.roles.target):
                keys = _as_known_to(sibling, theirs, store, manifest, test)
                for look in ledger.looks(sibling):
                    yield (
                        folder.name,
                        np.isin(keys, keys_in(sibling, ledger.files_of(look.number)[0])),
                    )


def _tested_beside(path: Path) -> list[Path]:
    """The latest first."""
    own, times = path.resolve(), {}
    for file in own.parent.glob(f"*/{LEDGER}"):
        with contextlib.suppress(OSError):
            times[file.parent.resolve()] = file.stat().st_mtime
    return sorted(times.keys() - {own}, key=lambda each: (-times[each], each))[:_MOST_SIBLINGS]


def _names(names: Iterable[str]) -> set[str]:
    return {*map(plain_name, names)}


def _as_known_to(
    sibling: Store, theirs: Manifest, store: Store, ours: Manifest, test: Hashes
) -> Hashes:
    """The keys that the test rows have in the sibling, whose columns may be others; or 0."""
    sides = (sibling, theirs), (store, ours)
    has_same_keys = theirs.data.fingerprint == ours.data.fingerprint and (
        theirs.roles.key == ours.roles.key
    )
    size = max(sum(each.parts.values()) * len(each.data.columns) for _, each in sides)
    if has_same_keys or size > _MOST_CELLS_PAIRED or ours.data.image or theirs.data.image:
        # Unrelated tables share their ids.
        return test if has_same_keys or not ours.roles.key else np.zeros_like(test)
    rows = [_rows(each) for each, _ in sides]
    old, new = (
        stored_content(*side, own, np.ones(len(own), bool))
        for side, own in zip(sides, rows, strict=True)
    )
    pairs = paired_rows(old, new)
    if 2 * (pairs >= 0).sum() < min(map(len, rows)):
        return np.zeros_like(test) if ours.roles.key else test
    keys = np.append(rows[0]["key"].to_numpy(), np.uint64(0))
    return np.asarray(keys[pairs[(rows[1]["part"] == "test").to_numpy()]])


def _rows(store: Store) -> pl.DataFrame:
    rows = read_frame(store, ROWS, lambda scan: scan.select("key", "part"))
    if rows is None:
        raise UnseenError("damaged-study", f"the study lacks its {ROWS}. Restore it.")
    return rows
