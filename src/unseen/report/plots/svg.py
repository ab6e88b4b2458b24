"""A plot as SVG. Its words stay text, so that the reader's own fonts draw any script."""

from collections.abc import Iterator
from dataclasses import dataclass
from html import escape

import numpy as np

from unseen.core.arrays import Array
from unseen.report.plots.plot import (
    COLOURS,
    Axis,
    Boxes,
    Dots,
    Line,
    Mark,
    Numbers,
    Plot,
    shortened,
    width_of,
)
from unseen.report.wording.of_values import printable

# The width of a small phone, so that the words need no scaling there.
_WIDTH, _LETTER, _LINE, _LONGEST = 360, 7, 18, 18


@dataclass(frozen=True)
class _Canvas:
    """A drawing that stands `alone` has fixed colours; on the page they follow its theme."""

    plot: Plot
    left: float
    top: float
    alone: bool

    @property
    def right(self) -> float:
        return _WIDTH - 18

    @property
    def bottom(self) -> float:
        return self.top + self.plot.height

    def x(self, values: Numbers) -> Array:
        return _placed(values, self.plot.x, self.left, self.right)

    def y(self, values: Numbers) -> Array:
        return _placed(values, self.plot.y, self.bottom, self.top)

    def paint(self, colour: str) -> str:
        return COLOURS[colour] if self.alone else f"var(--{colour})"

    def text(
        self, x: float, y: float, words: str, anchor: str = "middle", colour: str = "faint"
    ) -> str:
        place = f'x="{x:.1f}" y="{y + 4:.1f}" text-anchor="{anchor}"'
        return f'<text {place} fill="{self.paint(colour)}">{escape(printable(words))}</text>'

    def stroke(self, path: str, colour: str, width: float, more: str = "") -> str:
        pen = f'stroke="{self.paint(colour)}" stroke-width="{width}"'
        return f'<path d="{path}" fill="none" {pen}{more}/>'


def drawn(plot: Plot, alone: bool = False) -> str:
    names = (min(width_of(name), _LONGEST) for _, name in plot.y.ticks)
    left = max(10 + _LETTER * max(names, default=0), 22) + _LINE * bool(plot.y.label)
    legend = list(_legend(plot, _LINE * 1.5 * alone))
    top = (legend[-1][2] + _LINE if legend else _LINE * 1.5 * alone) + 8
    canvas = _Canvas(plot, left, top, alone)
    height = round(canvas.bottom + 4 + _LINE * (bool(plot.x.ticks) + bool(plot.x.label)))
    pieces = [*_axes(canvas), *(_mark(canvas, mark) for mark in plot.marks)]
    pieces += [_key(canvas, *entry) for entry in legend]
    own = ""
    if alone:
        own = ' xmlns="http://www.w3.org/2000/svg" width="450" font-family="sans-serif"'
        paper = f'<rect width="100%" height="100%" fill="{COLOURS["paper"]}"/>'
        pieces = [paper, canvas.text(2, 10, shortened(plot.title, 54), "start", "ink"), *pieces]
    label = escape(printable(f"{plot.title}. {plot.alternative}"))
    return (
        f'<svg viewBox="0 0 {_WIDTH} {height}" role="img" aria-label="{label}" font-size="12" '
        f'stroke-linecap="round" stroke-linejoin="round"{own}>{"".join(pieces)}</svg>'
    )


def _placed(values: Numbers, axis: Axis, start: float, end: float) -> Array:
    along = (np.asarray(values, float) - axis.low) / (axis.high - axis.low or 1)
    return np.asarray((start + along.clip(0, 1) * (end - start)).round(1))


