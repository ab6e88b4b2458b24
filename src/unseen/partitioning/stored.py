"""A study's stored parts, read back as tables and as the rows that models are fitted on."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from unseen.core.arrays import Array, Hashes, Ints, Mask, redraw
from unseen.core.design import DEFAULT_FOLDS
from unseen.core.errors import UnseenError
from unseen.core.holdout import ROW_ORDER, Holdout
from unseen.core.manifest import Manifest
from unseen.core.predictions import GroundTruth
from unseen.core.roles import Roles
from unseen.core.schema import Column
from unseen.models.dataset import Dataset
from unseen.partitioning import role_values
from unseen.partitioning.holdouts import links_in, times_in
from unseen.splitting.balance import oversampled
from unseen.splitting.folds import Fold, make_folds
from unseen.splitting.gap import Gap, parse_gap
from unseen.splitting.horizon import Horizon
from unseen.splitting.rows import Rows
from unseen.splitting.sizes import parse_sizes
from unseen.splitting.strata import Stratifier
from unseen.splitting.units import join, shared_units
from unseen.store.base import IMAGES, ROWS, Store, part_file
from unseen.store.rows import read_frame
from unseen.tables.columns import readable, typed
from unseen.tables.formats.frames import FrameTable
from unseen.tables.reading import read_part
from unseen.tables.table import Table, stacked
from unseen.tables.target import class_values, target_values
from unseen.tasks import task_of
from unseen.tasks.base import Task

FOR_FITTING = ("train", "validation")
_FEWEST_UNITS = 100


def stored_table(store: Store, manifest: Manifest, part: str) -> Table:
    name, names = part_file(part, manifest), [column.name for column in manifest.data.columns]
    if part == "test_inputs":
        names = [name for name in names if name not in manifest.roles.withheld]
    rows = manifest.parts[part.removesuffix("_inputs")]
    form = manifest.data.format
    return store.cached(
        name, "table", lambda: read_part(store.source(name) or b"", name, form, names, rows)
    )


def stored_rows(store: Store, part: str, share: float = 1) -> tuple[pl.DataFrame, Ints | None]:
    """A part's lines of rows.parquet; or those of a `share` of its units, with their positions."""
    return store.cached(ROWS, (part, share), lambda: _read_rows(store, part, share))


def _read_rows(store: Store, part: str, share: float) -> tuple[pl.DataFrame, Ints | None]:
    def read(query: Callable[[pl.LazyFrame], pl.LazyFrame]) -> pl.DataFrame:
        rows = read_frame(store, ROWS, lambda scan: query(scan.filter(pl.col("part") == part)))
        assert rows is not None
        return rows

    if share >= 1:
        return read(lambda scan: scan), None
    # A few huge groups cannot be sampled whole, so then it is rows that are drawn.
    for name in ("unit", "draw"):
        hashes = read(lambda scan, name=name: scan.select(name))[name].to_numpy()  # type: ignore[misc]
        chosen = np.flatnonzero(redraw(hashes, 7) <= np.uint64(share * 2.0**64))
        if len(np.unique(hashes[chosen])) >= min(_FEWEST_UNITS, share * len(hashes) / 20):
            break
    chosen = chosen if len(chosen) else np.arange(1)
    is_chosen = pl.col("at").is_in(pl.Series(chosen, dtype=pl.get_index_type()).implode())
    return read(lambda scan: scan.with_row_index("at").filter(is_chosen).drop("at")), chosen


