"""Where independent pieces of work run: on this machine's threads, or on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from covary._cluster import Connection, check_client, cluster_map
from covary._progress import progress_bar
from covary._threads import Result, Task, thread_count, thread_map


@dataclass(frozen=True)
class Workers:
    threads: int = 1
    client: Any = None
    progress: bool | None = None
    connection: Connection | None = field(default=None, repr=False)

    @classmethod
    def of(cls, n_jobs: int | None, client: Any = None, progress: bool | None = None) -> "Workers":
        """`client` is a Dask client, or the address of a scheduler."""
        threads = thread_count(n_jobs)
        if isinstance(client, str):
            connection = Connection(client)
            return cls(threads, connection.client, progress, connection)
        if client is not None:
            check_client(client)
        return cls(threads, client, progress)

    def map(self, work: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        """Results in the tasks' order. `work` may hold a whole table, and must pickle."""
        if self.client is None:
            yield from thread_map(work, tasks, self.threads)
        else:
            yield from cluster_map(self.client, work, tasks)

    def track(self, doing: str, results: Iterable[Result], total: int) -> Iterator[Result]:
        """The same results, under a progress bar."""
        with progress_bar(doing, total, self.progress) as advance:
            for result in results:
                advance(1)
                yield result

    def __reduce__(self) -> tuple[Any, ...]:
        # Work that has reached a worker stays there.
        return Workers, (1, None, False)
