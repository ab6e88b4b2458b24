"""All that is shown of a study, and its JSON form."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from unseen.core.manifest import Manifest
from unseen.core.results import Look

SCHEMA = 1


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
                "design": manifest.design,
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
                "difference": evaluation and evaluation.difference,
                "forecast": manifest.forecast,
                "walk_forward": selection.walk_forward if selection else (),
                "random_split": selection and selection.random_split,
                "importance": selection.importance if selection else {},
                "strongest": manifest.strongest,
                "looks": len(self.looks),
                "ledger": self.looks,
                "report": self.report and str(self.report),
            }
        )


def plain(content: dict[str, Any]) -> dict[str, Any]:
    """Only what JSON has: lists for tuples, and null for a number that is not finite."""
    decoded: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(content))
    return decoded
