"""What one cell means: a missing value, a number, a label."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import polars as pl

MISSING_WORDS = (
    *("", "?", ".", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "\\n"),
    *("na", "n/a", "n.a.", "<na>", "nan", "nat", "none", "null", "(null)"),
    *("#n/a", "#na", "#div/0!", "#value!", "#num!", "#ref!", "#null!"),
)
_MISSING_LIST = pl.Series([MISSING_WORDS])
# Scripts with no spaces between words: kana and Chinese characters, and Thai.
UNSPACED = "\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f"
FREE_TEXT = rf"(\S+\s+){{4}}\S|([{UNSPACED}].?){{10}}"
WORD = rf"[{UNSPACED}]|[\w&&[^{UNSPACED}]]+"
_SPACES = r" \u{a0}\u{202f}'\u{2019}"
_WIDE_DIGITS = {chr(ord(plain) + 0xFEE0): plain for plain in "0123456789.,-"}
_NEGATIVE = r"^\u{2212}(.+)$|^\((.*[0-9].*)\)$|^([^-]*[0-9])-$"
_LETTER = "[a-df-zA-DF-Z]"
_DECORATION = r"^[$€£¥₹]\s*|\s*[$€£¥₹%]$"


def notation(decimal: str) -> str:
    """The pattern of a number with this decimal mark, perhaps with thousands marks."""
    thousands = f"[{',' if decimal == '.' else '.'}{_SPACES}]"
    # Unicode's \d would take milliseconds to compile.
    whole = f"([0-9]*|[1-9][0-9]{{0,2}}({thousands}[0-9]{{2,3}})*{thousands}[0-9]{{3}})"
    return f"^[+-]?{whole}([{decimal}][0-9]*)?([eE][+-]?[0-9]+)?$"


def as_text(cells: pl.Series) -> pl.Series:
    return cells.cast(pl.String).str.strip_chars()


def folded(text: pl.Series) -> pl.Series:
    """Text for comparing: one case, and one form of each accent, space and wide letter."""
    is_ascii = text.str.len_bytes().sum() == text.str.len_chars().sum()
    return (text if is_ascii else text.str.normalize("NFKC")).str.to_lowercase()


def comparable(text: pl.Series) -> pl.Series:
    """New rows may come with 1 for True, or with 42 for 00042."""
    text = folded(text)
    if not text.str.contains("^(true|false|0.)").any():
        return text
    return text.replace({"true": "1", "false": "0"}).str.replace(r"^0+(\d+)$", "${1}")


def is_missing(text: pl.Series) -> pl.Series:
    return text.str.to_lowercase().is_in(_MISSING_LIST).fill_null(True)


def present(cells: pl.Series) -> pl.Series:
    """The trimmed text of the cells that are no missing value."""
    text = as_text(cells)
    return text.filter(~is_missing(text))


def without(cells: pl.Series, unwanted: pl.Series) -> pl.Series:
    return pl.select(pl.when(~unwanted).then(cells)).to_series().alias(cells.name)


def undecorated(text: pl.Series) -> pl.Series:
    """Without a currency or per cent sign, and with plain digits and a plain minus."""
    signed = pl.first().str.replace_many(_WIDE_DIGITS).str.replace(_NEGATIVE, "-${1}${2}${3}")
    plain = signed.str.replace(r"^-[$€£¥₹]", "-").str.replace(_DECORATION, "")
    return text.to_frame().select(plain).to_series()


def as_numbers(cells: pl.Series, decimal: str = ".") -> pl.Series:
    """Floats, null where a cell is no finite number. `decimal` settles 1,234 and 1.234."""
    if cells.dtype == pl.String:
        numbers = cells.cast(pl.Float64, strict=False)
        if decimal != ".":
            numbers = _spelled_numbers(cells, decimal)
        elif numbers.null_count() > cells.null_count():
            rest = (numbers.is_null() & ~cells.str.contains(_LETTER)).arg_true()
            if len(rest):
                numbers = numbers.scatter(rest, _spelled_numbers(cells.gather(rest), decimal))
    elif cells.dtype == pl.Float64:
        numbers = cells
    else:
        # By way of its digits, single precision's 0.1 is the 0.1 that a file would hold.
        numbers = (cells.cast(pl.String) if cells.dtype == pl.Float32 else cells).cast(pl.Float64)
    is_finite = math.isfinite(numbers.sum())
    return numbers if is_finite else without(numbers, ~numbers.is_finite())


def _spelled_numbers(cells: pl.Series, decimal: str) -> pl.Series:
    def read(mark: str) -> pl.Expr:
        digits = pl.first().str.replace_all(rf"[^0-9eE+\-{mark}]", "").str.replace(",", ".")
        matches = pl.first().str.contains(notation(mark))
        return pl.when(matches).then(digits.cast(pl.Float64, strict=False))

    other = "," if decimal == "." else "."
    text = undecorated(as_text(cells))
    return text.to_frame().select(pl.coalesce(read(decimal), read(other))).to_series()


def as_labels(cells: pl.Series, words: Sequence[str] = ()) -> pl.Series:
    """Cells as names of things, or null: 7.0 is 7, but 007 is not, and None is a name.

    `words` keep their closing zeros.
    """
    if cells.dtype.is_integer():
        return cells.cast(pl.String)
    if cells.dtype.is_float():
        cells = without(cells, cells.is_nan())
    return per_distinct(cells, partial(_labels, words=words))


def as_categories(cells: pl.Series, words: Sequence[str] = ()) -> pl.Series:
    """Like labels, but no cell depends on its company: of MISSING_WORDS, just `words` stay."""
    text = without_idle_zeros(as_text(cells), words)
    return without(text, is_missing(text) & ~text.is_in(words).fill_null(False))


def except_for(words: Sequence[str], text: pl.Series, changed: pl.Series) -> pl.Series:
    """The `changed` text, in which the `words` are as they were."""
    return text.zip_with(text.is_in(words).fill_null(False), changed) if len(words) else changed


def labels_like_missing(cells: pl.Series) -> tuple[str, ...]:
    """The labels that look like missing values, where the column has real missing values too."""
    is_short = (cells.str.len_bytes() <= 8).fill_null(True)
    if not is_missing(as_text(cells.filter(is_short).unique())).sum() > 1:
        return ()
    labels = as_labels(cells.unique())
    named = labels.filter(is_missing(labels)).drop_nulls()
    return tuple(named.unique().sort()) if labels.has_nulls() else ()


def without_idle_zeros(text: pl.Series, words: Sequence[str] = ()) -> pl.Series:
    if not text.str.contains(".", literal=True).any():
        return text
    short = text.str.replace(r"^(-?[0-9]+)\.0*$|^(-?[0-9]+\.[0-9]*[1-9])0+$", "${1}${2}")
    return except_for(words, text, short)


def _labels(cells: pl.Series, words: Sequence[str]) -> pl.Series:
    text = without_idle_zeros(as_text(cells), words)
    missing = is_missing(text)
    others = text.filter(~missing)
    # Beside numbers, or yes and no, a word for a missing value can mean nothing else.
    answers = others.str.contains("(?i)^(yes|no|true|false)$").all()
    if not answers and others.cast(pl.Float64, strict=False).null_count():
        missing &= ~(text.str.to_lowercase() == "none").fill_null(False)
        if others.str.contains("^[A-Z]{2,4}$").all() and (others.str.len_chars() == 2).any():
            # Among codes such as EU and AS, NA is one more code.
            missing &= ~(text == "NA").fill_null(False)
        if (others == "+").any():
            missing &= ~(text == "-").fill_null(False)
    return without(text, missing)


def per_distinct(cells: pl.Series, convert: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Convert each distinct value once, where values repeat enough for that to pay."""
    sample = spread_sample(cells)
    if len(sample) == len(cells) or sample.n_unique() > len(sample) // 2:
        return convert(cells)
    values = distinct(cells).sort(nulls_last=True)
    if cells.dtype == pl.String:
        positions = cells.cast(pl.Enum(values.drop_nulls())).to_physical()
        positions = positions.cast(pl.UInt32).fill_null(len(values) - 1)
    else:
        positions = values.to_physical().search_sorted(cells.to_physical())
    return convert(values).gather(positions)


def distinct(cells: pl.Series) -> pl.Series:
    """Of numbers that repeat, a sample has nearly all, and checking is cheaper than collecting."""
    if cells.dtype == pl.String:
        return cells.unique()
    usual = spread_sample(cells).unique()
    others = cells.filter(~cells.is_in(usual.implode(), nulls_equal=True))
    return pl.concat([usual, others.unique()])


def spread_sample(cells: pl.Series) -> pl.Series:
    step = len(cells) // 2000
    return cells.gather_every(step) if step > 1 else cells


def holds_sentences(cells: pl.Series) -> bool:
    text = cells.cast(pl.String).drop_nulls()
    return 2 * text.str.contains(FREE_TEXT).sum() > len(text)


def prefixes(cells: pl.Series) -> pl.Series:
    """An id less its last part: 309 of 309_12, 309_12.png, 309V2 or 309a; null if it has one."""
    bare = as_text(cells).str.replace(r"(?i)\.[a-z]{2,4}$", "")
    return bare.str.extract(r"(?i)^(.+?)(?:[-_./:# ][^-_./:# ]+|[a-z]\d*)$")
