"""The winning model: fitted, and asked for predictions."""

from dataclasses import dataclass
from typing import Any

from sklearn.pipeline import Pipeline

from unseen.core.errors import UnseenError, first_line
from unseen.core.manifest import Manifest
from unseen.core.predictions import Predictions
from unseen.core.results import CandidateResult, Selection
from unseen.core.roles import Exclusion
from unseen.models.final import bare_estimator, fit_final
from unseen.models.pipeline import NamedPipeline
from unseen.models.quiet import quietly
from unseen.models.steps import ReadColumns
from unseen.partitioning.stored import FOR_FITTING, Loaded, load_parts
from unseen.scoring.metrics import Metric
from unseen.store.base import Store
from unseen.study.predict.refit import remember_refit
from unseen.tables.target import class_values
from unseen.tasks import task_of


@dataclass(frozen=True)
class Chosen:
    """The fitted winner and the metric, perhaps a function, of the selection with this digest."""

    digest: str
    model: Any
    metric: Metric | None


def fitted_on(steps: Pipeline, loaded: Loaded, result: CandidateResult, jobs: int = 1) -> Pipeline:
    roles, columns = loaded.manifest.roles, loaded.manifest.data.columns
    names = [each.name for each in columns if each.name not in roles.excluded_as(Exclusion.INDEX)]
    less = ([name for name in names if name not in gone] for gone in (roles.target, roles.withheld))
    layouts = [names, *less, list(roles.features)]
    reader = ReadColumns(loaded.manifest.data.named(roles.features), layouts)
    return fit_final(steps, reader, loaded.dataset, loaded.for_final_fit(), result, jobs)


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


def refitted_on_all(model: Pipeline, store: Store, manifest: Manifest) -> Pipeline:
    """For deployment. It has seen the test rows, so it is neither stored nor scored."""
    best = selection_of(manifest).best
    bare = bare_estimator(model[-1], best.threshold is not None)
    steps = Pipeline([*model.steps[1:-1], ("model", bare)])
    refitted = fitted_on(steps, load_parts(store, manifest, (*FOR_FITTING, "test")), best)
    test = load_parts(store, manifest, ["test"]).dataset
    y_pred, of_winner = (
        predictions_of(each, test.features, manifest) for each in (refitted, model)
    )
    remember_refit(store, test.keys, y_pred, of_winner, test.task)
    return refitted


def predictions_of(model: NamedPipeline, features: Any, manifest: Manifest) -> Predictions:
    """`features` are typed already, so the pipeline's reading step is passed over."""
    task = task_of(manifest.task)
    try:
        with quietly():
            inputs = model[1:-1].transform(features)
            y_pred = task.predict(model["model"], inputs, class_values(task.classes))
            return model.calibrated(y_pred)
    except Exception as error:
        raise UnseenError(
            "predict-failed", f"the model failed on these rows ({first_line(error)}). Check them."
        ) from error
