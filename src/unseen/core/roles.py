"""What each column is for, and what is to be predicted."""

from dataclasses import dataclass, field, replace
from typing import Literal

ROW_ORDER = "@row"
TASKS = ("regression", "classification", "multilabel")
THE_GROUP, THE_INDEX, RESTATES = "the group", "the index", "restates the target"
NOT_CHOSEN, DROPPED = "not among the chosen features", "dropped on request"
ID_KINDS = A_ROW_NUMBER, AN_ID = "a row number", "an id"


@dataclass(frozen=True)
class Roles:
    """Said once, read by every stage. `dropped` gives the reason that a column is no feature.

    `time_parts` are the month, day and so on, where `time` is a year. A group `by_prefix` is the
    start of its column's values, and one with a `pattern` is that pattern's match in the name of
    an image's file. A `block` is so many neighbouring rows that stay together.
    `inferred` names the roles that nobody gave, and `kept` the columns that inference leaves alone.
    `revealing` columns are no features anyway, and would give the target away.
    """

    target: tuple[str, ...] = ()
    group: tuple[str, ...] = ()
    time: str | None = None
    id: str | None = None
    weight: str | None = None
    part: str | None = None
    stratify: tuple[str, ...] = ()
    features: tuple[str, ...] = ()
    dropped: dict[str, str] = field(default_factory=dict)
    time_parts: tuple[str, ...] = ()
    by_prefix: tuple[str, ...] = ()
    block: int | None = None
    inferred: tuple[str, ...] = ()
    kept: tuple[str, ...] = ()
    pattern: str | None = None
    revealing: tuple[str, ...] = ()

    @property
    def key(self) -> str | None:
        """The id by which rows are known again: only one that was given is trusted with that."""
        return None if "id" in self.inferred else self.id

    @property
    def times(self) -> tuple[str, ...]:
        return (self.time, *self.time_parts) if self.time else ()

    @property
    def is_grouped(self) -> bool:
        return bool(self.group or self.block)

    @property
    def withheld(self) -> tuple[str, ...]:
        """The columns that the test inputs lack."""
        leaks = (name for name, why in self.dropped.items() if why == RESTATES)
        return (*self.target, *leaks, *self.revealing)

    def without(self, reasons: dict[str, str]) -> Roles:
        """With these features dropped, unless that would leave none."""
        gone = {name: why for name, why in reasons.items() if name in self.features}
        left = tuple(name for name in self.features if name not in gone)
        return replace(self, features=left, dropped=self.dropped | gone) if left else self


@dataclass(frozen=True)
class Task:
    """The kind of target. For multi-label data, `classes` are the target columns.

    A lone probability and a threshold are those of the `scored` class, if that is not `positive`.
    """

    kind: Literal["regression", "classification", "multilabel"]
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
