"""What a study needs of the place where it is kept."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, cast

from unseen.core.manifest import Manifest

MANIFEST = "manifest.json"
LEDGER = "ledger.jsonl"
ROWS = "rows.parquet"
MEMORY = "memory.parquet"
PREDICTIONS = "predictions.parquet"
MODEL = "model.skops"
ESTIMATOR = "estimator.skops"
REFITTED_MODEL = "model-refitted.skops"
IMAGES = "images.parquet"
REFIT = "sealed/refit.parquet"
PROFILE = "profile.json"
REPORT = "report.html"
JOURNAL = "fits.journal"
SCRATCH = ".scratch"
MODEL_FILES = (MODEL, ESTIMATOR, REFITTED_MODEL)
SELECTION_FILES = (PREDICTIONS, *MODEL_FILES, JOURNAL, PROFILE)
PART_STEMS = {
    "train": "train",
    "validation": "validation",
    "test_inputs": "test_inputs",
    "test": "sealed/test",
    "unused": "unused",
}


@dataclass(frozen=True)
class Folder:
    """Copies of these files, or links to them, by their paths in the folder."""

    files: Mapping[str, Path]
    link: bool


@dataclass(frozen=True)
class Moved:
    """A file, or a folder of shards, that was written beside the study already."""

    path: Path
    digest: str


# A file's content in pieces, a function that writes it, or something on disk.
type Content = Iterable[bytes] | Callable[[IO[bytes]], None] | Folder | Moved
# None removes the file.
type Changes = Mapping[str, Content | None]


class Store(ABC):
    """Named files, changed together or not at all."""

    path: Path | None = None
    _cache: dict[tuple[str, Hashable], Any] | None = None

    @abstractmethod
    def locked(self, create: bool = False) -> AbstractContextManager[object]:
        """Keep other processes out. Every change is made inside this."""

    @abstractmethod
    def manifest(self) -> Manifest | None:
        """None until the first commit."""

    @abstractmethod
    def read(self, name: str) -> bytes | None:
        """None for a file that is absent."""

    def source(self, name: str) -> bytes | Path | None:
        """Like `read`, but it may give the path of what is on disk, to be read bit by bit."""
        return self.read(name)

    @abstractmethod
    def append(self, name: str, content: bytes, at: int) -> None:
        """Write from this position on, at once and outside any commit. A kill may cut it short."""

    @abstractmethod
    def commit(self, manifest: Manifest, changes: Changes) -> None:
        """Make all the changes and replace the manifest, as one step."""

    def cached[Value](self, name: str, kind: Hashable, compute: Callable[[], Value]) -> Value:
        """What is derived from a file is computed once, for as long as the lock is held."""
        if (cache := self._cache) is None:
            return compute()
        if (key := (name, (kind, self._stamp(name)))) not in cache:
            cache[key] = compute()
        return cast(Value, cache[key])

    def _stamp(self, name: str) -> Hashable:
        """What changes when someone who ignores the lock edits the file."""
        return None

    @contextmanager
    def _caching(self) -> Iterator[None]:
        outer, self._cache = self._cache, {} if self._cache is None else self._cache
        try:
            yield
        finally:
            self._cache = outer

    def _forget(self, names: Container[str]) -> None:
        if cache := self._cache:
            for key in [key for key in cache if key[0] in names]:
                del cache[key]


def write_content(content: Content, file: IO[bytes]) -> None:
    assert not isinstance(content, Folder | Moved)
    if callable(content):
        content(file)
    else:
        file.writelines(content)


def part_file(part: str, manifest: Manifest) -> str:
    return PART_STEMS[part] + manifest.data.format.suffix
