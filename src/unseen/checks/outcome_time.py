"""The follow-up time of an event that is the target. It takes both the names and the values."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from unseen.checks.formulas import close_fits
from unseen.checks.found import Found, Severity
from unseen.checks.names import words
from unseen.checks.rounding import judge
from unseen.checks.sample import Variable
from unseen.core.errors import listed
from unseen.core.shell import flag

_EVENT = re.compile(
    r"^(\w*stat(us)?|deaths?|dead|died|alive|mortality|events?|delta|cens\w*|surviv\w*|relapse\w*|"
    r"recur\w*|progress\w*|tumou?r|\w*infe?ct\w*|fail\w*|rearrest|arrest|outcome|observed|e)$"
)
_INDICATOR = {"stat", "status", "s", "d", "event", "cens", "ind", "delta"}
_FOLLOW_UP = re.compile(
    r"follow ?up|\b(fu|obs|s|surv\w*|event|os|pfs|dfs|rfs) ?(time|days|weeks|months|years)\b|"
    r"\b(time|days|months) (to|until)\b|^(lenfol|tstop|tte|ttr|ttp|os|pfs|dfs|rfs)$"
)
_SPANS = {"time", "t", "days", "week", "weeks", "months", "duration"}
# An account's status has nothing to do with follow-up.
_OTHER_STATUS = {
    *("loan", "credit", "order", "marital", "account", "employment", "flight", "booking"),
    *("payment", "delivery", "response"),
}
_FEWEST_VALUES, _MOST_CLASSES, _SHOWS, _EVEN = 8, 8, 2.5, 1.3


@dataclass(frozen=True)
class FollowUp:
    name: str
    is_sure: bool


def follow_up_times(variables: Iterable[Variable], target: Variable) -> list[FollowUp]:
    if len(target.counts) > _MOST_CLASSES:
        return []
    spelled = _parts(target.name)
    if _OTHER_STATUS & {*spelled}:
        return []
    is_event = any(map(_EVENT.match, spelled))
    spans = [each for each in variables if each.kind == "number" and _is_named_a_span(each, target)]
    paired = [each for each in spans if _are_a_pair(each.name, target.name)]
    found = []
    for each in filter(_could_be_follow_up, paired or spans):
        is_stated = bool(paired or _FOLLOW_UP.search(" ".join(words(each.name))))
        if is_stated or is_event:
            # A duration beside a bare status may be a loan's term.
            may_be_a_term = words(each.name) == ["duration"] and spelled in (
                ["status"],
                ["outcome"],
            )
            is_named = bool(paired or is_event) and not may_be_a_term
            shows = _separation(each, target) > _SHOWS and (is_stated or not _is_even(each))
            is_sure = bool(is_named and shows)
            found.append(FollowUp(each.name, is_sure))
    return found


def ends_of(follow_up: Variable, others: Sequence[Variable]) -> list[str]:
    """Columns that give it back: itself in other units, or an exit less an entry."""
    known = follow_up.codes >= 0
    others = [
        Variable(v.name, v.kind, v.values.filter(known)) for v in others if v is not follow_up
    ]
    for formula in close_fits(others, follow_up.known):
        is_simple = formula.form == "sum" and len(formula.terms) == len(formula.names) <= 2
        if is_simple and judge(formula, follow_up.known).is_exact:
            return [formula.names[formula.terms[int(formula.weights[1:].argmax())][0][0]]]
    return []


def about_follow_up(found: FollowUp, ends: Sequence[str], target: str) -> Found:
    name, columns = found.name, (found.name, *ends)
    evidence = f"{listed([name])} {'is' if found.is_sure else 'may be'} the follow-up time of "
    evidence += f"{listed([target])}, and so part of the outcome"
    evidence += f", as is {listed(ends)}" if ends else ""
    done = f"no feature, and censoring is not modelled; undo: {flag('keep', name)}"
    remedy = f"If it is not known when you predict, give {flag('drop', *columns)}"
    severity: Severity = "error" if found.is_sure else "warning"
    return Found("outcome-time", evidence, remedy, done, columns, severity=severity)


def _parts(name: str) -> list[str]:
    """Its words and numbers, with a closing time or status set apart: rfs and time of rfstime."""
    spaced = re.sub(r"(?<=\w\w)(time|status|stat)\b", r" \1", " ".join(words(name)))
    return [*spaced.split(), *re.findall(r"\d+", name)]


def _is_named_a_span(variable: Variable, target: Variable) -> bool:
    spelled = words(variable.name)
    is_plain = bool(spelled) and {*spelled} - {"n"} <= _SPANS and bool({*spelled} & _SPANS)
    is_plain = is_plain and not re.search(r"\d", variable.name)
    is_stated = _FOLLOW_UP.search(" ".join(spelled)) or _are_a_pair(variable.name, target.name)
    return bool(is_plain or is_stated)


def _are_a_pair(time: str, event: str) -> bool:
    """As death_time and death are, or T3 and D3, or srv and srv_status."""
    of_time, of_event = {*_parts(time)}, {*_parts(event)}
    stem = of_time - _SPANS - {"to", "until"}
    is_marked = bool(of_event & _INDICATOR or (of_time & _SPANS and any(map(_EVENT.match, stem))))
    return bool(stem) and stem == of_event - _INDICATOR and is_marked


def _could_be_follow_up(variable: Variable) -> bool:
    """A clock that ticks once for each row, or equally often for each, is none."""
    if len(variable.counts) < _FEWEST_VALUES or variable.known.min() < 0 or variable.is_calendar:
        return False
    return bool(np.ptp(variable.counts) or np.ptp(np.diff(variable.distinct)) > 1e-6)


def _is_even(variable: Variable) -> bool:
    """Whether it is spread as the readings of a clock are, by Kolmogorov's distance."""
    counts, distinct = variable.counts, variable.distinct
    middles = (counts.cumsum() - counts / 2) / counts.sum()
    along = ((distinct - distinct[0]) / np.ptp(distinct) * (len(counts) - 1) + 0.5) / len(counts)
    return bool(abs(middles - along).max() < _EVEN / math.sqrt(counts.sum()))


def _separation(variable: Variable, target: Variable) -> float:
    """Events cut follow-up short. This is the largest Mann-Whitney z of one class and the rest."""
    known = (variable.codes | target.codes) >= 0
    sizes = np.bincount(target.codes[known])
    sums = np.bincount(target.codes[known], variable.ranks[known] - variable.ranks[known].mean())
    spreads = (math.sqrt(n * (1 - n / known.sum())) or math.inf for n in sizes)
    return max(
        (abs(total) / spread for total, spread in zip(sums, spreads, strict=True)), default=0
    )
