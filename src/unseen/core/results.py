"""What selection and a look at the test set leave behind."""

from dataclasses import dataclass
from typing import Any, Literal

from unseen.core.estimate import Estimate
from unseen.core.finding import Finding

BASELINE = "baseline"


@dataclass(frozen=True)
class CandidateResult:
    """One model with one choice of settings. `source` says where the model came from."""

    id: str
    name: str
    params: dict[str, Any]
    status: Literal["ok", "failed"]
    source: Literal["built-in", "estimator", "predictions"]
    train: float | None = None
    validation: Estimate | None = None
    folds: tuple[float | None, ...] = ()
    verdict: Literal["underfits", "overfits", "fits"] | None = None
    reason: str | None = None


@dataclass(frozen=True)
class Selection:
    """The candidates, simplest first. `digest` identifies the winner's validation predictions."""

    metric: str
    higher_is_better: bool
    candidates: tuple[CandidateResult, ...]
    winner: str
    digest: str
    versions: dict[str, str]

    @property
    def best(self) -> CandidateResult:
        return next(candidate for candidate in self.candidates if candidate.id == self.winner)

    def ranked(self) -> list[CandidateResult]:
        """Best first, failures last. Equal scores keep their order, so the simpler leads."""
        return ranked(self.candidates, self.higher_is_better)


def ranked(results: tuple[CandidateResult, ...], higher_is_better: bool) -> list[CandidateResult]:
    def loss(result: CandidateResult) -> float:
        if result.status == "failed" or result.validation is None:
            return float("inf")
        # Rounded, so that noise in the last digits breaks no tie.
        return float(f"{float(result.validation):.12g}") * (-1 if higher_is_better else 1)

    return sorted(results, key=loss)


@dataclass(frozen=True)
class Look:
    """One line of the ledger. `digest` identifies the test rows and the predictions for them."""

    number: int
    at: str
    model: str
    digest: str
    rows: int
    reason: str | None = None


@dataclass(frozen=True)
class Evaluation:
    """The scores that a look showed."""

    look: int
    model: str
    test: dict[str, Estimate]
    baseline: dict[str, Estimate]
    findings: tuple[Finding, ...] = ()
