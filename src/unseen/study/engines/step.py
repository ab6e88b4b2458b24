"""Work that is described now, and done when and where an engine chooses."""

from collections.abc import Callable
from typing import Any


class Step[Result]:
    """Nothing runs until `result`. An argument that is a Step stands for its result."""

    def __init__(self, work: Callable[..., Result], *arguments: Any) -> None:
        self._work, self._arguments = work, arguments

    def result(self) -> Result:
        values = (each.result() if isinstance(each, Step) else each for each in self._arguments)
        return self._work(*values)

    def __repr__(self) -> str:
        return f"Step({getattr(self._work, '__name__', self._work)})"
