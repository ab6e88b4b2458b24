"""Find or start a Spark session, and run tasks on it."""

import os
import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from unseen.core.errors import UnseenError, first_line, needs_extra

# Unless it is told otherwise, local Spark gives a task only one try.
_LOCAL = "local[*,4]"


def spark_session(master: str | None, frames: Sequence[Any]) -> Any:
    try:
        from pyspark.sql import SparkSession
    except ImportError:
        raise needs_extra("Spark", "spark") from None
    session = frames[0].sparkSession if frames else SparkSession.getActiveSession()
    if session is None:
        return _started(SparkSession.builder, master or _LOCAL)
    if ".connect." in type(session).__module__:
        raise UnseenError(
            "no-spark", "Spark Connect cannot run these tasks. Use a classic session."
        )
    if master and master != session.sparkContext.master:
        raise UnseenError(
            "bad-option",
            f"Spark is already running on {session.sparkContext.master}. Leave --master out, or "
            "stop that session.",
        )
    return session


def _started(builder: Any, master: str) -> Any:
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=home and str(Path(home, "bin"))):
        raise UnseenError(
            "no-java",
            "Spark needs Java. Install a JDK, version 17 or later, or set JAVA_HOME to one.",
        )
    settings = {"spark.log.level": "ERROR", "spark.ui.showConsoleProgress": "false"}
    if master.startswith("local"):
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        settings["spark.ui.enabled"] = "false"
    try:
        return builder.master(master).appName("unseen").config(map=settings).getOrCreate()
    except Exception as error:
        raise UnseenError(
            "no-spark",
            f"Spark did not start on {master} ({first_line(error)}). Check --master, and that Java "
            "is version 17 or later.",
        ) from error


def spark_path(path: Path) -> str:
    """Not on the cluster's default file system. Hadoop would not decode the escapes of a URI."""
    whole = path.absolute()
    if whole.drive.startswith("\\\\"):
        # Hadoop refuses file://host/share, and takes file:////host/share for /host/share.
        raise UnseenError(
            "not-shared",
            f"Spark cannot reach {whole.drive} by that name. Map it to a drive letter.",
        )
    return f"file:///{whole.as_posix().lstrip('/')}"


def on_executors[Result](session: Any, tasks: Sequence[Callable[[], Result]]) -> list[Result]:
    """Each task may be run again, if its executor is lost. Only its result comes back."""
    context = session.sparkContext
    python = context.pythonExec
    if context.master.startswith("local") and "PYSPARK_PYTHON" not in os.environ:
        # Spark would take python3 from the PATH, which need not have unseen.
        context.pythonExec = sys.executable
    try:
        outcomes = as_job(lambda: context.parallelize(tasks, len(tasks)).map(_tried).collect())
    finally:
        context.pythonExec = python
    for outcome in outcomes:
        if isinstance(outcome, UnseenError):
            raise outcome
    return list(outcomes)


def as_job[Result](work: Callable[[], Result]) -> Result:
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException

    try:
        return work()
    except (Py4JError, PySparkException) as error:
        causes = [
            line for line in str(error).splitlines() if "Error" in line or "Exception" in line
        ]
        cause = next((line for line in causes if not line.startswith((" ", "\t", ":", "org."))), "")
        raise UnseenError(
            "spark-failed",
            f"a Spark job failed ({cause[:200] or first_line(error)}). Check that every executor "
            "has unseen installed, and memory to spare.",
        ) from error


def _tried[Result](task: Callable[[], Result]) -> Result | UnseenError:
    """A fault in the input would be the same on every try."""
    try:
        return task()
    except UnseenError as error:
        return error
