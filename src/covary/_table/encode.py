"""The second step of a scan: every value replaced by the number of its class."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, repeat
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from covary._table.column import Column, ManyLevels
from covary._table.counts import Codes as Codes
from covary._table.groups import map_columns
from covary._table.kept import KeptChunks
from covary._table.parts import Parts
from covary._table.profile import Profile
from covary._table.search import find_classes
from covary._table.source import Chunk, Source
from covary._types import Counts, Mask
from covary._workers import Workers

Result = TypeVar("Result")


@dataclass(frozen=True)
class CodedTable:
    profiles: Sequence[Profile]
    chunks: Sequence[Codes]  # each is columns x rows

    @cached_property
    def rows(self) -> int:
        return sum(self._lengths)

    @cached_property
    def gappy(self) -> Mask:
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
    def ordered(self) -> Mask:
        return np.array([profile.ordered for profile in self.profiles])

    def column(self, position: int) -> Codes:
        """One column's codes, whole."""
        if not isinstance(self.chunks, KeptChunks) and len(self.chunks) == 1:
            return self.chunks[0][position]  # type: ignore[no-any-return]
        return np.concatenate(list(self.map_chunks(lambda codes, _: codes[position].copy())))

    def map_chunks(self, work: Callable[[Codes, int], Result]) -> Iterator[Result]:
        """`work` takes each chunk and the position of its first row, wherever the chunk is held."""
        firsts = [0, *accumulate(self._lengths)]
        if isinstance(self.chunks, KeptChunks):
            return self.chunks.visit(lambda codes, number: work(codes, firsts[number]))
        return map(work, self.chunks, firsts)

    @property
    def _lengths(self) -> Sequence[int]:
        if isinstance(self.chunks, KeptChunks):
            return self.chunks.lengths
        return [codes.shape[1] for codes in self.chunks]


def encode_source(source: Source, profiles: Sequence[Profile]) -> CodedTable:
    if isinstance(source.chunks, Parts):
        from covary._table.tall.steps import encode_parts

        return encode_parts(source.chunks, profiles)
    chunks = [encode(chunk, profiles, source.workers) for chunk in source.chunks()]
    return CodedTable(profiles, chunks)


def encode(
    chunk: Chunk, profiles: Sequence[Profile], workers: Workers = Workers(progress=False)
) -> Codes:
    by_name = {column.name: column for column in chunk}
    codes = empty_codes(profiles, len(chunk[0].values))

    def fill(position: int, column: Column) -> None:
        codes[position] = class_numbers(column, profiles[position])

    map_columns(fill, [by_name[profile.name] for profile in profiles], workers, "Encoding")
    return codes


def empty_codes(profiles: Sequence[Profile], rows: int) -> Codes:
    narrow = max(len(profile.counts) for profile in profiles) <= np.iinfo(np.uint8).max
    codes: Any = np.empty((len(profiles), rows), np.uint8 if narrow else np.uint16)
    return codes  # type: ignore[no-any-return]


def class_numbers(column: Column, profile: Profile) -> NDArray[np.uint16]:
    if profile.ordered:
        return find_classes(column.values, profile.lows)
    own = {level: number for number, level in enumerate(profile.levels)}
    numbers = np.full(len(column.levels) + 1, len(profile.counts), np.uint16)
    if isinstance(column.levels, ManyLevels):
        numbers[:-1] = column.levels.texts.replace_strict(own, default=len(own)).to_numpy()
    else:
        numbers[:-1] = list(map(own.get, column.levels, repeat(len(own))))
    return numbers.take(column.values)
