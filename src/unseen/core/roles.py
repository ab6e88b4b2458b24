"""What each column is for, and what is to be predicted."""

from dataclasses import dataclass, field
from typing import Literal

ROW_ORDER = "@row"
TASKS = ("regression", "classification", "multilabel")


@dataclass(frozen=True)
class Roles:
    """Said once, read by every stage. `dropped` gives the reason that a column is no feature."""

    target: tuple[str, ...] = ()
    group: tuple[str, ...] = ()
    time: str | None = None
    id: str | None = None
    weight: str | None = None
    part: str | None = None
    stratify: tuple[str, ...] = ()
    features: tuple[str, ...] = ()
    dropped: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Task:
    """The kind of target. For multi-label data, `classes` are the target columns."""

    kind: Literal["regression", "classification", "multilabel"]
    classes: tuple[str, ...] = ()
    positive: str | None = None

    @property
    def positive_code(self) -> int | None:
        """The positive class's position, for a target with two classes."""
        return None if self.positive is None else self.classes.index(self.positive)
