"""Free text as features. Polars finds the words, in a fraction of `TfidfVectorizer`'s time."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfTransformer

from unseen.core.arrays import Array
from unseen.tables.cells import UNSPACED

# The vocabulary is an array, in which every word takes the room of the longest.
_LONGEST_WORD = 40
_TOKEN = rf"[{UNSPACED}]|[\w&&[^{UNSPACED}]]{{2,}}"


@dataclass
class Words:
    """The TF-IDF of the commonest words, among those that are in two texts or more."""

    vocabulary: Array
    weights: TfidfTransformer

    @staticmethod
    def fitted(texts: pl.Series, most: int) -> tuple[Words, Any] | None:
        """With what it makes of these texts; None if no two of them share a word."""
        tokens, row = _tokens(texts), pl.col("row")
        tally = tokens.group_by("word").agg(pl.len(), is_shared=row.min() < row.max())
        usable = tally.filter("is_shared", pl.col("word").str.len_chars() <= _LONGEST_WORD)
        commonest = usable.sort(["len", "word"], descending=[True, False])
        if commonest.is_empty():
            return None
        vocabulary = commonest["word"].head(most).sort().to_numpy().astype(str)
        words = Words(vocabulary, TfidfTransformer(sublinear_tf=True))
        return words, words.weights.fit_transform(words._counts(tokens, len(texts)))

    def transform(self, texts: pl.Series) -> Any:
        distinct = texts.unique(maintain_order=True)
        counts = self._counts(_tokens(distinct), len(distinct))
        at = texts.cast(pl.Enum(distinct)).to_physical().to_numpy()
        return self.weights.transform(counts[at])

    def _counts(self, tokens: pl.DataFrame, rows: int) -> Any:
        code = pl.col("word").cast(pl.Enum(self.vocabulary.tolist()), strict=False).to_physical()
        known = tokens.with_columns(code).drop_nulls()
        cells = tuple(known[name].to_numpy().astype(np.int32) for name in ("row", "word"))
        return csr_array((np.ones(len(known)), cells), (rows, len(self.vocabulary)))


def _tokens(texts: pl.Series) -> pl.DataFrame:
    words = texts.str.extract_all(_TOKEN).to_frame("word")
    return words.with_row_index("row").explode("word", empty_as_null=False)
