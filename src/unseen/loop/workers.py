"""Spread tasks over the cores, through joblib, with no more threads than there are cores."""

import contextlib
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import joblib
from sklearn import config_context, get_config
from sklearn.utils import parallel
from threadpoolctl import ThreadpoolController

from unseen.loop.steps import steps_of

if TYPE_CHECKING:
    from unseen.loop.families import Family

type Numbered[Value] = tuple[int, Callable[[], Value]]

_SECONDS_TO_START_PROCESSES = 2.5
_SECONDS_TO_JUDGE_BY = 1.0
# On less, fits spend their time in Python, where threads only get in each other's way.
_FEWEST_CELLS_FOR_THREADS = 4000


class Workers:
    """scikit-learn's `n_jobs`: this process alone, or as many others."""

    # In GridSearchCV's order, unseeded models draw the same numbers after `np.random.seed`.
    goes_by_candidate = True
    threads_for_a_fit: int | None = None

    def __init__(self, jobs: int | None, pre_dispatch: int | str = "2*n_jobs") -> None:
        self.count: int = joblib.effective_n_jobs(jobs)
        self.cores_for_a_lone_fit = 1
        self._pre_dispatch = pre_dispatch
        self._in_threads = False
        self._inner_threads: int | None = None

    @contextlib.contextmanager
    def started(self, families: Sequence[Family]) -> Iterator[None]:
        self._in_threads = self.count > 1 and all(
            family.shortcut
            and family.shortcut.releases_the_gil
            and all(step.is_thread_safe for step in family.steps)
            for family in families
        )
        self._inner_threads = max(joblib.cpu_count() // self.count, 1) if self._in_threads else None
        with thread_limit(self._inner_threads):
            yield

    def run[Value](self, tasks: Sequence[Callable[[], Value]]) -> Iterator[tuple[int, Value]]:
        """Each task's position and value, as they finish."""
        if self.count == 1 or not tasks:
            return _in_turn(enumerate(tasks))
        return (self._threads if self._in_threads else self._processes)(enumerate(tasks))

    def _threads[Value](self, tasks: Iterator[Numbered[Value]]) -> Iterator[tuple[int, Value]]:
        config = get_config()
        yield from joblib.Parallel(
            self.count,
            prefer="threads",
            return_as="generator_unordered",
            batch_size=1,
            pre_dispatch="n_jobs",
        )(joblib.delayed(_call)(*task, self._inner_threads, "openmp", config) for task in tasks)

    def _processes[Value](
        self, tasks: Iterator[Numbered[Value]], **options: Any
    ) -> Iterator[tuple[int, Value]]:
        # joblib's older back ends can only hand back all results at once.
        streams = joblib.parallel.get_active_backend()[0].supports_return_generator
        yield from parallel.Parallel(
            self.count,
            return_as="generator_unordered" if streams else "list",
            pre_dispatch=self._pre_dispatch,
            **options,
        )(parallel.delayed(_call)(*task, self._inner_threads, None, {}) for task in tasks)


class ThriftyWorkers(Workers):
    """Work in this process until others would save more time than they take to start.

    Every fit sums in one thread, so that no result depends on the number of workers.
    """

    # Fold by fold, the fits so far are a fair sample of those to come.
    goes_by_candidate = False
    threads_for_a_fit = 1

    def __init__(self, jobs: int, cells: int) -> None:
        super().__init__(jobs)
        self._is_tiny = cells < _FEWEST_CELLS_FOR_THREADS
        self._inner_threads = 1
        self._can_move = self._has_moved = False
        self.cores_for_a_lone_fit = jobs if _has_default_back_end() else 1

    @contextlib.contextmanager
    def started(self, families: Sequence[Family]) -> Iterator[None]:
        steps = [step for family in families for step in family.steps]
        self._in_threads = not self._is_tiny and all(step.is_thread_safe for step in steps)
        self._can_move = all(isinstance(step.key, str) for step in steps)
        with thread_limit(1):
            yield

    def run[Value](self, tasks: Sequence[Callable[[], Value]]) -> Iterator[tuple[int, Value]]:
        waiting = enumerate(tasks)
        if self.count == 1 or len(tasks) < 2:
            yield from _in_turn(waiting)
            return
        if not _has_default_back_end():
            yield from self._processes(waiting)
            return
        if not (self._has_moved and self._can_move):
            here = self._until_worth_moving(waiting, len(tasks))
            yield from (self._threads if self._in_threads else _in_turn)(here)
        if rest := list(waiting):
            # One at a time, so that a finished fit is reported before the next begins.
            start = {"initializer": _start_worker, "initargs": (os.getpid(),)}
            yield from self._processes(iter(rest), batch_size=1, **start)

    def _until_worth_moving[Value](
        self, waiting: Iterator[Numbered[Value]], total: int
    ) -> Iterator[Numbered[Value]]:
        start, used = time.perf_counter(), time.process_time()
        for position, task in waiting:
            yield position, task
            spent, done = time.perf_counter() - start, position + 1
            # What the cores would have saved, had none of them stood idle.
            wasted = spent - (time.process_time() - used) / self.count
            if not self._in_threads:
                wasted = min(wasted, spent - spent / self.count)
            is_worth_it = wasted / done * (total - done) > _SECONDS_TO_START_PROCESSES
            if self._can_move and spent > _SECONDS_TO_JUDGE_BY and is_worth_it:
                self._has_moved = True
                return


def side_by_side[Value](
    tasks: Sequence[Callable[[], Value]], estimators: Sequence[Any], jobs: int
) -> list[Value]:
    """The values in order: from threads, if these estimators, which the tasks fit, allow it."""
    is_safe = all(step.is_thread_safe for each in estimators for step in steps_of(each))
    calls = (joblib.delayed(_call)(*task, 1, "openmp", get_config()) for task in enumerate(tasks))
    return [value for _, value in joblib.Parallel(jobs if is_safe else 1, "threading")(calls)]


def thread_limit(threads: int | None, of: str | None = None) -> Any:
    """A context in which the BLAS and OpenMP libraries, or those `of` one kind, use few threads."""
    if threads is None:
        return contextlib.nullcontext()
    libraries = _libraries(len(sys.modules))
    return (libraries.select(user_api=of) if of else libraries).limit(limits=threads)


@lru_cache(1)
def _libraries(modules_loaded: int) -> ThreadpoolController:
    """Finding them takes milliseconds, and only an import brings a new one."""
    return ThreadpoolController()


def _has_default_back_end() -> bool:
    return isinstance(joblib.parallel.get_active_backend()[0], joblib.parallel.LokyBackend)


def _start_worker(parent: int) -> None:
    """What a model prints must not end up among the results, nor a worker outlive a kill."""
    sys.stdout = sys.stderr

    def watch() -> None:
        while os.getppid() == parent or sys.platform == "win32":
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _in_turn[Value](tasks: Iterator[Numbered[Value]]) -> Iterator[tuple[int, Value]]:
    return ((position, task()) for position, task in tasks)


def _call[Value](
    position: int, task: Callable[[], Value], threads: int | None, of: str | None, config: Any
) -> tuple[int, Value]:
    # OpenMP's limit and scikit-learn's configuration belong to the thread that sets them.
    with thread_limit(threads, of), config_context(**config):
        return position, task()
