"""A split as the files of a study."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from unseen.core.arrays import Ints
from unseen.core.design import PARTS
from unseen.core.manifest import Manifest
from unseen.splitting.reasons import REASONS
from unseen.store.base import (
    IMAGES,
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
from unseen.study.split.images import check_nothing_was_added, part_folder
from unseen.tables.images.folders import IMAGE, ImageFolder
from unseen.tables.table import Table


def commit_split(store: Store, manifest: Manifest, plan: Plan, division: Division) -> None:
    """Write the parts, and remove what they make stale."""
    changes: dict[str, Content | None] = {}
    if earlier := store.manifest():
        changes |= dict.fromkeys(part_file(part, earlier) for part in PART_STEMS)
        changes |= dict.fromkeys([IMAGES] if earlier.data.image else [])
        if earlier.data.format.folders:
            check_nothing_was_added(store, earlier)
            changes |= {stem: None for part, stem in PART_STEMS.items() if part != "unused"}
        if plan.history and _question(earlier) == _question(manifest):
            manifest = replace(manifest, selection=earlier.selection, evaluation=earlier.evaluation)
        else:
            changes |= dict.fromkeys((*SELECTION_FILES, REPORT))
    changes[ROWS] = _rows_file(plan, division)
    changes |= _part_files(plan.table, manifest, division.parts)
    if plan.table.pictures:
        changes[IMAGES] = as_parquet(plan.table.pictures.rows)
    memory = remembered(
        plan.history, plan.identity, division.homes, division.outcome, plan.records.groups
    )
    changes[MEMORY] = None if memory is None else as_parquet(memory)
    store.commit(manifest, changes)


def _question(manifest: Manifest) -> Sequence[object]:
    """All that a selection depends on."""
    data = manifest.data
    return (
        data.fingerprint,
        data.image,
        manifest.task,
        manifest.roles,
        manifest.design,
        manifest.parts,
    )


def _part_files(table: Table, manifest: Manifest, parts: Ints) -> dict[str, Content]:
    files: dict[str, Content] = {}
    withheld = manifest.roles.withheld
    for part in PART_STEMS:
        rows = np.flatnonzero(parts == PARTS.index(part.removesuffix("_inputs")))
        without = withheld if part == "test_inputs" else ()
        if not len(rows) or len(without) == table.cells.width:
            continue
        if isinstance(table, ImageFolder):
            files |= part_folder(table, rows, part, manifest)
        else:
            files[part_file(part, manifest)] = table.encoded(rows, without)
    return files


def _rows_file(plan: Plan, division: Division) -> Content:
    identity = plan.identity
    columns: dict[str, Any] = {
        "key": identity.key,
        "part": division.parts,
        "unit": division.unit,
        "reason": division.outcome,
        "draw": division.draw,
        "likeness": identity.likeness,
    }
    if plan.table.pictures:
        columns[IMAGE] = plan.table.image_names
    # Lazily, so that the words for parts and reasons never stand in memory for every row.
    rows = pl.LazyFrame(columns).with_row_index("row")
    return as_parquet(
        rows.with_columns(
            pl.col("row").cast(pl.Int64),
            part=pl.col("part").replace_strict(dict(enumerate(PARTS)), return_dtype=pl.String),
            reason=pl.col("reason").replace_strict(REASONS, default=None, return_dtype=pl.String),
        )
    )
