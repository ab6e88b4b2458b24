"""Words for the rival, the subgroups and the rules."""

from collections.abc import Sequence

from unseen.core.decision import Requirement, Slicing, Subgroup
from unseen.core.errors import listed
from unseen.core.estimate import Estimate, figure
from unseen.core.results import Evaluation
from unseen.core.rules import Rule
from unseen.report.view import View
from unseen.report.wording.of_test import metric_name

AFTER_LOOK = "added after the look"
_MOST_SUBGROUPS = 12
_SIDES = "worse", "better", "lower", "higher"


def comparison(view: View) -> str:
    """Empty without a rival."""
    evaluation = view.manifest.evaluation
    if not (evaluation and evaluation.rival):
        return ""
    leads = evaluation.against_difference
    name = next((name for name, lead in leads.items() if lead.value is not None), next(iter(leads)))
    lead, rival = leads[name], listed([evaluation.rival])
    if lead.low is None or lead.high is None or lead.low <= 0 <= lead.high:
        verdict = f"cannot be told from {rival}"
    else:
        is_better = (lead.low > 0) == (name not in evaluation.lower_is_better)
        verdict = f"is {'better' if is_better else 'worse'} than {rival}"
    look = view.looks[evaluation.look - 1] if evaluation.look <= len(view.looks) else None
    is_late = look and look.took_its_rival_later
    late = f", which was {AFTER_LOOK}" if is_late else ""
    return (
        f"The model {verdict}{late}: its {metric_name(name)} differs by {lead}. If that model was "
        "trained on these test rows, they flatter it."
    )


def gate(requirements: Sequence[Requirement]) -> str:
    failed = sum(not each.holds for each in requirements)
    if len(requirements) == 1:
        return "The rule does not hold." if failed else "The rule holds."
    count = len(requirements)
    return (
        f"{failed} of {count} rules {'does' if failed == 1 else 'do'} not hold."
        if failed
        else f"All {count} rules hold."
    )


def earlier_failures(evaluation: Evaluation) -> str:
    rules = [each.rule for each in evaluation.failed_earlier]
    return f"Asked earlier of this look, and not met: {listed(rules)}." if rules else ""


def outcome(requirement: Requirement) -> str:
    return "holds" if requirement.holds else "FAILS"


def evidence(requirement: Requirement) -> str:
    rule, estimate = Rule.parse(requirement.rule), requirement.estimate
    told = f"the difference is {estimate}" if rule.other else str(estimate)
    if not requirement.holds and estimate.value is not None and rule.allows(estimate.value):
        told += ": met, but not beyond chance"
    return told + (f"; {AFTER_LOOK}" if requirement.after_look else "")


def about_slicing(slicing: Slicing) -> str:
    name, sides = metric_name(slicing.metric), []
    for side in _SIDES:
        if values := [each.value for each in slicing.subgroups if each.differs == side]:
            sides.append(f"{side} than the rest for {listed(values, 4)}")
    told = (
        f"{name} is {', and '.join(sides)}"
        if sides
        else f"no subgroup's {name} differs beyond chance"
    )
    if all(score_of(each, slicing).low is None for each in slicing.subgroups):
        told = (
            f"no subgroup's {name} has an interval: {score_of(slicing.subgroups[0], slicing).note}"
        )
    return f"{listed([slicing.column])}{f' ({AFTER_LOOK})' * slicing.after_look}: {told}."


def shown(slicing: Slicing, most: int = _MOST_SUBGROUPS) -> list[Subgroup]:
    """In their own order. Where there are too many: those that differ, and then the largest."""
    order = {side: at for at, side in enumerate((*_SIDES, None))}
    chosen = sorted(slicing.subgroups, key=lambda each: (order[each.differs], -each.rows))[:most]
    return [each for each in slicing.subgroups if any(each is other for other in chosen)]


def left_out(slicing: Slicing, most: int = _MOST_SUBGROUPS) -> str:
    more = len(slicing.subgroups) - most
    return f"The JSON has {more} more." if more > 0 else ""


def score_of(subgroup: Subgroup, slicing: Slicing) -> Estimate:
    return subgroup.scores[slicing.metric]


def headers(slicing: Slicing) -> list[str]:
    """A header that starts with > is aligned right."""
    lead = [f">{metric_name(name)} less the other's"] if (name := slicing.against_metric) else []
    return [
        "subgroup",
        ">rows",
        f">{metric_name(slicing.metric)}",
        ">95% interval",
        *lead,
        "vs the rest",
    ]


def cells(subgroup: Subgroup, slicing: Slicing) -> list[str]:
    score, lead = score_of(subgroup, slicing), subgroup.against_difference
    marks = ", ".join(
        filter(None, (subgroup.differs or "can't tell", "few rows" * subgroup.is_small))
    )
    leads = [lead.interval] if lead else []
    return [
        subgroup.value,
        f"{subgroup.rows:,}",
        figure(score.value),
        score.interval,
        *leads,
        marks,
    ]
