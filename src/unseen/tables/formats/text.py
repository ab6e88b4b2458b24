"""The bytes of a text file, a window at a time, so that no file has to fit in memory."""

import codecs
import mmap
import os
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from itertools import chain
from pathlib import Path

import numpy as np

from unseen.core.errors import UnseenError

WINDOW = 1 << 22
_MOST_IN_MEMORY = 1 << 26
_SAMPLED_FOR_ENCODING = 1 << 24
_SHARED_FOLDER = ContextVar[Path | None]("folder", default=None)


class Text:
    """Bytes in memory, or those of a file that must not change meanwhile."""

    def __init__(self, source: bytes | Path) -> None:
        self.source = source
        self._state = _state(source)

    @staticmethod
    def of(pieces: Iterable[bytes]) -> Text:
        """In memory while that is small, and else in a temporary file."""
        pieces, held = iter(pieces), bytearray()
        for piece in pieces:
            held += piece
            if len(held) > _MOST_IN_MEMORY:
                handle, name = tempfile.mkstemp(prefix="unseen-", dir=_SHARED_FOLDER.get())
                with os.fdopen(handle, "wb") as file, ExitStack() as on_failure:
                    on_failure.callback(_remove, Path(name))
                    file.writelines(chain([held], pieces))
                    on_failure.pop_all()
                text = Text(Path(name))
                if _SHARED_FOLDER.get() is None:
                    weakref.finalize(text, _remove, Path(name))
                return text
        return Text(bytes(held))

    def __len__(self) -> int:
        return self._state[0]

    def view(self, start: int, end: int) -> memoryview:
        """No copy is made, and a file's pages are let go with the view."""
        end = min(end, len(self))
        if isinstance(self.source, bytes) or start >= end:
            return memoryview(self.source if isinstance(self.source, bytes) else b"")[start:end]
        if _state(self.source) != self._state:
            raise UnseenError(
                "unreadable", f"{self.source} changed while it was being read. Run this again."
            )
        offset = start - start % mmap.ALLOCATIONGRANULARITY
        with self.source.open("rb") as file:
            pages = mmap.mmap(file.fileno(), end - offset, access=mmap.ACCESS_READ, offset=offset)
        return memoryview(pages)[start - offset :]

    def read(self, start: int, end: int) -> bytes:
        return self.view(start, end).tobytes()

    def pieces(self, start: int = 0) -> Iterator[bytes]:
        return (self.read(at, at + WINDOW) for at in range(start, len(self), WINDOW))

    def ending_in_newline(self) -> Text:
        is_whole = self.read(max(len(self) - 1, 0), len(self)) == b"\n"
        return self if is_whole else Text.of(chain(self.pieces(), [b"\n"]))


@contextmanager
def temporary_files_in(folder: Path) -> Iterator[None]:
    """They stay there, for other processes to read."""
    token = _SHARED_FOLDER.set(folder)
    try:
        yield
    finally:
        _SHARED_FOLDER.reset(token)


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def _state(source: bytes | Path) -> tuple[int, int]:
    if isinstance(source, bytes):
        return len(source), 0
    return (found := source.stat()).st_size, found.st_mtime_ns


def encoding_of(text: Text, name: str) -> str:
    """chardet's word on the text, from the first window that holds more than ASCII."""
    for start in range(0, len(text), WINDOW):
        window = np.frombuffer(text.view(start, start + WINDOW), np.uint8)
        if window.max() > 127 or not (start or window.all()):
            break
    else:
        return "utf-8"
    import chardet

    sample, era = text.read(start, start + _SAMPLED_FOR_ENCODING), chardet.EncodingEra.MODERN_WEB
    guess = chardet.detect(sample, encoding_era=era, max_bytes=len(sample), prefer_superset=True)
    if guess["encoding"] is None:
        raise UnseenError(
            "unknown-format",
            f"{name} is not text. Save it as CSV, Excel or Parquet, or give --encoding.",
        )
    return codecs.lookup(guess["encoding"]).name


def as_utf8(text: Text, encoding: str) -> Text:
    if encoding != "utf-8":
        text = Text.of(piece.encode() for piece in codecs.iterdecode(text.pieces(), encoding))
    return text.ending_in_newline()


def lines_of(text: Text) -> Iterator[str]:
    """Each with its end, which is a return, a line feed or both."""
    rest = b""
    for piece in text.pieces():
        *whole, rest = (rest + piece).splitlines(keepends=True)
        yield from map(bytes.decode, whole)
    if rest:
        yield rest.decode()
