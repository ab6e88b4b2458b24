"""What each column is for."""

from dataclasses import dataclass, field, replace
from enum import StrEnum

from unseen.core.holdout import Holdout, NewBlocks, NewRows


class Exclusion(StrEnum):
    """Why a column is no feature."""

    GROUP = "group"
    ID = "id"
    WEIGHT = "weight"
    PART = "part"
    INDEX = "index"
    BLANK = "blank"
    REQUESTED = "requested"
    NOT_CHOSEN = "not-chosen"
    LEAK = "leak"
    OUTCOME_TIME = "outcome-time"
    LIKE_AN_ID = "like-an-id"
    ROW_NUMBER = "row-number"

    @property
    def phrase(self) -> str:
        return _PHRASES.get(self, f"the {self}")


_PHRASES = {
    Exclusion.BLANK: "empty, with no name",
    Exclusion.REQUESTED: "dropped on request",
    Exclusion.NOT_CHOSEN: "not among the chosen features",
    Exclusion.LEAK: "restates the target",
    Exclusion.OUTCOME_TIME: "the outcome's own time",
    Exclusion.LIKE_AN_ID: "an id",
    Exclusion.ROW_NUMBER: "a row number",
}
LEAK_KINDS = (Exclusion.LEAK, Exclusion.OUTCOME_TIME)
ID_KINDS = (Exclusion.ROW_NUMBER, Exclusion.LIKE_AN_ID)


@dataclass(frozen=True)
class Roles:
    """Settled once, by `split`, and read by every later stage.

    `inferred` names the roles that nobody gave, and `kept` the columns that inference leaves alone.
    `revealing` columns are no features anyway, and would give the target away.
    """

    target: tuple[str, ...] = ()
    holdout: Holdout = field(default_factory=NewRows)
    id: str | None = None
    weight: str | None = None
    part: str | None = None
    stratify: tuple[str, ...] = ()
    features: tuple[str, ...] = ()
    excluded: dict[str, Exclusion] = field(default_factory=dict)
    inferred: tuple[str, ...] = ()
    kept: tuple[str, ...] = ()
    revealing: tuple[str, ...] = ()

    @property
    def key(self) -> str | None:
        """The id by which rows are known again: only one that was given is trusted with that."""
        return None if "id" in self.inferred else self.id

    @property
    def withheld(self) -> tuple[str, ...]:
        """The columns that the test inputs lack."""
        return (*self.target, *self.excluded_as(*LEAK_KINDS), *self.revealing)

    def excluded_as(self, *reasons: Exclusion) -> tuple[str, ...]:
        return tuple(name for name, reason in self.excluded.items() if reason in reasons)

    def without(self, reasons: dict[str, Exclusion]) -> Roles:
        """With these features excluded, unless that would leave none."""
        gone = {name: why for name, why in reasons.items() if name in self.features}
        left = tuple(name for name in self.features if name not in gone)
        return replace(self, features=left, excluded=self.excluded | gone) if left else self

    # The rest is the flat form that users see, here and in the JSON.

    @property
    def group(self) -> tuple[str, ...]:
        return self.holdout.groups

    @property
    def by_prefix(self) -> tuple[str, ...]:
        return self.holdout.grouping.by_prefix if self.holdout.grouping else ()

    @property
    def pattern(self) -> str | None:
        return self.holdout.grouping.pattern if self.holdout.grouping else None

    @property
    def time(self) -> str | None:
        return next(iter(self.holdout.times), None)

    @property
    def time_parts(self) -> tuple[str, ...]:
        return self.holdout.times[1:]

    @property
    def series(self) -> tuple[str, ...]:
        return self.holdout.series

    @property
    def place(self) -> tuple[str, ...]:
        return self.holdout.places

    @property
    def block(self) -> int | None:
        return self.holdout.length if isinstance(self.holdout, NewBlocks) else None

    @property
    def dropped(self) -> dict[str, str]:
        return {name: reason.phrase for name, reason in self.excluded.items()}
