"""Somewhere to put intermediate results that would fill the memory: temporary files."""

import mmap
import pickle
import tempfile
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Lock, get_ident
from typing import IO, Any, Generic, Protocol, TypeVar

from covary._errors import InputError

Value = TypeVar("Value", covariant=True)
Item = TypeVar("Item")

BYTES_IN_MEMORY = 64_000_000
_ALIGNMENT = 64


class Kept(Protocol[Value]):
    def get(self) -> Value: ...


@dataclass(frozen=True)
class InMemory(Generic[Value]):
    value: Value

    def get(self) -> Value:
        return self.value


class Shelf:
    """Holds the first things put on it in memory, and the rest in files that have no name."""

    def __init__(self) -> None:
        self._room = BYTES_IN_MEMORY
        self._lock = Lock()
        self._files: dict[int, IO[bytes]] = {}  # by thread, so that none waits for another

    def put(self, value: Item) -> Kept[Item]:
        arrays: list[pickle.PickleBuffer] = []
        frame = pickle.dumps(value, protocol=5, buffer_callback=arrays.append)
        parts = [memoryview(frame), *(array.raw() for array in arrays)]
        with self._lock:
            self._room -= sum(map(len, parts))
            if self._room >= 0:
                return InMemory(value)
        with room_on_disk():
            return self._written(parts)

    def _written(self, parts: Sequence[memoryview]) -> "_OnDisk":
        if not (file := self._files.get(get_ident())):
            file = self._files[get_ident()] = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
            weakref.finalize(self, file.close)
        start, spans = _pad(file, mmap.ALLOCATIONGRANULARITY), []
        for part in parts:
            first = _pad(file, _ALIGNMENT) - start
            spans.append(slice(first, first + len(part)))
            while part:
                part = part[file.write(part) :]
        return _OnDisk(self, file.fileno(), start, spans)


@dataclass(frozen=True)
class _OnDisk:
    shelf: Shelf  # keeps the file open
    descriptor: int
    start: int
    spans: Sequence[slice]

    def get(self) -> Any:
        """Arrays are mapped: only the pages in use take memory, until they are dropped."""
        size = self.spans[-1].stop
        pages = mmap.mmap(self.descriptor, size, access=mmap.ACCESS_COPY, offset=self.start)
        frame, *arrays = (memoryview(pages)[span] for span in self.spans)
        return pickle.loads(frame, buffers=arrays)

    def __reduce__(self) -> tuple[Any, ...]:
        return InMemory, (self.get(),)


@contextmanager
def room_on_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"There is no room for working data in {tempfile.gettempdir()} ({error.strerror}). "
            "Set TMPDIR to a folder with more."
        ) from error


def _pad(file: IO[bytes], multiple: int) -> int:
    file.write(bytes(-file.tell() % multiple))
    return file.tell()
