"""The verbs that start from data."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from unseen.core.errors import SealError, UnseenError
from unseen.core.paths import local_path
from unseen.core.progress import waiting
from unseen.core.schema import Reading
from unseen.partitioning.options import SplitOptions, as_list, given_options
from unseen.partitioning.settling import RunCheck, Settled, settle
from unseen.store.base import Store
from unseen.store.folder import FolderStore
from unseen.store.memory import MemoryStore
from unseen.study.engines.local import engine_for, is_sparks
from unseen.study.study import PathLike, Study, own_results
from unseen.tables.formats.frames import FrameTable, with_values
from unseen.tables.images.folders import LABEL, PART, ImageFolder
from unseen.tables.reading import is_path, read_table
from unseen.tables.streaming import Streaming
from unseen.tables.table import Table


def split(
    data: Any, target: Any = None, *, out: PathLike | None = None, **options: Unpack[SplitOptions]
) -> Study:
    """Make a study of a path or a table, and its parts; on an existing study, add the new rows.

    `target` names a column, or several for multi-label data; or it holds the values themselves.
    """
    given = given_options(target, options)
    return _split_into(_store(data, out, given), data, given)


def run(
    data: Any,
    target: Any = None,
    *,
    model: Any = None,
    metric: str | Callable[..., float] | None = None,
    trials: int | None = None,
    seconds: float | None = None,
    nested: bool = False,
    threshold: float | str | None = None,
    again: str | None = None,
    jobs: int | None = None,
    out: PathLike | None = None,
    **options: Unpack[SplitOptions],
) -> Study:
    """The main job: split, select on validation data, test once, and write the report."""
    search = {"model": model, "metric": metric, "trials": trials, "seconds": seconds}
    search |= {"nested": nested, "threshold": threshold, "jobs": jobs}
    study, refusal = run_study(data, given_options(target, options), out, search, again)
    if refusal:
        raise refusal
    return study


def run_study(
    data: Any,
    given: dict[str, Any],
    out: PathLike | None,
    search: dict[str, Any],
    again: str | None,
) -> tuple[Study, SealError | None]:
    """`search` holds the keywords of `select`. A look that is refused still leaves a report."""
    from unseen.search.comparison import check_request
    from unseen.search.spec import SearchSpec

    check, store = partial(check_request, SearchSpec.checked(**search)), _store(data, out, given)
    with store.locked(create=True):
        study = _split_into(store, data, given, check)
        with own_results(study):
            study.select(**search)
            try:
                study.evaluate(again=again)
            except SealError as refusal:
                return study, refusal
            finally:
                if study.path and not study.view().has_report:
                    study.report()
    return study, None


def _split_into(
    store: Store, data: Any, given: dict[str, Any], for_run: RunCheck | None = None
) -> Study:
    frame = None
    if not (is_path(data) or is_sparks(data)):
        frame, given = table_with_roles(data, given)
    with store.locked(create=True):
        with engine_for(given, [data], store.path) as engine, waiting("Splitting and checking"):
            source = engine.source(data) if frame is None else frame
            engine.split(partial(_settled, source, given, engine.streaming, store, for_run), store)
        study = Study(
            store,
            frame if isinstance(frame, FrameTable) else None,
            spark=data.sparkSession if is_sparks(data) else None,
        )
        if study.view().has_report:
            study.report()
    return study


def _settled(
    source: Any, given: dict[str, Any], streaming: Streaming, store: Store, for_run: RunCheck | None
) -> Settled:
    table = source
    if not isinstance(source, Table):
        table, given = table_with_roles(source, given, streaming)
    if isinstance(table, ImageFolder):
        if given.get("engine") == "spark" or given.get("master"):
            raise UnseenError("bad-option", "Spark splits tables, not images. Leave --engine out.")
        if isinstance(store, FolderStore) and store.manifest():
            _check_is_not_the_studys(store, table.files)
    return settle(table, given, store, for_run)


def table_with_roles(
    data: Any, given: dict[str, Any], streaming: Streaming | None = None
) -> tuple[Table, dict[str, Any]]:
    """The table, with a column for each role that was given as values; and the roles by name."""
    roles = (given.get(role) for role in ("target", "group", "time", "id"))
    hints = [name for role in roles for name in as_list(role)[:50] if isinstance(name, str)]
    table = read_table(data, hints, Reading.of(given), streaming)
    given = with_roles_of_folders(table, given)
    if isinstance(table, FrameTable):
        given = {option: table.named(value) for option, value in given.items()}
    for role in ("group", "time", "id", "weight", "stratify", "target"):
        if isinstance(table, FrameTable) and table.are_values(given.get(role)):
            if role == "stratify" and given[role] is given.get("target"):
                given = {name: value for name, value in given.items() if name != role}
                continue
            table, names = with_values(table, role, given[role])
            given = given | {role: names}
            if role in ("time", "stratify"):
                # They came beside the table, so new rows will not have them.
                given["drop"] = [*as_list(given.get("drop")), *names]
    return table, given


def with_roles_of_folders(table: Table, given: dict[str, Any]) -> dict[str, Any]:
    """A folder's subfolders are its classes, and perhaps its parts."""
    if not isinstance(table, ImageFolder):
        return given
    classes = {"target": LABEL, "task": "classification"} if LABEL in table.cells else {}
    if PART not in table.cells:
        return classes | given
    # The test images of a contest have no labels.
    labelled = {*table.cells.drop_nulls()[PART]}
    is_split_afresh = given.keys() & {"sizes", "stratify"} or not labelled >= {"train", "test"}
    return classes | {"drop" if is_split_afresh else "part": PART} | given


def _store(data: Any, out: PathLike | None, given: dict[str, Any]) -> Store:
    on_spark = is_sparks(data) or given.get("engine") == "spark" or given.get("master")
    if out is None and on_spark and not is_path(data):
        # Executors cannot write into the driver's memory.
        out = tempfile.mkdtemp(prefix="unseen-")
        atexit.register(shutil.rmtree, out, ignore_errors=True)
    if not is_path(data):
        return MemoryStore() if out is None else FolderStore(local_path(out))
    source = Path(data).expanduser()
    name = Path(os.path.normpath(source.absolute())).name
    default = f"{Path(name.removesuffix('.gz')).stem}.study"
    store = FolderStore(Path(default) if out is None else local_path(out))
    _check_is_not_the_studys(store, [source])
    return store


def _check_is_not_the_studys(store: FolderStore, files: Sequence[Path]) -> None:
    for file in {*(file.parent for file in files[1:]), *files[:1], *filter(Path.is_symlink, files)}:
        if store.owns(file):
            raise UnseenError(
                "cannot-write", f"{file} is a file of the study itself. Choose another --out."
            )
