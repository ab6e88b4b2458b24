"""The engine that does everything in this process. Another changes only where each step runs."""

from collections.abc import Callable, Iterable
from typing import Any

from unseen.core.arrays import Ints
from unseen.core.manifest import Manifest
from unseen.partitioning.plan import Plan
from unseen.partitioning.write import Output
from unseen.store.base import Changes, Content
from unseen.study.engines.step import Step
from unseen.tables.streaming import WHEN_LARGE
from unseen.tables.table import Table

type PartFiles = Callable[[Table, Manifest, Ints], dict[str, Content]]


class Engine:
    streaming = WHEN_LARGE

    def source(self, data: Any) -> Any:
        """The data in a form that `read_table` takes, wherever the work is done."""
        return data

    def call[Result](self, step: Step[Result]) -> Result:
        """Do it, and bring the result here."""
        return step.result()

    def hold[Result](self, step: Step[Result]) -> Step[Result]:
        """Do it, and leave the result where later steps will need it."""
        result = step.result()
        return Step(lambda: result)

    def map_batches[Result](
        self, work: Callable[[Plan, Table], Result], plan: Step[Plan]
    ) -> Step[Iterable[Result]]:
        return Step(lambda own: (work(own, batch) for batch in own.table.batches()), plan)

    def write(
        self, plan: Step[Plan], output: Step[Output], part_files: PartFiles
    ) -> tuple[Manifest, Changes]:
        """The output's changes and the files of the parts, ready to be committed."""
        own = output.result()
        return own.manifest, own.changes | part_files(plan.result().table, own.manifest, own.parts)


def is_spark_frame(data: object) -> bool:
    return type(data).__module__.startswith("pyspark.sql")
