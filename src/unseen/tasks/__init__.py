"""The kinds of target, each a subclass of `Task`. docs/architecture.md says how to add one."""

from unseen.core.task_spec import TaskKind, TaskSpec
from unseen.tasks.base import Task
from unseen.tasks.classification import Classification
from unseen.tasks.multilabel import Multilabel
from unseen.tasks.regression import Regression

_BY_KIND: dict[TaskKind, type[Task]] = {
    "regression": Regression,
    "classification": Classification,
    "multilabel": Multilabel,
}


def make_task(kind: TaskKind, classes: tuple[str, ...] = (), positive: str | None = None) -> Task:
    return _BY_KIND[kind](kind, classes, positive)


def task_of(spec: TaskSpec | None) -> Task:
    """For a study that is known to have a target."""
    assert spec is not None
    return _BY_KIND[spec.kind](**vars(spec))
