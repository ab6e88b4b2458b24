"""What a user may ask of a split, parsed once; and how that meets an existing study."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any, TypedDict

from unseen.core.errors import UnseenError, listed, one_of, suggestion, whole_number
from unseen.core.manifest import Manifest
from unseen.core.schema import Reading
from unseen.core.task_spec import TASKS
from unseen.splitting.gap import spell_gap
from unseen.splitting.sizes import Sizes, SizesLike, parse_sizes
from unseen.tasks.base import Task

type Name = str | int
type Names = Name | Iterable[Name]


class ReadingOptions(TypedDict, total=False):
    """The keywords that say how a file is written."""

    sheet: Name | None
    encoding: str | None
    separator: str | None
    header: int | str | None
    decimal: str | None
    date_order: str | None


class SplitOptions(ReadingOptions, total=False):
    """The keywords of `split` and `run`; docs/reference.md describes each."""

    task: str | None
    sizes: SizesLike | None
    folds: int | None
    group: Names | None
    time: Names | None
    series: Names | None
    place: Names | None
    gap: Any
    stratify: Names | None
    id: Name | None
    weight: Name | None
    part: Name | None
    feature: Names | None
    drop: Names | None
    keep: Names | None
    no_infer: bool
    balance: str | None
    positive: Any
    embedding: str | None
    link: bool
    seed: int | None
    resplit: bool
    sample: int | None
    engine: str | None
    master: str | None


@dataclass(frozen=True, eq=False)
class RoleSpec:
    """Each is None unless given. Until the table is read, a role may be values and not names."""

    target: Any = None
    group: Any = None
    time: Any = None
    series: Any = None
    place: Any = None
    id: Any = None
    weight: Any = None
    part: Any = None
    stratify: Any = None
    feature: Any = None
    drop: Any = None
    keep: Any = None

    def given(self) -> dict[str, Any]:
        return {role: each for role, each in vars(self).items() if each is not None}

    def with_defaults(self, **defaults: Any) -> RoleSpec:
        return RoleSpec(**defaults | self.given())


@dataclass(frozen=True, eq=False)
class SplitSpec:
    """The options of `split`. None stands for the existing study's value, or else the default."""

    roles: RoleSpec = field(default_factory=RoleSpec)
    reading: Reading = field(default_factory=Reading)
    task: str | None = None
    positive: Any = None
    sizes: Sizes | None = None
    folds: int | None = None
    gap: str | None = None
    seed: int | None = None
    balance: str | None = None
    sample: int | None = None
    no_infer: bool = False
    resplit: bool = False
    embedding: str | None = None
    link: bool = False
    engine: str | None = None
    master: str | None = None

    @staticmethod
    def parse(target: Any, options: Mapping[str, Any]) -> SplitSpec:
        given = given_options(options, SplitOptions) | given_options({"target": target})
        roles = RoleSpec(**{each.name: given.get(each.name) for each in fields(RoleSpec)})
        parsed = {name: parse(given[name]) for name, parse in _PARSERS.items() if name in given}
        return SplitSpec(roles, Reading.parse(given), **parsed)

    @property
    def is_empty(self) -> bool:
        others = (getattr(self, name) for name in _PARSERS)
        is_plain = all(each is None or each is False for each in others)
        return is_plain and self.reading == Reading() and not self.roles.given()


_LEAST_SAMPLE = 50
_PARSERS: dict[str, Callable[[Any], Any]] = {
    "task": partial(one_of, "task", choices=TASKS),
    "positive": lambda label: label,
    "sizes": parse_sizes,
    "folds": partial(whole_number, "--folds", least=2),
    "gap": spell_gap,
    "seed": partial(whole_number, "--seed", least=0),
    "balance": partial(one_of, "balance", choices=("train", "all")),
    "sample": partial(whole_number, "--sample", least=_LEAST_SAMPLE),
    **dict.fromkeys(("no_infer", "resplit", "link"), bool),
    **dict.fromkeys(("embedding", "engine", "master"), str),
}


@dataclass(frozen=True)
class Request:
    """A spec, and the study that it is given to, if that exists.

    An audit mends nothing and stores nothing. `check_task` is given where a model will follow, and
    raises if the options for it do not suit the task.
    """

    spec: SplitSpec
    earlier: Manifest | None = None
    is_audit: bool = False
    check_task: Callable[[Task], None] | None = None

    @property
    def binding(self) -> Manifest | None:
        """The study whose split has to be kept."""
        return None if self.spec.resplit else self.earlier

    @property
    def inherited(self) -> Manifest | None:
        """The study whose roles and design stand wherever none are given."""
        return None if self.spec.resplit and self.spec.no_infer else self.earlier

    @property
    def may_infer(self) -> bool:
        return not self.spec.no_infer and (not self.inherited or self.inherited.design.infer)

    @property
    def seed(self) -> int:
        stored = self.inherited.design.seed if self.inherited else 0
        return stored if self.spec.seed is None else self.spec.seed

    def agree(self, option: str, asked: object, stored: object) -> None:
        """Refuse an option that would change a split that has to be kept."""
        if self.binding and asked != stored:
            shown = ", ".join(stored) if isinstance(stored, tuple) else stored
            flag = f"--{option.replace('_', '-')}"
            value = listed([shown]) if isinstance(shown, str) else shown
            was = f"without {flag}" if shown in (None, "", False) else f"with {flag} {value}"
            raise UnseenError(
                "design-conflict",
                f"the study was split {was}. Leave {flag} out, or give --resplit to split afresh "
                "(the ledger is kept).",
            )


def given_options(options: Mapping[str, Any], allowed: type | None = None) -> dict[str, Any]:
    """Without those that are None or empty, as the command passes the ones that were left out."""
    known = [*(allowed.__annotations__ if allowed else options)]
    for name in options.keys() - known:
        raise UnseenError("bad-option", f'no option "{name}". {suggestion(name, known)}')
    return {
        name: value
        for name, value in options.items()
        if value is not None and not (isinstance(value, tuple | list) and not value)
    }


def as_list(names: Any) -> list[Any]:
    if isinstance(names, Iterable) and not isinstance(names, str):
        return list(names)
    return [] if names is None or names is False else [names]
