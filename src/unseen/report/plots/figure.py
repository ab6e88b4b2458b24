"""A plot as users get it: it shows itself in a notebook, and can be saved."""

from pathlib import Path
from typing import Any

from unseen.core.errors import UnseenError
from unseen.report.plots.editable import as_figure
from unseen.report.plots.plot import Plot
from unseen.report.plots.svg import drawn


class Figure(Plot):
    @property
    def svg(self) -> str:
        """A drawing that stands alone."""
        return drawn(self, alone=True)

    def to_matplotlib(self) -> Any:
        """The same as a matplotlib figure, to edit or to put in a paper."""
        return as_figure(self)

    def save(self, path: str | Path) -> Path:
        """As SVG; or, with matplotlib, in any other format that the name ends in."""
        path = Path(path).expanduser()
        try:
            if path.suffix.lower() == ".svg":
                path.write_text(self.svg, "utf-8")
            else:
                self.to_matplotlib().savefig(path, dpi=200)
        except (OSError, ValueError) as error:
            raise UnseenError("cannot-write", f"cannot write {path} ({error}).") from error
        return path

    def __repr__(self) -> str:
        return f"<Plot {self.title}: {self.alternative}>"

    def _repr_svg_(self) -> str:
        return self.svg
