"""A score with its interval."""

import math
from dataclasses import dataclass
from html import escape

UNRELIABLE = "the interval is unreliable"
NO_FORECAST = "it describes the period of these rows, and is no forecast"


@dataclass(frozen=True)
class Estimate:
    """A score, with the interval that should hold its true value.

    Attributes
    ----------
    value, low, high : float or None
        The score and the bounds of its interval. One that is undefined is None.
    level : float
        The interval's confidence level.
    method : str
        How the interval was made.
    n : int
        The number of rows scored.
    note : str or None
        Why a number is undefined, or what to bear in mind.
    is_reliable : bool
        False in the cases where no known interval holds; `note` then names the case.

    Examples
    --------
    >>> import unseen
    >>> print(unseen.score([1, 0] * 50, [1, 0] * 40 + [0, 1] * 10, "accuracy"))
    0.800 (95% interval 0.711 to 0.867)
    """

    value: float | None
    low: float | None
    high: float | None
    level: float
    method: str
    n: int
    note: str | None = None
    is_reliable: bool = True

    def __float__(self) -> float:
        return math.nan if self.value is None else self.value

    def __str__(self) -> str:
        if self.value is None:
            return f"undefined: {self.note}"
        if self.low is None:
            return f"{figure(self.value)} (no interval: {self.note})"
        warning = "" if self.is_reliable else ", unreliable"
        return f"{self._figure(self.value)} ({self.level:.0%} interval {self.interval}{warning})"

    def __repr__(self) -> str:
        return f"<Estimate {self}>"

    def _repr_html_(self) -> str:
        value, _, rest = escape(str(self)).partition(" ")
        return f'<strong>{value}</strong> <span title="{escape(self.method)}">{rest}</span>'

    @property
    def notes(self) -> list[str]:
        return self.note.split("; ") if self.note else []

    @property
    def interval(self) -> str:
        return "" if self.low is None else f"{self._figure(self.low)} to {self._figure(self.high)}"

    def _figure(self, value: float | None) -> str:
        """Where the whole interval is tiny, a negative number is no noise around zero."""
        is_tiny = max(abs(self.low or 0), abs(self.high or 0)) < 1e-3
        return f"-{figure(-value)}" if is_tiny and value and value < -1e-12 else figure(value)


def figure(value: float | None) -> str:
    """A number to about three digits, for people."""
    if value is None:
        return "n/a"
    size = abs(value)
    if size >= 1e7 or 1e-12 < value < 1e-3:
        return f"{value:.2e}"
    decimals = 0 if size >= 1000 else 1 if size >= 100 else 2 if size >= 10 else 3
    return f"{value:z,.{decimals}f}"
