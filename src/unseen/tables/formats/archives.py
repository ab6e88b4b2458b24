"""Unpacking, within limits."""

import gzip
import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

from unseen.core.limits import MOST_CELLS, check_limit, check_unpacked
from unseen.tables.formats.text import WINDOW, Text

# A cell's tag may have a prefix, as in <x:c>, and its attributes come in any order.
_FAR_CELL = re.compile(rb' r="([A-Z]{2,3})[0-9]+"(?:[^>]*[^/>])?>')
_FILLED_ROW = re.compile(rb' r="[A-Z]+([0-9]{1,9})"(?:[^>]*[^/>])?>')


def gunzipped(text: Text, name: str) -> Text:
    def pieces() -> Iterator[bytes]:
        source = text.source
        with gzip.open(source if isinstance(source, Path) else io.BytesIO(source)) as file:
            while piece := file.read(WINDOW):
                check_unpacked(name, file.tell(), len(text))
                yield piece

    return Text.of(pieces())


def check_archive(content: bytes, name: str) -> None:
    """A sheet is read as a whole rectangle, so one far cell costs as much as all before it."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_unpacked(name, sum(each.file_size for each in archive.infolist()), len(content))
        for member in (each for each in archive.namelist() if "worksheets/" in each):
            far = {each for piece in _pieces(archive, member) for each in _FAR_CELL.findall(piece)}
            if far:
                width = max(
                    sum(26**at * (c - 64) for at, c in enumerate(each[::-1])) for each in far
                )
                rows = (
                    int(row)
                    for piece in _pieces(archive, member)
                    for row in _FILLED_ROW.findall(piece)
                )
                next_step = "Clear any stray cell far from the table, or save it as CSV."
                check_limit(
                    f"a sheet of {name} spans {{}} cells",
                    width * max(rows, default=0),
                    MOST_CELLS,
                    next_step,
                )


def _pieces(archive: zipfile.ZipFile, member: str) -> Iterator[bytes]:
    """They overlap, so that no tag is missed for being cut in two."""
    with archive.open(member) as file:
        last = b""
        while piece := file.read(WINDOW):
            yield (last := last[-200:] + piece)
