"""Commands that we print for the user to type."""

import shlex
import subprocess
import sys


def as_typed(*words: str) -> str:
    """Quoted for this platform's shell; cmd.exe knows no single quotes."""
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def flag(option: str, *values: str) -> str:
    """An option, repeated for each value."""
    return " ".join(f"--{option} {as_typed(each)}" for each in values)
