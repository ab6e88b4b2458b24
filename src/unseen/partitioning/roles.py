"""Each column's role: the one given, or else that which it has in the existing study."""

from dataclasses import replace
from typing import Any

from unseen.checks.names import CALENDAR
from unseen.core.errors import UnseenError, listed
from unseen.core.holdout import ROW_ORDER, Holdout, LaterTime, NewGroups, NewPlaces, NewRows
from unseen.core.roles import ID_KINDS, LEAK_KINDS, Exclusion, Roles
from unseen.partitioning.spec import Request, RoleSpec, as_list
from unseen.tables.table import Table, match_name

type Columns = tuple[str, ...]


def resolve_roles(request: Request, table: Table, image: str | None) -> Roles:
    given, stored = request.spec.roles, _stored_roles(request)

    def names(role: str, was: tuple[str, ...], most: int | None = None) -> tuple[str, ...]:
        return _resolved(request, table, role, getattr(given, role), was, most)

    def name(role: str) -> str | None:
        return next(iter(names(role, tuple(as_list(getattr(stored, role))), most=1)), None)

    target = names("target", stored.target)
    groups = _groups(request, table, image, stored.holdout.grouping)
    stratify = names("stratify", stored.stratify)
    times = names("time", stored.holdout.times, most=len(CALENDAR))
    series, places = names("series", stored.holdout.series), names("place", stored.holdout.places)
    if request.spec.resplit:
        groups, times, series, places = _superseded(given, groups, times, series, places)
    holdout = _holdout(groups, times, series, places)
    check_series(series, times, holdout.groups, target)
    if request.binding and (holdout == NewRows() or places == stored.holdout.places != ()):
        holdout = stored.holdout
    if given.stratify is None and stored.stratify == stored.target:
        stratify = target
    roles = Roles(target, holdout, name("id"), name("weight"), name("part"), stratify)
    if holdout.times or roles.part:
        if as_list(given.stratify):
            raise UnseenError(
                "bad-option", "--time and --part leave no choice of rows. Leave --stratify out."
            )
        roles = replace(roles, stratify=())
    roles = _with_features(roles, stored, given, table)
    if request.binding:
        roles = replace(roles, inferred=stored.inferred)
        _check_inferred_holdout_stays(roles)
    return roles


def _superseded(
    given: RoleSpec, groups: NewGroups | None, times: Columns, series: Columns, places: Columns
) -> tuple[NewGroups | None, Columns, Columns, Columns]:
    """In a fresh split, a role that is given replaces the stored ones that it cannot go with."""
    if places and given.place is not None:
        return (
            (None if given.group is None else groups),
            (() if given.time is None else times),
            (),
            places,
        )
    if groups and {*series} & {*groups.columns}:
        if given.series is None:
            times, series = (() if given.time is None else times), ()
        elif given.group is None:
            groups = None
    return groups, times, series, () if groups or times else places


def _holdout(groups: NewGroups | None, times: Columns, series: Columns, places: Columns) -> Holdout:
    """Series without a time wait for one to be inferred."""
    if places and (groups or times):
        raise UnseenError(
            "bad-option", "--place holds out areas, so not groups or a period too. Give only one."
        )
    if len(places) not in (0, 2):
        raise UnseenError(
            "bad-option", "--place takes two coordinates. Give --place LAT --place LON, or x and y."
        )
    if times:
        return LaterTime(times, groups, series)
    return NewPlaces(places) if places else groups or NewRows()


def check_series(
    series: tuple[str, ...],
    times: tuple[str, ...],
    groups: tuple[str, ...],
    target: tuple[str, ...],
) -> None:
    for other, names in {"the time": times, "a group": groups, "the target": target}.items():
        for name in {*series} & {*names}:
            raise UnseenError(
                "bad-option", f'"{name}" cannot be both a series and {other}. Give it one role.'
            )


def _resolved(
    request: Request, table: Table, role: str, given: Any, was: tuple[str, ...], most: int | None
) -> tuple[str, ...]:
    if given is None:
        return _carried_over(table, role, [*was], request.spec.resplit)
    names = _found(table, role, given)
    if most and len(names) > most:
        raise UnseenError("bad-option", f"--{role} takes one column. Give just one.")
    # A weight moves no row, and neither does a target for a study that had none.
    is_free = role == "weight" or (role == "target" and not was)
    is_reordered = role in ("group", "series", "place", "stratify") and {*names} == {*was}
    if not (is_free or is_reordered or (role == "time" and names and names == was[:1])):
        request.agree(role, names, was)
    is_first_alone = role == "time" and names == was[:1]
    is_as_stored = is_first_alone or (is_reordered and role in ("series", "place"))
    return _carried_over(table, role, [*was], False) if request.binding and is_as_stored else names