@dataclass(frozen=True)
class Loaded:
    """Some parts, one after the other, with their lines of rows.parquet and images.parquet."""

    store: Store
    manifest: Manifest
    cells: pl.DataFrame
    rows: pl.DataFrame
    images: pl.DataFrame | None

    @property
    def task(self) -> Task | None:
        return task_of(self.manifest.task) if self.manifest.task else None

    @property
    def keys(self) -> Hashes:
        return self.rows["key"].to_numpy()

    @property
    def draws(self) -> Hashes:
        return self.rows["draw"].to_numpy()

    @property
    def ids(self) -> pl.Series | None:
        return self.cells[self.manifest.roles.id] if self.manifest.roles.id else None

    @property
    def labels_are_text(self) -> bool:
        """Whether a user's own model saw the target as text. A file's digits are numbers."""
        is_typed = self.manifest.data.format.separator is None
        return is_typed and self.cells[self.manifest.roles.target[0]].dtype == pl.String

    def positions(self, part: str) -> Ints:
        return np.flatnonzero((self.rows["part"] == part).to_numpy())

    @cached_property
    def y_true(self) -> GroundTruth:
        roles, task = self.manifest.roles, self.task
        values: Array = np.zeros(len(self.keys))
        if task:
            values = target_values(self.cells, self.manifest.data.named(roles.target), task)[0]
        weight = None
        if roles.weight:
            weight = role_values.weight_values(
                self.cells[roles.weight], *self.manifest.data.named([roles.weight])
            )
        unit = shared_units(self.rows["unit"].to_numpy())
        return GroundTruth(values, weight, unit, self._times(roles)[0])

    def under(self, holdout: Holdout) -> tuple[GroundTruth, Mask]:
        """The targets with the units and times of another design, and the rows that have those."""
        time, is_placed = self._times(Roles(holdout=holdout, inferred=("time",)))
        hashes = links_in(Table("", self.cells), self._columns, holdout).values()
        unit = join([role_values.link_of(each) for each in hashes])
        is_placed = np.all([is_placed, *(each != 0 for each in hashes)], axis=0)
        return replace(self.y_true, unit=unit, time=time), is_placed

    @cached_property
    def series(self) -> Hashes:
        columns = self.manifest.data.named(self.manifest.roles.series)
        return role_values.series_hashes(self.cells, columns, len(self.keys))

    @property
    def gap(self) -> Gap:
        return parse_gap(self.manifest.design.gap, self.y_true.time)

    @property
    def horizon(self) -> Horizon | None:
        return parse_sizes(self.manifest.design.spelled).horizon

    @property
    def _columns(self) -> dict[str, Column]:
        return {column.name: column for column in self.manifest.data.columns}

    def _times(self, roles: Roles) -> tuple[Array | None, Mask]:
        if roles.holdout.times not in ((), (ROW_ORDER,)):
            return times_in(self.cells, self._columns, roles)
        positions = self.rows["row"].to_numpy() if roles.holdout.times else None
        return positions, np.ones(len(self.keys), bool)

    @cached_property
    def dataset(self) -> Dataset:
        task = task_of(self.manifest.task)
        cells, image = self.cells, self.manifest.data.image
        if image and self.images is not None:
            cells = cells.with_columns(self.images["features"].alias(image.name))
        features = typed(cells, self.manifest.data.named(self.manifest.roles.features))
        return Dataset(
            features, self.y_true, self.keys, self.draws, task, class_values(task.classes)
        )

    def folds(self, rows: Ints | None = None, most: int | None = None) -> Iterator[Fold]:
        """The design's folds over the training rows; or at `most` so many, over some of them."""
        rows = self.positions("train") if rows is None else np.unique(rows)
        y_true, count = self.y_true.take(rows), None if most else self.manifest.design.folds
        some, by = (
            Rows(self.draws[rows], unit=y_true.unit, time=y_true.time),
            self.stratifiers(rows),
        )
        count = count or max(2, min(most or DEFAULT_FOLDS, some.unit_count()))
        for fitted_on, held_out in make_folds(some, by, count, self.gap, horizon=self.horizon):
            yield self.balanced(rows[fitted_on]), rows[held_out]

    def stratifiers(self, rows: Ints) -> list[Stratifier]:
        roles = self.manifest.roles
        # With --part, the folds are still ours to stratify.
        columns = self.manifest.data.named(roles.stratify or (roles.target if roles.part else ()))
        cells = self.cells.select(pl.selectors.by_name([each.name for each in columns]))
        cells = cells[rows] if columns else cells
        y_true = self.y_true.values[rows]
        return role_values.stratifiers(cells, columns, roles.target, self.task, y_true)

    def choosing_folds(self, on_validation: bool = False) -> list[Fold]:
        """The design's folds. If asked, or without any, the validation part is the one fold."""
        if not self.manifest.parts["validation"] or (
            self.manifest.design.folds and not on_validation
        ):
            return self.folds_to_fit()
        train = self.in_fitting_order(self.balanced(self.positions("train")))
        return [(train, self.positions("validation"))]

    def folds_to_fit(self, rows: Ints | None = None, most: int | None = None) -> list[Fold]:
        return [(self.in_fitting_order(a), b) for a, b in self.folds(rows, most)]

    def balanced(self, rows: Ints) -> Ints:
        if self.manifest.design.balance != "train":
            return rows
        return rows[oversampled(self.y_true.values[rows], self.draws[rows])]

    def in_fitting_order(self, rows: Ints) -> Ints:
        """An order that the file's order cannot change, so that neither can the fitted model."""
        # The draws chose the parts and folds; their low bits are free of that.
        order = [self.draws[rows] << np.uint64(24)]
        if self.y_true.time is not None:
            order.append(self.y_true.time[rows])
        return rows[np.lexsort(order)]

    def for_final_fit(self) -> Ints:
        return self.in_fitting_order(self.balanced(np.arange(len(self.keys))))


