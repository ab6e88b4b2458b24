"""The options of `score`, parsed once."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from unseen.core.decision import Question
from unseen.core.schema import Reading
from unseen.partitioning.spec import as_list
from unseen.scoring.functions import MetricFunction

_SEVERAL = ("truth", "predicted", "against", "group", "metric")


@dataclass(frozen=True)
class ScoreSpec:
    """The roles name columns, and are empty where arrays were given in their place."""

    truth: tuple[str, ...] = ()
    predicted: tuple[str, ...] = ()
    against: tuple[str, ...] = ()
    group: tuple[str, ...] = ()
    values: str | None = None
    time: str | None = None
    weight: str | None = None
    metric: tuple[str | MetricFunction, ...] = ()
    task: str | None = None
    positive: Any = None
    threshold: Any = None
    engine: str | None = None
    master: str | None = None
    reading: Reading = field(default_factory=Reading)
    question: Question = field(default_factory=Question)

    @staticmethod
    def parse(options: Mapping[str, Any]) -> ScoreSpec:
        given = {each.name: options.get(each.name) for each in fields(ScoreSpec)}
        several = {name: tuple(as_list(given[name])) for name in _SEVERAL}
        parsed: dict[str, Any] = given | several | {"reading": Reading.parse(options)}
        parsed["question"] = Question.parse(options.get("by"), options.get("require"))
        return ScoreSpec(**parsed)
