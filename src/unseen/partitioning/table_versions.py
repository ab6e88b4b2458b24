"""The versions that a table has had in this process, so that editing it draws no new test set."""

import contextlib
from dataclasses import dataclass, field, replace

import numpy as np

from unseen.core.arrays import Hashes, Ints, positions_of
from unseen.core.design import UNPLACED, Design
from unseen.core.errors import UnseenError
from unseen.core.manifest import Manifest
from unseen.partitioning.copies import Copies
from unseen.partitioning.placing import Placing, Split
from unseen.partitioning.plan import Plan
from unseen.partitioning.records import Records
from unseen.splitting.growth import carry
from unseen.tables.formats.frames import FrameTable
from unseen.tables.pairing import Content, paired_rows

_MOST_VERSIONS, _MOST_BYTES = 12, 1 << 28
# Only the latest few are worth the cost of pairing rows by their values.
_PAIRED_BY_VALUES = 3
# Two tables are versions of one if they share this much of the smaller. Parts are carried over if
# they share this much of the larger; in time more, since many new rows should move the cuts.
_SAME_ROWS, _SAME_PARTS, _SAME_PERIODS = 0.6, 2 / 3, 0.95

type Subject = tuple[str, tuple[str, ...]]


@dataclass(frozen=True, eq=False)
class TableVersion:
    """`origins` are the keys of its rows in the first version. All versions share `looks`.

    `design` is None for a stored study, which neither takes parts nor passes them on.
    """

    subject: Subject
    design: object
    content: Content
    keys: Hashes
    origins: Hashes
    parts: Ints
    draws: Hashes
    is_carried: bool = False
    looks: list[tuple[Subject, Hashes]] = field(default_factory=list)
    # The version that is most like it, and for each row its position there or -1.
    earlier: tuple[TableVersion, Ints] | None = None

    @staticmethod
    def of(plan: Plan, records: Records, design: Design, is_stored: bool) -> TableVersion | None:
        """None unless the table came from Python."""
        table, roles, keys, columns = plan.table, plan.roles, records.keys, plan.pairing
        if not isinstance(table, FrameTable) or plan.request.is_audit or table.pictures:
            return None
        strata = bool(roles.stratify), {*roles.stratify} - {*roles.target}
        shape = design.sizes, design.seed, design.gap, design.balance == "all", design.infer
        labels = keys.key if roles.key else _index_of(table)
        version = TableVersion(
            (keys.fingerprint, roles.target),
            None if is_stored or roles.part else (roles.holdout, strata, shape),
            Content(table.frame([c.name for c in columns]), columns, bool(roles.target), labels),
            keys.key,
            keys.key,
            records.status,
            keys.draw,
        )
        if not (found := _earlier(version)):
            return version
        earlier, rows = found
        origins = np.where(rows >= 0, earlier.origins[rows], keys.key)
        return replace(version, origins=origins, looks=earlier.looks, earlier=found)

    def carried_split(
        self, plan: Plan, records: Records, design: Design, copies: Copies
    ) -> Split | None:
        """With the earlier version's parts, if it has the same design and they still fit."""
        if not self.earlier or self.design is None or plan.request.spec.resplit:
            return None
        earlier, rows = self.earlier
        share = (rows >= 0).sum() / max(len(rows), len(earlier.keys))
        is_alike = share >= (_SAME_PERIODS if plan.roles.holdout.times else _SAME_PARTS)
        # The same table would be given the same parts anyway.
        is_needed = earlier.subject != self.subject or earlier.is_carried
        if not (earlier.design == self.design and is_alike and is_needed):
            return None
        parts = np.where(rows >= 0, earlier.parts[rows].clip(min=UNPLACED), UNPLACED)
        # With their draws, the rows keep their folds too.
        keys = replace(records.keys, draw=np.where(rows >= 0, earlier.draws[rows], self.draws))
        new = Placing(plan, replace(records, keys=keys), design, copies, records.status)
        with contextlib.suppress(UnseenError):
            split = new.split(carry(new.rows, parts[new.usable], new.links, new.weights, new.gap))
            return replace(split, carried_rows=int(((parts >= 0) & (split.homes == parts)).sum()))
        return None

    def remember(self, split: Split) -> None:
        """The latest first. It always stays, and the others while they take little memory."""
        draws, is_carried = split.records.keys.draw, bool(split.carried_rows)
        version = replace(self, parts=split.homes, draws=draws, is_carried=is_carried, earlier=None)
        others = [
            f for f in _VERSIONS if (f.subject, f.design) != (version.subject, version.design)
        ]
        sizes = np.cumsum([3 * f.content.cells.estimated_size() + 25 * len(f.keys) for f in others])
        _VERSIONS[:] = [version, *others[: sizes.searchsorted(_MOST_BYTES)]][:_MOST_VERSIONS]


_VERSIONS: list[TableVersion] = []


def subject_of(manifest: Manifest) -> Subject:
    return manifest.data.fingerprint, manifest.roles.target


def version_of(manifest: Manifest) -> TableVersion | None:
    return next((each for each in _VERSIONS if each.subject == subject_of(manifest)), None)


def _index_of(table: FrameTable) -> Hashes | None:
    """A pandas index stays with its row through most steps of a notebook."""
    index = getattr(table.native, "index", None)
    is_whole = getattr(getattr(index, "dtype", None), "kind", "") in ("i", "u")
    return np.array(index, np.int64).view(np.uint64) if is_whole else None


def _earlier(version: TableVersion) -> tuple[TableVersion, Ints] | None:
    kin = [each for each in _VERSIONS if each.content.has_target == version.content.has_target]
    for each in sorted(
        kin, key=lambda f: (f.design != version.design, f.subject != version.subject)
    ):
        if each.subject == version.subject:
            is_unmoved = np.array_equal(each.keys, version.keys)
            return each, np.arange(len(version.keys)) if is_unmoved else positions_of(
                version.keys, each.keys
            )
        rows = paired_rows(each.content, version.content, by_values=each in kin[:_PAIRED_BY_VALUES])
        if (rows >= 0).sum() >= _SAME_ROWS * min(len(rows), len(each.keys)):
            return each, rows
    return None
