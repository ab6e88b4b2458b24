"""Give the roles that the table shows, and say what was done."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from unseen.checks.found import Found
from unseen.checks.reasons import about, about_ids
from unseen.checks.structure import Proposal
from unseen.core.arrays import Mask
from unseen.core.errors import UnseenError
from unseen.core.finding import Finding
from unseen.core.holdout import ROW_ORDER, Holdout, LaterTime, NewBlocks, NewGroups, NewRows
from unseen.core.roles import ID_KINDS, Exclusion, Roles
from unseen.partitioning import role_values
from unseen.partitioning.areas import with_areas
from unseen.partitioning.holdouts import links_in, times_in
from unseen.partitioning.observing import OF_THE_DESIGN
from unseen.partitioning.plan import Plan
from unseen.partitioning.records import MOST_WITHOUT_ROLE
from unseen.partitioning.roles import check_series
from unseen.partitioning.spec import as_list
from unseen.tables.date_orders import is_in_one_order, other_readings
from unseen.tables.table import Table

# Past this, proving that an id never repeats costs more than joining by it is worth.
_MOST_ROWS_FOR_AN_ID = 1_000_000


def inferred_roles(plan: Plan, with_holdout: bool = True) -> Roles:
    roles, binding = plan.given, plan.request.binding
    if plan.request.may_infer and with_holdout and not binding:
        roles = _with_holdout(plan) if roles.holdout == NewRows() else roles
        roles = _with_series(plan, roles)
    if plan.request.spec.roles.series is not None and not roles.holdout.times:
        raise UnseenError("bad-option", "--series needs a time to go on in. Give --time too.")
    if not plan.request.may_infer:
        return roles
    stored = binding.roles.excluded if binding else {}
    ids = {name: why for name, why in stored.items() if why in ID_KINDS} | plan.structure.ids
    # Taking a feature from an existing study would cost it its tested model.
    staying = {
        *roles.kept,
        *roles.series,
        *roles.place,
        *(binding.roles.features if binding else ()),
    }
    ids = {name: why for name, why in ids.items() if name not in staying}
    names = [name for name in (*ids, *roles.by_prefix) if name in plan.columns]
    return _with_id(plan.table, roles.without(ids), names)


def rival_holdouts(plan: Plan) -> tuple[Holdout, ...]:
    """The other meanings of new that the table supports, and that an option can ask for."""
    chosen = plan.roles.holdout
    proposed = (each for each in plan.structure.proposals if not _is_taken(each, chosen))
    rivals = [_proposed(plan, each) for each in proposed if not each.by_prefix]
    if chosen.series and not any(each and each.groups for each in rivals):
        rivals.append(NewGroups(chosen.series[:1]))
    return tuple(each for each in rivals if each)


def _with_holdout(plan: Plan) -> Roles:
    roles, spec = plan.given, plan.request.spec
    proposals = plan.structure.proposals
    if spec.roles.series is not None or (spec.sizes and spec.sizes.horizon):
        proposals = tuple(each for each in proposals if each.role == "time")
    elif spec.roles.stratify or spec.balance == "all":
        proposals = tuple(each for each in proposals if each.role != "time")
    if roles.part and (series := plan.structure.series[:1]) and _parts_differ_in(plan, *series):
        # Of the two questions that a panel allows, these parts ask that of new entities.
        return replace(roles, holdout=NewGroups(series), inferred=("group",)).without(
            dict.fromkeys(series, Exclusion.GROUP)
        )
    for proposal in proposals:
        if proposal.is_only_a_rival or not (holdout := _proposed(plan, proposal)):
            continue
        found = replace(roles, holdout=holdout, inferred=(proposal.role,))
        if holdout.times:
            return replace(found, stratify=())
        if holdout.groups and not _may_be_a_measurement(plan, proposal):
            (name,) = holdout.groups
            was_dropped = roles.excluded.get(name) == Exclusion.REQUESTED
            found = replace(
                found,
                features=tuple(each for each in roles.features if each != name),
                excluded=roles.excluded | ({} if was_dropped else {name: Exclusion.GROUP}),
            )
        if found.features or not roles.target:
            return found
    return roles


def _parts_differ_in(plan: Plan, name: str) -> bool:
    pairs = plan.table.frame([name, str(plan.given.part)]).unique()
    return pairs[name].n_unique() == len(pairs)


def _may_be_a_measurement(plan: Plan, group: Proposal) -> bool:
    is_named = group.statistics["named_id"] or group.statistics["named_unit"]
    return group.is_weak and plan.columns[group.columns[0]].kind == "number" and not is_named


def _with_series(plan: Plan, roles: Roles) -> Roles:
    holdout, given = roles.holdout, plan.request.spec.roles.series
    if not isinstance(holdout, LaterTime):
        return roles
    if given is not None:
        series = tuple(dict.fromkeys(plan.table.find(name) for name in as_list(given)))
        check_series(series, holdout.times, holdout.groups, roles.target)
    else:
        series = plan.given.series or (() if holdout.whole else plan.structure.series)
    is_inferred = bool(series) and given is None and not plan.given.series
    return replace(
        roles,
        holdout=LaterTime(holdout.times, holdout.whole, series),
        inferred=roles.inferred + ("series",) * is_inferred,
    )


def _proposed(plan: Plan, proposal: Proposal) -> Holdout | None:
    """None where too many rows lack the role, or their order cannot be known."""
    columns, cells = proposal.columns, plan.table.cells
    if proposal.role != "time":
        holdout: Holdout = NewGroups(columns, by_prefix=columns * proposal.by_prefix)
        if proposal.role == "place":
            holdout = with_areas(columns, plan.table, plan.columns, plan.given)
        (units,) = links_in(Table(plan.table.name, cells), plan.columns, holdout).values()
        return holdout if _few_lack(plan, units != 0) else None
    if columns == (ROW_ORDER,):
        return LaterTime(columns)
    first, later = plan.columns[columns[0]], LaterTime(columns, None, plan.structure.series)
    if other_readings(cells[first.name], first) and not is_in_one_order(cells[first.name], first):
        if plan.given.part:
            return None
        if proposal.statistics["is_ascending"]:
            return LaterTime((ROW_ORDER,))
        if proposal is not plan.structure.proposals[0] or plan.given.holdout != NewRows():
            return None
    timed = Roles(holdout=later, inferred=("time",))
    return later if _few_lack(plan, times_in(cells, plan.columns, timed)[1]) else None


def _few_lack(plan: Plan, has_role: Mask) -> bool:
    """A row with no group or time is set aside, which no row of an adopted split should be."""
    is_adopted = plan.given.part and not plan.request.is_audit
    return bool(np.mean(~has_role) <= (0 if is_adopted else MOST_WITHOUT_ROLE / 2))


def _with_id(table: Table, roles: Roles, ids: list[str]) -> Roles:
    """Predictions may be joined by an inferred id; rows are still known by all their cells."""
    inferred = tuple(role for role in roles.inferred if role != "id")
    if roles.key or len(table) > _MOST_ROWS_FOR_AN_ID:
        return roles
    for name in sorted(ids, key=lambda name: roles.excluded.get(name) != Exclusion.LIKE_AN_ID):
        if name not in roles.features and _never_repeats(table.frame([name]).to_series()):
            return replace(roles, id=name, inferred=(*inferred, "id"))
    return replace(roles, id=None, inferred=inferred)


def inference_findings(plan: Plan) -> Iterator[Finding]:
    found, roles, binding = plan.structure, plan.roles, plan.request.binding
    given, holdout = plan.given.holdout, roles.holdout
    ids = {n: kind for n, kind in found.ids.items() if n not in (*roles.kept, *roles.place)}
    if gone := {name: kind for name, kind in ids.items() if roles.excluded.get(name) in ID_KINDS}:
        yield about_ids(gone).finding(not plan.request.is_audit)
    if left := {name: kind for name, kind in ids.items() if name in roles.features}:
        yield about_ids(left).finding()
    for earlier in binding.findings if binding else ():
        if earlier.code in OF_THE_DESIGN and earlier.status == "fixed":
            yield earlier
    for each in found.proposals:
        goes_on = each.role == "group" and each.columns[0] in holdout.series
        is_explained = isinstance(given, NewBlocks) and each.columns == (ROW_ORDER,)
        if not (_is_taken(each, given) or goes_on or is_explained):
            series = holdout.series if _is_taken(each, holdout) else found.series
            reason = about(each, series, is_feature=each.columns[0] in roles.features)
            yield _finding(plan, each, reason)


def _is_taken(proposal: Proposal, holdout: Holdout) -> bool:
    """Whether the holdout has a column in that role, if perhaps another."""
    return bool(holdout.options()[proposal.role])


def _finding(plan: Plan, proposal: Proposal, reason: Found) -> Finding:
    holdout = plan.roles.holdout
    if _is_taken(proposal, holdout):
        if plan.roles.part:
            # Whether the adopted parts respect it is another finding's matter.
            return replace(reason, done="the parts are held to that", severity="note").finding(True)
        return reason.finding(not plan.request.is_audit)
    if holdout == NewRows() and not proposal.is_only_a_rival:
        return reason.finding()
    # Another meaning of new is a choice and no fault, unless entities are surely on both sides.
    is_shared = proposal.role == "group" and not proposal.is_weak
    return replace(reason, severity="warning" if is_shared else "note").finding()


def _never_repeats(cells: pl.Series) -> bool:
    labels = cells if cells.dtype.is_numeric() else role_values.as_ids(cells)
    return not labels.null_count() and labels.n_unique() == len(labels)
