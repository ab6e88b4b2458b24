"""A study on disk.

New files are first written under .staging. Renaming that folder to .committed is the moment of the
change; whoever next holds the lock moves its files into place. So a kill or a full disk leaves the
earlier state or the later one.
"""

import contextlib
import json
import re
import shutil
from collections.abc import Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec
from filelock import FileLock

from unseen.core.errors import UnseenError, first_line
from unseen.core.manifest import FORMAT_VERSION, Manifest
from unseen.store.base import (
    IMAGES,
    LEDGER,
    MANIFEST,
    MEMORY,
    MODEL,
    MODEL_FILES,
    PART_STEMS,
    REPORT,
    ROWS,
    SCRATCH,
    SELECTION_FILES,
    Changes,
    Store,
    part_file,
)
from unseen.store.files import digest_now, remove, write_file
from unseen.store.migrations import migrated

_LOCK, _STAGING, _COMMITTED, _REMOVALS = ".lock", ".staging", ".committed", ".remove"
_TO_RESTORE = {ROWS: "Restore it"} | dict.fromkeys(MODEL_FILES, "Restore it, or run select again")
_OWN_NAME = re.compile(r"(sealed/)?\w[\w.-]*")


class FolderStore(Store):
    path: Path

    def __init__(self, path: Path) -> None:
        self.path = path
        self._root = path.absolute()
        self._lock = FileLock(self._root / _LOCK, is_singleton=True)

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        """For an executor, which reads while its driver holds the lock."""
        return FolderStore, (self._root,)

    @contextlib.contextmanager
    def locked(self, create: bool = False) -> Iterator[None]:
        is_new = not self._root.exists()
        try:
            self._check_ours(create)
            self._root.mkdir(parents=True, exist_ok=True)
            with self._lock, self._caching():
                self._finish_commit()
                yield
        except OSError as error:
            raise UnseenError(
                "cannot-write",
                f"cannot write to {self.path}: {error.strerror or first_line(error)}. Free some "
                "space or choose another folder; the study is as it was.",
            ) from error
        finally:
            if is_new and self._root.is_dir() and not self._contents() - {_LOCK}:
                shutil.rmtree(self._root, ignore_errors=True)

    def manifest(self) -> Manifest | None:
        for name in (_LOCK, _STAGING, _COMMITTED, f"{_COMMITTED}/sealed", SCRATCH):
            if (self._root / name).is_symlink():
                raise self._leads_outside(name)
        if (self._root / _COMMITTED).exists():
            with self._lock:
                self._finish_commit()
        return self.cached(MANIFEST, "decoded", self._read_manifest)

    def _read_manifest(self) -> Manifest | None:
        content = self._bytes(MANIFEST)
        if content is None:
            return None
        try:
            fields = json.loads(content)
            version = fields.get("unseen_format") if isinstance(fields, dict) else None
            if version is None:
                raise self._foreign()
            if version > FORMAT_VERSION:
                raise UnseenError(
                    "newer-study", f"{self.path} was made by a newer unseen. Upgrade unseen."
                )
            return msgspec.convert(migrated(fields), Manifest).checked()
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
            raise UnseenError(
                "damaged-study",
                f"{self.path / MANIFEST} is not a study's manifest ({error}). Restore it, or "
                "choose another folder.",
            ) from error

    def read(self, name: str) -> bytes | None:
        return None if self.source(name) is None else self._bytes(name)

    def source(self, name: str) -> Path | None:
        path, manifest = self._inside(name), self.manifest()
        digest = manifest.files.get(name) if manifest else None
        try:
            found = (
                self.cached(name, "digest", lambda: digest_now(path))
                if digest and path.exists()
                else None
            )
        except OSError as error:
            raise self._unreadable(name, error) from error
        if found != digest:
            next_step = _TO_RESTORE.get(name, "Split the data into this study again to restore it")
            raise UnseenError(
                "edited-study", f"{self.path / name} was edited or removed. {next_step}."
            )
        return path if path.exists() else None

    def append(self, name: str, content: bytes, at: int) -> None:
        with self._inside(name).open("ab") as file:
            file.truncate(at)
            file.write(content)

    def commit(self, manifest: Manifest, changes: Changes) -> None:
        staging = self._root / _STAGING
        shutil.rmtree(staging, ignore_errors=True)
        new = {
            self._checked(name): pieces for name, pieces in changes.items() if pieces is not None
        }
        removals = [self._checked(name) for name in changes if name not in new]
        earlier = self.manifest()
        if not (earlier and earlier.data.format.folders):
            for name in changes:
                if name in PART_STEMS.values() and self._inside(name).is_dir():
                    raise UnseenError(
                        "cannot-write", f"{self.path / name} is in the way. Move that folder."
                    )
        guarded = {ROWS, *MODEL_FILES, *(part_file(part, manifest) for part in PART_STEMS)}
        try:
            staging.mkdir()
            with ThreadPoolExecutor(2) as pool:
                digests = pool.map(lambda name: write_file(staging / name, new[name]), new)
                files = manifest.files | dict(zip(new, digests, strict=True))
            files = {name: files[name] for name in sorted(files.keys() & guarded - {*removals})}
            encoded = msgspec.json.format(msgspec.json.encode(replace(manifest, files=files)))
            write_file(staging / MANIFEST, [encoded, b"\n"])
            write_file(staging / _REMOVALS, ["\n".join(removals).encode()])
            staging.rename(self._root / _COMMITTED)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
            self._forget([MANIFEST, *changes])
        self._finish_commit()
        for name in files.keys() & new:
            self.cached(name, "digest", partial(files.get, name))

    def owns(self, path: Path) -> bool:
        """Whether the study may write or remove this file."""
        path, root = path.resolve(), self._root.resolve()
        stems = {
            *PART_STEMS,
            *(Path(name).stem for name in (MANIFEST, LEDGER, ROWS, MEMORY, REPORT, MODEL)),
        }
        if path == root or not path.is_relative_to(root):
            return False
        # On macOS, Train.csv is train.csv.
        top = path.relative_to(root).parts[0].casefold()
        return top in ("sealed", IMAGES, *SELECTION_FILES) or Path(top).stem in stems

    def check_does_not_own(self, files: Sequence[Path]) -> None:
        """Data among the study's own files would be replaced by the split."""
        for file in {*(f.parent for f in files[1:]), *files[:1], *filter(Path.is_symlink, files)}:
            if self.owns(file):
                raise UnseenError(
                    "cannot-write", f"{file} is a file of the study itself. Choose another --out."
                )

    def _stamp(self, name: str) -> Hashable:
        with contextlib.suppress(OSError):
            path = self._root / name
            files = sorted(path.iterdir()) if path.is_dir() else [path]
            return tuple((each.st_size, each.st_mtime_ns) for each in map(Path.stat, files))
        return None

    def _finish_commit(self) -> None:
        try:
            if (committed := self._root / _COMMITTED).exists():
                self._move_in(committed)
        except PermissionError as error:
            raise UnseenError(
                "cannot-write",
                f"cannot replace {error.filename2 or error.filename}: {error.strerror}. Close it "
                "in other programs, and run the command again; nothing is lost.",
            ) from error

    def _move_in(self, committed: Path) -> None:
        if (committed / _REMOVALS).exists():
            for name in (committed / _REMOVALS).read_text().split():
                remove(self._inside(name))
            (committed / _REMOVALS).unlink()
        files = {*committed.glob("*"), *committed.glob("sealed/*")} - {committed / "sealed"}
        for path in sorted(files, key=lambda path: path.name == MANIFEST):
            target = self._inside(path.relative_to(committed).as_posix())
            target.parent.mkdir(exist_ok=True)
            if path.is_dir() or target.is_dir():
                remove(target)
            path.replace(target)
        shutil.rmtree(committed)

    def _check_ours(self, create: bool) -> None:
        if self._root.is_file():
            raise self._foreign()
        if self.manifest() is None:
            if not create:
                raise no_study(self.path)
            if self._root.is_dir() and self._contents() - {
                _LOCK,
                _STAGING,
                _COMMITTED,
                SCRATCH,
                ".DS_Store",
            }:
                raise self._foreign()

    def _contents(self) -> set[str]:
        return {path.name for path in self._root.iterdir()}

    def _foreign(self) -> UnseenError:
        return UnseenError(
            "not-a-study",
            f"{self.path} holds something that is not a study. Choose another folder with --out.",
        )

    def _checked(self, name: str) -> str:
        self._inside(name)
        return name

    def _inside(self, name: str) -> Path:
        path = self._root / name
        if not _OWN_NAME.fullmatch(name) or not path.resolve().is_relative_to(self._root.resolve()):
            raise self._leads_outside(name)
        return path

    def _leads_outside(self, name: str) -> UnseenError:
        return UnseenError(
            "damaged-study", f'"{name}" leads outside {self.path}. Split into a new folder.'
        )

    def _bytes(self, name: str) -> bytes | None:
        try:
            return self._inside(name).read_bytes()
        except FileNotFoundError, NotADirectoryError:
            return None
        except OSError as error:
            raise self._unreadable(name, error) from error

    def _unreadable(self, name: str, error: OSError) -> UnseenError:
        return UnseenError(
            "unreadable", f"cannot read {self.path / name}: {error.strerror}. Check the file."
        )


class SiblingStore(FolderStore):
    """Another study, to be read as it lies: its lock is never awaited, and nothing is written."""

    def manifest(self) -> Manifest | None:
        return self._read_manifest()


def no_study(path: Path) -> UnseenError:
    beside = path.with_suffix(".study") if path.name else path
    next_step = (
        f'Did you mean "{beside}"?'
        if (beside / MANIFEST).is_file()
        else "Make one with unseen split or unseen run."
    )
    return UnseenError("no-study", f"no study at {path}. {next_step}")
