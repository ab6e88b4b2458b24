"""One check's coded result."""

from dataclasses import dataclass
from typing import Literal

SEVERITIES = ("error", "warning", "note")


@dataclass(frozen=True)
class Finding:
    """What was found, in which columns and how many rows, and the next step."""

    code: str
    status: Literal["passed", "failed", "fixed", "skipped", "crashed"]
    severity: Literal["error", "warning", "note"]
    message: str
    columns: tuple[str, ...] = ()
    rows: int | None = None

    @property
    def is_news(self) -> bool:
        return self.status not in ("passed", "skipped")

    def fails_at(self, level: str) -> bool:
        as_severe = SEVERITIES.index(self.severity) <= SEVERITIES.index(level)
        return as_severe and self.status in ("failed", "crashed")
