"""A study that lives in the process."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock

from unseen.core.manifest import Manifest
from unseen.store.base import JOURNAL, LEDGER, REFIT, Changes, Content, Store, write_content

# By the data's fingerprint, so that running a notebook cell again is no fresh start.
_SHARED: dict[str, dict[str, bytes | bytearray]] = {}
_LOCK = RLock()


class MemoryStore(Store):
    def __init__(self) -> None:
        self._manifest: Manifest | None = None
        self._files: dict[str, bytes | bytearray] = {}

    @contextmanager
    def locked(self, create: bool = False) -> Iterator[None]:
        with _LOCK, self._caching():
            yield

    def manifest(self) -> Manifest | None:
        return self._manifest

    def read(self, name: str) -> bytes | None:
        content = self._home(name).get(name)
        return None if content is None else bytes(content)

    def append(self, name: str, content: bytes, at: int) -> None:
        growing = self._home(name).setdefault(name, bytearray())
        assert isinstance(growing, bytearray)
        growing[at:] = content

    def commit(self, manifest: Manifest, changes: Changes) -> None:
        contents = {name: None if new is None else _as_bytes(new) for name, new in changes.items()}
        self._manifest = manifest
        self._forget(changes)
        for name, content in contents.items():
            if content is None:
                self._home(name).pop(name, None)
            else:
                self._home(name)[name] = content

    def _home(self, name: str) -> dict[str, bytes | bytearray]:
        if self._manifest and (name in (LEDGER, JOURNAL, REFIT) or name.startswith("sealed/look")):
            subject = repr((self._manifest.data.fingerprint, self._manifest.roles.target))
            return _SHARED.setdefault(subject, {})
        return self._files


def _as_bytes(content: Content) -> bytes:
    buffer = io.BytesIO()
    write_content(content, buffer)
    return buffer.getvalue()
