"""The engine that does everything in this process. Another changes only where each step runs."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from unseen.core.errors import UnseenError, one_of
from unseen.core.schema import ENGINES
from unseen.partitioning.files import part_files, planned_changes
from unseen.partitioning.scanning import Scanned
from unseen.partitioning.settling import Settled
from unseen.store.base import Store
from unseen.tables.streaming import WHEN_LARGE

type Finish[Result] = Callable[[Settled, Iterable[Scanned] | None], Result]


class Engine:
    streaming = WHEN_LARGE

    def source(self, data: Any) -> Any:
        """The data in a form that `read_table` takes, wherever the work is done."""
        return data

    def call[Result](self, work: Callable[[], Result]) -> Result:
        return work()

    def decide[Result](self, settle: Callable[[], Settled], finish: Finish[Result]) -> Result:
        """`finish` is given the scans of the table's batches, or makes them itself."""
        return finish(settle(), None)

    def split(self, settle: Callable[[], Settled], store: Store) -> None:
        manifest, changes, table, parts = planned_changes(store, settle(), None)
        store.commit(manifest, changes | part_files(table, manifest, parts))


@contextmanager
def engine_for(
    given: dict[str, Any], data: Iterable[Any], folder: Path | None = None
) -> Iterator[Engine]:
    """Spark if it is asked for, or if any of the data is Spark's. Its files go in `folder`."""
    frames = [each for each in data if is_sparks(each)]
    implied = "spark" if frames or given.get("master") else "local"
    if one_of("engine", given.get("engine", implied), ENGINES) == "spark":
        from unseen.study.engines.spark import spark_engine

        with spark_engine(given.get("master"), frames, folder) as engine:
            yield engine
    elif implied == "spark":
        raise UnseenError(
            "bad-option", "a Spark DataFrame, or --master, needs Spark. Leave --engine out."
        )
    else:
        yield Engine()


def is_sparks(data: object) -> bool:
    return type(data).__module__.startswith("pyspark.sql")
