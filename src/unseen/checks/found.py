"""A check's outcome, and how it becomes a finding."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from unseen.core.errors import first_line
from unseen.core.finding import Finding

type Severity = Literal["error", "warning", "note"]

# By code: how grave a failure is, and what the check looks for.
CHECKS: dict[str, tuple[Severity, str]] = {
    "id-column": ("note", "row numbers and ids among the features"),
    "entity": ("error", "a column that ties rows to one person or thing"),
    "time-order": ("error", "a time that orders the rows"),
    "alike-neighbours": ("warning", "neighbouring rows that are alike"),
    "place": ("error", "coordinates near which rows are alike"),
    "copied-rows": ("error", "copied rows"),
    "conflicting-copies": ("note", "copies with different targets"),
    "target-leak": ("error", "columns that restate the target"),
    "too-good": ("error", "a few columns that give the target almost exactly"),
    "outcome-time": ("error", "the follow-up time of an event"),
    "strong-feature": ("warning", "a feature that is suspiciously strong"),
    "label-spelling": ("error", "labels that the parts spell differently"),
    "shift": ("warning", "features whose distribution differs between the parts"),
    "drift": ("warning", "new rows that differ from the training rows"),
    "new-categories": ("note", "categories that the training rows lack"),
    "imbalance": ("note", "a rare class"),
    "small-test-set": ("warning", "a test set too small to measure with"),
}


class Skipped(Exception):
    """The check cannot be made; the message says why."""


@dataclass(frozen=True)
class Found:
    """`evidence` is a clause. `remedy` is the user's next step, and `done` says what we did."""

    code: str
    evidence: str
    remedy: str
    done: str = ""
    columns: tuple[str, ...] = ()
    rows: int | None = None
    severity: Severity | None = None

    def finding(self, is_fixed: bool = False) -> Finding:
        message = (
            f"{self.evidence}: {self.done}." if is_fixed else f"{self.evidence}. {self.remedy}."
        )
        status: Literal["fixed", "failed"] = "fixed" if is_fixed else "failed"
        severity = self.severity or CHECKS[self.code][0]
        return Finding(self.code, status, severity, message, self.columns, self.rows)


@dataclass
class Checklist:
    """Runs checks, and keeps a finding for each: one that did not run never reads as passed."""

    _quiet: dict[str, Finding] = field(default_factory=dict)
    _found: list[Finding] = field(default_factory=list)

    def run[Value](self, code: str, check: Callable[[], Value]) -> Value | None:
        severity, subject = CHECKS[code]
        try:
            value = check()
        except Skipped as reason:
            self.skip(code, str(reason))
        except Exception as error:
            message = f"The check for {subject} crashed ({first_line(error)}). Check that yourself."
            self._quiet[code] = Finding(code, "crashed", severity, message)
        else:
            self._quiet.setdefault(
                code, Finding(code, "passed", severity, f"Checked for {subject}.")
            )
            return value
        return None

    def run_together[Value](self, codes: Sequence[str], check: Callable[[], Value]) -> Value | None:
        """One piece of work that makes several checks: if it crashes, all of them have."""
        value = self.run(codes[0], check)
        for code in codes[1:]:
            if value is None:
                self._quiet[code] = replace(self._quiet[codes[0]], code=code)
            elif code not in self._quiet:
                self.run(code, lambda: None)
        return value

    def skip(self, code: str, reason: str) -> None:
        severity, subject = CHECKS[code]
        self._quiet[code] = Finding(
            code, "skipped", severity, f"Not checked for {subject}: {reason}."
        )

    def report(self, code: str, check: Callable[[], Found | None]) -> None:
        """Run a check whose fault is for the user to mend."""
        if found := self.run(code, check):
            self.add(found.finding())

    def add(self, *findings: Finding) -> None:
        self._found += findings

    def __iter__(self) -> Iterator[Finding]:
        yield from self._found
        codes = {each.code for each in self._found}
        yield from (f for f in self._quiet.values() if f.status == "crashed" or f.code not in codes)


def in_order_of_stages(finding: Finding) -> tuple[bool, int]:
    """What was found comes first, and the findings of the split itself after the design's."""
    codes = [*CHECKS]
    return not finding.is_news, codes.index(
        finding.code if finding.code in codes else "copied-rows"
    )
