"""Errors that a user can cause. Each names the fault, then the next step."""

import difflib
from collections.abc import Iterable, Sequence


class UnseenError(Exception):
    """A fault in the input or the request. `code` is stable; the message is for people."""

    exit_status = 2

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


class SealError(UnseenError):
    """The seal refused another look at the test set."""

    exit_status = 1


def listed(names: Iterable[object], most: int = 6) -> str:
    """Quote the first few names, and count the others."""
    quoted = [f'"{_shortened(str(name))}"' for name in names]
    hidden = len(quoted) - most
    return ", ".join(quoted[:most]) + (f" and {hidden:,} more" if hidden > 0 else "")


def _shortened(name: str) -> str:
    """Long names often differ only at their end."""
    return name if len(name) <= 60 else f"{name[:42]}...{name[-15:]}"


def counted(count: int, noun: str) -> str:
    plural = "es" if noun.endswith("s") else "s"
    return f"{count:,} {noun}{'' if count == 1 else plural}"


def nearest(wanted: str, choices: Sequence[str]) -> str | None:
    by_lower_case = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(wanted.lower(), by_lower_case, n=1)
    return by_lower_case[close[0]] if close else None


def suggestion(wanted: str, choices: Sequence[str]) -> str:
    """The next step after an unknown name: the nearest choice, or else the choices."""
    meant = nearest(wanted, choices)
    return f'Did you mean "{meant}"?' if meant else f"Choose from {listed(choices, most=14)}."


def one_of(option: str, value: object, choices: Sequence[str]) -> str:
    """Check an option that takes one of a few words."""
    if value not in choices:
        raise UnseenError("bad-option", f'no {option} "{value}". {suggestion(str(value), choices)}')
    return str(value)


def whole_number(option: str, value: object, least: int) -> int:
    """Check an option that takes a whole number."""
    if not isinstance(value, bool) and hasattr(value, "__index__"):
        number: int = value.__index__()
        if least <= number < 2**63:
            return number
    raise UnseenError(
        "bad-option", f"{option} cannot be {value!r}. Give a whole number from {least} up."
    )


def needs_extra(what: str, extra: str) -> UnseenError:
    return UnseenError(
        "no-extra", f'{what} needs an extra. Install it: pip install "unseen[{extra}]"'
    )


def first_line(error: BaseException) -> str:
    """A library's exception, short enough for a one-line message."""
    lines = str(error).strip().splitlines()
    return f"{type(error).__name__}: {lines[0][:200]}" if lines else type(error).__name__
