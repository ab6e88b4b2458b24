"""A column that holds the paths of images."""

import os
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from unseen.tables.images.decoding import SUFFIXES
from unseen.tables.images.folders import IMAGE, ImageFolder
from unseen.tables.table import Table

_TRIED = 20


def image_column(table: Table, names: Sequence[str]) -> str | None:
    """The first of these columns in which most cells name an image file that exists."""
    if isinstance(table, ImageFolder):
        return IMAGE
    found = (n for n in names if names_images(table, n) and _start(table, _some(table, n)))
    return next(found, None)


def names_images(table: Table, name: str) -> bool:
    some = _some(table, name) if table.cells[name].dtype == pl.String else []
    return 2 * sum(path.lower().endswith(SUFFIXES) for path in some) > len(some)


def image_files(table: Table, name: str) -> Sequence[Path | None]:
    if isinstance(table, ImageFolder):
        return table.files
    start = _start(table, _some(table, name)) or Path()
    return [start / path if path else None for path in map(_path, table.cells[name])]


def _some(table: Table, name: str) -> list[str]:
    cells = table.cells[name]
    cells = cells.drop_nulls() if cells.has_nulls() else cells
    return [_path(cells[at]) for at in range(0, len(cells), len(cells) // _TRIED + 1)]


def _path(cell: object) -> str:
    return str(cell or "").strip().replace("\\", "/")


def _start(table: Table, some: Sequence[str]) -> Path | None:
    """Where the paths start: beside the table, here, or in just one folder beside the table."""

    def holds_most(folder: Path) -> bool:
        return 2 * sum(os.path.isfile(folder / path) for path in some) >= len(some)  # noqa: PTH113

    beside = table.path.parent if table.path else Path()
    if plain := next(filter(holds_most, (beside, Path())), None):
        return plain
    folders = [each for each in beside.glob("*/") if holds_most(each)]
    named = [each for each in folders if table.path and table.path.stem in each.name]
    training = [each for each in folders if "train" in each.name.lower()]
    return next((found[0] for found in (folders, named, training) if len(found) == 1), None)
