"""Hold scores against a user's rules. A rule holds if its whole interval does."""

from collections.abc import Mapping, Sequence

from unseen.core.decision import Requirement
from unseen.core.errors import UnseenError, listed, suggestion
from unseen.core.predictions import Predictions
from unseen.core.rules import AGAINST, Rule
from unseen.scoring.differences import difference
from unseen.scoring.intervals import Scores
from unseen.scoring.metrics import Metric, metric_by_name

_SHARES = "share", "f1", "r2"
type Gate = list[tuple[Rule, Metric]]


def checked_rules(
    rules: Sequence[Rule],
    suited: Sequence[Metric],
    ours: Predictions | None = None,
    rival: Predictions | None = None,
) -> Gate:
    """Each rule with its metric, refused if no true values could make it hold."""
    by_name, gate = {each.name.lower(): each for each in suited}, []
    for rule in rules:
        metric, shown = by_name.get(rule.metric) or metric_by_name(rule.metric), listed([rule.text])
        sides = {"the model": ours, "the other model": rival if rule.other == AGAINST else None}
        if metric is None or not any(metric.needs == each.needs for each in suited):
            fault = f"names no metric of this task. {suggestion(rule.metric, [*by_name])}"
        elif rule.other == AGAINST and rival is None:
            fault = "compares with another model. Give its predictions with --against."
        elif "%" in rule.text and metric.scale not in _SHARES:
            fault = f"has a percentage, but this {metric.name} is no share. Give a plain number."
        elif metric.scale in _SHARES and rule.limit >= 2:
            fault = f"has a limit that {metric.name} cannot reach. Give a share as 0.8 or 80%."
        elif lacking := [who for who, each in sides.items() if each and not metric.can_score(each)]:
            fault = f"needs probabilities, and {lacking[0]} gives none. Use another metric."
        else:
            gate.append((rule, metric))
            continue
        raise UnseenError("bad-rule", f"the rule {shown} {fault}")
    return gate


def requirements(gate: Gate, ours: Scores, others: Mapping[str, Scores]) -> tuple[Requirement, ...]:
    """`others` has the scores of the baseline and of the rival, by the word that rules use."""
    results = []
    for rule, metric in gate:
        other = rule.other and others[rule.other]
        estimate = difference(metric, ours, other) if other else ours.estimate(metric)
        bound = estimate.low if rule.is_a_floor else estimate.high
        results.append(Requirement(rule.text, bound is not None and rule.allows(bound), estimate))
    return tuple(results)
