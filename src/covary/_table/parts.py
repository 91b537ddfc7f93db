"""A table that is too large for memory, as parts that can each be read alone, anywhere."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from covary._files.categories import join_series
from covary._shelf import Kept
from covary._table.column import Column
from covary._table.convert import to_column
from covary._threads import Result
from covary._workers import Workers


@dataclass(frozen=True)
class Reader:
    """How to get columns out of a part. It travels to the workers."""

    stored: Callable[[Any, Sequence[str]], Sequence[Any]]  # the named Series, Polars or pandas
    asked: Mapping[str, str]
    typed: bool

    def convert(self, name: str, series: Any) -> Column:
        return to_column(name, series, self.asked.get(name), self.typed)

    def columns(self, part: Any, names: Sequence[str]) -> list[Column]:
        return list(map(self.convert, names, self.stored(part, names)))


@dataclass
class Parts:
    """Serves as a source's `chunks`."""

    items: Sequence[Kept[Any]]
    reader: Callable[[Sequence[str]], Reader]  # for these columns
    names: Sequence[str]  # in use
    workers: Workers
    # Profiling reads every part, and leaves here what saves the later steps from doing so again.
    starts: Sequence[int] = ()  # each part's first row, and the end
    drafts: Any = None
    correlations: Mapping[frozenset[str], float] = field(default_factory=dict)
    # Columns whose type only the whole of them can settle.
    loaded: dict[str, Column] = field(default_factory=dict)

    def __call__(self) -> Iterator[Sequence[Column]]:
        return self.visit(lambda chunk: chunk, self.names, "Reading")

    def visit(
        self, work: Callable[[Sequence[Column]], Result], names: Sequence[str], doing: str
    ) -> Iterator[Result]:
        """`work` takes these columns of each part."""
        reader, starts = self.reader(names), self.starts
        loaded = {name: self.loaded[name] for name in names if name in self.loaded}
        others = [name for name in names if name not in loaded]

        def read(part: Any, number: int) -> Result:
            found = dict(zip(others, reader.columns(part, others) if others else (), strict=True))
            for name, column in loaded.items():
                found[name] = column.take(slice(*starts[number : number + 2]))
            return work([found[name] for name in names])

        return self.workers.visit(read, self.items, doing)

    def whole(self, names: Sequence[str]) -> list[Column]:
        found = dict(self.loaded)
        if others := [name for name in dict.fromkeys(names) if name not in found]:
            reader = self.reader(others)
            parts = self.workers.visit(
                lambda own, _: reader.stored(own, others), self.items, "Loading"
            )
            pieces = dict(zip(others, zip(*parts, strict=True), strict=True))
            found |= {name: reader.convert(name, _joined(pieces.pop(name))) for name in others}
        return [found[name] for name in names]


def _joined(pieces: Sequence[Any]) -> Any:
    if isinstance(pieces[0], pl.Series):
        return join_series(pieces)
    return sys.modules["pandas"].concat(pieces, ignore_index=True)
