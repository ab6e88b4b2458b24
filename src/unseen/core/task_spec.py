"""What a study stores about its target. The package `tasks` has each kind's behaviour."""

from dataclasses import dataclass
from typing import Literal, get_args

type TaskKind = Literal["regression", "classification", "multilabel"]
TASKS: tuple[str, ...] = get_args(TaskKind.__value__)


@dataclass(frozen=True)
class TaskSpec:
    """For multi-label data, `classes` are the target columns.

    A lone probability and a threshold are those of the `scored` class, if that is not `positive`.
    """

    kind: TaskKind
    classes: tuple[str, ...] = ()
    positive: str | None = None
    scored: str | None = None

    @property
    def positive_code(self) -> int | None:
        """The positive class's position, for a target with two classes."""
        return None if self.positive is None else self.classes.index(self.positive)

    @property
    def scored_class(self) -> str | None:
        return self.positive if self.scored is None else self.scored

    @property
    def scored_code(self) -> int | None:
        return None if self.scored_class is None else self.classes.index(self.scored_class)