def _groups(
    request: Request, table: Table, image: str | None, stored: NewGroups | None
) -> NewGroups | None:
    """With images, a group that is no column is a pattern on their names."""
    given, was = request.spec.roles.group, stored or NewGroups(())
    pattern = was.pattern if image else None
    if image and (groups := as_list(given)):
        first, *others = groups
        is_pattern = isinstance(first, str) and not (
            others or match_name(first, table.cells.columns)
        )
        pattern = str(first) if is_pattern else None
        request.agree("group", pattern, was.pattern)
    columns = _resolved(request, table, "group", image if pattern else given, was.columns, None)
    prefixed = (name for name in columns if request.binding and match_name(name, was.by_prefix))
    return NewGroups(columns, tuple(prefixed), pattern) if columns else None


def _check_inferred_holdout_stays(roles: Roles) -> None:
    shaping = roles.holdout.options()
    inferred = {name for role in {*roles.inferred} - {"series"} for name in shaping.get(role, ())}
    if undone := inferred & {*roles.kept}:
        raise UnseenError(
            "design-conflict",
            f"the study was split by {listed(undone)}. Give --resplit too, to split afresh (the "
            "ledger is kept).",
        )


def _stored_roles(request: Request) -> Roles:
    """Those of the existing study; but what it inferred is inferred anew, wherever it can be."""
    stored = request.inherited.roles if request.inherited else Roles()
    if "id" in stored.inferred and request.spec.roles.id is None:
        stored = replace(stored, id=None, inferred=tuple(r for r in stored.inferred if r != "id"))
    if request.binding or not {*stored.inferred} - {"id"}:
        return stored
    if {*stored.inferred} <= {"id", "series"} and isinstance(stored.holdout, LaterTime):
        return replace(stored, holdout=LaterTime(stored.holdout.times, stored.holdout.whole))
    stratify = stored.target if stored.holdout.times else stored.stratify
    return replace(stored, holdout=NewRows(), stratify=stratify)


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
    # A month is no time without its year, and one coordinate no place.
    is_lost = (role == "time" and found[:1] == [None]) or (role == "place" and None in found)
    return () if is_lost else tuple(name for name in found if name is not None)


def _with_features(roles: Roles, stored: Roles, given: RoleSpec, table: Table) -> Roles:
    by_role = _excluded_by_role(roles, table)
    for name in roles.target:
        if name in by_role or name in roles.holdout.named:
            role = by_role[name].phrase if name in by_role else "part of the design"
            role = "the time" if name in roles.holdout.times else role
            raise UnseenError("bad-option", f'"{name}" cannot be both the target and {role}.')
    # A group that was inferred on weak evidence may be a measurement, and was left a feature.
    doubtful = (
        {*stored.holdout.groups} & {*stored.features} if "group" in stored.inferred else set()
    )
    by_role = {name: why for name, why in by_role.items() if name not in doubtful}
    if given.given().keys() & {"feature", "drop", "keep"}:
        chosen, drop, keep = (
            _found(table, r, getattr(given, r)) for r in ("feature", "drop", "keep")
        )
        for name in {*chosen, *keep} & {*roles.target, *drop}:
            other = "the target" if name in roles.target else "dropped"
            raise UnseenError("bad-option", f'"{name}" cannot be both a feature and {other}.')
    else:
        had_role = _excluded_by_role(stored, table).keys() - doubtful
        keep = tuple(name for name in stored.features if name in had_role or name in stored.kept)
        drop, chosen = stored.excluded_as(Exclusion.REQUESTED), ()
        if stored.excluded_as(Exclusion.NOT_CHOSEN):
            before = (*stored.features, *stored.excluded_as(*LEAK_KINDS, *ID_KINDS))
            chosen = tuple(name for name in before if name in keep or name not in by_role)
    others, excluded = [name for name in table.cells.columns if name not in roles.target], {}
    for name in others:
        if name in drop:
            excluded[name] = Exclusion.REQUESTED
        elif name not in chosen and name not in keep and (chosen or name in by_role):
            excluded[name] = by_role.get(name, Exclusion.NOT_CHOSEN)
        elif name not in (*stored.features, *keep) and table.is_blank(name):
            excluded[name] = Exclusion.BLANK
    features = tuple(name for name in others if name not in excluded)
    kept = tuple(name for name in features if name in keep)
    return replace(roles, features=features, excluded=excluded, kept=kept)


def _excluded_by_role(roles: Roles, table: Table) -> dict[str, Exclusion]:
    grouping = roles.holdout.grouping
    groups = grouping.columns if grouping and not grouping.pattern else ()
    singles = {Exclusion.ID: roles.id, Exclusion.WEIGHT: roles.weight, Exclusion.PART: roles.part}
    return (
        dict.fromkeys({*table.index_names} - {*roles.target}, Exclusion.INDEX)
        | dict.fromkeys(groups, Exclusion.GROUP)
        | {name: reason for reason, name in singles.items() if name}
    )
