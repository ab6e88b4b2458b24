"""Check a split that was made elsewhere, as one table with a column that names each row's part."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from unseen.checks.found import Checklist, Found
from unseen.checks.labels import respellings, strange_labels
from unseen.checks.names import names_a_being, words
from unseen.core.design import TEST, TRAIN
from unseen.core.errors import UnseenError, counted
from unseen.core.finding import Finding
from unseen.core.manifest import Manifest
from unseen.core.roles import ID_KINDS, Exclusion
from unseen.partitioning.infer import infer
from unseen.partitioning.manifest import manifest_of
from unseen.partitioning.placing import Split
from unseen.partitioning.plan import Plan
from unseen.partitioning.read import with_roles_of_folders
from unseen.partitioning.spec import Request, as_list
from unseen.store.base import Store
from unseen.store.memory import MemoryStore
from unseen.tables.cells import as_labels, holds_sentences, present
from unseen.tables.images.paths import image_column, image_files
from unseen.tables.reading import read_table
from unseen.tables.streaming import Streamed, Streaming
from unseen.tables.table import Table, column_names, match_name, stacked


@dataclass(frozen=True)
class _Part:
    """`own` has its name for each of the training part's columns.

    One with no target is `lent` some, since none is scored. `meant` mends its labels' spelling.
    """

    name: str
    table: Table
    own: dict[str, str | None]
    lent: pl.DataFrame
    meant: dict[str, dict[str, str]] = field(default_factory=dict)

    def aligned(self, cells: pl.DataFrame, part_column: str) -> pl.DataFrame:
        columns = {}
        for name, own in self.own.items():
            lent = self.lent[name].drop_nulls() if own is None else None
            columns[name] = (
                cells[str(own)] if lent is None else lent.gather(np.arange(len(cells)) % len(lent))
            )
            if self.meant.get(name):
                columns[name] = columns[name].cast(pl.String).replace(self.meant[name])
        return pl.DataFrame(columns).with_columns(pl.lit(self.name).alias(part_column))


@dataclass(frozen=True, kw_only=True)
class _Joined(Streamed):
    origins: Sequence[tuple[_Part, int]] = field(repr=False)

    def batch(self, at: int, names: Sequence[str] = ()) -> Table:
        part, own = self.origins[at]
        cells = part.table.batch(own, part.table.cells.columns).verbatim(
            names=part.table.cells.columns
        )
        return Table(self.name, part.aligned(cells, self.cells.columns[-1]), self.format)


def plan_of_parts(sources: dict[str, Any], request: Request, streaming: Streaming) -> Plan:
    spec = request.spec
    hints = [name for name in as_list(spec.roles.target) if isinstance(name, str)]
    tables = {
        name: _with_whole_paths(read_table(source, hints, spec.reading, streaming))
        for name, source in sources.items()
    }
    tables |= {n: replace(t, name=f"the {n} part") for n, t in tables.items() if t.path is None}
    shared = set.intersection(*({*each.cells.columns} for each in tables.values()))
    first, checklist = tables["train"].with_index_among(shared), Checklist()
    spec = with_roles_of_folders(first, spec)
    targets = [first.find(name) for name in as_list(spec.roles.target)]
    parts = [_part(name, table, first, targets) for name, table in tables.items()]
    for target in targets:
        _check_labels(parts, target, checklist)
    column, name = (
        column_names([*first.cells.columns, "part"])[-1],
        " and ".join(t.name for t in tables.values()),
    )
    table = Table(
        name,
        stacked([each.aligned(each.table.cells, column) for each in parts]),
        first.format,
        index_names=first.index_names,
    )
    if any(isinstance(each, Streamed) for each in tables.values()):
        origins = [(part, at) for part in parts for at in range(len(part.table.sizes))]
        sizes = [size for part in parts for size in part.table.sizes]
        table = _Joined(
            name,
            table.cells,
            first.format,
            is_ordered=first.is_ordered,
            batch_sizes=sizes,
            origins=origins,
        )
    spec = replace(spec, roles=replace(spec.roles, part=column, target=targets or None))
    plan = infer((table, spec), request, MemoryStore())
    plan.checklist.add(*checklist)
    return plan


def manifest_of_parts(split: Split, store: Store) -> Manifest:
    """Without the column that was added to name the parts."""
    manifest = manifest_of(split, store)
    findings = [_counted_exactly(each, split) for each in manifest.findings]
    excluded = {n: why for n, why in manifest.roles.excluded.items() if n != manifest.roles.part}
    shared = [each.finding() for each in _shared_ids(split, excluded)]
    return replace(
        manifest,
        data=replace(manifest.data, columns=manifest.data.columns[:-1]),
        roles=replace(manifest.roles, excluded=excluded),
        findings=(*shared, *findings),
    )


def _with_whole_paths(table: Table) -> Table:
    """Each part's paths to images may start in another folder."""
    if isinstance(table, Streamed) or (name := image_column(table, table.cells.columns)) is None:
        return table
    paths = [file and str(file.absolute()) for file in image_files(table, name)]
    return replace(table, cells=table.cells.with_columns(pl.Series(name, paths, pl.String)))


