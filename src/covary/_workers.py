"""Where independent pieces of work run: on this machine's threads, or on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from covary._threads import Result, Task, thread_count, thread_map


@dataclass(frozen=True)
class Workers:
    threads: int = 1
    client: Any = None
    progress: bool | None = None

    @classmethod
    def of(cls, n_jobs: int | None, client: Any = None, progress: bool | None = None) -> "Workers":
        return cls(thread_count(n_jobs), client, progress)

    def map(self, work: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        """Results in the tasks' order. `work` may hold a whole table, and must pickle."""
        return thread_map(work, tasks, self.threads)
