"""Load a study's model: the one that was tested, wherever this scikit-learn can still use it."""

import contextlib
import logging
from dataclasses import replace

import sklearn
from sklearn.pipeline import Pipeline

from unseen.core.errors import UnseenError, listed
from unseen.core.manifest import Manifest
from unseen.core.paths import allow_local_imports
from unseen.core.upgrade import Upgrade
from unseen.models.pipeline import NamedPipeline
from unseen.partitioning.stored import FOR_FITTING, load_parts
from unseen.store.base import ESTIMATOR, MODEL, REFITTED_MODEL, Changes, Store
from unseen.store.looks import predictions_by_look
from unseen.store.models import dump_model, load_model
from unseen.study.winner import fitted_on, predictions_of, selection_of
from unseen.tables.images.embedding import is_on_disk
from unseen.tasks import task_of

log = logging.getLogger("unseen")

_MOST_ROWS_COMPARED = 5000


def load_winner(store: Store, manifest: Manifest, trust: bool) -> Pipeline:
    if trust:
        allow_local_imports()
    model, upgrade = _served(store, manifest, trust)
    names = (column.embedding for column in model["read"].columns if column.embedding)
    for name in () if trust else filter(is_on_disk, names):
        raise UnseenError(
            "untrusted-model",
            f"the stored model would load a network from {listed([name])}. If you trust this "
            "study, give --trust.",
        )
    if upgrade != selection_of(manifest).upgrade:
        _record(store, manifest, model, upgrade)
    if upgrade:
        look = manifest.evaluation.look if manifest.evaluation else None
        log.warning(upgrade.finding(look).message)
    return model


def _served(store: Store, manifest: Manifest, trust: bool) -> tuple[Pipeline, Upgrade | None]:
    selection = selection_of(manifest)
    stored_under, upgrade = selection.versions.get("scikit-learn", "unknown"), selection.upgrade
    if stored_under == sklearn.__version__:
        return _loaded(store.read(MODEL) or b"", trust), None
    if upgrade and upgrade.later == sklearn.__version__:
        return _loaded(store.read(REFITTED_MODEL) or b"", trust), upgrade
    tested = _TestedPredictions(store, manifest)
    for name, origin in ((REFITTED_MODEL, upgrade), (MODEL, None)):
        if content := store.read(name):
            try:
                model = _loaded(content, trust)
                if tested.are_reproduced_by(model):
                    return model, origin
            except UnseenError as error:
                if error.code not in ("cannot-load", "predict-failed"):
                    raise
    model, evaluation = _refitted(store, manifest, trust), manifest.evaluation
    changes = tested.changes(model)
    # Other looks under the winner's name may have been at another model.
    shown = evaluation.look if evaluation and evaluation.look in changes else None
    look = next((number for number, change in changes.items() if not change), shown)
    return model, Upgrade(stored_under, sklearn.__version__, look, changes[look] if look else 0)


def _loaded(content: bytes, trust: bool) -> Pipeline:
    """In format 1, the model is a plain pipeline."""
    model = load_model(content, trust)
    return model if isinstance(model, NamedPipeline) else NamedPipeline(model.steps)


class _TestedPredictions:
    """What the winner predicted for some test rows at each look. Comparing them is no look."""

    def __init__(self, store: Store, manifest: Manifest) -> None:
        self._manifest, self._by_look = manifest, {}
        # A study that is deployed without its sealed folder still predicts.
        with contextlib.suppress(UnseenError):
            rows = load_parts(store, manifest, ["test"]).dataset
            keys = rows.keys[:_MOST_ROWS_COMPARED]
            self._by_look = predictions_by_look(store, selection_of(manifest).winner, keys)
        if not self._by_look:
            rows = load_parts(store, manifest, ["train"]).dataset
        self._features = rows.features[:_MOST_ROWS_COMPARED]

    def changes(self, model: Pipeline) -> dict[int, float]:
        now = predictions_of(model, self._features, self._manifest)
        return {look: now.change_from(before) for look, before in self._by_look.items()}

    def are_reproduced_by(self, model: Pipeline) -> bool:
        """Where there are none, it is enough that the model predicts."""
        changes = self.changes(model)
        if not changes:
            log.warning(
                "The model was stored under another scikit-learn, and has no test predictions to "
                "be checked against."
            )
        return not changes or 0 in changes.values()


def _refitted(store: Store, manifest: Manifest, trust: bool) -> Pipeline:
    from unseen.models.built_in import BUILT_IN
    from unseen.models.candidates import make_candidate, make_ensemble

    selection = selection_of(manifest)
    best, rows, seed = selection.best, manifest.fitted_rows, manifest.design.seed
    parts = [each for each in selection.candidates if each.id in (best.members or [best.id])]
    if best.source == "built-in" and {each.name for each in parts} <= BUILT_IN.keys():
        task, labels = task_of(manifest.task), manifest.numbered_series
        made = {
            each.id: replace(
                make_candidate(each.name, each.name, each.params, task, rows, seed, labels),
                id=each.id,
            )
            for each in parts
        }
        steps = (
            make_ensemble(best.name, best.members, made, task) if best.members else made[best.id]
        ).steps
    else:
        steps = load_model(store.read(ESTIMATOR) or b"", trust)
    return fitted_on(steps, load_parts(store, manifest, FOR_FITTING), best)


def _record(store: Store, manifest: Manifest, model: Pipeline, upgrade: Upgrade | None) -> None:
    """Beside the first model, which stays. A study that is read-only is refitted each time."""
    with contextlib.suppress(UnseenError), store.locked():
        now = store.manifest()
        if now and now.selection and now.selection == manifest.selection:
            changes: Changes = {REFITTED_MODEL: [dump_model(model)] if upgrade else None}
            store.commit(replace(now, selection=replace(now.selection, upgrade=upgrade)), changes)
