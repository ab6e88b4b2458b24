"""The small steps of a model's pipeline, which learn nothing."""

from collections.abc import Sequence
from typing import Any, Self

import msgspec
import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, TransformerMixin

from unseen.core.schema import Column
from unseen.tables.formats.sparse import is_sparse
from unseen.tables.matching import matched_values
from unseen.tables.reading import read_table
from unseen.tables.table import Table


class Step(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A transformer that learns nothing, unless it says otherwise."""

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        return np.asarray(input_features, object)


class ReadColumns(Step):
    """Pick the study's features out of any table, and read their cells as the study did."""

    def __init__(self, columns: Sequence[Column], layouts: Sequence[Sequence[str]]) -> None:
        self.columns = columns
        self.layouts = layouts

    def transform(self, X: Any) -> pl.DataFrame:
        table = X if isinstance(X, Table) else read_table(X)
        return matched_values(table, self.columns, self.layouts)

    @property
    def feature_names_in_(self) -> Any:
        return np.array([column.name for column in self.columns], object)

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        return self.feature_names_in_

    def __getstate__(self) -> dict[str, Any]:
        # skops takes a millisecond for each object, and a table may have thousands of columns.
        return {"packed": msgspec.json.encode((self.columns, self.layouts)).decode()}

    def __getattr__(self, name: str) -> Any:
        if name not in ("columns", "layouts") or "packed" not in vars(self):
            raise AttributeError(name)
        shape = tuple[tuple[Column, ...], list[list[str]]]
        self.columns, self.layouts = msgspec.json.decode(self.packed, type=shape)
        return getattr(self, name)


class AsCategories(Step):
    """Make categories of numbers that only name things, such as stores."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names

    def transform(self, X: pl.DataFrame) -> pl.DataFrame:
        return X.with_columns(X[name].cast(pl.Float64).cast(pl.String) for name in self.names)


class Clip(Step):
    """Hold standardised numbers within this many deviations of their mean."""

    def __init__(self, limit: float) -> None:
        self.limit = limit

    def transform(self, X: Any) -> Any:
        if not is_sparse(X):
            return X.clip(-self.limit, self.limit)
        clipped = X.copy()
        clipped.data = X.data.clip(-self.limit, self.limit)
        return clipped
