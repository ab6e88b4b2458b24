"""The sizes of the parts, as people write them, in exact arithmetic."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction

from unseen.core.arrays import Array
from unseen.core.errors import UnseenError, counted
from unseen.splitting.gap import parse_gap
from unseen.splitting.horizon import Horizon

type Weights = tuple[int, int, int]
type SizesLike = str | Iterable[float | str]

_NUMBER = re.compile(r"(\d{1,15}\.?\d{0,20}|\.\d{1,20})(e-\d\d?)?%?", re.ASCII)
_EXAMPLES = "Write 80/10/10, 0.75/0.25, 8:1:1, rest/500/500 or, in time, rest/3mo."


@dataclass(frozen=True)
class Sizes:
    """Two or three amounts; None is `rest`. They add up to `whole`, or else to the rows.

    With `horizons`, those are the lengths of the parts after training, and there are no amounts.
    """

    spelled: str
    amounts: tuple[Fraction | None, ...]
    whole: Fraction | None
    horizons: tuple[Horizon, ...] = ()

    @property
    def horizon(self) -> Horizon | None:
        """The length of a fold."""
        return self.horizons[0] if self.horizons else None

    def weights(
        self, rows: int, growing: bool = False, times: Array | None = None, gap: object = None
    ) -> Weights:
        """Whole numbers in the proportion of train, validation and test."""
        if self.horizons:
            return self._rows_in_periods(self.horizons[0].check_fits(times, self.spelled), gap)
        known = sum((amount for amount in self.amounts if amount is not None), Fraction(0))
        whole = rows if self.whole is None else self.whole
        if None in self.amounts and known >= whole:
            raise UnseenError(
                "bad-sizes",
                f"the sizes {self.spelled} leave nothing for the rest, with "
                f"{counted(rows, 'row')}. Give smaller sizes, or shares such as 80/10/10.",
            )
        if None not in self.amounts and known != whole and not growing:
            raise _wrong_sum(self.spelled, [amount or Fraction(0) for amount in self.amounts], rows)
        amounts = [whole - known if amount is None else amount for amount in self.amounts]
        weights = _smallest_whole_numbers(amounts)
        return (weights[0], weights[1] if len(weights) == 3 else 0, weights[-1])

    def _rows_in_periods(self, times: Array, spelled_gap: object) -> Weights:
        counts, gap, in_use = [], parse_gap(spelled_gap, times), times
        for horizon in reversed(self.horizons):
            earlier = times[times <= horizon.before(in_use)] if len(in_use) else in_use
            if not len(earlier):
                raise UnseenError(
                    "bad-sizes",
                    f"the sizes {self.spelled} leave no time for training. Give shorter durations.",
                )
            counts.append(len(times) - len(earlier))
            # A gap comes before a period, and shortens none.
            times, in_use = (
                earlier,
                earlier[~gap.covers(earlier, times[times > earlier.max()].min())],
            )
        return len(times), sum(counts[1:]), counts[0]


def parse_sizes(sizes: SizesLike) -> Sizes:
    several = isinstance(sizes, Iterable) and not isinstance(sizes, str)
    spelled = "/".join(map(str, sizes)) if several else str(sizes)
    spelled = spelled.strip().lower()
    words = re.split(r"\s*[/:,]\s*|\s+", re.sub(r"(?<=\d) (?=%|(?!rest)[a-z])", "", spelled))
    horizons = tuple(filter(None, map(Horizon.parse, words[1:])))
    if words[0] == "rest" and len(horizons) == len(words) - 1 in (1, 2):
        return Sizes(spelled, (), None, horizons)
    readable = all(word == "rest" or _NUMBER.fullmatch(word) for word in words)
    if not readable or len(words) not in (2, 3) or words.count("rest") > 1:
        raise UnseenError("bad-sizes", f'cannot read the sizes "{spelled}". {_EXAMPLES}')
    # The limit turns a float's 0.30000000000000004 and 0.3333333333333333 into 3/10 and 1/3.
    amounts = tuple(
        None if word == "rest" else Fraction(word.rstrip("%")).limit_denominator(10**7)
        for word in words
    )
    if 0 in (amounts[0], amounts[-1]):
        raise UnseenError(
            "bad-sizes", f"the sizes {spelled} leave training or test empty. {_EXAMPLES}"
        )
    given = [amount for amount in amounts if amount is not None]
    total, has_rest = sum(given, Fraction(0)), len(given) < len(amounts)
    whole: Fraction | None
    if "%" in spelled:
        whole = Fraction(100)
    elif ":" in spelled and not has_rest:
        whole = total
    elif max(given) < 1:
        whole = Fraction(1)
    elif any(amount.denominator > 1 for amount in given) or (total == 100 and not has_rest):
        whole = Fraction(100)
    else:
        whole = None
    if whole is not None and not has_rest and total != whole:
        raise _wrong_sum(spelled, given, None)
    return Sizes(spelled, amounts, whole)


def _smallest_whole_numbers(amounts: Sequence[Fraction]) -> list[int]:
    scale = math.lcm(*(amount.denominator for amount in amounts))
    numbers = [int(amount * scale) for amount in amounts]
    return [number // math.gcd(*numbers) for number in numbers]


def _wrong_sum(spelled: str, amounts: Sequence[Fraction], rows: int | None) -> UnseenError:
    total, whole = sum(amounts), 1 if max(amounts) < 1 else 100
    ratio = ":".join(map(str, _smallest_whole_numbers(amounts)))
    others = [f"{float(amount):.10g}" for amount in amounts[1:]]
    fault = f"the sizes {spelled} add up to {float(total):.10g}"
    if rows is not None and total > 150:
        fault += f", but there are {rows:,} rows to split"
        mended = f"{'/'.join(['rest', *others])}, or "
    elif whole / 2 < total and sum(amounts[1:]) < whole:
        mended = f"{'/'.join([f'{float(whole - sum(amounts[1:])):.10g}', *others])}, or "
    else:
        mended = ""
    return UnseenError("bad-sizes", f"{fault}. Write {mended}{ratio} to keep their proportions.")
