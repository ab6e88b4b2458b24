"""Gather the stored rows that the report draws from."""

import logging
from itertools import islice

import numpy as np
import polars as pl

from unseen.core.arrays import Array, lookup
from unseen.core.design import PARTS
from unseen.core.errors import UnseenError
from unseen.core.manifest import Manifest
from unseen.partitioning.stored import FOR_FITTING, Loaded, load_parts, sampled_share, stored_rows
from unseen.report.evidence import Answers, Evidence
from unseen.store import ledger
from unseen.store.base import PREDICTIONS, ROWS, Store
from unseen.store.rows import predictions_in, read_frame
from unseen.tables.columns import typed

log = logging.getLogger("unseen")

_MOST_FOLDS, _MOST_FEATURES = 10, 300


def evidence_of(store: Store, manifest: Manifest) -> Evidence | None:
    """None where the parts cannot be read; the manifest alone still makes a report."""
    try:
        return _evidence(store, manifest)
    except UnseenError as error:
        log.warning(f"The report shows no rows: {error.message}")
        return None


def _evidence(store: Store, manifest: Manifest) -> Evidence:
    known, share = load_parts(store, manifest, FOR_FITTING), sampled_share(manifest)
    others = (
        stored_rows(store, part, share)[0] for part in ("test", "unused") if manifest.parts[part]
    )
    rows = pl.concat([known.rows, *others]).sort("row")
    parts = rows["part"].cast(pl.Enum(PARTS)).to_physical().to_numpy().astype(np.int8)
    train, numbers = (
        known.positions("train"),
        rows["row"].search_sorted(known.rows["row"]).to_numpy(),
    )
    unused = read_frame(
        store, ROWS, lambda scan: scan.drop_nulls("reason").group_by("reason").len()
    )
    assert unused is not None
    folds = islice(known.folds(), _MOST_FOLDS) if manifest.design.folds else ()
    targets: dict[str, Array] = {}
    validation = tested = None
    if manifest.task:
        targets = {
            p: known.y_true.values[known.positions(p)] for p in FOR_FITTING if manifest.parts[p]
        }
    if manifest.selection and (y_pred := read_frame(store, PREDICTIONS)) is not None:
        validation = _answers(known, y_pred.filter(candidate=manifest.selection.winner))
    if manifest.evaluation:
        test = load_parts(store, manifest, ["test"], only_roles=True)
        targets["test"] = test.y_true.values
        y_pred = read_frame(store, ledger.files_of(manifest.evaluation.look)[0])
        tested = None if y_pred is None else _answers(test, y_pred)
    return Evidence(
        parts,
        rows["unit"].to_numpy(),
        [(numbers[fitted_on], numbers[held_out]) for fitted_on, held_out in folds],
        None if known.y_true.time is None else known.y_true.time[train],
        targets,
        dict(unused.sort("reason").rows()),
        validation,
        tested,
    )


def _answers(loaded: Loaded, y_pred: pl.DataFrame) -> Answers | None:
    manifest, by_key = loaded.manifest, np.argsort(loaded.keys)
    found = lookup(loaded.keys[by_key], y_pred["key"].to_numpy())
    if not (found >= 0).any():
        return None
    at, image = by_key[found[found >= 0]], manifest.data.image
    features, held = manifest.data.named(manifest.roles.features), {*loaded.cells.columns}
    columns = [each for each in features if each.is_plain and each.name in held]
    important = manifest.selection.importance if manifest.selection else {}
    columns.sort(key=lambda each: each.name not in important)
    named_by = manifest.roles.id or (image and image.name in loaded.cells and image.name)
    names = loaded.cells[named_by] if named_by else (loaded.rows["row"] + 1).alias("Row")
    return Answers(
        loaded.y_true.values[at],
        predictions_in(y_pred.filter(found >= 0)),
        typed(loaded.cells[at], columns[:_MOST_FEATURES]),
        names.gather(at),
        None if loaded.images is None else loaded.images["thumbnail"].gather(at),
        loaded.rows["unit"].to_numpy()[at],
    )
