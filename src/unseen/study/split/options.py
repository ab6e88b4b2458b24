"""What a user may ask of a split, and how that meets an existing study."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypedDict

from unseen.checks.names import CALENDAR
from unseen.core.design import DEFAULT_FOLDS, Design
from unseen.core.errors import UnseenError, listed, one_of, suggestion, whole_number
from unseen.core.manifest import Manifest
from unseen.core.roles import (
    DROPPED,
    ID_KINDS,
    NOT_CHOSEN,
    RESTATES,
    ROW_ORDER,
    THE_GROUP,
    Roles,
    Task,
)
from unseen.splitting.gap import spell_gap
from unseen.splitting.sizes import SizesLike, parse_sizes
from unseen.tables.table import Table, match_name

Name = str | int
Names = Name | Iterable[Name]

THREE_PARTS, TWO_PARTS = "80/10/10", "80/20"
# With fewer rows than this, a tenth of them is too noisy to choose by, and folds are cheap.
SMALL_DATA = 20_000
# Past either, models are fitted on a sample.
_MOST_ROWS, _MOST_CELLS, _LEAST_SAMPLE = 10_000_000, 50_000_000, 50
_SEVERAL, _SINGLE = ("target", "group", "stratify"), ("time", "id", "weight", "part")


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


def resolve_roles(request: Request, table: Table, image: str | None) -> Roles:
    """The roles given, and for the rest those of the existing study."""
    given, stored = request.given, _stored_roles(request)
    values: dict[str, Any] = {"pattern": _pattern(request, stored, table) if image else None}
    if values["pattern"]:
        given = given | {"group": image}
    for role in _SEVERAL + _SINGLE:
        if role in given:
            names = _found(table, role, given[role])
        else:
            names = _carried_over(table, role, as_list(getattr(stored, role)), request.resplit)
        if role == "time":
            parts = names[1:] if role in given else stored.time_parts
            values["time_parts"] = _carried_over(table, role, [*parts], request.resplit)
            request.agree(role, values["time_parts"] or stored.time_parts, stored.time_parts)
        if role in _SINGLE and len(names) > (len(CALENDAR) if role == "time" else 1):
            raise UnseenError("bad-option", f"--{role} takes one column. Give just one.")
        values[role] = names if role in _SEVERAL else names[0] if names else None
        was = getattr(stored, role)
        # A weight moves no row, and neither does a target for a study that had none.
        if role != "weight" and (role != "target" or was):
            same = role != "target" and role in _SEVERAL and set(names) == set(was)
            request.agree(role, was if same else values[role], was)
    if "stratify" not in given and stored.stratify == stored.target:
        values["stratify"] = values["target"]
    if values["time"] or values["part"]:
        if as_list(given.get("stratify")):
            raise UnseenError(
                "bad-option", "--time and --part leave no choice of rows. Leave --stratify out."
            )
        values["stratify"] = ()
    if request.binding:
        prefixed = tuple(name for name in values["group"] if match_name(name, stored.by_prefix))
        values |= {"by_prefix": prefixed, "block": stored.block, "inferred": stored.inferred}
    roles = _with_features(Roles(**values), stored, given, table)
    shaping = {"group": roles.group, "time": roles.times}
    if undone := {name for role in roles.inferred for name in shaping.get(role, ())} & {
        *roles.kept
    }:
        raise UnseenError(
            "design-conflict",
            f"the study was split by {listed(undone)}. Give --resplit too, to split afresh (the "
            "ledger is kept).",
        )
    return roles


def _pattern(request: Request, stored: Roles, table: Table) -> str | None:
    """With images, a group that is no column is a pattern on their names."""
    groups = as_list(request.given.get("group"))
    if not groups:
        return stored.pattern
    first, *others = groups
    is_pattern = isinstance(first, str) and not (others or match_name(first, table.cells.columns))
    request.agree("group", first if is_pattern else None, stored.pattern)
    return str(first) if is_pattern else None


def _stored_roles(request: Request) -> Roles:
    """Those of the existing study; but what it inferred is inferred anew, wherever it can be."""
    stored = request.inherited.roles if request.inherited else Roles()
    if "id" in stored.inferred and "id" not in request.given:
        stored = replace(stored, id=None, inferred=tuple(r for r in stored.inferred if r != "id"))
    if request.binding:
        return stored
    if "time" in stored.inferred:
        stored = replace(stored, time=None, time_parts=(), stratify=stored.target)
    return replace(stored, group=()) if "group" in stored.inferred else stored


def _found(table: Table, role: str, names: Any) -> tuple[str, ...]:
    if role == "time" and [str(name).lower() for name in as_list(names)[:2]] == [ROW_ORDER]:
        if not table.is_ordered:
            raise UnseenError(
                "bad-option", f"{table.name} has no order. Give a column as the time."
            )
        return (ROW_ORDER,)
    if not all(isinstance(name, str) or hasattr(name, "__index__") for name in as_list(names)):
        raise UnseenError("bad-option", f"{role} takes the names of columns, not their values.")
    return tuple(dict.fromkeys(table.find(name) for name in as_list(names)))


def _carried_over(table: Table, role: str, names: list[str], resplit: bool) -> tuple[str, ...]:
    found = [name if name == ROW_ORDER else match_name(name, table.cells.columns) for name in names]
    if None in found and not resplit:
        raise UnseenError(
            "design-conflict",
            f'{table.name} lacks "{names[found.index(None)]}", the study\'s {role} column. Give '
            "--out for a new study, or --resplit to split afresh.",
        )
    return tuple(name for name in found if name is not None)


def _with_features(roles: Roles, stored: Roles, given: dict[str, Any], table: Table) -> Roles:
    by_role = dict.fromkeys(() if roles.pattern else roles.group, THE_GROUP)
    by_role |= {
        name: f"the {role}" for role in ("id", "weight", "part") if (name := getattr(roles, role))
    }
    for name in roles.target:
        if name in by_role or name in roles.times:
            role = by_role.get(name, "the time")
            raise UnseenError("bad-option", f'"{name}" cannot be both the target and {role}.')
    others = [name for name in table.cells.columns if name not in roles.target]
    if given.keys() & {"feature", "drop", "keep"}:
        chosen, drop, keep = (_found(table, o, given.get(o)) for o in ("feature", "drop", "keep"))
    else:
        unasked = [name for name, why in stored.dropped.items() if why in (RESTATES, *ID_KINDS)]
        chosen = (*stored.features, *unasked) if NOT_CHOSEN in stored.dropped.values() else ()
        drop = tuple(name for name, why in stored.dropped.items() if why == DROPPED)
        had_role = {
            *(() if stored.pattern else stored.group),
            stored.id,
            stored.weight,
            stored.part,
        }
        keep = tuple(name for name in stored.features if name in had_role or name in stored.kept)
        chosen = tuple(name for name in chosen if name in keep or name not in by_role)
    if "feature" in given or "keep" in given:
        for name in {*chosen, *keep} & {*roles.target, *drop}:
            other = "the target" if name in roles.target else "dropped"
            raise UnseenError("bad-option", f'"{name}" cannot be both a feature and {other}.')
    dropped = {}
    for name in others:
        if name in drop:
            dropped[name] = DROPPED
        elif name not in chosen and name not in keep and (chosen or name in by_role):
            dropped[name] = by_role.get(name, NOT_CHOSEN)
        elif name not in (*stored.features, *keep) and table.is_blank(name):
            dropped[name] = "empty, with no name"
    features = tuple(name for name in others if name not in dropped)
    return replace(
        roles, features=features, dropped=dropped, kept=tuple(n for n in features if n in keep)
    )


def resolve_design(
    request: Request, roles: Roles, task: Task | None, rows: int, by_size: bool
) -> Design:
    """The design given, and for the rest the existing study's or the default."""
    given = request.given
    stored = request.inherited.design if request.inherited else None
    has_classes = task is not None and task.kind == "classification"
    if "balance" in given and not has_classes:
        raise UnseenError("bad-option", "--balance needs one target with classes. Leave it out.")
    if stored:
        gap, balance = stored.gap if roles.time else None, stored.balance if has_classes else None
        stored = replace(stored, gap=gap, balance=balance)
    asked: dict[str, Any] = {}
    if "folds" in given:
        asked["folds"] = whole_number("--folds", given["folds"], 2)
    if "seed" in given:
        asked["seed"] = whole_number("--seed", given["seed"], 0)
    if "gap" in given:
        asked["gap"] = spell_gap(given["gap"])
    if "balance" in given:
        asked["balance"] = one_of("balance", given["balance"], ("train", "all"))
    for option, value in asked.items():
        request.agree(option, value, getattr(stored, option, None))
    if given.get("no_infer"):
        asked["infer"] = False
        request.agree("no_infer", True, stored and not stored.infer)

    two_parts = "folds" in given or (by_size and rows < SMALL_DATA)
    spelled = given.get(
        "sizes", stored.spelled if stored else TWO_PARTS if two_parts else THREE_PARTS
    )
    sizes = parse_sizes(spelled)
    weights = sizes.weights(rows, growing=bool(request.binding))
    if stored and request.binding:
        same = weights == parse_sizes(stored.spelled).weights(rows, growing=True)
        request.agree("sizes", stored.spelled if same else sizes.spelled, stored.spelled)
    train, validation, test = (weight / sum(weights) for weight in weights)
    if "folds" not in given and not request.binding and (not stored or "sizes" in given):
        asked["folds"] = None if validation else DEFAULT_FOLDS
    if "sample" in given:
        asked["sample"] = whole_number("--sample", given["sample"], _LEAST_SAMPLE)
    elif not stored and (rows > _MOST_ROWS or rows * len(roles.features) > _MOST_CELLS):
        asked["sample"] = min(
            max(_MOST_CELLS // 2 // max(len(roles.features), 1), SMALL_DATA), _MOST_ROWS // 10
        )
    if not request.binding:
        asked["checked"] = asked["near_copies"] = True
    design = stored or Design((train, validation, test), sizes.spelled)
    return replace(design, sizes=(train, validation, test), spelled=sizes.spelled, **asked)
