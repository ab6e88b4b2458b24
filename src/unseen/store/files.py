"""Write, remove and digest a study's files."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

import xxhash

from unseen.core.errors import UnseenError
from unseen.store.base import LEDGER, MANIFEST, Content, Folder, Moved, write_content


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _link(path: Path, source: Path) -> None:
    try:
        path.symlink_to(source.absolute())
    except OSError as error:
        raise UnseenError(
            "cannot-write",
            f"cannot link to {source.name}: {error.strerror}. Split into a new folder without "
            "--link; on Windows, links need Developer Mode.",
        ) from error


def _fill(path: Path, folder: Folder) -> None:
    for parent in {(path / name).parent for name in folder.files}:
        parent.mkdir(parents=True, exist_ok=True)
    for name, source in folder.files.items():
        if folder.link:
            _link(path / name, source)
        else:
            shutil.copyfile(source, path / name)


def write_file(path: Path, content: Content) -> str:
    """Write a file, and return its digest."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, Folder):
        _fill(path, content)
        return ""
    if isinstance(content, Moved):
        content.path.replace(path)
        return content.digest
    with path.open("wb") as file:
        write_content(content, file)
        # A power cut may damage the others too, but those can be made again.
        if path.name in (MANIFEST, LEDGER):
            file.flush()
            os.fsync(file.fileno())
    return digest_now(path)


def digest_of_shards(digests: Mapping[str, str]) -> str:
    return xxhash.xxh3_64_hexdigest(repr(sorted(digests.items())).encode())


def digest_now(path: Path) -> str:
    if path.is_dir():
        return digest_of_shards({each.name: digest_now(each) for each in path.glob("*.parquet")})
    digest = xxhash.xxh3_64()
    with path.open("rb") as file:
        while piece := file.read(1 << 18):
            digest.update(piece)
    return digest.hexdigest()
