"""The length of a period that is held out, counted back from the last time on the calendar."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from unseen.core.arrays import Array
from unseen.core.errors import UnseenError
from unseen.splitting.gap import MONTHS, SECONDS

_DAY = np.timedelta64(1, "D")


@dataclass(frozen=True)
class Horizon:
    months: int = 0
    microseconds: int = 0

    @staticmethod
    def parse(word: str) -> Horizon | None:
        """From 3mo or 1.5h; None for what is no duration."""
        match = re.fullmatch(r"(\d{1,6}(?:\.\d{1,6})?)([a-z]+)", word, re.ASCII)
        if (
            not match
            or match[2] not in SECONDS
            or not 0 < float(match[1]) * SECONDS[match[2]] < 1e11
        ):
            return None
        if match[2] not in MONTHS:
            return Horizon(microseconds=round(float(match[1]) * SECONDS[match[2]] * 1e6))
        months = float(match[1]) * MONTHS[match[2]]
        return Horizon(months=int(months)) if months.is_integer() else None

    def before(self, times: Array, count: int = 1) -> Any:
        """The latest time that is not within the last `count` such periods of these times."""
        last = times.max()
        if not isinstance(last, np.datetime64):
            # A hair more, so that 2015.9167 less three months is not below a rounded 2015.6667.
            return last - count * self.months / 12 + 1e-3
        if not self.months:
            return last - count * np.timedelta64(self.microseconds, "us")
        if (times < last).any() and last - times[times < last].max() > 20 * _DAY:
            # Monthly rows may fall on any day, such as the last working one.
            first = last.astype("M8[M]") - np.timedelta64(count * self.months - 1, "M")
            return first.astype("M8[us]") - np.timedelta64(1, "us")
        # Counting from the next day makes one month's end the end of another.
        following = last + _DAY
        month = following.astype("M8[M]")
        earlier = month - np.timedelta64(count * self.months, "M")
        end = (earlier + np.timedelta64(1, "M")).astype(last.dtype)
        return min(earlier.astype(last.dtype) + (following - month), end) - _DAY

    def check_fits(self, times: Array | None, spelled: str) -> Array:
        """Dates take any duration, and numbers only months and years, where they are years."""
        if times is None:
            raise UnseenError(
                "bad-sizes", f"the sizes {spelled} are durations, which need a time. Give --time."
            )
        is_dated = times.dtype.kind == "M"
        if not (is_dated or (self.months and times.min() > 1000 and times.max() < 3000)):
            raise UnseenError(
                "bad-sizes",
                f"the sizes {spelled} are durations, but the times are not dates. Give shares or "
                "rows, such as 80/20 or rest/500.",
            )
        return times
