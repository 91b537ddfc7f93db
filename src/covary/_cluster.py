"""Running pieces of work on a Dask cluster. Dask does the scheduling, and redoes lost work."""

import pickle
import time
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, starmap
from operator import itemgetter
from typing import Any

from covary._errors import InputError, first_line, require
from covary._shelf import Kept
from covary._threads import Result, Task

_SECONDS_TO_CONNECT = 5
# Short tasks travel in batches of about this long, since each costs the scheduler milliseconds.
_BATCH_SECONDS = 0.3
_TASKS_PER_THREAD = 4
_SMALL_WORK = 300_000  # bytes
_SECONDS_FOR_COPIES = 1


class Connection:
    """A client of our own, closed as soon as nothing refers to this any more."""

    def __init__(self, address: str) -> None:
        distributed = require("distributed", "dask")
        try:
            self.client = distributed.Client(
                address, timeout=_SECONDS_TO_CONNECT, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise InputError(
                f"Cannot reach a Dask scheduler at {address!r} ({first_line(error)}). "
                "An address looks like tcp://host:8786."
            ) from error
        weakref.finalize(self, self.client.close)


def check_client(client: Any) -> None:
    if not isinstance(client, require("distributed", "dask").Client):
        raise InputError(
            f"client must be a dask.distributed.Client or a scheduler's address, not {client!r}."
        )
    if client.status != "running":
        raise InputError(f"The Dask client is {client.status}. Pass one that is running.")


@dataclass(frozen=True)
class OnCluster:
    """A value that stays on the worker that made it."""

    future: Any  # of the value and its summary

    def get(self) -> Any:
        return self.future.result()[0]


def cluster_map(
    client: Any, work: Callable[[Task], Result], tasks: Iterable[Task]
) -> Iterator[Result]:
    """Results in the tasks' order. Few tasks run ahead, so memory is bounded and Ctrl-C quick."""
    parcel, waiting, size, window = _ship(client, work), iter(tasks), 1, _window(client)
    ahead: deque[Any] = deque()
    try:
        while True:
            while len(ahead) < window and (batch := list(islice(waiting, size))):
                ahead.append(_submit(client, _run_batch, parcel, _Sealed(batch)))
            if not ahead:
                return
            results, seconds = ahead.popleft().result()
            fitting = int(len(results) * _BATCH_SECONDS / max(seconds, 1e-6))
            size = max(1, min(size + 1 + size // window, fitting))
            yield from results
    finally:
        ahead.clear()  # Dask drops the work that nothing refers to.


def cluster_visit(
    client: Any, work: Callable[[Any, int], Any], items: Sequence[Kept[Any]], keep: bool
) -> Iterator[Any]:
    """Run `work` where each item is. With `keep`, the first of its two results stays there."""
    parcel = _ship(client, work)

    def start(number: int, item: Kept[Any]) -> tuple[Any, Any]:
        held = item.future if isinstance(item, OnCluster) else _Sealed(item)
        made = _submit(client, _run_on, parcel, held, number)
        return made, client.submit(itemgetter(1), made, priority=1) if keep else made

    waiting = starmap(start, enumerate(items))
    ahead = deque(islice(waiting, _window(client)))
    try:
        while ahead:
            ahead.extend(islice(waiting, 1))
            made, wanted = ahead.popleft()
            yield (OnCluster(made), wanted.result()) if keep else wanted.result()
    finally:
        ahead.clear()


def _window(client: Any) -> int:
    return _TASKS_PER_THREAD * max(1, sum(client.nthreads().values()))


class _Sealed:
    """A value that Dask passes on without looking inside. Each worker unpacks it once."""

    def __init__(self, value: Any) -> None:
        self.packed = require("cloudpickle", "dask").dumps(value, protocol=5)

    @cached_property
    def value(self) -> Any:
        return pickle.loads(self.packed)

    def __getstate__(self) -> dict[str, bytes]:
        return {"packed": self.packed}


def _ship(client: Any, work: Callable[..., Any]) -> Any:
    """Large work is sent once. Small work rides with each task, which any worker may then take."""
    sealed = _Sealed(work)
    if len(sealed.packed) <= _SMALL_WORK:
        return sealed
    # Not `scatter`: Dask can rebuild the result of a task if the workers that hold it die.
    parcel = _submit(client, _same, sealed)
    # Dask favours the workers that hold what a task needs, so each is given a copy.
    copies = [
        client.submit(bool, parcel, workers=[worker], allow_other_workers=True, pure=False)
        for worker in client.nthreads()
    ]
    with suppress(TimeoutError):
        for copy in copies:
            copy.result(timeout=_SECONDS_FOR_COPIES)
    return parcel


def _submit(client: Any, function: Callable[..., Any], *arguments: Any) -> Any:
    quiet = {"distributed.admin.large-graph-warning-threshold": "1PB"}
    with require("dask", "dask").config.set(quiet):
        return client.submit(function, *arguments, pure=False)


def _same(parcel: _Sealed) -> _Sealed:
    return parcel


def _run_batch(work: _Sealed, batch: _Sealed) -> tuple[list[Any], float]:
    function, started = work.value, time.perf_counter()
    return list(map(function, pickle.loads(batch.packed))), time.perf_counter() - started


def _run_on(work: _Sealed, held: _Sealed | tuple[Any, Any], number: int) -> Any:
    value = pickle.loads(held.packed).get() if isinstance(held, _Sealed) else held[0]
    return work.value(value, number)
