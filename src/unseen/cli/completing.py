"""What the shell offers on Tab."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from click import Context
from click.shell_completion import CompletionItem

from unseen.core.errors import UnseenError

type Completer = Callable[[Context, Any, str], list[str]]


def paths(context: Context, option: Any, typed: str) -> list[CompletionItem]:
    return [CompletionItem(typed, type="file")]


def among(*words: str) -> Completer:
    return lambda context, option, typed: [word for word in words if word.startswith(typed)]


def metrics(context: Context, option: Any, typed: str) -> list[str]:
    from unseen.scoring.metrics import METRICS

    return among(*(each.name for each in METRICS))(context, option, typed)


def columns(context: Context, option: Any, typed: str) -> list[str]:
    """Those of the file that is already on the line, if it is small or is text."""
    from unseen.tables.reading import names_in

    given = [*(context.params.get(name) for name in ("data", "file", "train")), *context.args]
    path = next((Path(each).expanduser() for each in given if isinstance(each, str)), None)
    try:
        names = names_in(path) if path and path.is_file() else []
    except UnseenError, OSError, UnicodeError:
        return []
    names += ["@row"] * (option.name == "time")
    return [name for name in names if name.lower().startswith(typed.lower()) and name.isprintable()]
