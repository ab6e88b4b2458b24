"""Results to standard output; messages to standard error."""

import json
import os
import sys
from typing import TYPE_CHECKING, Any

from unseen.core.errors import UnseenError

if TYPE_CHECKING:
    from rich.console import RenderableType

    from unseen.study.study import Study


def print_json(content: dict[str, Any]) -> None:
    print(json.dumps(content, indent=2))


def print_screen(screen: RenderableType) -> None:
    from rich.console import Console

    # Into a pipe, a line is never wrapped, so that grep finds it whole.
    width, is_plain = None if sys.stdout.isatty() else 1000, os.environ.get("NO_COLOR")
    console = Console(
        width=width, markup=False, highlight=False, color_system=None if is_plain else "auto"
    )
    with console.capture() as captured:
        console.print(screen)
    print_text("\n".join(line.rstrip() for line in captured.get().splitlines()))


def print_text(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding))


def print_error(error: UnseenError, as_json: bool) -> None:
    from unseen.report.wording.of_values import printable

    print(f"error: {printable(error.for_command)}", file=sys.stderr)
    if as_json:
        print_json(_as_json(error))


def print_study(
    study: Study,
    as_json: bool,
    fail_on: str | None = None,
    refusal: UnseenError | None = None,
    all_metrics: bool = False,
    is_gated: bool = False,
) -> int:
    """Show the study, and return the exit status."""
    from unseen.report.terminal import study_screen

    if as_json:
        print_json(study.status() | (_as_json(refusal) if refusal else {}))
    else:
        print_screen(study_screen(study.view(), all_metrics))
    if refusal:
        print_error(refusal, as_json=False)
        return refusal.exit_status
    if is_gated and not all(each.holds for each in study.requirements):
        return 1
    return int(bool(fail_on) and any(each.fails_at(str(fail_on)) for each in study.findings))


def _as_json(error: UnseenError) -> dict[str, Any]:
    return {"error": {"code": error.code, "message": error.for_command}}
