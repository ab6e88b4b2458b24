"""A split as the files of a study."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from unseen.core.arrays import Ints
from unseen.core.design import PARTS, TEST, TRAIN, UNUSED, VALIDATION
from unseen.core.manifest import Manifest
from unseen.splitting.reasons import REASONS
from unseen.store.base import (
    MEMORY,
    PART_STEMS,
    REPORT,
    ROWS,
    SELECTION_FILES,
    Content,
    Store,
    part_file,
)
from unseen.store.rows import as_parquet
from unseen.study.split.dividing import Division, Plan
from unseen.study.split.history import remembered
from unseen.study.split.identity import Identity
from unseen.tables.table import Table


def commit_split(store: Store, manifest: Manifest, plan: Plan, division: Division) -> None:
    """Write the parts, and remove what they make stale."""
    changes: dict[str, Content | None] = {}
    if earlier := store.manifest():
        changes |= dict.fromkeys(part_file(part, earlier) for part in PART_STEMS)
        if plan.history and _question(earlier) == _question(manifest):
            manifest = replace(manifest, selection=earlier.selection, evaluation=earlier.evaluation)
        else:
            changes |= dict.fromkeys((*SELECTION_FILES, REPORT))
    changes[ROWS] = _rows_file(plan.identity, division)
    changes |= _part_files(plan.table, manifest, division.parts)
    memory = remembered(
        plan.history, plan.identity, division.homes, division.outcome, plan.records.groups
    )
    changes[MEMORY] = None if memory is None else as_parquet(memory)
    store.commit(manifest, changes)


def _question(manifest: Manifest) -> Sequence[object]:
    """All that a selection depends on."""
    return manifest.data.fingerprint, manifest.task, manifest.roles, manifest.design, manifest.parts


def _part_files(table: Table, manifest: Manifest, parts: Ints) -> dict[str, Iterable[bytes]]:
    files: dict[str, Iterable[bytes]] = {}
    for part in (TRAIN, VALIDATION, TEST, UNUSED):
        rows = np.flatnonzero(parts == part)
        if len(rows):
            files[part_file(PARTS[part], manifest)] = table.encoded(rows)
        if part == TEST and len(manifest.roles.withheld) < table.cells.width:
            files[part_file("test_inputs", manifest)] = table.encoded(rows, manifest.roles.withheld)
    return files


def _rows_file(identity: Identity, division: Division) -> Content:
    columns = {
        "key": identity.key,
        "part": division.parts,
        "unit": division.unit,
        "reason": division.outcome,
        "draw": division.draw,
        "likeness": identity.likeness,
    }
    # Lazily, so that the words for parts and reasons never stand in memory for every row.
    rows = pl.LazyFrame(columns).with_row_index("row")
    return as_parquet(
        rows.with_columns(
            pl.col("row").cast(pl.Int64),
            part=pl.col("part").replace_strict(dict(enumerate(PARTS)), return_dtype=pl.String),
            reason=pl.col("reason").replace_strict(REASONS, default=None, return_dtype=pl.String),
        )
    )
