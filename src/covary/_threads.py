"""Running independent pieces of work on all cores."""

import os
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from numbers import Integral
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from covary._errors import InputError

Task = TypeVar("Task")
Result = TypeVar("Result")

# By process and size. New threads take milliseconds to spread over the cores, so pools are used
# again, but by one caller at a time, since a task may call `thread_map` itself.
_idle_pools: defaultdict[tuple[int, int], list[ThreadPoolExecutor]] = defaultdict(list)


def thread_count(n_jobs: int | None) -> int:
    """None and -1 mean every core that this process may use; -2 all but one, and so on."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    cores = cores or 1
    if n_jobs is None:
        return cores
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise InputError(f"n_jobs must be a number of threads, or -1 for all, not {n_jobs!r}.")
    return n_jobs if n_jobs > 0 else max(1, cores + 1 + n_jobs)


def thread_map(
    work: Callable[[Task], Result], tasks: Iterable[Task], threads: int
) -> Iterator[Result]:
    """Results in the tasks' order. Few tasks run ahead, so memory is bounded and Ctrl-C quick."""
    # BLAS would otherwise start a thread for every core inside each of ours.
    with _libraries().limit(limits=1, user_api="blas"):
        if threads == 1:
            yield from map(work, tasks)
            return
        idle = _idle_pools[os.getpid(), threads]
        try:
            pool = idle.pop()
        except IndexError:
            pool = ThreadPoolExecutor(threads)
        ahead: deque[Future[Result]] = deque()
        try:
            for task in tasks:
                ahead.append(pool.submit(work, task))
                if len(ahead) > 2 * threads:
                    yield ahead.popleft().result()
            while ahead:
                yield ahead.popleft().result()
        finally:
            for future in ahead:
                future.cancel()
            idle.append(pool)


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()
