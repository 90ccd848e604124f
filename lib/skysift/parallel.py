"""Work cut into tasks whose results do not depend on who runs them, or on how many do."""

import os
import pickle
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor, as_completed
from contextlib import AbstractContextManager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from threadpoolctl import ThreadpoolController

Progress = Callable[[int, int], None]
"""Called with the units of work done so far and their total."""

_cores_of_this_task: ContextVar[int | None] = ContextVar("cores_of_this_task", default=None)
_on_cluster: WeakKeyDictionary[Executor, tuple[Any, Any]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Batch:
    """A number of random draws to make, with a generator of their own."""

    size: int
    rng: np.random.Generator


def seeded_batches(total: int, size: int, rng: np.random.Generator) -> list[Batch]:
    """Cut `total` draws into batches of `size`, each with a generator spawned from `rng`."""
    sizes = [min(size, total - start) for start in range(0, total, size)]
    return [Batch(*batch) for batch in zip(sizes, rng.spawn(len(sizes)), strict=True)]


def available_cores() -> int:
    """Count the cores that the caller may keep busy: inside a task, only that task's share."""
    return _cores_of_this_task.get() or os.process_cpu_count() or 1


def map_tasks[Shared, Task, Result](
    function: Callable[[Shared, Task], Result],
    shared: Shared,
    tasks: Sequence[Task],
    *,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> list[Result]:
    """Return ``[function(shared, task) for task in tasks]``, computed side by side.

    Parameters
    ----------
    function
        A module-level function, so that other processes can import it.
    shared
        What all tasks read and none changes. Large arrays belong here.
    tasks
        What differs between the calls.
    executor
        Where the tasks run. The default is a thread for each available core.
    progress
        Told of each finished task.
    """
    # Only one thread of a process can set OpenBLAS's limit, so this one sets it for any others.
    with single_threaded_blas():
        if executor is not None:
            return _gather(executor, function, _sent_once(shared, executor), tasks, 1, progress)
        cores = available_cores()
        workers = max(1, min(cores, len(tasks)))
        with ThreadPoolExecutor(workers) as threads:
            return _gather(threads, function, shared, tasks, cores // workers, progress)


def local_processes() -> Executor:
    """Start a process for each core, for tasks so small that Python's own lock would bind them."""
    return ProcessPoolExecutor(available_cores())


def _sent_once(shared: Any, executor: Executor) -> Any:
    """Put `shared` on a Dask cluster, and give the handle that its tasks take in its place.

    As the result of a task, and not as scattered data, it outlives the death of any worker.
    """
    client = getattr(executor, "_client", None)
    if client is None or not type(executor).__module__.startswith("distributed."):
        return shared
    if executor not in _on_cluster or _on_cluster[executor][0] is not shared:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            _on_cluster[executor] = (
                shared,
                client.submit(pickle.loads, pickle.dumps(shared), pure=False),
            )
    return _on_cluster[executor][1]


def _gather[Shared, Task, Result](
    executor: Executor,
    function: Callable[[Shared, Task], Result],
    shared: Shared,
    tasks: Sequence[Task],
    cores: int,
    progress: Progress | None,
) -> list[Result]:
    futures = [executor.submit(_run_task, function, shared, task, cores) for task in tasks]
    try:
        for done, future in enumerate(as_completed(futures), start=1):
            future.result()
            if progress:
                progress(done, len(futures))
    finally:
        for future in futures:
            future.cancel()
    return [future.result() for future in futures]


def _run_task[Shared, Task, Result](
    function: Callable[[Shared, Task], Result], shared: Shared, task: Task, cores: int
) -> Result:
    token = _cores_of_this_task.set(cores)
    try:
        with single_threaded_blas():
            return function(shared, task)
    finally:
        _cores_of_this_task.reset(token)


@cache
def _thread_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (the controller sees only the BLAS libraries already loaded)

    return ThreadpoolController()


def single_threaded_blas() -> AbstractContextManager[object]:
    """Hold BLAS to one thread, so that its round-off is the same for any number of cores."""
    return _thread_pools().limit(limits=1, user_api="blas")
