"""The second step of a scan: every value replaced by the number of its class."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from covary._compiled import kernel
from covary._stats.moments import Floats
from covary._table.column import Column
from covary._table.profile import ROWS_WORTH_A_THREAD, Profile
from covary._table.source import Chunk, Source
from covary._table.tally import Counts
from covary._threads import thread_map

Codes = NDArray[np.uint8] | NDArray[np.uint16]
Result = TypeVar("Result")


@dataclass(frozen=True)
class CodedTable:
    profiles: Sequence[Profile]
    chunks: Sequence[Codes]  # each is columns x rows

    @cached_property
    def rows(self) -> int:
        return sum(codes.shape[1] for codes in self.chunks)

    @cached_property
    def gappy(self) -> NDArray[np.bool_]:
        return np.array([profile.missing > 0 for profile in self.profiles])

    @cached_property
    def sizes(self) -> Counts:
        """The number of classes, with the last one for gaps where a column has any."""
        sizes: Counts = np.array([len(profile.counts) for profile in self.profiles]) + self.gappy
        return sizes

    @cached_property
    def twins(self) -> Counts:
        """For each column, the first with the same class counts. Columns without ties are alike."""
        first: dict[tuple[bytes, int, bool], int] = {}
        keys = ((p.counts.tobytes(), p.missing, p.ordered) for p in self.profiles)
        return np.array([first.setdefault(key, column) for column, key in enumerate(keys)])

    @cached_property
    def ordered(self) -> NDArray[np.bool_]:
        return np.array([profile.ordered for profile in self.profiles])

    def column(self, position: int) -> Codes:
        """One column's codes, whole."""
        parts = [codes[position] for codes in self.chunks]
        whole: Codes = parts[0] if len(parts) == 1 else np.concatenate(parts)
        return whole

    def map_chunks(self, work: Callable[[Codes, int], Result]) -> Iterator[Result]:
        """`work` takes each chunk and the position of its first row, wherever the chunk is held."""
        first = 0
        for codes in self.chunks:
            yield work(codes, first)
            first += codes.shape[1]


def encode_source(source: Source, profiles: Sequence[Profile]) -> CodedTable:
    threads = source.workers.threads
    return CodedTable(profiles, [encode(chunk, profiles, threads) for chunk in source.chunks()])


def encode(chunk: Chunk, profiles: Sequence[Profile], threads: int = 1) -> Codes:
    by_name = {column.name: column for column in chunk}
    rows = len(chunk[0].values)
    narrow = max(len(profile.counts) for profile in profiles) <= np.iinfo(np.uint8).max
    codes: Any = np.empty((len(profiles), rows), np.uint8 if narrow else np.uint16)

    def fill(position: int) -> None:
        profile = profiles[position]
        codes[position] = _class_numbers(by_name[profile.name], profile)

    list(thread_map(fill, range(len(profiles)), threads if rows >= ROWS_WORTH_A_THREAD else 1))
    return codes  # type: ignore[no-any-return]


def _class_numbers(column: Column, profile: Profile) -> NDArray[np.uint16]:
    if not profile.ordered:
        own = {level: number for number, level in enumerate(profile.levels)}
        numbers = [*(own.get(level, len(own)) for level in column.levels), len(profile.counts)]
        return np.array(numbers, np.uint16).take(column.values)
    values = np.ascontiguousarray(column.values, dtype=np.float64).view()
    values.flags.writeable = False  # one compiled version serves views and copies alike
    found = np.empty(len(values), np.uint16)
    _find_classes(values, profile.lows, found)
    return found


@kernel
def _find_classes(values: Floats, lows: Floats, found: NDArray[np.uint16]) -> None:
    """Count the classes that start at or below each value. Unlike a search, this vectorises."""
    block = np.uint64(512)
    passed = np.empty(block, np.int64)
    for first in range(0, len(values), 512):
        start, size = np.uint64(first), np.uint64(min(512, len(values) - first))
        for i in range(size):
            passed[i] = len(lows) if np.isnan(values[start + i]) else 0
        for k in range(1, len(lows), 4):
            last = len(lows) - 1
            a = lows[k]
            b = lows[k + 1] if k + 1 <= last else np.nan
            c = lows[k + 2] if k + 2 <= last else np.nan
            d = lows[k + 3] if k + 3 <= last else np.nan
            for i in range(size):
                value = values[start + i]
                passed[i] += (value >= a) + (value >= b) + (value >= c) + (value >= d)
        for i in range(size):
            found[start + i] = passed[i]
