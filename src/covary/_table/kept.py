"""The codes of a table that is too large for memory."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from covary._errors import InputError
from covary._shelf import Kept
from covary._table.counts import Codes, Tables
from covary._threads import Result
from covary._workers import Workers


@dataclass(frozen=True)
class KeptChunks(Sequence[Codes]):
    """They are in a temporary file or, if `workers` has a client, on its cluster."""

    items: Sequence[Kept[Codes]]
    lengths: Sequence[int]
    workers: Workers
    # Of all pairs, in the order of `np.triu_indices`. Without them, no codes stay on a cluster.
    tables: Tables | None

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, number: Any) -> Any:
        return self._reachable[number].get()

    def visit(self, work: Callable[[Codes, int], Result]) -> Iterator[Result]:
        return self.workers.visit(work, self._reachable, "Going through the rows")

    @property
    def _reachable(self) -> Sequence[Kept[Codes]]:
        client = self.workers.client
        if not self.items or (client is not None and client.status != "running"):
            raise InputError("The rows of this scan stayed on its cluster. Only counts are here.")
        return self.items

    def __reduce__(self) -> tuple[Any, ...]:
        items = self.items if self.workers.client is None else ()
        return KeptChunks, (items, self.lengths, self.workers, self.tables)
