"""The forms in which a user's estimator can be given the features, other than a bare matrix."""

import re
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any, Self

import numpy as np
import polars as pl

from unseen.models.preparing import Encode, is_free_text
from unseen.models.steps import Step
from unseen.models.wide import entries_of
from unseen.tables.formats.sparse import as_matrix

# LightGBM or XGBoost refuses these in a name.
_AWKWARD = re.compile(r'[\[\]{}<":,]')


class HandOver(Step):
    """The table, for a pipeline that prepares it itself: as pandas, if that is installed."""

    def fit(self, X: pl.DataFrame, y: Any = None) -> Self:
        self.whole_ = [column.name for column in X if _is_whole(column)]
        if (entries := entries_of(X)) is not None:
            self.width_ = as_matrix(entries).shape[1]
        return self

    def transform(self, X: pl.DataFrame) -> Any:
        if (entries := entries_of(X)) is not None:
            return as_matrix(entries, self.width_)
        for column in X.select(pl.selectors.array()):
            X = X.drop(column.name).hstack(
                pl.DataFrame(column.to_numpy()).select(
                    pl.all().name.replace("column", column.name, literal=True)
                )
            )
        X = X.with_columns(X[name].cast(pl.Int64) for name in self.whole_ if _is_whole(X[name]))
        return _as_users_frame(X)


class WithNames(Encode):
    """The prepared matrix as a frame.

    Each `categorical` column, and each text column that is `named`, stays one column of categories.
    """

    def __init__(
        self, named: Sequence[str] = (), categorical: Sequence[str] = (), fill: bool = True
    ) -> None:
        super().__init__(fill=fill)
        self.named = named
        self.categorical = categorical

    def fit_transform(self, X: pl.DataFrame, y: Any = None, **arguments: Any) -> Any:  # type: ignore[override]
        names = (n for n in self.named if n in self.categorical or X[n].dtype == pl.String)
        levels = (X[name].drop_nulls().unique().sort().cast(pl.String) for name in names)
        self.categories_ = {each.name: each.to_list() for each in levels}
        return self._framed(super().fit_transform(self._coded(X), y, **arguments), X)

    def transform(self, X: pl.DataFrame) -> Any:
        return self._framed(super().transform(self._coded(X)), X)

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        given = {*self.input_names()}
        names = super().get_feature_names_out()
        return np.array([n if n in given else _AWKWARD.sub("_", n) for n in names], object)

    def _categories(self, X: pl.DataFrame) -> list[pl.Series]:
        return [
            X[n].cast(pl.String).cast(pl.Enum(levels), strict=False)
            for n, levels in self.categories_.items()
        ]

    def _coded(self, X: pl.DataFrame) -> pl.DataFrame:
        return X.with_columns(each.to_physical().cast(pl.Float64) for each in self._categories(X))

    def _framed(self, matrix: Any, X: pl.DataFrame) -> Any:
        frame = pl.DataFrame(matrix, [*self.get_feature_names_out()], orient="row")
        return _as_users_frame(frame.with_columns(self._categories(X)))


class AsText(Step):
    """One text for each row, for a vectoriser: the columns of free text, or else all of text."""

    def fit(self, X: pl.DataFrame, y: Any = None) -> Self:
        texts = X.select(pl.selectors.string())
        free = [each.name for each in texts if is_free_text(each.fill_null(""))]
        self.columns_ = free or texts.columns
        if not self.columns_:
            raise ValueError("no feature is text")
        return self

    def transform(self, X: pl.DataFrame) -> Any:
        joined = pl.concat_str(self.columns_, separator=" ", ignore_nulls=True)
        return X.select(joined).to_series().to_numpy()

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        return np.array(self.columns_, object)


def _as_users_frame(frame: pl.DataFrame) -> Any:
    """As pandas, if that is installed."""
    if find_spec("pandas") is None:
        return frame
    import pandas as pd

    def values(column: pl.Series) -> Any:
        if not isinstance(column.dtype, pl.Enum):
            return column.to_numpy()
        return pd.Categorical(column.to_numpy(), column.dtype.categories.to_list())

    return pd.DataFrame({column.name: values(column) for column in frame}).fillna(np.nan)


def _is_whole(column: pl.Series) -> bool:
    if not column.dtype.is_float() or column.null_count():
        return False
    return ((column % 1 == 0) & (column.abs() < 2**53)).all()
