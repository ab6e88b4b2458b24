"""The checks alone: on a table, or on a split that was made elsewhere. Nothing is written."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import polars as pl

from unseen.checks.found import Checklist, Found
from unseen.checks.names import names_a_being, words
from unseen.core.design import TEST
from unseen.core.errors import UnseenError, counted, listed
from unseen.core.finding import Finding
from unseen.core.manifest import Manifest
from unseen.core.roles import AN_ID, ID_KINDS
from unseen.core.schema import Reading
from unseen.report.audit import Audit
from unseen.report.view import View
from unseen.store.base import MANIFEST
from unseen.store.memory import MemoryStore
from unseen.study.split.dividing import Division, Plan
from unseen.study.split.options import SplitOptions, as_list, given_options
from unseen.study.split.stage import planned_split
from unseen.study.study import load
from unseen.study.verbs import table_with_roles, with_roles_of_folders
from unseen.tables.cells import as_labels, folded, holds_sentences
from unseen.tables.images.paths import image_column, image_files
from unseen.tables.reading import is_path, read_table
from unseen.tables.table import Table, column_names, match_name, stacked

_MOST_LABELS = 20
_AROUND_A_LABEL = r"""^[\s'"]+|[\s'".,;]+$"""


def audit(
    data: Any = None,
    target: Any = None,
    *,
    train: Any = None,
    test: Any = None,
    validation: Any = None,
    **options: Unpack[SplitOptions],
) -> Audit:
    """Check a table or a study; or a split that was made elsewhere, given as its parts."""
    given = given_options(target, options)
    parts = {"train": train, "validation": validation, "test": test}
    parts = {name: part for name, part in parts.items() if part is not None}
    if (data is None) == (not parts) or (parts and not parts.keys() >= {"train", "test"}):
        raise UnseenError("usage", "give a table or a study to audit, or --train and --test.")
    if is_path(data) and (Path(data).expanduser() / MANIFEST).is_file():
        if any(given.values()):
            raise UnseenError("bad-option", "a study has its roles already. Leave the options out.")
        return load(data).audit()
    if parts:
        return Audit(View(_audit_parts(parts, given), (), None, False))
    manifest = planned_split(*table_with_roles(data, given), MemoryStore(), is_audit=True)[0]
    return Audit(View(manifest, (), None, False))


def _audit_parts(parts: dict[str, Any], given: dict[str, Any]) -> Manifest:
    hints = [name for name in as_list(given.get("target")) if isinstance(name, str)]
    tables = {
        name: _with_whole_paths(read_table(part, hints, Reading.of(given)))
        for name, part in parts.items()
    }
    for table in tables.values():
        if not len(table):
            raise UnseenError("empty-table", f"{table.name} has no rows. Give a part with some.")
    first = tables["train"]
    given = with_roles_of_folders(first, given)
    targets = [first.find(name) for name in as_list(given.get("target"))]
    frames = {name: _like(table, first, targets) for name, table in tables.items()}
    checklist = Checklist()
    for name in targets:
        respelled = checklist.run("label-spelling", partial(_respell, frames, name))
        checklist.add(*(each.finding() for each in respelled or ()))
        checklist.report("label-spelling", partial(_strange_labels, frames, name))
    part = column_names([*first.cells.columns, "part"])[-1]
    marked = (frame.with_columns(pl.lit(name).alias(part)) for name, frame in frames.items())
    cells = stacked([*marked])
    table = Table(" and ".join(each.name for each in tables.values()), cells, first.format)
    given = given | {"part": part} | ({"target": targets} if targets else {})
    manifest, plan, division = planned_split(table, given, MemoryStore(), is_audit=True)
    findings = [_counted_exactly(each, plan, division) for each in manifest.findings]
    dropped = {name: why for name, why in manifest.roles.dropped.items() if name != part}
    shared = [each.finding() for each in _shared_ids(frames, dropped)]
    return replace(
        manifest,
        data=replace(manifest.data, columns=manifest.data.columns[:-1]),
        roles=replace(manifest.roles, dropped=dropped),
        findings=(*shared, *findings, *checklist),
    )


def _with_whole_paths(table: Table) -> Table:
    """Each part's paths to images may start in another folder."""
    if (name := image_column(table, table.cells.columns)) is None:
        return table
    paths = [file and str(file.absolute()) for file in image_files(table, name)]
    return replace(table, cells=table.cells.with_columns(pl.Series(name, paths, pl.String)))


def _counted_exactly(finding: Finding, plan: Plan, division: Division) -> Finding:
    """Once some rows are known to be copies, count all that the parts have in common."""
    if (finding.code, finding.status) != ("copied-rows", "failed"):
        return finding
    if any(
        each.kind == "image" or holds_sentences(plan.table.cells[each.name][:1000])
        for each in plan.identity.compared
    ):
        # Most of its copies may be near ones.
        return finding
    truth = np.unique(plan.records.truth, axis=0, return_inverse=True)[1].ravel()
    whole = plan.identity.likeness + truth.astype(np.uint64)
    if not (
        count := int(np.isin(whole[division.parts == TEST], whole[division.parts < TEST]).sum())
    ):
        return finding
    message = f"An earlier part has {counted(count, 'test row')} too. Remove them from one."
    return replace(finding, message=message, rows=count)


def _like(table: Table, first: Table, targets: list[str]) -> pl.DataFrame:
    """A part with the training part's columns. One with no target is lent some; none is scored."""
    columns = []
    for name in first.cells.columns:
        own = match_name(name, table.cells.columns)
        if own is None and name not in targets:
            raise UnseenError(
                "no-column", f'{table.name} lacks "{name}", which the training part has. Add it.'
            )
        lent = first.cells[name].drop_nulls()
        columns.append(
            table.cells[own].alias(name) if own else lent.gather(np.arange(len(table)) % len(lent))
        )
    return pl.DataFrame(columns)


def _respell(frames: dict[str, pl.DataFrame], target: str) -> list[Found]:
    """Give the other parts' labels the training part's spelling, where they plainly agree."""
    found: list[Found] = []
    if frames["train"][target].dtype != pl.String:
        return found
    known = as_labels(frames["train"][target].unique()).drop_nulls()
    by_bare = dict(zip(_bare(known), known, strict=True))
    for part, frame in frames.items():
        written = frame[target].cast(pl.String).unique().drop_nulls().sort()
        labels = as_labels(written)
        is_odd = ~folded(labels).is_in(folded(known).implode()) & _bare(labels).is_in([*by_bare])
        if len(odd := written.filter(is_odd.fill_null(False))):
            meant = [by_bare[bare] for bare in _bare(odd)]
            frames[part] = frame.with_columns(frame[target].cast(pl.String).replace(odd, meant))
            theirs, ours = listed(odd.str.strip_chars(), 3), listed(meant, 3)
            evidence = f"The {part} part has {theirs} where training has {ours}"
            rows = int(frame[target].cast(pl.String).is_in(odd.implode()).sum())
            found.append(Found("label-spelling", evidence, "Spell them alike", "", (target,), rows))
    return found


def _strange_labels(frames: dict[str, pl.DataFrame], target: str) -> Found | None:
    known, later = (folded(as_labels(frames[p][target]).drop_nulls()) for p in ("train", "test"))
    strange = later.filter(~later.is_in(known.unique().implode()))
    if known.n_unique() > min(_MOST_LABELS, len(known) / 5) or 2 * len(strange) < max(
        len(later), 1
    ):
        return None
    evidence = f"The test part has {listed(strange.unique().sort(), 3)}, which training never has"
    return Found("label-spelling", evidence, "Spell the labels alike", "", (target,), len(strange))


def _bare(labels: pl.Series) -> pl.Series:
    return folded(labels).str.replace_all(_AROUND_A_LABEL, "")


def _shared_ids(frames: dict[str, pl.DataFrame], dropped: dict[str, str]) -> Iterator[Found]:
    """Row numbers may start again in each part; the name of a person may not."""
    for name, why in dropped.items():
        if why == AN_ID or (why in ID_KINDS and names_a_being(name) and words(name) != ["id"]):
            known, later = (
                as_labels(frames[part][name]).drop_nulls() for part in ("train", "test")
            )
            if count := int(later.is_in(known.implode()).sum()):
                evidence = f'{counted(count, "test row")} have a "{name}" that is in training too'
                yield Found("entity", evidence, "Keep each in one part", "", (name,), count)
