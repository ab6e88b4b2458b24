"""All that is shown of a study, and its JSON form."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import msgspec

from unseen.core.decision import Requirement, differing, scores_by
from unseen.core.estimate import Estimate
from unseen.core.manifest import Manifest
from unseen.core.results import CandidateResult, DesignScore, Forecast, Look, ScoreWithout
from unseen.core.roles import Roles

SCHEMA = 1
_ROLES = (
    *("target", "group", "time", "id", "weight", "part", "stratify", "features", "dropped"),
    *("time_parts", "by_prefix", "block", "inferred", "kept", "pattern", "revealing"),
    *("series", "place"),
)
_OF_A_DESIGN = ("new", "columns", "chosen", "estimate", "model")


@dataclass(frozen=True)
class View:
    manifest: Manifest
    looks: tuple[Look, ...]
    path: Path | None
    has_report: bool

    @property
    def report(self) -> Path | None:
        return self.path / "report.html" if self.path and self.has_report else None

    def as_json(self) -> dict[str, Any]:
        manifest = self.manifest
        task, selection, evaluation = manifest.task, manifest.selection, manifest.evaluation
        return plain(
            {
                "schema": SCHEMA,
                "study": self.path and str(self.path),
                "task": task and task.kind,
                "classes": task.classes if task else (),
                "positive": task and task.positive,
                "probability_of": task and task.scored_class,
                "roles": manifest.roles,
                "design": _design(manifest),
                "parts": manifest.parts,
                "notes": manifest.notes,
                "findings": manifest.all_findings,
                "metric": selection and selection.metric,
                "candidates": selection.candidates if selection else (),
                "winner": selection and selection.winner,
                "corrected": selection and selection.corrected,
                "threshold": selection and selection.best.threshold,
                "learning_curve": selection and selection.learning_curve,
                "validation_curves": selection.validation_curves() if selection else {},
                "tested": evaluation and evaluation.model,
                "test": evaluation and evaluation.test,
                "baseline": evaluation and evaluation.baseline,
                "baseline_name": manifest.baseline_name,
                "difference": evaluation and evaluation.difference,
                "against": evaluation and evaluation.against,
                "against_difference": evaluation and evaluation.against_difference,
                "by": scores_by(evaluation.slicings if evaluation else ()),
                "differing": differing(evaluation.slicings if evaluation else ()),
                "requirements": evaluation.requirements if evaluation else (),
                "forecast": manifest.forecast,
                "walk_forward": selection.walk_forward if selection else (),
                "random_split": selection and selection.random_split,
                "designs": selection.designs if selection else (),
                "without_suspects": selection and selection.without_suspects,
                "importance": selection.importance if selection else {},
                "strongest": manifest.strongest,
                "looks": len(self.looks),
                "ledger": self.looks,
                "report": self.report and str(self.report),
            }
        )


def _design(manifest: Manifest) -> dict[str, Any]:
    shown = {k: each for k, each in _fields(manifest.design).items() if k != "naive_baseline"}
    return shown | dict.fromkeys(("checked", "near_copies"), manifest.was_checked)


def plain(content: dict[str, Any]) -> dict[str, Any]:
    """Only what JSON has: lists for tuples, and null for a number that is not finite."""
    decoded: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(_documented(content)))
    return decoded


def _documented(value: Any) -> Any:
    """With the keys of docs/reference.md, which do not follow changes to what is stored."""
    match value:
        case Roles():
            return {name: getattr(value, name) for name in _ROLES}
        case Estimate():
            return {name: each for name, each in _fields(value).items() if name != "is_reliable"}
        case Forecast():
            return {"metric": value.metric, "at": value.at, "reach": value.half_width}
        case DesignScore():
            return {name: _documented(getattr(value, name)) for name in _OF_A_DESIGN}
        case CandidateResult() | ScoreWithout() | Requirement():
            return _documented(_fields(value))
        case dict():
            return {name: _documented(each) for name, each in value.items()}
        case list() | tuple():
            return [*map(_documented, value)]
    return value


def _fields(record: Any) -> dict[str, Any]:
    """Unlike `vars`, with the defaults of fields that a stored record lacked."""
    return {each.name: getattr(record, each.name) for each in fields(record)}
