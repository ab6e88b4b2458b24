"""The most that is read. Past a limit, the refusal comes before the work."""

from unseen.core.errors import UnseenError

MOST_COLUMNS = 100_000
MOST_CELL_BYTES = 16 << 20
MOST_CLASSES = 10_000
# Predictions are known again by their single-precision form, which ends near 3e38.
LARGEST_TARGET = 1e30
MOST_PIXELS, MOST_IMAGE_BYTES = 120_000_000, 512 << 20
# In a workbook or JSON, whose empty cells take no room in the file and as much as others in memory.
MOST_CELLS = 100_000_000
_ALWAYS_UNPACKED, _MOST_TIMES_PACKED = 256 << 20, 100


def check_limit(what: str, found: int, most: int, next_step: str) -> None:
    """`what` has {} for the number."""
    if found > most:
        fault = what.replace("{}", f"{found:,}", 1)
        raise UnseenError("too-large", f"{fault}, and the limit is {most:,}. {next_step}")


def check_unpacked(name: str, unpacked: int, packed: int) -> None:
    most = max(_ALWAYS_UNPACKED, _MOST_TIMES_PACKED * packed)
    check_limit(
        f"{name} unpacks to {{}} bytes or more",
        unpacked,
        most,
        "If that is right, unpack it, or save it as CSV.",
    )
