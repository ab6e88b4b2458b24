"""Which engine does the work."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from unseen.core.errors import UnseenError, one_of
from unseen.core.schema import ENGINES
from unseen.study.engines.local import Engine, is_spark_frame


@contextmanager
def engine_for(
    name: str | None, master: str | None, data: Iterable[Any], folder: Path | None = None
) -> Iterator[Engine]:
    """Spark if it is asked for, or if any of the data is Spark's. Its files go in `folder`."""
    frames = [each for each in data if is_spark_frame(each)]
    implied = "spark" if frames or master else "local"
    if one_of("engine", name or implied, ENGINES) == "spark":
        from unseen.study.engines.spark import spark_engine

        with spark_engine(master, frames, folder) as engine:
            yield engine
    elif implied == "spark":
        raise UnseenError(
            "bad-option", "a Spark DataFrame, or --master, needs Spark. Leave --engine out."
        )
    else:
        yield Engine()
