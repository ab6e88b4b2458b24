"""Open a table's pictures, and write the folders of a study of images."""

from dataclasses import replace
from pathlib import PurePosixPath

import polars as pl

from unseen.core.arrays import Array, Ints
from unseen.core.errors import UnseenError
from unseen.core.manifest import Manifest
from unseen.core.roles import Roles
from unseen.core.schema import READING_VERSION, Column
from unseen.partitioning.spec import Request
from unseen.store.base import IMAGES, PART_STEMS, Content, Folder, Store, part_file
from unseen.store.folder import FolderStore
from unseen.store.rows import read_frame
from unseen.tables.images.decoding import white_level
from unseen.tables.images.embedding import is_on_disk
from unseen.tables.images.folders import IMAGE, ImageFolder, files_in
from unseen.tables.images.paths import image_column, image_files, names_images
from unseen.tables.images.pictures import open_pictures
from unseen.tables.streaming import Streamed
from unseen.tables.table import Table

_LOST = 'images that "{}" names were not found. Write paths that start beside the table.'


def find_images(table: Table, request: Request, store: Store) -> str | None:
    """A study that took its paths for text goes on doing so, until it is split afresh."""
    if isinstance(table, Streamed):
        return None
    if isinstance(table, ImageFolder):
        if request.spec.engine == "spark" or request.spec.master:
            raise UnseenError("bad-option", "Spark splits tables, not images. Leave --engine out.")
        if isinstance(store, FolderStore) and request.earlier:
            store.check_does_not_own(table.files)
    if request.binding and not request.binding.data.image:
        return IMAGE if isinstance(table, ImageFolder) else None
    return image_column(table, table.cells.columns)


def with_pictures(
    table: Table, name: str | None, roles: Roles, request: Request, store: Store
) -> Table:
    spec, earlier = request.spec, request.earlier and request.earlier.data.image
    if spec.link and not isinstance(table, ImageFolder):
        raise UnseenError("bad-option", "--link is for a folder of images. Leave it out.")
    if name is None or name not in roles.features:
        if spec.embedding:
            raise UnseenError(
                "bad-option",
                "--embedding needs a folder of images, or a column of paths to images that exist.",
            )
        lost = [
            each
            for each in roles.features
            if not (name or isinstance(table, Streamed)) and names_images(table, each)
        ]
        if lost and len(roles.features) == 1 and request.check_task:
            raise UnseenError("no-images", f"the {_LOST.format(lost[0])}")
        return replace(table, notes=(*table.notes, *(f"The {_LOST.format(n)}" for n in lost[:1])))
    embedding = spec.embedding or (earlier.embedding if earlier else None)
    embedding = None if str(embedding).lower() == "none" else str(embedding)
    if embedding and not spec.embedding and is_on_disk(embedding):
        raise UnseenError(
            "untrusted-model",
            f"the study's network is outside its folder. Give --embedding {embedding}",
        )
    files = image_files(table, name)
    is_older = earlier and earlier.reading_version < READING_VERSION
    white = earlier.white if earlier and request.binding else None
    if not (white or (is_older and request.binding)):
        white = white_level(dict.fromkeys(files))
    is_alike = earlier and (earlier.embedding, earlier.white) == (embedding, white)
    pictures = open_pictures(files, embedding, _features(store) if is_alike else {}, white)
    version = 1 if is_older and request.binding else READING_VERSION
    return replace(
        table,
        pictures=pictures,
        typed=(Column(name, "image", embedding=embedding, white=white, reading_version=version),),
        notes=(*table.notes, *pictures.notes(table.cells[name])),
    )


def _features(store: Store) -> dict[str, Array]:
    stored = read_frame(store, IMAGES)
    stored = pl.DataFrame() if stored is None else stored.drop_nulls("digest")
    return (
        dict(zip(stored["digest"], stored["features"].to_numpy(), strict=True))
        if len(stored)
        else {}
    )


def check_nothing_was_added(store: Store, manifest: Manifest) -> None:
    """The folders of the parts are about to be replaced."""
    for part, stem in PART_STEMS.items():
        folder = store.path and store.path / stem
        if folder and folder.is_dir() and part != "unused":
            count = manifest.parts[part.removesuffix("_inputs")]
            if len(files_in(folder)) > count:
                raise UnseenError(
                    "cannot-write",
                    f"{folder} has more than the {count:,} files that were put there, and would be "
                    "replaced. Move yours into the data's own folder.",
                )


def part_folder(
    table: ImageFolder, rows: Ints, part: str, manifest: Manifest
) -> dict[str, Content]:
    """The part's images, and a list of them beside their folder."""
    listing, stem = part_file(part, manifest), PART_STEMS[part]
    if part == "unused":
        return {listing: table.listing(rows, table.cells[IMAGE].gather(rows).to_list(), ())}
    is_blind = part == "test_inputs"
    names = list(table.in_order(rows) if is_blind else table.by_class(rows))
    paths = [f"{PurePosixPath(stem).name}/{name}" for name in names]
    return {
        stem: Folder(
            {name: table.files[row] for name, row in zip(names, rows, strict=True)},
            manifest.data.links,
        ),
        listing: table.listing(rows, paths, manifest.roles.withheld if is_blind else ()),
    }
