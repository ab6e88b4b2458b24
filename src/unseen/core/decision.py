"""What a look says beyond the scores: of each subgroup, and of each rule."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from unseen.core.estimate import Estimate
from unseen.core.rules import Rule


@dataclass(frozen=True)
class Question:
    """The columns to slice by, and the rules that must hold."""

    by: tuple[str, ...] = ()
    require: tuple[Rule, ...] = ()

    @staticmethod
    def parse(by: object = None, require: object = None) -> Question:
        return Question(_each_once(by), tuple(map(Rule.parse, _each_once(require))))


@dataclass(frozen=True)
class Requirement:
    """`estimate` is the score, or the difference, whose whole interval must meet the rule."""

    rule: str
    holds: bool
    estimate: Estimate
    after_look: bool = False


@dataclass(frozen=True)
class Subgroup:
    """`differs` says on which side of the other subgroups it lies, if that is beyond chance.

    `against_difference` is the lead over the rival, on these rows.
    """

    value: str
    rows: int
    scores: dict[str, Estimate]
    differs: str | None = None
    is_small: bool = False
    against_difference: Estimate | None = None


@dataclass(frozen=True)
class Slicing:
    """The subgroups of a column, which were compared by `metric`, and to a rival by another."""

    column: str
    metric: str
    subgroups: tuple[Subgroup, ...]
    against_metric: str | None = None
    after_look: bool = False


def scores_by(slicings: Sequence[Slicing]) -> dict[str, dict[str, dict[str, Estimate]]]:
    return {each.column: {g.value: g.scores for g in each.subgroups} for each in slicings}


def differing(slicings: Sequence[Slicing]) -> dict[str, dict[str, str]]:
    return {
        each.column: {g.value: g.differs for g in each.subgroups if g.differs} for each in slicings
    }


def _each_once(given: object) -> tuple[str, ...]:
    is_several = isinstance(given, Iterable) and not isinstance(given, str)
    items = given if is_several and isinstance(given, Iterable) else [given] * (given is not None)
    return tuple(dict.fromkeys(map(str, items)))
