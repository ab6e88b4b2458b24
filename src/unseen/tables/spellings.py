"""Which spellings in a column are one value typed in several ways, and which are distinct."""

from collections import Counter, defaultdict
from collections.abc import Mapping

import polars as pl

from unseen.tables.cells import as_text, folded, without_idle_zeros

# Spellings beside the commonest are slips of the hand, up to this share and in so few rows.
_STRAY_SHARE, _STRAY_ROWS = 0.1, 2
# Case means nothing in these, though they are as short as the codes in which it may.
_SHORT_WORDS = {"y", "n", "t", "f", "m", "no", "ja", "si", "sí", "ok", "on", "na"}
_CLOSING_ZERO = r"^-?[0-9]+\.[0-9]*[1-9]0+$"


def variants_in(cells: pl.Series) -> list[Counter[str]]:
    """For each value with several spellings, the rows of each. Wide letters count as plain ones."""
    counts = cells.drop_nulls().rename("cell").value_counts(name="rows")
    return variants_among(counts["cell"], counts["rows"])


def variants_among(spellings: pl.Series, rows: pl.Series) -> list[Counter[str]]:
    text = as_text(spellings)
    text = text.zip_with(text.str.contains(_CLOSING_ZERO), without_idle_zeros(text))
    values = folded(without_idle_zeros(text))
    shared = values.is_duplicated()
    by_value: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for value, spelling, count in zip(
        *(each.filter(shared) for each in (values, text, rows)), strict=True
    ):
        by_value[value][spelling] += count
    return [by_value[value] for value in sorted(by_value) if len(by_value[value]) > 1]


def distinct_spellings(variants: list[Counter[str]]) -> tuple[str, ...]:
    """Those that stand for different things, such as AA and Aa, or the versions 1.1 and 1.10."""
    return tuple(sorted(each for rows in variants if _are_distinct(rows) for each in rows))


def _are_distinct(rows: Mapping[str, int]) -> bool:
    commonest, total = max(rows.values()), sum(rows.values())
    # A name that has few rows under any spelling has no usual one to stray from.
    is_number = not any(letter.isalpha() for spelling in rows for letter in spelling)
    is_rare = total - commonest <= _STRAY_ROWS and not (is_number and commonest <= 2 * _STRAY_ROWS)
    if is_rare or total - commonest < _STRAY_SHARE * total:
        return False
    value = next(iter(rows)).lower()
    if is_number:
        return value.isascii()
    # People type a word in small letters, in capitals or with one; AaBb is no such typing.
    odd = [s for s in rows if s not in (s.lower(), s.upper(), s.title(), s.capitalize())]
    is_code = sum(map(str.isalpha, value)) <= 2 and value not in _SHORT_WORDS
    is_code |= len(odd) > 1 and " " not in value
    return len({each.lower() for each in rows}) == 1 and is_code


def numbered_apart(cells: pl.Series) -> tuple[str, ...]:
    """Names such as 1.10, where the column has 1.1 too."""
    if cells.dtype != pl.String or not cells.str.ends_with("0").any():
        return ()
    text = as_text(cells)
    if not text.str.contains(_CLOSING_ZERO).any():
        return ()
    return distinct_spellings(variants_in(text.filter(text.str.contains(r"^-?[0-9]+\.[0-9]+$"))))
