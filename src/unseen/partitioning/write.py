"""Step 5: a split as the files of a study."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import IO, Any

import numpy as np
import polars as pl

from unseen.core.arrays import Ints, blocks, code_type
from unseen.core.design import PARTS
from unseen.core.manifest import Manifest
from unseen.partitioning.history import remembered
from unseen.partitioning.images import check_nothing_was_added, part_folder
from unseen.partitioning.manifest import manifest_of
from unseen.partitioning.placing import Split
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
    write_content,
)
from unseen.store.rows import as_parquet
from unseen.tables.images.folders import IMAGE, ImageFolder
from unseen.tables.table import Table

_ROWS_AT_ONCE = 1 << 17


@dataclass(frozen=True)
class Output:
    """What a split writes and removes. The parts are only named here, as a code for each row."""

    manifest: Manifest
    changes: dict[str, Content | None]
    parts: Ints


def output_of(split: Split, store: Store) -> Output:
    manifest, plan, records = manifest_of(split, store), split.plan, split.records
    changes: dict[str, Content | None] = {}
    if earlier := store.manifest():
        changes |= dict.fromkeys(part_file(part, earlier) for part in PART_STEMS)
        changes |= dict.fromkeys([IMAGES] if earlier.data.image else [])
        if earlier.data.format.folders:
            check_nothing_was_added(store, earlier)
            changes |= {stem: None for part, stem in PART_STEMS.items() if part != "unused"}
        if split.history and _inputs_of_selection(earlier) == _inputs_of_selection(manifest):
            manifest = replace(manifest, selection=earlier.selection, evaluation=earlier.evaluation)
        else:
            changes |= dict.fromkeys((*SELECTION_FILES, REPORT))
    changes[ROWS] = as_parquet(_rows(split))
    if plan.table.pictures:
        changes[IMAGES] = as_parquet(plan.table.pictures.rows)
    memory = remembered(split.history, records.keys, split.homes, split.outcome, records.groups)
    changes[MEMORY] = None if memory is None else as_parquet(memory)
    return Output(manifest, changes, split.parts)


def _inputs_of_selection(manifest: Manifest) -> Sequence[object]:
    """All that a selection depends on."""
    data = manifest.data
    return (
        data.fingerprint,
        data.image,
        manifest.task,
        replace(manifest.roles, revealing=()),
        manifest.design,
        manifest.parts,
    )


def part_files(table: Table, manifest: Manifest, parts: Ints) -> dict[str, Content]:
    files: dict[str, Content] = {}
    # Training comes last, by when the keys have been written and let go.
    for part in reversed(PART_STEMS):
        code = PARTS.index(part.removesuffix("_inputs"))
        without = manifest.roles.withheld if part == "test_inputs" else ()
        if code not in parts or len(without) == table.cells.width:
            continue
        if isinstance(table, ImageFolder):
            files |= part_folder(table, np.flatnonzero(parts == code), part, manifest)
        else:
            files[part_file(part, manifest)] = partial(_write_part, table, parts, code, without)
    return files


def _write_part(
    table: Table, parts: Ints, code: int, without: Sequence[str], file: IO[bytes]
) -> None:
    kind = code_type(len(parts))
    rows = np.concatenate(
        [(b.start + np.flatnonzero(parts[b] == code)).astype(kind) for b in blocks(len(parts))]
    )
    write_content(table.encoded(rows, without), file)


def _rows(split: Split) -> Iterator[pl.DataFrame]:
    keys, files = split.records.keys, split.plan.table.image_names
    for block in blocks(len(keys.key), _ROWS_AT_ONCE):
        outcome = pl.Series(split.outcome[block])
        columns: dict[str, Any] = {
            "row": block.start + np.arange(len(outcome), dtype=np.int64),
            "key": keys.key[block],
            "part": pl.Series(PARTS).gather(split.parts[block]),
            "unit": split.unit[block],
            "reason": outcome.replace_strict(REASONS, default=None, return_dtype=pl.String),
            "draw": keys.draw[block],
            "likeness": keys.feature_hash[block],
        }
        yield pl.DataFrame(columns | ({} if files is None else {IMAGE: files[block]}))
