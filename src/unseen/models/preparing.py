"""From a raw table to a matrix. All that is learned here comes from the rows being fitted on."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, Literal, Self

import msgspec
import numpy as np
import polars as pl
from scipy import sparse

from unseen.core.arrays import Floats, Ints
from unseen.models.effects import Targets
from unseen.models.steps import Step
from unseen.models.wide import Wide, entries_of
from unseen.models.words import Words
from unseen.tables.cells import UNSPACED, comparable, except_for, folded, per_distinct
from unseen.tables.columns import pads_codes
from unseen.tables.formats.sparse import is_sparse
from unseen.tables.spellings import distinct_spellings, variants_in

_MOST_LEVELS = 64
_RARE_LEVEL = 5
_LONGEST_CODE = 40
_MOST_DENSE_WORDS, _MOST_SPARSE_WORDS = 300, 100_000
_CYCLES = "month", "weekday", "hour"
_TWO_WORDS = rf"\S\s+\S|[{UNSPACED}]{{6}}"


class Encode(Step):
    """Numbers as they are, dates by their parts, categories one-hot, and free text as TF-IDF.

    A missing value becomes the median and a flag. A new or rare category is all zeros.
    With `target`, a column of many categories also gives each one's effect on the target; and
    unless scaled, a column of few gives only their rank by that effect.
    With `all_words`, a table that has free text becomes a sparse matrix.
    """

    def __init__(
        self,
        scale: bool = False,
        fill: bool = True,
        target: Literal["number", "class"] | None = None,
        all_words: bool = False,
    ) -> None:
        self.scale = scale
        self.fill = fill
        self.target = target
        self.all_words = all_words

    def fit(self, X: pl.DataFrame, y: Any = None, **arguments: Any) -> Self:
        self.fit_transform(X, y, **arguments)
        return self

    def fit_transform(
        self,
        X: pl.DataFrame,
        y: Any = None,
        sample_weight: Floats | None = None,
        folds: Callable[[], Ints] | None = None,
    ) -> Floats:
        """`folds` gives each row's fold, within which its category's effect is not learned."""
        self.padded_ = any(map(pads_codes, X.select(pl.selectors.string())))
        self.cased_ = _cased(X.select(pl.selectors.string()))
        numbers, texts = self._expanded(X)
        self.sources_: str | None = msgspec.json.encode(_sources(X, self.scale)).decode()
        self._fit_numbers(numbers)
        self.levels_ = [_levels(text) for text in texts]
        most = _MOST_SPARSE_WORDS if self.all_words else _MOST_DENSE_WORDS
        free = ((at, text) for at, text in enumerate(texts) if is_free_text(text))
        counted = {at: found for at, text in free if (found := Words.fitted(text, most))}
        self.words_ = [counted[at][0] if at in counted else None for at in range(len(texts))]
        entries = entries_of(X)
        if not (entries is not None or numbers.shape[1] or any(self.levels_) or any(self.words_)):
            raise ValueError("no feature has values that repeat or can be compared")
        self.effects_: dict[int, tuple[list[str], Floats]] = {}
        ready = {at: matrix for at, (_, matrix) in counted.items()}
        if self.target and texts and y is not None:
            targets = Targets.of(y, self.target, sample_weight)
            fold = cache(folds or (lambda: np.arange(len(X)) % 5))
            ready |= self._fit_effects(texts, targets, fold)
        self.wide_: Wide | None = None
        if entries is not None:
            # The trees that are built in want a dense matrix, and so a narrow one.
            aims = (
                Targets.of(y, self.target, sample_weight)
                if self.target and not self.scale
                else None
            )
            self.wide_ = Wide.of(entries, self.scale, aims)
        return self._beside_wide(self._matrix(numbers, texts, ready), X)

    def transform(self, X: pl.DataFrame) -> Floats:
        return self._beside_wide(self._matrix(*self._expanded(X), {}), X)

    def input_names(self) -> list[str]:
        return self._source_names()[0]

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        _, numbers, texts = self._source_names()
        names = [*numbers, *(f"{numbers[at]} missing" for at in self.gappy_)]
        for at, text in enumerate(texts):
            names += [f"{text}={level}" for level in self.levels_[at]]
            if (words := self.words_[at]) is not None:
                names += [f"{text} word {word}" for word in words.vocabulary]
            elif at in self.effects_:
                names += _numbered(f"{text} effect", self.effects_[at][1].shape[1])
        if wide := self.wide_:
            columns = range(len(wide.factors)) if wide.chosen is None else wide.chosen
            names += [f"x{at}" for at in columns]
        return np.array(names, object)

    def _source_names(self) -> list[list[str]]:
        if self.sources_ is None:
            raise AttributeError("this model was stored without its names. Run select again.")
        return msgspec.json.decode(self.sources_, type=list[list[str]])

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "medians_")

    def _beside_wide(self, matrix: Floats, X: pl.DataFrame) -> Floats:
        return self.wide_.beside(matrix, entries_of(X)) if self.wide_ else matrix

    def _fit_numbers(self, numbers: Floats) -> None:
        missing = np.isnan(numbers)
        self.gappy_ = np.flatnonzero(missing.any(axis=0) & self.fill)
        self.medians_ = np.zeros(numbers.shape[1])
        known = ~missing.all(axis=0)
        self.medians_[known] = np.nanmedian(numbers[:, known], axis=0)
        filled = np.where(missing, self.medians_, numbers)
        varies = (np.ptp(filled, axis=0) > 0) & (filled.std(axis=0) > 0)
        self.means_ = filled.mean(axis=0)
        self.scales_ = np.where(varies, filled.std(axis=0), np.inf)

    def _fit_effects(
        self, texts: list[pl.Series], targets: Targets, fold: Callable[[], Ints]
    ) -> dict[int, Floats]:
        """Return what the rows being fitted on get in place of the effects of many categories."""
        effects, crossed = {}, {}
        for at, text in enumerate(texts):
            if _has_many(text):
                levels = text.filter(text.is_duplicated()).unique().sort().to_list()
                if levels and self.words_[at] is None:
                    codes = _codes(text, levels)
                    effects[at] = levels, targets.effects(codes, len(levels))
                    crossed[at] = targets.effects_from_others(codes, len(levels), fold())
            elif not self.scale and targets.columns.shape[1] == 1:
                # One cut then parts the categories as a tree would want, in a fraction of the time.
                levels, self.levels_[at] = self.levels_[at], []
                order = targets.effects(_codes(text, levels), len(levels)).argsort(0, stable=True)
                effects[at] = levels, order.argsort(0).astype(float)
        self.effects_ = effects
        return crossed

    def _matrix(self, numbers: Floats, texts: list[pl.Series], ready: dict[int, Any]) -> Any:
        """`ready` has the words or effects of these texts, where fitting gave them already."""
        missing = np.isnan(numbers)
        if self.fill:
            numbers = np.where(missing, self.medians_, numbers)
        if self.scale:
            numbers = (numbers - self.means_) / self.scales_
        pieces: list[Any] = [numbers, missing[:, self.gappy_]]
        for at, text in enumerate(texts):
            if levels := self.levels_[at]:
                pieces.append(_codes(text, levels)[:, None] == np.arange(len(levels)))
            if at in ready:
                pieces.append(ready[at])
            elif (words := self.words_[at]) is not None:
                pieces.append(words.transform(text))
            elif at in self.effects_:
                levels, effects = self.effects_[at]
                pieces.append(effects[_codes(text, levels)])
        if self.all_words and any(self.words_):
            return sparse.hstack([sparse.csr_array(each, dtype=float) for each in pieces], "csr")
        return np.hstack([p.toarray() if is_sparse(p) else p for p in pieces], dtype=float)

    def _expanded(self, table: pl.DataFrame) -> tuple[Floats, list[pl.Series]]:
        numbers: list[Any] = []
        texts = []
        compared = _comparable_texts(table, self.padded_)
        for column in table:
            if column.dtype == pl.String:
                texts.append(except_for(self.cased_.get(column.name, ()), column, next(compared)))
            elif column.dtype.is_temporal():
                numbers.append(column.dt.epoch("s") / 86_400)
                cycles = [getattr(column.dt, cycle)() for cycle in _CYCLES]
                # A tree can cut a cycle anywhere; a smooth model needs each month to stand alone.
                if self.scale:
                    texts += [cycle.cast(pl.String).fill_null("") for cycle in cycles]
                else:
                    numbers += cycles
            elif column.dtype == pl.Array:
                numbers += list(column.to_numpy().T)
            elif column.dtype != pl.List:
                numbers.append(column)
        matrix = np.empty((table.height, len(numbers)), order="F")
        for at, column in enumerate(numbers):
            matrix[:, at] = column.to_numpy() if isinstance(column, pl.Series) else column
        return matrix, texts


def _sources(table: pl.DataFrame, scale: bool) -> list[list[str]]:
    """The names of the columns, and of the numbers and the texts that they expand to."""
    numbers: list[str] = []
    texts: list[str] = []
    for name, kind in table.schema.items():
        if isinstance(kind, pl.Array):
            numbers += _numbered(name, kind.size)
        elif kind != pl.List:
            (texts if kind == pl.String else numbers).append(name)
        if kind.is_temporal():
            (texts if scale else numbers).extend(f"{name} {cycle}" for cycle in _CYCLES)
    return [table.columns, numbers, texts]


def _numbered(name: str, count: int) -> list[str]:
    return [name] if count == 1 else [f"{name} {at + 1}" for at in range(count)]


def _codes(text: pl.Series, levels: list[str]) -> Ints:
    """Each value's position among the levels, or the one past them."""
    return text.cast(pl.Enum(levels), strict=False).to_physical().fill_null(len(levels)).to_numpy()


