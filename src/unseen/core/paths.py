"""Paths that a user gives for output."""

import os
import re
import sys
from pathlib import Path

from unseen.core.errors import UnseenError

# A Path has dropped the second slash already. One letter before the colon is a Windows drive.
_URL = re.compile(r"[A-Za-z][\w+.-]+:[/\\]")


def local_path(out: str | os.PathLike[str]) -> Path:
    if _URL.match(os.fspath(out)):
        raise UnseenError(
            "cannot-write",
            f"{out} is a URL, and unseen writes only to a file system. Give a local or mounted "
            "path as --out, and copy the result from there.",
        )
    return Path(out).expanduser()


def allow_local_imports() -> None:
    """An installed command does not look in the working directory, where a user's module is."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
