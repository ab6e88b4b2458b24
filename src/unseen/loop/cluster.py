"""Fits on a Dask cluster, with the data sent to each worker once."""

import warnings
import weakref
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass, replace
from typing import Any, cast

import joblib
from sklearn import config_context, get_config

from unseen.core.arrays import Ints
from unseen.loop.families import Family
from unseen.loop.inputs import Data
from unseen.loop.tasks import Branch, Done, Judge, finish
from unseen.loop.workers import Workers, thread_limit

# For each search: the client that has its features, the features, and its handle on them.
_SENT: weakref.WeakKeyDictionary[Workers, tuple[Any, Any, Any]] = weakref.WeakKeyDictionary()


def dask_client() -> Any:
    """That of the back end that the caller has chosen with `joblib.parallel_config`, or None."""
    backend = joblib.parallel.get_active_backend()[0]
    return backend.client if type(backend).__name__ == "DaskDistributedBackend" else None


def on_cluster[Result](
    client: Any,
    work: Sequence[tuple[int, Family]],
    data: Data,
    folds: Sequence[tuple[Ints, Ints]],
    judge: Judge[Result],
    workers: Workers,
) -> Iterator[Done[Result]]:
    """Each family on its fold is one task, since shared steps' rows would travel both ways."""
    if not work:
        return
    sent = _SENT.get(workers)
    if sent is None or sent[0] is not client or sent[1] is not data.X:
        sent = _SENT[workers] = client, data.X, _everywhere(client, data.X)
    settings = workers.threads_for_a_fit, get_config(), [*warnings.filters]
    rest = _everywhere(client, _Rest(replace(data, X=None), folds, judge, *settings))
    from distributed import KilledWorker, as_completed

    # joblib itself would run them here, whenever the cluster is down to one thread.
    backend = joblib.parallel.get_active_backend()[0]
    options = backend.submit_kwargs | {"pure": False}
    tasks = [client.submit(_finish, sent[2], rest, *each, **options) for each in work]
    try:
        # A search that is itself a task gives up its thread, or its fits might never get one.
        with backend.retrieval_context():
            for task in as_completed(tasks, loop=client.loop):
                if task.status == "cancelled" or isinstance(task.exception(), KilledWorker):
                    raise BrokenExecutor("the cluster lost a fit, or the data, for good")
                yield from task.result()
    finally:
        client.cancel(tasks)


@dataclass(frozen=True)
class _Rest:
    data: Data
    folds: Sequence[tuple[Ints, Ints]]
    judge: Judge[Any]
    threads: int | None
    sklearn_config: dict[str, Any]
    warning_filters: Sequence[Any]


def _everywhere(client: Any, value: Any) -> Any:
    """On every worker, so that it outlives any one. In a list, since Dask would unpack one."""
    return client.scatter([value], broadcast=True, hash=False)[0]


def _finish(X: Any, rest: _Rest, fold: int, family: Family) -> list[Done[Any]]:
    inputs = replace(rest.data, X=X).inputs(*rest.folds[fold])
    # What an estimator spreads by itself stays on this worker.
    with (
        thread_limit(rest.threads),
        joblib.parallel_config("sequential"),
        config_context(**rest.sklearn_config),
        warnings.catch_warnings(),
    ):
        warnings.resetwarnings()
        cast(list[Any], warnings.filters).extend(rest.warning_filters)
        return finish(Branch(fold, inputs, (family,)), rest.judge)
