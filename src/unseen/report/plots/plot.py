"""A plot as plain data: two axes, and lines, dots and boxes between them."""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from unseen.core.arrays import Array
from unseen.core.errors import counted

type Numbers = Sequence[float] | Array

# Okabe and Ito's colours, which stay apart in each kind of colour blindness. The page has others
# for the dark under the same names.
COLOURS = {
    "train": "#0072b2",
    "validation": "#009e73",
    "test": "#e69f00",
    "error": "#d55e00",
    "rose": "#cc79a7",
    "sky": "#56b4e9",
    "unused": "#8c949e",
    "ink": "#1b1f24",
    "faint": "#59636e",
    "rule": "#e1e6eb",
    "paper": "#ffffff",
}
SERIES = ("train", "test", "validation", "rose", "sky", "error")


@dataclass(frozen=True)
class Axis:
    """An axis of names has them at 0, 1, 2 and so on, and no grid."""

    label: str
    low: float
    high: float
    ticks: Sequence[tuple[float, str]] = ()
    has_grid: bool = False

    @staticmethod
    def over(label: str, values: Numbers, percent: bool = False) -> Axis:
        """With ticks at round numbers. It ends at one, unless that would waste much room."""
        low, high = float(np.min(values)), float(np.max(values))
        if high - low <= 1e-9 * max(abs(low), abs(high)):
            low, high = low - (abs(low) or 1) / 10, high + (abs(high) or 1) / 10
        power = 10.0 ** math.floor(math.log10((high - low) / 5))
        step = next(power * each for each in (1, 2, 5, 10) if (high - low) / (power * each) <= 5.5)
        first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
        ticks = [(at * step, _tick(at * step, percent)) for at in range(first, last + 1)]
        low, high = max(first * step, low - step / 3), min(last * step, high + step / 3)
        return Axis(label, low, high, [each for each in ticks if low <= each[0] <= high], True)

    @staticmethod
    def of_names(label: str, names: Sequence[str], downward: bool = False) -> Axis:
        low, high = sorted((-0.5, len(names) - 0.5), reverse=downward)
        return Axis(label, low, high, list(enumerate(names)))


@dataclass(frozen=True)
class Line:
    """A missing value in the numbers breaks the line."""

    x: Numbers
    y: Numbers
    colour: str
    label: str = ""
    dashed: bool = False


@dataclass(frozen=True)
class Dots:
    x: Numbers
    y: Numbers
    colour: str
    label: str = ""
    size: float = 7
    strength: float = 1


@dataclass(frozen=True)
class Boxes:
    """Each row of `edges` is a box's left, right, bottom and top."""

    edges: Array
    colour: str
    label: str = ""
    strength: float = 1


@dataclass(frozen=True)
class Words:
    x: Numbers
    y: Numbers
    words: Sequence[str]
    colour: str = "ink"
    label: str = ""


type Mark = Line | Dots | Boxes | Words


@dataclass(frozen=True, repr=False)
class Plot:
    """A figure of the report. `reading` says how to read it, and `alternative` what it shows."""

    title: str
    x: Axis
    y: Axis
    marks: Sequence[Mark]
    reading: str
    alternative: str
    height: float = 190


def without_freaks(values: Array) -> Array:
    """Less the few that would squeeze all the others into a corner."""
    low, high = np.quantile(values, [0.02, 0.98])
    fence = 4 * (high - low) or np.inf
    return np.asarray(values[(values >= low - fence) & (values <= high + fence)])


def at_the_edge(values: Array, usual: Array) -> str:
    count = len(values) - len(usual)
    return f" Drawn at the edge: {counted(count, 'value')} far outside it." * bool(count)


def bars(lengths: Numbers, at: Numbers, thickness: float = 0.7) -> Array:
    """The edges of boxes that lie along the bottom axis, from 0."""
    along = np.asarray(at, float)
    return np.column_stack([0 * along, lengths, along - thickness / 2, along + thickness / 2])


def width_of(text: str) -> float:
    """In average letters."""
    return sum(
        1.75 if unicodedata.east_asian_width(c) in "WF" else 1 + 0.3 * (c.isupper() or c in "mw")
        for c in text
    )


def shortened(text: str, letters: float) -> str:
    """Long names tend to differ at their ends, so the middle goes."""
    if len(text) <= letters and width_of(text) <= letters:
        return text
    kept = min(int(letters), len(text)) - 1
    while kept > 1 and width_of(_without_middle(text, kept)) > letters:
        kept -= 1 + kept // 50
    return _without_middle(text, max(kept, 1))


def _without_middle(text: str, kept: int) -> str:
    return f"{text[: kept - kept // 2]}…{text[len(text) - kept // 2 :]}"


def _tick(value: float, percent: bool) -> str:
    if percent:
        return f"{100 * value:.4g}%"
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if 1e12 > abs(value) >= max(size, 1e4):
            return f"{value / size:.12g}{suffix}"
    return f"{value:z.9g}"
