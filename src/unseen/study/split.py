"""The first stage: read, infer, scan, assign and write."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from unseen.core.paths import local_path
from unseen.core.progress import waiting
from unseen.partitioning.assign import assign
from unseen.partitioning.infer import infer
from unseen.partitioning.read import read
from unseen.partitioning.scan import scan
from unseen.partitioning.spec import Request, SplitSpec
from unseen.partitioning.write import output_of, part_files
from unseen.store.base import Store
from unseen.store.folder import FolderStore
from unseen.store.memory import MemoryStore
from unseen.study.engines.choice import engine_for
from unseen.study.engines.local import is_spark_frame
from unseen.study.engines.step import Step
from unseen.study.study import PathLike, Study
from unseen.tables.formats.frames import FrameTable
from unseen.tables.reading import is_path
from unseen.tasks.base import Task


def split_into(
    store: Store, data: Any, spec: SplitSpec, check_task: Callable[[Task], None] | None = None
) -> Study:
    """The store must be locked. If it holds a study already, that grows."""
    request = Request(spec, store.manifest(), check_task=check_task)
    # The caller's own table stays here, so that the parts can be handed back in its form.
    in_memory = None if is_path(data) or is_spark_frame(data) else read(data, spec)
    with (
        engine_for(spec.engine, spec.master, [data], store.path) as engine,
        waiting("Splitting and checking"),
    ):
        source = in_memory or Step(read, engine.source(data), spec, engine.streaming)
        plan = engine.hold(Step(infer, source, request, store))
        scans = engine.map_batches(scan, plan)
        split = Step(assign, plan, scans, store)
        checked = Step(output_of, split, store)
        store.commit(*engine.write(plan, checked, part_files))

    table, _ = in_memory or (None, None)
    frame = table if isinstance(table, FrameTable) else None
    study = Study(store, frame, spark=data.sparkSession if is_spark_frame(data) else None)
    if study.view().has_report:
        study.report()
    return study


def store_for(data: Any, out: PathLike | None, spec: SplitSpec) -> Store:
    """A study of a path is a folder; that of a table lives in memory, unless it has `out`."""
    on_spark = is_spark_frame(data) or spec.engine == "spark" or spec.master
    if out is None and on_spark and not is_path(data):
        # Executors cannot write into the driver's memory.
        out = tempfile.mkdtemp(prefix="unseen-")
        atexit.register(shutil.rmtree, out, ignore_errors=True)
    if not is_path(data):
        return MemoryStore() if out is None else FolderStore(local_path(out))
    source = Path(data).expanduser()
    name = Path(os.path.normpath(source.absolute())).name
    default = Path(f"{Path(name.removesuffix('.gz')).stem}.study")
    store = FolderStore(default if out is None else local_path(out))
    store.check_does_not_own([source])
    return store
