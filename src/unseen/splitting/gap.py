"""The gap that a time design leaves between one part and the next."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from unseen.core.arrays import Array, Mask
from unseen.core.errors import UnseenError

_DAY = 86_400
MONTHS = dict.fromkeys(("mo", "month", "months"), 1) | dict.fromkeys(("y", "year", "years"), 12)
SECONDS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), _DAY),
    **dict.fromkeys(("w", "week", "weeks"), 7 * _DAY),
    # The longest month and year, so that the gap is never shorter than was asked.
    **dict.fromkeys(("mo", "month", "months"), 31 * _DAY),
    **dict.fromkeys(("y", "year", "years"), 366 * _DAY),
}


@dataclass(frozen=True)
class Gap:
    rows: int = 0
    microseconds: int = 0

    def __bool__(self) -> bool:
        return bool(self.rows or self.microseconds)

    def covers(self, times: Array, start: Any) -> Mask:
        """Which of these rows lie in the gap before a part that starts at `start`."""
        before: Mask = times < start
        if self.microseconds:
            recent: Mask = times >= start - np.timedelta64(self.microseconds, "us")
            return before & recent
        earlier = times[before]
        if not self.rows or len(earlier) <= self.rows:
            return before & bool(self.rows)
        # Rows of one time go together, so the gap may be a little longer.
        within: Mask = times >= np.partition(earlier, -self.rows)[-self.rows]
        return before & within


def parse_gap(gap: object, times: Array | None) -> Gap:
    """A number of rows, or a duration such as 7d."""
    if gap is None:
        return Gap()
    if times is None:
        raise UnseenError("bad-gap", "a gap needs a time order. Give --time too.")
    match = re.fullmatch(r"(\d{1,12}(?:\.\d{1,9})?) ?([a-z]*)", spell_gap(gap), re.ASCII)
    if match and match[2] in ("", "row", "rows") and "." not in match[1]:
        return Gap(rows=int(match[1]))
    if not match or match[2] not in SECONDS or float(match[1]) * SECONDS[match[2]] > 1e11:
        raise UnseenError(
            "bad-gap",
            f'cannot read the gap "{gap}". Give rows (24) or a duration (30min, 12h, 7d, 2w, 3mo).',
        )
    if times.dtype.kind != "M":
        raise UnseenError(
            "bad-gap", f"the gap {gap} is a duration, but the times are not dates. Give it in rows."
        )
    return Gap(microseconds=round(float(match[1]) * SECONDS[match[2]] * 1e6))


def spell_gap(gap: object) -> str:
    if isinstance(gap, np.timedelta64):
        gap = gap.astype("m8[us]").item()
    seconds = getattr(gap, "total_seconds", None)
    return f"{seconds():f}".rstrip("0").rstrip(".") + "s" if seconds else str(gap).strip().lower()
