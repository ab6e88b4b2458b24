"""Users' text and values, fit to be shown."""

import re
from datetime import datetime

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\ufffe\uffff]")


def printable(text: str) -> str:
    """Users' text without the characters that a terminal would obey, or that XML forbids."""
    return _CONTROLS.sub(lambda found: repr(found[0])[1:-1], text)


def value(cell: object) -> str:
    if isinstance(cell, datetime):
        return str(cell).removesuffix(" 00:00:00")
    if isinstance(cell, float):
        is_whole = (cell % 1 == 0 or abs(cell) >= 1e5) and abs(cell) < 1e15
        return f"{cell:.0f}" if is_whole else f"{cell:.5g}"
    return "empty" if cell is None else str(cell)


def setting(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)
