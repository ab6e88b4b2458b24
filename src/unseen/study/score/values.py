"""A score for each item, as from the evaluation of a language model, read as numbers."""

import numpy as np
import polars as pl

from unseen.core.arrays import Floats
from unseen.core.errors import UnseenError, listed
from unseen.core.schema import Column
from unseen.tables.cells import as_text, is_missing
from unseen.tables.columns import values_of

_VERDICTS = dict.fromkeys(("true", "yes", "pass", "passed", "correct"), 1.0) | dict.fromkeys(
    ("false", "no", "fail", "failed", "incorrect"), 0.0
)


def item_scores(cells: pl.Series, column: Column) -> Floats:
    """NaN where there is none. A cell that is no number is refused, since failures are often so."""
    text = as_text(cells).str.to_lowercase()
    values = text.replace_strict(_VERDICTS, default=None, return_dtype=pl.Float64)
    if column.kind == "number":
        values = values_of(cells, column).fill_null(values)
    if len(strays := as_text(cells).filter(values.is_null() & ~is_missing(text))):
        raise UnseenError(
            "bad-predictions",
            f'"{column.name}" has {listed(strays.unique(maintain_order=True), 3)}, which is no '
            "score. Give numbers, or true and false; leave a cell empty to leave its row out.",
        )
    return np.asarray(values.to_numpy(), float)
