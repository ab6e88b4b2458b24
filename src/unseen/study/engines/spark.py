"""The engine that works on Spark's executors, and keeps the driver clear of rows.

Its tasks are the local engine's steps. They hand their results on through a scratch folder, which
every executor must see at the same path, as it must the study.
"""

import pickle
import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from unseen.core.errors import UnseenError
from unseen.core.manifest import Manifest
from unseen.partitioning.plan import Plan
from unseen.partitioning.write import Output
from unseen.store.base import SCRATCH, Changes, Content, Moved
from unseen.store.files import digest_of_shards, write_file
from unseen.study.engines.local import Engine, PartFiles, is_spark_frame
from unseen.study.engines.session import as_job, on_executors, spark_path, spark_session
from unseen.study.engines.step import Step
from unseen.tables.formats.parquet import LongParquet, Unordered
from unseen.tables.formats.text import temporary_files_in
from unseen.tables.reading import is_path
from unseen.tables.streaming import Streaming
from unseen.tables.table import Table, column_names

_TASKS_FOR_A_CORE = 2
_QUICKLY = {
    "compression": "none",
    "parquet.enable.dictionary": "false",
    "parquet.block.size": 1 << 25,
    "parquet.column.statistics.enabled": "false",
}
_TIMESTAMPS = "spark.sql.parquet.outputTimestampType"


@contextmanager
def spark_engine(
    master: str | None, frames: Sequence[Any], folder: Path | None
) -> Iterator[Engine]:
    session = spark_session(master, frames)
    path = folder.absolute() / SCRATCH if folder else Path(tempfile.mkdtemp(prefix="unseen-"))
    shutil.rmtree(path, ignore_errors=True)
    path.mkdir()
    try:
        yield SparkEngine(session, _Scratch(path))
    finally:
        shutil.rmtree(path, ignore_errors=True)


class SparkEngine(Engine):
    # Even a small table is worth batches, if there are cores to share them.
    streaming = Streaming(from_bytes=1 << 25, batch_bytes=1 << 25)

    def __init__(self, session: Any, scratch: _Scratch) -> None:
        self._session, self._scratch = session, scratch

    def source(self, data: Any) -> Any:
        """A DataFrame is computed once, so that it cannot come out otherwise a second time."""
        if not is_spark_frame(data):
            return Path(data).expanduser().absolute() if is_path(data) else data
        folder, settings = self._scratch.path / uuid.uuid4().hex, self._session.conf
        before = settings.get(_TIMESTAMPS)
        settings.set(_TIMESTAMPS, "TIMESTAMP_MICROS")
        try:
            as_job(lambda: _storable(data).write.options(**_QUICKLY).parquet(spark_path(folder)))
        finally:
            settings.set(_TIMESTAMPS, before)
        return Unordered(folder)

    def call[Result](self, step: Step[Result]) -> Result:
        return on_executors(self._session, [partial(self._scratch.call, step)])[0]

    def hold[Result](self, step: Step[Result]) -> Step[Result]:
        name = uuid.uuid4().hex
        self.call(Step(self._scratch.save, name, step))
        return Step(self._scratch.load, name)

    def map_batches[Result](
        self, work: Callable[[Plan, Table], Result], plan: Step[Plan]
    ) -> Step[Iterable[Result]]:
        scratch, self._batches = self._scratch, self.call(Step(_batch_count, plan))
        self._each(Step(scratch.save_batches, work, plan, some) for some in self._shares())
        return Step(scratch.load_batches, self._batches)

    def write(
        self, plan: Step[Plan], output: Step[Output], part_files: PartFiles
    ) -> tuple[Manifest, Changes]:
        scratch = self._scratch
        manifest, changes, whole = self.call(Step(scratch.write_output, plan, output, part_files))
        if whole:
            steps = (Step(scratch.write_whole, plan, manifest, part_files, name) for name in whole)
            return manifest, changes | dict(zip(whole, self._each(steps), strict=True))
        digests: dict[str, dict[str, str]] = {}
        shards = (Step(scratch.write_shards, plan, manifest, part_files, s) for s in self._shares())
        for name, shard, digest in chain.from_iterable(self._each(shards)):
            digests.setdefault(name, {})[shard] = digest
        folders = {n: Moved(scratch.path / n, digest_of_shards(d)) for n, d in digests.items()}
        return manifest, changes | folders

    def _each[Result](self, steps: Iterable[Step[Result]]) -> list[Result]:
        return on_executors(self._session, [step.result for step in steps])

    def _shares(self) -> list[range]:
        cores = self._session.sparkContext.defaultParallelism
        tasks = min(_TASKS_FOR_A_CORE * cores, self._batches)
        return [range(first, self._batches, tasks) for first in range(tasks)]