def _comparable_texts(table: pl.DataFrame, padded: bool) -> Iterator[pl.Series]:
    """All text columns at once, since on a small table the calls cost more than the work."""
    columns = [column for column in table if column.dtype == pl.String]
    together = per_distinct(pl.concat(columns), folded if padded else comparable).fill_null("")
    together = together.str.strip_suffix(".")
    for at in range(len(columns)):
        yield together.slice(at * table.height, table.height)


def _cased(texts: pl.DataFrame) -> dict[str, tuple[str, ...]]:
    """By column, the categories that only their case tells apart, such as AA and Aa."""
    if not texts.width:
        return {}
    together = pl.concat(texts.get_columns())
    short = together.filter(together.str.len_bytes() <= _LONGEST_CODE).unique()
    clashing = short.filter(short.str.to_lowercase().is_duplicated()).implode()
    suspects = (
        column for column in texts if clashing.list.len()[0] and column.is_in(clashing).any()
    )
    return {
        each.name: found for each in suspects if (found := distinct_spellings(variants_in(each)))
    }


def _has_many(text: pl.Series) -> bool:
    return text.n_unique() > min(_MOST_LEVELS, max(len(text) // 2, 3))


def _levels(text: pl.Series) -> list[str]:
    counts = text.rename("level").value_counts()
    if _has_many(text):
        counts = counts.filter(pl.col("count") >= _RARE_LEVEL)
    commonest = counts.sort(["count", "level"], descending=[True, False]).head(_MOST_LEVELS)
    return sorted(commonest["level"])


def is_free_text(text: pl.Series) -> bool:
    written = text.filter(text != "")
    return _has_many(text) and 2 * written.str.contains(_TWO_WORDS).sum() > len(written)
