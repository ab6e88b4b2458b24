"""The outcome of the checks, as an object to ask and to show."""

from dataclasses import dataclass
from typing import Any

from unseen.core.errors import one_of
from unseen.core.finding import SEVERITIES, Finding
from unseen.report.view import View


@dataclass(frozen=True, repr=False)
class Audit:
    """Made by `unseen.audit` and `Study.audit`."""

    view: View

    @property
    def findings(self) -> tuple[Finding, ...]:
        """Every check, also those that passed or were skipped."""
        return self.view.manifest.all_findings

    def fails_at(self, level: str = "error") -> bool:
        """Whether a check of this severity, or a graver one, failed or crashed."""
        level = one_of("level", level, SEVERITIES)
        return any(each.fails_at(level) for each in self.findings)

    def status(self) -> dict[str, Any]:
        """As `--json` prints it."""
        return self.view.as_json()

    def __repr__(self) -> str:
        from unseen.report.terminal import as_text, audit_screen

        return as_text(audit_screen(self.view))

    def _repr_html_(self) -> str:
        from unseen.report.page import card

        return card(self.view, is_audit=True)
