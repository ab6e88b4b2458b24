"""Errors that a user can cause. Each names the fault, then the next step."""

import difflib
import re
from collections.abc import Iterable, Sequence

# A name in quotation marks, which is left alone; or an option, perhaps with its value.
_OPTION = re.compile(
    r'"[^"]*"|(?<![\w-])--([a-z][a-z-]+)\b'
    r"""(?: ("[^"]*"|'[^']*'|[A-Z]{3,}\b|\d+\b(?![/:]))"""
    r"""| (\d[\w/:]+|@row|[dmy]{3}|train|classification|f1)\b)?"""
)
_SWITCHES = ("resplit", "refit", "nested", "trust", "link", "no-infer")


class UnseenError(Exception):
    """A fault in the input or in the options.

    Parameters
    ----------
    code : str
        A stable name for the kind of fault, such as ``"no-column"``.
    for_command : str
        The fault and the next step, with options spelled as on the command line.

    Attributes
    ----------
    message : str
        The same text with Python's keywords, which is also ``str(error)``.

    Examples
    --------
    >>> import unseen
    >>> try:
    ...     unseen.split({"x": [1, 2, 3]}, seed=-1)
    ... except unseen.UnseenError as error:
    ...     print(error.code, error.message, sep=": ")
    bad-option: `seed` cannot be -1. Give a whole number from 0 up.
    """

    exit_status = 2

    def __init__(self, code: str, for_command: str) -> None:
        super().__init__(code, for_command)
        self.code, self.for_command = code, for_command
        self.message = _OPTION.sub(_as_keyword, for_command)

    def __str__(self) -> str:
        return self.message


def _as_keyword(found: re.Match[str]) -> str:
    option, value, word = found.groups()
    if option is None:
        return found[0]
    keyword = option.replace("-", "_")
    if option in _SWITCHES:
        return f"{keyword}=True{found[0].removeprefix(f'--{option}')}"
    return f'{keyword}="{word}"' if word else f"{keyword}={value}" if value else f"`{keyword}`"


class SealError(UnseenError):
    """The seal refused another look at the test set.

    Give ``again="REASON"`` to `Study.evaluate` or `run` to record that look in the ledger.

    Examples
    --------
    >>> import unseen
    >>> study = unseen.split({"y": [n * n % 17 for n in range(20)]}, "y", task="regression")
    >>> scores = study.evaluate([1, 2])
    >>> study.evaluate([2, 4])  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    unseen.core.errors.SealError: the test set was already opened, ...
    """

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