def _part(name: str, table: Table, first: Table, targets: list[str]) -> _Part:
    if not len(table):
        raise UnseenError("empty-table", f"{table.name} has no rows. Give a part with some.")
    own = {column: match_name(column, table.cells.columns) for column in first.cells.columns}
    if name == "test":
        # A target column that is left empty is none.
        is_empty = (
            t
            for t in targets
            if own[t] and present(table.frame([str(own[t])]).to_series()).is_empty()
        )
        own |= dict.fromkeys([*is_empty])
    for column in (column for column in own if own[column] is None and column not in targets):
        raise UnseenError(
            "no-column", f'{table.name} lacks "{column}", which the training part has. Add it.'
        )
    return _Part(name, table, own, first.cells.select(pl.selectors.by_name(targets)))


def _check_labels(parts: list[_Part], target: str, checklist: Checklist) -> None:
    known, *others = (
        (part, part.table.frame([own]).to_series().alias(target))
        for part in parts
        if (own := part.own[target])
    )
    for part, labels in others:
        found = checklist.run("label-spelling", partial(respellings, known[1], labels, part.name))
        if found:
            part.meant[target] = found[0]
            checklist.add(found[1].finding())
            labels = labels.cast(pl.String).replace(found[0])
        if part.name == "test":
            checklist.report("label-spelling", partial(strange_labels, known[1], labels))
    if not others:
        checklist.skip("label-spelling", "only the training part has the target")


def _counted_exactly(finding: Finding, split: Split) -> Finding:
    """Once some rows are known to be copies, count all that the parts have in common."""
    if (finding.code, finding.status) != ("copied-rows", "failed"):
        return finding
    compared, cells = split.records.keys.compared, split.plan.table.cells
    if any(each.kind == "image" or holds_sentences(cells[each.name][:1000]) for each in compared):
        # Most of its copies may be near ones.
        return finding
    y_true = np.unique(split.records.y_true, axis=0, return_inverse=True)[1].ravel()
    whole = split.records.keys.feature_hash + y_true.astype(np.uint64)
    count = int(np.isin(whole[split.parts == TEST], whole[split.parts < TEST]).sum())
    message = f"An earlier part has {counted(count, 'test row')} too. Remove them from one."
    return replace(finding, message=message, rows=count) if count else finding


def _shared_ids(split: Split, excluded: dict[str, Exclusion]) -> Iterator[Found]:
    """Row numbers may start again in each part; the name of a person may not."""
    for name, why in excluded.items():
        if why == Exclusion.LIKE_AN_ID or (
            why in ID_KINDS and names_a_being(name) and words(name) != ["id"]
        ):
            ids = as_labels(split.plan.table.frame([name]).to_series())
            known, later = (ids.filter(split.parts == p).drop_nulls() for p in (TRAIN, TEST))
            if count := int(later.is_in(known.implode()).sum()):
                evidence = f'{counted(count, "test row")} have a "{name}" that is in training too'
                yield Found("entity", evidence, "Keep each in one part", "", (name,), count)
