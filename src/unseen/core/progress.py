"""How far a long job has come, and how long the rest will take."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Self

log = logging.getLogger("unseen")

_SILENT_SECONDS = 2.0


class Progress:
    """Counts work: on one line of a terminal or a notebook, and otherwise to `say`."""

    def __init__(
        self,
        label: str,
        seconds: float | None = None,
        say: Callable[[str], None] = log.info,
        unit: str = "fits",
    ) -> None:
        self._unit = unit
        self._label, self._budget, self._say = label, seconds, say
        self._start, self._due = time.monotonic(), _SILENT_SECONDS
        self._done = self._total = self._width = 0
        self._redraws = _in_a_notebook() or bool(sys.stderr and sys.stderr.isatty())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._width:
            self._draw("")

    def expect(self, count: int) -> None:
        self._total += count

    def step(self, count: int = 1) -> None:
        self._done += count
        spent = time.monotonic() - self._start
        if spent < self._due or (self._done >= self._total and self._budget is None):
            return
        if self._budget is None:
            done = f"{self._done:,} of {self._total:,}"
            left = spent / self._done * (self._total - self._done)
        else:
            done, left = f"{self._done:,}", self._budget - spent
        say = self._draw if self._redraws else self._say
        say(f"{self._label}: {done} {self._unit} done, about {_duration(left)} left")
        self._due = spent + (0.5 if self._redraws else max(_SILENT_SECONDS, spent / 10))

    def _draw(self, line: str) -> None:
        print(f"\r{line:{self._width}}\r", end="", file=sys.stderr, flush=True)
        self._width = len(line)


@contextmanager
def waiting(label: str) -> Iterator[None]:
    """Say what is going on, if work that cannot be counted takes a while."""
    timer = threading.Timer(_SILENT_SECONDS, log.info, [f"{label} ..."])
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def _in_a_notebook() -> bool:
    return type(sys.stderr).__module__.startswith("ipykernel")


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