def sampled_share(manifest: Manifest) -> float:
    return manifest.fitted_rows / manifest.parts["train"]


def load_parts(
    store: Store,
    manifest: Manifest,
    parts: Sequence[str],
    only_roles: bool = False,
    sampled: bool = True,
) -> Loaded:
    """The rows that models are fitted on are the design's sample, unless they are not `sampled`."""
    roles, names = manifest.roles, [column.name for column in manifest.data.columns]
    with_role = {
        *roles.target,
        *roles.holdout.times,
        *roles.holdout.series,
        *roles.stratify,
        roles.weight,
        roles.id,
        names[0],
    }
    of_designs = {name for each in (roles.holdout, *manifest.rivals) for name in each.named}
    wanted = with_role if only_roles else with_role | {*roles.features} | of_designs
    names = [name for name in names if name in wanted]
    tables, lines = [], []
    for part in (part for part in parts if manifest.parts[part]):
        is_whole = part == "test" or not sampled
        some, chosen = stored_rows(store, part, 1 if is_whole else sampled_share(manifest))
        lines.append(some)
        tables.append((stored_table(store, manifest, part), chosen))
    frames = [table.frame(names, chosen) for table, chosen in tables]
    # A large part may have its numbers parsed where a small one has text.
    if len({tuple(frame.dtypes) for frame in frames}) > 1:
        frames = [table.verbatim(chosen, names) for table, chosen in tables]
    cells = stacked(frames)
    if roles.id and cells[roles.id].dtype != pl.String:
        cells = cells.with_columns(
            stacked([t.verbatim(chosen, [roles.id]) for t, chosen in tables])
        )
    rows, images = pl.concat(lines), read_frame(store, IMAGES)
    if manifest.data.image and images is None:
        raise UnseenError(
            "edited-study", f"the study's {IMAGES} was removed. Split the data into it again."
        )
    return Loaded(store, manifest, cells, rows, None if images is None else images[rows["row"]])


def callers_table(store: Store, manifest: Manifest, part: str, frame: FrameTable | None) -> Any:
    """A part as the kind of table that the caller split, or else as Polars."""
    held = "test" if part == "test_inputs" else part
    if not manifest.parts[held]:
        return None
    if frame is not None:
        rows = stored_rows(store, held)[0]["row"].to_numpy()
        return frame.native_rows(rows, manifest.roles.withheld if held == "test" else ())
    cells = stored_table(store, manifest, part).verbatim()
    if manifest.data.format.separator is None:
        return cells
    return readable(cells, manifest.data.named(cells.columns))


def features_of_test(store: Store, manifest: Manifest) -> Iterator[pl.DataFrame]:
    """Those of the whole test set, a batch at a time."""
    if manifest.data.image:
        yield load_parts(store, manifest, ["test"]).dataset.features
        return
    for batch in stored_table(store, manifest, "test").batches():
        yield typed(batch.cells, manifest.data.named(manifest.roles.features))
