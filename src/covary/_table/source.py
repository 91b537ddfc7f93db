"""Whatever the user passed, as a table that can be read again and again in chunks of rows."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import starmap
from pathlib import Path
from typing import Any

import polars as pl

from covary._errors import InputError, check_choice
from covary._files.names import unique_names
from covary._files.options import ReadOptions
from covary._shelf import InMemory
from covary._table.column import Column
from covary._table.convert import is_pandas
from covary._table.frames import index_name, split_table
from covary._table.groups import ROWS_WORTH_A_THREAD
from covary._table.lazy import FrameParts, evaluate, is_dask, stored_columns
from covary._table.parts import Parts, Reader
from covary._table.selection import Selection, check_name
from covary._threads import thread_map
from covary._workers import Workers

Chunk = Sequence[Column]
Access = tuple[Callable[[], Iterable[Chunk]], Callable[[str], Column]]


@dataclass(frozen=True)
class Source:
    label: str
    names: Sequence[str]  # every input column
    chunks: Callable[[], Iterable[Chunk]]  # only the columns in use, in the table's order
    read_column: Callable[[str], Column]
    pandas: bool = False
    notices: tuple[str, ...] = ()
    paths: tuple[Path, ...] = ()
    workers: Workers = field(default_factory=Workers)
    index: str | None = None  # the name by which `whole` gives a pandas index that may hold dates

    def whole(self, names: Sequence[str]) -> list[Column]:
        """These columns in memory, for work that cannot go chunk by chunk.

        Any input column may be named, also one that is not in use.
        """
        if isinstance(self.chunks, Parts):
            return self.chunks.whole(names)
        return [self.read_column(name) for name in names]

    def holding(self, columns: Sequence[Column]) -> "Source":
        """A source like this one, in memory, that holds just these columns."""
        by_name = {column.name: column for column in columns}
        return replace(self, chunks=lambda: [columns], read_column=by_name.__getitem__, index=None)


def open_source(
    data: Any,
    selection: Selection = Selection(),
    types: Mapping[Any, str] | None = None,
    read: ReadOptions | None = None,
    label: str = "the table",
    workers: Workers = Workers(),
) -> Source:
    asked = _checked_types(types)
    if isinstance(data, str | os.PathLike):
        return _open_files(data, selection, asked, read, workers)
    pandas = is_pandas(data) or is_dask(data)
    if isinstance(data, pl.LazyFrame) or is_dask(data):
        data = evaluate(data, workers)
    in_parts = isinstance(data, FrameParts)
    raw_names, stored = (data.names, ()) if in_parts else split_table(data, label)
    names, renamed = unique_names(raw_names)
    in_use = _in_use(names, label, selection, asked)
    positions = {name: position for position, name in enumerate(names)}
    if index := None if in_parts else index_name(data, names):
        positions[index], stored = len(stored), [*stored, data.index]
    if in_parts:
        reader = Reader(partial(stored_columns, positions), asked, typed=False)
        access = _in_parts(Parts(data.items, lambda _: reader, in_use, workers))
    else:
        reader = Reader(lambda _, wanted: [stored[positions[n]] for n in wanted], asked, False)
        access = _in_memory(reader, in_use, workers)
    return Source(label, names, *access, pandas, tuple(renamed), (), workers, index)


def _open_files(
    path: str | os.PathLike[str],
    selection: Selection,
    asked: Mapping[str, str],
    options: ReadOptions | None,
    workers: Workers,
) -> Source:
    from covary._files.read import read_table

    if options is not None and not isinstance(options, ReadOptions):
        raise InputError(f"read must be a covary.ReadOptions, not {options!r}.")
    wanted = partial(_in_use, selection=selection, asked=asked)
    table = read_table(path, options or ReadOptions(), asked, wanted, workers)
    if table.in_memory:
        reader = Reader(lambda _, names: table.load(names), asked, typed=True)
        access = _in_memory(reader, table.in_use, workers)
    else:

        def reader_of(names: Sequence[str]) -> Reader:
            return Reader(table.reader(names).joined, asked, typed=True)

        access = _in_parts(
            Parts(list(map(InMemory, table.parts())), reader_of, table.in_use, workers)
        )
    names = list(table.schema)
    return Source(table.label, names, *access, False, table.notices, table.paths, workers)


def _in_use(
    names: Sequence[str], label: str, selection: Selection, asked: Mapping[str, str]
) -> list[str]:
    for name in asked:
        check_name(name, names, label)
    return selection.apply(names, label)


def _in_parts(parts: Parts) -> Access:
    return parts, lambda name: parts.whole([name])[0]


def _in_memory(reader: Reader, in_use: Sequence[str], workers: Workers) -> Access:
    stored = list(zip(in_use, reader.stored(None, in_use), strict=True))
    # Polars converts a long column without holding up other threads.
    if any(isinstance(own, pl.Series) and len(own) >= ROWS_WORTH_A_THREAD for _, own in stored):
        columns = list(thread_map(lambda pair: reader.convert(*pair), stored, workers.threads))
    else:
        columns = list(starmap(reader.convert, stored))
    _check_lengths(columns)
    by_name = dict(zip(in_use, columns, strict=True))

    def read_column(name: str) -> Column:
        column = by_name.get(name) or reader.columns(None, [name])[0]
        _check_lengths([*columns[:1], column])
        return column

    return lambda: [columns], read_column


def _checked_types(types: Mapping[Any, str] | None) -> dict[str, str]:
    if types is not None and not isinstance(types, Mapping):
        raise InputError(f"types must be a dict such as {{'zip': 'categorical'}}, not {types!r}.")
    for name, type in (types or {}).items():
        check_choice(f"The type of {name!r}", type, ("numeric", "categorical"))
    return {str(name): type for name, type in (types or {}).items()}


def _check_lengths(columns: Sequence[Column]) -> None:
    for column in columns:
        if len(column.values) != len(columns[0].values):
            raise InputError(
                f"Columns must have the same length, but {columns[0].name!r} has "
                f"{len(columns[0].values):,} values and {column.name!r} has {len(column.values):,}."
            )
