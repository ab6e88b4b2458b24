"""Sort candidates by what they have in common."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from unseen.loop.shortcuts import Shortcut, shortcut_for
from unseen.loop.signature import signature
from unseen.loop.steps import Step, steps_of


@dataclass(frozen=True)
class Member:
    """The candidate at this position, with the steps that are still to be fitted."""

    position: int
    steps: tuple[Step, ...]

    @property
    def model(self) -> Any:
        return self.steps[-1].estimator

    def after(self, count: int) -> Member:
        return Member(self.position, self.steps[count:])


@dataclass(frozen=True)
class Family:
    """One candidate; or several that differ only in the setting which their shortcut serves."""

    members: tuple[Member, ...]
    shortcut: Shortcut | None = None

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.members[0].steps

    def after(self, count: int) -> Family:
        return Family(tuple(each.after(count) for each in self.members), self.shortcut)

    def only(self, wanted: Callable[[int], bool]) -> Family:
        return Family(tuple(each for each in self.members if wanted(each.position)), self.shortcut)


def families_of(estimators: Sequence[Any], share: bool) -> list[Family]:
    if not share:
        return [
            Family((Member(at, (Step("", each, True, may_share=False),)),))
            for at, each in enumerate(estimators)
        ]
    # A step that candidates have in common is looked into once, however large it is.
    known: dict[tuple[str, int], Step] = {}
    members = [
        Member(at, tuple(known.setdefault((s.path, id(s.estimator)), s) for s in steps_of(each)))
        for at, each in enumerate(estimators)
    ]
    return [
        Family(tuple(alike), shortcut_for(alike[0].model) if alike[1:] else None)
        for alike in grouped(members, _kinship)
    ]


def grouped[Item](items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    groups: dict[Hashable, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())


def common_steps(families: Sequence[Family]) -> int:
    """The number of leading transformers that all these families have."""
    count = 0
    for steps in zip(*(family.steps for family in families), strict=False):
        if any(step.is_last or step.key != steps[0].key for step in steps):
            break
        count += 1
    return count


def _kinship(member: Member) -> Hashable:
    shortcut = shortcut_for(member.model)
    if shortcut is None:
        return member.position
    others = member.model.get_params(deep=False) | {shortcut.setting: None}
    last = signature(member.steps[-1].path, type(member.model), others) or member.position
    return *(step.key for step in member.steps[:-1]), last
