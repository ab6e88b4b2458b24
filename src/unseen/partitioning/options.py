"""What a user may ask of a split, and how that meets an existing study."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypedDict

from unseen.core.errors import UnseenError, suggestion
from unseen.core.manifest import Manifest
from unseen.splitting.sizes import SizesLike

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


@dataclass(frozen=True)
class Request:
    """The options that were given, and the study that they are given to, if it exists."""

    given: dict[str, Any]
    earlier: Manifest | None
    is_audit: bool = False

    @property
    def resplit(self) -> bool:
        return bool(self.given.get("resplit"))

    @property
    def binding(self) -> Manifest | None:
        """The study whose split has to be kept."""
        return None if self.resplit else self.earlier

    @property
    def inherited(self) -> Manifest | None:
        """The study whose roles and design stand wherever none are given."""
        return None if self.resplit and self.given.get("no_infer") else self.earlier

    @property
    def may_infer(self) -> bool:
        """Not on request; nor for a study that was split without the checks, until a resplit."""
        if self.given.get("no_infer") or (self.inherited and not self.inherited.design.infer):
            return False
        return not self.binding or self.binding.design.checked

    def agree(self, option: str, asked: object, stored: object) -> None:
        if self.binding and option in self.given and asked != stored:
            shown = ", ".join(stored) if isinstance(stored, tuple) else stored
            flag = f"--{option.replace('_', '-')}"
            was = f"without {flag}" if shown in (None, "", False) else f"with {flag} {shown}"
            raise UnseenError(
                "design-conflict",
                f"the study was split {was}. Leave {flag} out, or give --resplit to split afresh "
                "(the ledger is kept).",
            )


def given_options(
    target: Any, options: Mapping[str, Any], allowed: type = SplitOptions
) -> dict[str, Any]:
    known = list(allowed.__annotations__)
    for name in options.keys() - known:
        raise UnseenError("bad-option", f'no option "{name}". {suggestion(name, known)}')
    everything = {"target": target, **options}
    return {
        name: value
        for name, value in everything.items()
        if value is not None and not (isinstance(value, tuple | list) and not value)
    }


def as_list(names: Any) -> list[Any]:
    if isinstance(names, Iterable) and not isinstance(names, str):
        return list(names)
    return [] if names is None or names is False else [names]