def _batch_count(plan: Plan) -> int:
    return len(plan.table.sizes)


def _storable(frame: Any) -> Any:
    """Spark writes no repeated name, and Polars reads neither its void nor its variant."""
    frame = frame.toDF(*column_names(frame.columns))
    unread = [name for name, kind in frame.dtypes if kind in ("void", "variant")]
    return frame.withColumns({n: frame[f"`{n.replace('`', '``')}`"].cast("string") for n in unread})


@dataclass(frozen=True)
class _Scratch:
    """What the executors do. A file appears whole or not at all, so any task can be run again."""

    path: Path

    def call[Result](self, step: Step[Result]) -> Result:
        if not self.path.is_dir():
            raise UnseenError(
                "not-shared",
                f"the executors cannot see {self.path.parent}. Put the study, or for a check "
                "TMPDIR, on a file system that they share with the driver.",
            )
        with temporary_files_in(self.path):
            return step.result()

    def save_batches(self, work: Callable[[Plan, Table], Any], plan: Plan, batches: range) -> None:
        for at in batches:
            self.save(f"batch-{at}", work(plan, plan.table.batch(at)))

    def load_batches(self, count: int) -> Iterator[Any]:
        return (self.load(f"batch-{at}") for at in range(count))

    def write_output(
        self, plan: Plan, output: Output, part_files: PartFiles
    ) -> tuple[Manifest, dict[str, Content | None], list[str]]:
        """The changes but for the parts; and the parts' names, unless they come in shards."""
        self._write("parts.npy", lambda file: np.save(file, output.parts))
        written: dict[str, Content | None] = {
            name: None if content is None else self._write(name, content)
            for name, content in output.changes.items()
        }
        is_sharded = isinstance(plan.table, LongParquet)
        whole = [] if is_sharded else [*part_files(plan.table, output.manifest, output.parts)]
        return output.manifest, written, whole

    def write_whole(
        self, plan: Plan, manifest: Manifest, part_files: PartFiles, name: str
    ) -> Moved:
        files = part_files(plan.table, manifest, np.load(self.path / "parts.npy"))
        return self._write(name, files[name])

    def write_shards(
        self, plan: Plan, manifest: Manifest, part_files: PartFiles, batches: range
    ) -> list[tuple[str, str, str]]:
        table, parts = plan.table, np.load(self.path / "parts.npy", mmap_mode="r")
        firsts, written = np.cumsum([0, *table.sizes]), []
        for at in batches:
            shard, own = f"part-{at:06}.parquet", parts[firsts[at] : firsts[at + 1]]
            for name, content in part_files(table.batch(at), manifest, own).items():
                written.append((name, shard, self._write(f"{name}/{shard}", content).digest))
        return written

    def _write(self, name: str, content: Content) -> Moved:
        draft, path = self.path / uuid.uuid4().hex, self.path / name
        digest = write_file(draft, content)
        path.parent.mkdir(parents=True, exist_ok=True)
        return Moved(draft.replace(path), digest)

    def save(self, name: str, value: object) -> None:
        self._write(name, partial(pickle.dump, value, protocol=5))

    def load(self, name: str) -> Any:
        """Only what this very job has saved, into a folder that it made."""
        with (self.path / name).open("rb") as file:
            return pickle.load(file)
