"""Where independent pieces of work run: on this machine's threads, or on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from covary._cluster import Connection, check_client, cluster_map, cluster_visit
from covary._progress import progress_bar
from covary._shelf import Item, Kept, Shelf
from covary._threads import Result, Task, thread_count, thread_map

Bulk = TypeVar("Bulk")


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

    def visit(
        self, work: Callable[[Item, int], Result], items: Sequence[Kept[Item]], doing: str
    ) -> Iterator[Result]:
        """`work` takes each item, where it is kept, and its position."""
        if self.client is None:
            threads = self.threads if len(items) > 1 else 1
            results = thread_map(lambda at: work(items[at].get(), at), range(len(items)), threads)
        else:
            results = cluster_visit(self.client, work, items, keep=False)
        return self.track(doing, results, len(items))

    def keep(
        self,
        work: Callable[[Item, int], tuple[Bulk, Result]],
        items: Sequence[Kept[Item]],
        doing: str,
    ) -> Iterator[tuple[Kept[Bulk], Result]]:
        """Like `visit`, but the first of the two results is kept: on disk, or on its worker."""
        if self.client is not None:
            return self.track(doing, cluster_visit(self.client, work, items, keep=True), len(items))
        shelf = Shelf()

        def shelve(item: Item, position: int) -> tuple[Kept[Bulk], Result]:
            bulk, summary = work(item, position)
            return shelf.put(bulk), summary

        return self.visit(shelve, items, doing)

    @property
    def local(self) -> "Workers":
        """This machine's threads alone."""
        return Workers(self.threads, progress=self.progress)

    def track(self, doing: str, results: Iterable[Result], total: int) -> Iterator[Result]:
        """The same results, under a progress bar."""
        with progress_bar(doing, total, self.progress if total > 1 else False) as advance:
            for result in results:
                advance(1)
                yield result

    def __reduce__(self) -> tuple[Any, ...]:
        # Work that has reached a worker stays there.
        return Workers, (1, None, False)
