"""The findings that say what was inferred, on what evidence, and how to undo it."""

from unseen.checks.found import Found
from unseen.checks.structure import Proposal
from unseen.core.errors import counted, listed
from unseen.core.holdout import ROW_ORDER
from unseen.core.roles import Exclusion
from unseen.core.shell import as_typed, flag

_SHOWS, _CLOSER, _IN_ORDER = 0.03, 0.9, 0.9


def about_ids(ids: dict[str, Exclusion]) -> Found:
    first, *others = ids
    what = f"{listed(ids, 3)} are ids" if others else f"{listed(ids)} is {ids[first].phrase}"
    return Found(
        "id-column",
        what,
        f"Give {flag('drop', *[*ids][:3])}",
        f"no feature; undo: {flag('keep', first)}",
        (*ids,),
    )


def about(proposal: Proposal, series: tuple[str, ...] = (), is_feature: bool = False) -> Found:
    """`series` go on in the time that is proposed. A doubtful group `is_feature` still."""
    columns, named = proposal.columns, listed(proposal.columns)
    undo = f"undo: {flag('keep', columns[0])}"
    if proposal.role == "group":
        code, what = "entity", f"the start of {named}" if proposal.by_prefix else named
        claim, signs = f"Rows {'may ' * proposal.is_weak}belong to {what}", _of_group(proposal)
        remedy = "Keep them together" if proposal.by_prefix else f"Give {flag('group', *columns)}"
        done = f"each stays in one part{', and it stays a feature' * is_feature}; {undo}"
    elif proposal.role == "place":
        code, claim, signs = (
            "place",
            f"{named} {'may be' if proposal.is_weak else 'are'} coordinates",
            _of_order(proposal, " in space"),
        )
        remedy = f"To test on new areas, give {flag('place', *columns)}"
        done = f"each area stays in one part; {undo}"
    elif columns == (ROW_ORDER,):
        code, signs, columns = "alike-neighbours", _of_order(proposal, ""), ()
        claim = f"The file {'may be' if proposal.is_weak else 'is'} a series"
        remedy = "To test on its last rows, give --time @row"
        done = "the last rows are the test, as with --time @row; undo: --no-infer"
    else:
        verb = "may order" if proposal.is_weak else "order" if columns[1:] else "orders"
        code, claim, signs = (
            "time-order",
            f"{named} {verb} the rows",
            _of_order(proposal, " in time"),
        )
        options = " ".join(filter(None, (flag("time", *columns), flag("series", *series))))
        remedy, done = f"To test on the future, give {options}", f"the latest are the test; {undo}"
        if series:
            signs = [f"each {listed(series)} goes on through it"]
            done = f"the latest are the test; to test on new ones, --group {as_typed(series[0])}"
    if proposal.is_weak:
        signs, done = [*signs, "weak evidence"], f"to be safe, {done}"
    evidence = f"{claim} ({'; '.join(signs)})"
    is_mild = proposal.is_weak or code == "alike-neighbours"
    return Found(code, evidence, remedy, done, columns, severity="warning" if is_mild else None)


def _of_group(proposal: Proposal) -> list[str]:
    found = proposal.statistics
    share, constant = found["target_intraclass_correlation"], int(found["constant_columns"])
    alike = found["share_of_columns_alike"] * found["other_columns"]
    signs = {
        f"{min(share, 1):.0%} of the target's variance lies between them": share > _SHOWS,
        f"{counted(constant, 'column')} constant within each": constant,
        "the rows of each are alike": alike >= 1 and not constant,
        "each has its own run of rows": found["in_runs"] > 0.5,
        "its name says so": found["named_id"] or found["named_unit"],
        "each has about as many rows": found["count_dispersion"] < 0.3,
    }
    count = [f"{int(found['values']):,} of them"] * bool(found["is_whole_table"])
    return count + ([sign for sign, shows in signs.items() if shows][:2] or ["its values repeat"])


def _of_order(proposal: Proposal, where: str) -> list[str]:
    found = proposal.statistics
    serial = found["share_of_columns_serial"] * found["other_columns"]
    correlation = found["target_intraclass_correlation"] - found["target_roughness"]
    signs = {
        f"the target's correlation is {correlation:.2f} between neighbours{where}": correlation
        > 0.1
        and found["target_near_to_far_ratio"] < _CLOSER,
        f"neighbours are alike in {counted(round(serial) if serial > 0 else 0, 'column')}": serial
        > 0,
        "the file is in its order": found.get("sortedness", 0) > _IN_ORDER,
        "it ticks at even steps": found.get("share_of_even_steps", 0) > _IN_ORDER,
        "the name says so": found.get("named_time") or found.get("named_coordinates"),
    }
    return [sign for sign, shows in signs.items() if shows][:2] or ["going by its values"]
