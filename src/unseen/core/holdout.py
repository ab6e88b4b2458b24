"""What counts as new: the rows that a test set must not share with training.

A holdout only names columns. `partitioning` reduces it to a unit and a time for each row, and the
splitter, the folds and the intervals know nothing else of it. `report/wording` has its words.
"""

from typing import Any

from msgspec import Struct

ROW_ORDER = "@row"


class _Holdout(Struct, frozen=True, tag_field="new"):
    @property
    def grouping(self) -> NewGroups | None:
        return None

    @property
    def groups(self) -> tuple[str, ...]:
        """The columns whose values must each stay in one part."""
        return self.grouping.columns if self.grouping else ()

    @property
    def times(self) -> tuple[str, ...]:
        """The columns that order the parts."""
        return ()

    @property
    def series(self) -> tuple[str, ...]:
        """The columns that name the entities which go on through the time."""
        return ()

    @property
    def places(self) -> tuple[str, ...]:
        """The two coordinates."""
        return ()

    @property
    def linking(self) -> tuple[str, ...]:
        """A column for each way in which rows are tied together, under which its units are kept."""
        return (*self.groups, *self.places[:1])

    @property
    def named(self) -> tuple[str, ...]:
        return (*self.times, *self.series, *self.groups, *self.places)

    @property
    def new(self) -> str:
        return str(self.__struct_config__.tag)

    @property
    def is_clustered(self) -> bool:
        """Whether units of several rows are held out, and so count as one in an interval."""
        return bool(self.linking)

    def options(self) -> dict[str, Any]:
        """The options of `split` that ask for it."""
        pattern = self.grouping and self.grouping.pattern
        return {
            "group": [pattern] if pattern else [*self.groups],
            "time": [*self.times],
            "series": [*self.series],
            "place": [*self.places],
        }


class NewRows(_Holdout, frozen=True, tag="rows"):
    """Rows at random."""


class NewGroups(_Holdout, frozen=True, tag="groups"):
    """Whole groups: rows that share a value in any of the `columns`.

    In a column that is `by_prefix`, the group is the start of the value. With a `pattern`, it is
    that pattern's match in the name of an image's file.
    """

    columns: tuple[str, ...]
    by_prefix: tuple[str, ...] = ()
    pattern: str | None = None

    @property
    def grouping(self) -> NewGroups:
        return self


class LaterTime(_Holdout, frozen=True, tag="time"):
    """The latest period: by one column, by a year, a month and so on, or by `ROW_ORDER`.

    Each of the `whole` groups lies in one period, and each of the `ongoing` in all.
    """

    columns: tuple[str, ...]
    whole: NewGroups | None = None
    ongoing: tuple[str, ...] = ()

    @property
    def grouping(self) -> NewGroups | None:
        return self.whole

    @property
    def times(self) -> tuple[str, ...]:
        return self.columns

    @property
    def series(self) -> tuple[str, ...]:
        return self.ongoing


class NewPlaces(_Holdout, frozen=True, tag="places"):
    """Whole areas: the cells of a grid over two coordinates. `cell` has its side along each."""

    columns: tuple[str, ...]
    cell: tuple[float, ...] = ()

    @property
    def places(self) -> tuple[str, ...]:
        return self.columns


class NewBlocks(_Holdout, frozen=True, tag="blocks"):
    """Runs of so many neighbouring rows. Only studies that 0.2.0 split have it."""

    length: int

    @property
    def is_clustered(self) -> bool:
        return True


type Holdout = NewRows | NewGroups | LaterTime | NewPlaces | NewBlocks
