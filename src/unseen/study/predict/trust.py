"""How far to trust predictions: their intervals, and whether the new rows have drifted."""

import contextlib
from functools import cached_property
from typing import TYPE_CHECKING

import msgspec
import polars as pl

from unseen.checks.drift import drift
from unseen.checks.found import Checklist, Skipped
from unseen.checks.profile import Profile, profile_of
from unseen.core.arrays import positions_of
from unseen.core.errors import UnseenError
from unseen.core.finding import Finding
from unseen.core.manifest import Manifest
from unseen.core.predictions import Predictions
from unseen.external.reading import INTERVAL_COLUMNS, PREDICTION
from unseen.partitioning.stored import FOR_FITTING, Loaded, load_parts
from unseen.store.base import PREDICTIONS, PROFILE, Store
from unseen.store.rows import read_frame
from unseen.tasks import task_of

if TYPE_CHECKING:
    from unseen.models.conformal import Conformal


def checked_level(given: object, manifest: Manifest) -> float | None:
    if given is None:
        return None
    if not task_of(manifest.task).is_numeric:
        raise UnseenError(
            "bad-option",
            "--interval needs a numeric target. Leave it out, and read the probabilities.",
        )
    with contextlib.suppress(ValueError):
        text = str(given).strip().replace(",", ".")
        if 0 < (level := float(text.rstrip("%")) / (100 if text.endswith("%") else 1)) < 1:
            return level
    raise UnseenError("bad-option", f"--interval cannot be {given!r}. Give a share, such as 0.9.")


def training_profile(loaded: Loaded, importance: dict[str, float]) -> Profile:
    y_true, holdout = loaded.y_true, loaded.manifest.roles.holdout
    return profile_of(loaded.dataset.features, holdout, y_true.unit, y_true.time, importance)


class Trust:
    """For one selection. What it needs of the study is read once, when it is first needed."""

    def __init__(self, store: Store, manifest: Manifest) -> None:
        assert manifest.selection is not None
        self._store, self._manifest, self.selection = store, manifest, manifest.selection

    def findings(self, features: pl.DataFrame) -> tuple[Finding, ...]:
        checklist = Checklist()
        checklist.report("drift", lambda: drift(self._profile, features, features.height))
        return tuple(checklist)

    def intervals(self, features: pl.DataFrame, y_pred: Predictions, level: float) -> pl.DataFrame:
        bounds = self._conformal.bounds(features, y_pred.values, level)
        return pl.DataFrame(dict(zip(INTERVAL_COLUMNS, bounds, strict=True)))

    @cached_property
    def _profile(self) -> Profile:
        """A study in format 1 has none stored."""
        with contextlib.suppress(msgspec.MsgspecError):
            return msgspec.json.decode(self._store.read(PROFILE) or b"", type=Profile)
        try:
            known = load_parts(self._store, self._manifest, FOR_FITTING)
        except UnseenError as error:
            raise Skipped("the training rows cannot be read") from error
        return training_profile(known, self.selection.importance)

    @cached_property
    def _conformal(self) -> Conformal:
        from unseen.models.conformal import Conformal

        winner = self.selection.winner
        held_out = read_frame(self._store, PREDICTIONS, lambda scan: scan.filter(candidate=winner))
        if held_out is None or held_out.is_empty():
            raise UnseenError(
                "damaged-study", f"the study lacks its {PREDICTIONS}. Restore it, or select again."
            )
        data = load_parts(self._store, self._manifest, FOR_FITTING).dataset
        held_out = held_out.filter(pl.col("key").is_in(pl.Series(data.keys).implode()))
        rows = positions_of(held_out["key"].to_numpy(), data.keys)
        return Conformal(data, rows, held_out[PREDICTION].to_numpy())
