"""The winning model: fitted, stored, loaded, and asked for predictions."""

import logging
from dataclasses import dataclass
from typing import Any

import sklearn
from sklearn.pipeline import Pipeline

from unseen.core.errors import UnseenError, first_line, listed
from unseen.core.manifest import Manifest
from unseen.core.predictions import Predictions
from unseen.core.results import Selection
from unseen.core.roles import THE_INDEX
from unseen.fitting.built_in import BUILT_IN
from unseen.fitting.candidates import make_candidate
from unseen.fitting.entrants import allow_local_imports
from unseen.fitting.estimators import predict, quietly
from unseen.fitting.final import fit_final
from unseen.fitting.labels import WithLabels
from unseen.fitting.preparing import ReadColumns
from unseen.scoring.metrics import Metric
from unseen.store.base import ESTIMATOR, MODEL, Store
from unseen.store.models import load_model
from unseen.study.parts import FOR_FITTING, Loaded, load_parts
from unseen.study.predict.refit import remember_refit
from unseen.tables.images.embedding import is_on_disk
from unseen.tables.target import class_values

log = logging.getLogger("unseen")


@dataclass(frozen=True)
class Chosen:
    """The fitted winner and the metric, perhaps a function, of the selection with this digest."""

    digest: str
    model: Any
    metric: Metric | None


def fitted_on(steps: Pipeline, loaded: Loaded, threshold: float | None, jobs: int = 1) -> Pipeline:
    roles, columns = loaded.manifest.roles, loaded.manifest.data.columns
    names = [each.name for each in columns if roles.dropped.get(each.name) != THE_INDEX]
    less = ([name for name in names if name not in gone] for gone in (roles.target, roles.withheld))
    layouts = [names, *less, list(roles.features)]
    reader = ReadColumns(loaded.manifest.data.named(roles.features), layouts)
    return fit_final(steps, reader, loaded.dataset, loaded.for_final_fit(), threshold, jobs)


def selection_of(manifest: Manifest) -> Selection:
    if manifest.selection is None:
        raise UnseenError("no-model", "the study has no model yet. Run select on it first.")
    if manifest.selection.best.source == "predictions":
        raise UnseenError(
            "no-model",
            f'the winner, "{manifest.selection.winner}", was trained elsewhere. Test it with '
            "evaluate --predictions FILE, and predict with it there.",
        )
    return manifest.selection


def load_winner(store: Store, manifest: Manifest, trust: bool) -> Pipeline:
    """The stored model; or, where this scikit-learn did not make it, the same fitted again."""
    selection, content = selection_of(manifest), store.read(MODEL)
    if trust:
        allow_local_imports()
    if content is not None and selection.versions.get("scikit-learn") == sklearn.__version__:
        return _with_trusted_network(load_model(content, trust), trust)
    log.info("Fitting the winner again from the stored parts.")
    best, rows, seed = selection.best, manifest.fitted_rows, manifest.design.seed
    assert manifest.task is not None
    if best.source == "built-in" and best.name in BUILT_IN:
        recipe = best.name, best.name, best.params, manifest.task, rows, seed
        steps = make_candidate(*recipe, selection.target_encoding).steps
    else:
        with quietly():
            steps = load_model(store.read(ESTIMATOR) or b"", trust)
    refitted = fitted_on(steps, load_parts(store, manifest, FOR_FITTING), best.threshold)
    return _with_trusted_network(refitted, trust)


def _with_trusted_network(model: Pipeline, trust: bool) -> Pipeline:
    names = (column.embedding for column in model["read"].columns if column.embedding)
    for name in () if trust else filter(is_on_disk, names):
        raise UnseenError(
            "untrusted-model",
            f"the stored model would load a network from {listed([name])}. If you trust this "
            "study, give --trust.",
        )
    return model


def refitted_on_all(model: Pipeline, store: Store, manifest: Manifest) -> Pipeline:
    """For deployment. It has seen the test rows, so it is neither stored nor scored."""
    threshold = selection_of(manifest).best.threshold
    bare = model[-1] if threshold is None else model[-1].estimator
    bare = bare.estimator if isinstance(bare, WithLabels) else bare
    steps = Pipeline([*model.steps[1:-1], ("model", bare)])
    refitted = fitted_on(steps, load_parts(store, manifest, (*FOR_FITTING, "test")), threshold)
    test = load_parts(store, manifest, ["test"]).dataset
    remember_refit(store, test.keys, predictions_of(refitted, test.features, manifest), test.task)
    return refitted


def predictions_of(model: Pipeline, features: Any, manifest: Manifest) -> Predictions:
    """`features` are typed already, so the pipeline's reading step is passed over."""
    task = manifest.task
    assert task is not None
    try:
        with quietly():
            inputs = model[1:-1].transform(features)
            return predict(model["model"], inputs, task, class_values(task.classes))
    except Exception as error:
        raise UnseenError(
            "predict-failed", f"the model failed on these rows ({first_line(error)}). Check them."
        ) from error
