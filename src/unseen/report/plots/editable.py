"""A plot as a matplotlib figure."""

from typing import Any

from unseen.core.errors import needs_extra
from unseen.report.plots.plot import COLOURS, Boxes, Dots, Line, Plot, shortened


def as_figure(plot: Plot) -> Any:
    try:
        from matplotlib import rc_context
        from matplotlib.figure import Figure
    except ImportError:
        raise needs_extra("a matplotlib figure", "matplotlib") from None
    # A dollar sign in a column's name starts no formula.
    with rc_context({"text.parse_math": False}):
        figure = Figure((6, 1.3 + plot.height / 70), layout="constrained")
        axes: Any = figure.add_subplot(title=plot.title, frame_on=False, axisbelow=True)
        for mark in plot.marks:
            style = {"color": COLOURS[mark.colour], "label": mark.label}
            if isinstance(mark, Line):
                axes.plot(mark.x, mark.y, "--" if mark.dashed else "-", **style)
            elif isinstance(mark, Dots):
                axes.scatter(mark.x, mark.y, mark.size**2, alpha=mark.strength, lw=0, **style)
            elif isinstance(mark, Boxes):
                left, right, bottom, top = mark.edges.T
                sides = left, top - bottom, right - left, bottom
                axes.bar(*sides, align="edge", alpha=mark.strength, **style)
            else:
                for each in zip(mark.x, mark.y, mark.words, strict=True):
                    axes.text(*each, ha="center", va="center", **style)
        for side, axis in ((axes.xaxis, plot.x), (axes.yaxis, plot.y)):
            side.set_ticks([at for at, _ in axis.ticks], [shortened(n, 30) for _, n in axis.ticks])
            side.set_label_text(axis.label)
            side.grid(axis.has_grid)
        axes.set(xlim=(plot.x.low, plot.x.high), ylim=(plot.y.low, plot.y.high))
        if any(mark.label for mark in plot.marks):
            figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return figure
