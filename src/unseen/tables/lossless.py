"""A text file's columns as numbers and dates, where that changes no value."""

import polars as pl

from unseen.tables.cells import as_text, is_missing, notation, without, without_idle_zeros

_ISO_MOMENT = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}([ T][0-9]{2}:[0-9]{2}:[0-9]{2})?$"
_HAS_ZONE = r":[0-9]{2}(\.[0-9]+)? ?(Z|[+-][0-9:]+)$"
_IS_CODE = r"^(\+|0[0-9]|[0-9]{19})"


def without_loss(cells: pl.Series, decimal: str, as_read: pl.Series | None = None) -> pl.Series:
    """Numbers or moments if they can be written back as they stand; else the text.

    `as_read` are the values of a column that a study measures by, where 1.50 is known to be 1.5.
    """
    text = without(as_text(cells), is_missing(as_text(cells)))
    whole = text.cast(pl.Int64, strict=False)
    if not text.count():
        return without(cells, cells == "") if as_read is None else as_read.alias(cells.name)
    if whole.cast(pl.String).equals(text):
        return whole
    if as_read is not None and as_read.count() == text.count() and _is_bare(text, as_read):
        return as_read.alias(cells.name)
    if decimal == "." or not text.str.contains(".", literal=True).any():
        pointed = text.str.replace(decimal, ".", literal=True)
        numbers = pointed.cast(pl.Float64, strict=False)
        written = numbers.cast(pl.String)
        is_same = written.eq_missing(pointed) | without_idle_zeros(written).eq_missing(pointed)
        if is_same.all():
            return numbers
    if text.str.contains(_ISO_MOMENT).all():
        padded = (text.str.replace("T", " ") + " 00:00:00").str.head(19)
        moments = padded.str.to_datetime("%Y-%m-%d %H:%M:%S", time_unit="us", strict=False)
        if moments.count() == text.count():
            return moments.alias(cells.name)
    return without(cells, cells == "")


def _is_bare(text: pl.Series, values: pl.Series) -> bool:
    """Whether the cells say no more than their values: no unit, bound, padding or zone."""
    if values.dtype.is_temporal():
        return not text.str.contains(_HAS_ZONE).any()
    are_numbers = text.str.contains(f"{notation('.')}|{notation(',')}").all()
    return are_numbers and not text.str.contains(_IS_CODE).any()