def _axes(canvas: _Canvas) -> Iterator[str]:
    x, y = canvas.plot.x, canvas.plot.y
    across, down = canvas.x([at for at, _ in x.ticks]), canvas.y([at for at, _ in y.ticks])
    grid = [f"M{at:g} {canvas.top:g}V{canvas.bottom:g}" for at in across if x.has_grid]
    grid += [f"M{canvas.left:g} {at:g}H{canvas.right:g}" for at in down if y.has_grid]
    yield canvas.stroke("".join(grid), "rule", 1) if grid else ""
    room = np.diff(across).min(initial=_WIDTH) / _LETTER - 0.5
    # Names are cut short to fit; of numbers, every other one is left out.
    step = 1 + (x.has_grid and max(width_of(name) for _, name in x.ticks) > room)
    for at, (_, name) in list(zip(across, x.ticks, strict=True))[::step]:
        name = name if x.has_grid else shortened(name, room)
        half = width_of(name) * _LETTER / 2
        yield canvas.text(min(max(at, half), _WIDTH - half), canvas.bottom + 12, name)
    for at, (_, name) in zip(down, y.ticks, strict=True):
        yield canvas.text(canvas.left - 7, at, shortened(name, _LONGEST), "end")
    if x.label:
        below = canvas.bottom + 12 + _LINE * bool(x.ticks)
        room = (canvas.right - canvas.left) / _LETTER + 4
        yield canvas.text((canvas.left + canvas.right) / 2, below, shortened(x.label, room))
    if y.label:
        words = canvas.text(-(canvas.top + canvas.bottom) / 2, 7, shortened(y.label, 28))
        yield f'<g transform="rotate(-90)">{words}</g>'


def _mark(canvas: _Canvas, mark: Mark) -> str:
    if isinstance(mark, Boxes):
        sides = canvas.x(mark.edges[:, :2]), canvas.y(mark.edges[:, 2:])
        return _boxes(canvas, mark, np.hstack(sides))
    x, y = canvas.x(mark.x), canvas.y(mark.y)
    if isinstance(mark, Line):
        return _line(canvas, mark, x, y)
    if isinstance(mark, Dots):
        return _dots(canvas, mark, x, y)
    return "".join(
        canvas.text(*each, colour=mark.colour) for each in zip(x, y, mark.words, strict=True)
    )


def _boxes(canvas: _Canvas, mark: Boxes, edges: Array) -> str:
    path = "".join(f"M{a:g} {c:g}H{b:g}V{d:g}H{a:g}z" for a, b, c, d in edges.tolist())
    return f'<path d="{path}" fill="{canvas.paint(mark.colour)}" opacity="{mark.strength:.2g}"/>'


def _line(canvas: _Canvas, mark: Line, x: Array, y: Array) -> str:
    is_known = np.isfinite(x + y)
    verbs = np.where(np.append(False, is_known[:-1]), "L", "M")
    path = "".join(
        f"{v}{a:g} {b:g}"
        for v, a, b in zip(*(each[is_known] for each in (verbs, x, y)), strict=True)
    )
    dashes = ' stroke-dasharray="4 5"' * mark.dashed
    return canvas.stroke(path, mark.colour, 1 if mark.colour in ("faint", "paper") else 2, dashes)


def _dots(canvas: _Canvas, mark: Dots, x: Array, y: Array) -> str:
    """One path is a fraction of the size of a circle for each."""
    path = "".join(f"M{a:g} {b:g}h0" for a, b in zip(x, y, strict=True) if np.isfinite(a + b))
    return canvas.stroke(path, mark.colour, mark.size, f' opacity="{mark.strength:.2g}"')


def _legend(plot: Plot, top: float) -> Iterator[tuple[Mark, float, float]]:
    x, y = 2.0, top + 8
    for mark in {mark.label: mark for mark in plot.marks if mark.label}.values():
        width = 32 + _LETTER * min(width_of(mark.label), 24)
        x, y = (x, y) if x + width <= _WIDTH + 10 else (2, y + _LINE)
        yield mark, x, y
        x += width


def _key(canvas: _Canvas, mark: Mark, x: float, y: float) -> str:
    if isinstance(mark, Line):
        key = _line(canvas, mark, np.array([x, x + 14]), np.array([y, y]))
    elif isinstance(mark, Dots):
        key = _dots(canvas, mark, np.array([x + 7]), np.array([y]))
    else:
        assert isinstance(mark, Boxes)
        key = _boxes(canvas, mark, np.array([[x + 3, x + 14, y - 5, y + 6]]))
    return key + canvas.text(x + 19, y, shortened(mark.label, 24), "start")
