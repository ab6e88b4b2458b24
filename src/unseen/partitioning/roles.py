"""Each column's role: the one given, or else that which it has in the existing study."""

from dataclasses import replace
from typing import Any

from unseen.checks.names import CALENDAR
from unseen.core.errors import UnseenError, listed
from unseen.core.roles import (
    DROPPED,
    ID_KINDS,
    NOT_CHOSEN,
    RESTATES,
    ROW_ORDER,
    THE_GROUP,
    THE_INDEX,
    Roles,
)
from unseen.partitioning.options import Request, as_list
from unseen.tables.table import Table, match_name

_SEVERAL, _SINGLE = ("target", "group", "stratify"), ("time", "id", "weight", "part")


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
    by_role = dict.fromkeys({*table.index_names} - {*roles.target}, THE_INDEX)
    by_role |= dict.fromkeys(() if roles.pattern else roles.group, THE_GROUP)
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
            *table.index_names,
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
