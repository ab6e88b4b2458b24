"""A folder of images, with a subfolder for each class, as a table."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

import polars as pl

from unseen.core.arrays import Ints
from unseen.core.design import PART_WORDS, PARTS
from unseen.core.errors import UnseenError, counted, listed
from unseen.core.schema import TableFormat
from unseen.tables.images.decoding import SUFFIXES
from unseen.tables.table import Table

IMAGE, LABEL, PART = "image", "label", "part"


@dataclass(frozen=True, kw_only=True)
class ImageFolder(Table):
    """`inner` is each file's path within the folder of its class."""

    files: Sequence[Path] = field(repr=False)
    inner: Sequence[PurePosixPath] = field(repr=False)

    def by_class(self, rows: Ints) -> Iterator[str]:
        """A name for each file in a folder of classes. No two differ in case alone."""
        labels = self.cells[LABEL].to_list() if LABEL in self.cells else [None] * len(self)
        spelling = {_same(label): label for label in reversed(labels) if label}
        taken = Counter[str]()
        for row in rows:
            path = spelling.get(_same(labels[row] or ""), "") / self.inner[row]
            name = path
            while taken[name.as_posix().casefold()]:
                taken[path.as_posix().casefold()] += 1
                name = path.with_stem(f"{path.stem}_{taken[path.as_posix().casefold()]}")
            taken[name.as_posix().casefold()] = 1
            yield name.as_posix()

    def in_order(self, rows: Ints) -> Iterator[str]:
        """Names that tell no class's folder, and that sort as the rows do."""
        digits = len(str(len(rows)))
        for number, row in enumerate(rows, 1):
            yield f"{number:0{digits}}_{self.inner[row].name[-100:]}"

    def listing(self, rows: Ints, paths: Sequence[str], without: Sequence[str]) -> Iterator[bytes]:
        cells = self.cells[rows].with_columns(pl.Series(IMAGE, paths, pl.String))
        yield cells.drop(without).write_csv().encode()


def files_in(folder: Path) -> list[Path]:
    """In order, and without hidden files, a system's own, or studies that were put here."""
    found, visited = [], set()

    def refuse(error: OSError) -> None:
        raise error

    for here, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        is_a_study = {"manifest.json", "rows.parquet"} <= {*names}
        if is_a_study and Path(here) == folder:
            raise UnseenError(
                "not-a-file",
                f"{folder} is a study, and no data. Give the data that it was made from, or use "
                "select, evaluate or status on it.",
            )
        # A link may lead back to a folder above it.
        if is_a_study or os.path.realpath(here) in visited:
            folders.clear()
            continue
        visited.add(os.path.realpath(here))
        folders[:] = [name for name in _in_order(folders) if name != "__MACOSX"]
        found += [Path(here, name) for name in _in_order(names)]
    return found


def _in_order(names: Sequence[str]) -> list[str]:
    return sorted(name for name in names if not name.startswith("."))


def is_image(file: Path) -> bool:
    return file.suffix.lower() in SUFFIXES


def read_image_folder(folder: Path, name: str, found: Sequence[Path]) -> ImageFolder:
    files, strays = [*filter(is_image, found)], [file for file in found if not is_image(file)]
    if not files:
        hint = f"give a file, such as {listed(strays[:1])}" if strays else "give a table's file"
        raise UnseenError(
            "not-a-file", f"{folder} holds no images and no Parquet. Add some, or {hint}."
        )
    written = [PurePosixPath(*map(_as_text, file.relative_to(folder).parts)) for file in files]
    paths = [path.parts for path in written]
    # Past any folder that only wraps the others.
    while len({path[0] for path in paths if path[1:]}) == 1 and any(path[2:] for path in paths):
        paths = [path[1:] or path for path in paths]
    columns: dict[str, list[str | None]] = {IMAGE: [path.as_posix() for path in written]}
    parts = [_part_named(path[0]) if path[1:] else None for path in paths]
    if len({*parts} - {None}) > 1:
        columns[PART], paths = parts, [path[1:] or path for path in paths]
    if any(path[1:] for path in paths):
        columns[LABEL] = [path[0] if path[1:] else None for path in paths]
        paths = [path[1:] or path for path in paths]
    examples = listed((_as_text(each.relative_to(folder).as_posix()) for each in strays), 3)
    notes = [f"Skipped {counted(len(strays), 'file')} of other kinds: {examples}."] * bool(strays)
    return ImageFolder(
        name,
        pl.DataFrame(columns, dict.fromkeys(columns, pl.String)),
        TableFormat(".csv", ",", folders=True),
        tuple(notes),
        files=files,
        inner=[PurePosixPath(*path) for path in paths],
    )


def _part_named(folder: str) -> str | None:
    """Train of seg_train, or of Training Set."""
    named = {PART_WORDS.get(word) for word in re.findall("[a-z]+", folder.lower())} - {None}
    return PARTS[named.pop() or 0] if len(named) == 1 else None


def _as_text(name: str) -> str:
    """A file's name need not be valid UTF-8."""
    return os.fsencode(name).decode(errors="replace")


def _same(label: str) -> str:
    return label.strip().casefold()
