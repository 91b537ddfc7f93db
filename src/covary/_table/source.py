"""Whatever the user passed, as a table that can be read again and again in chunks of rows."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from covary._errors import InputError, check_choice
from covary._files.names import unique_names
from covary._files.options import ReadOptions
from covary._table.column import Column
from covary._table.convert import is_pandas, to_column
from covary._table.selection import Selection, check_name
from covary._workers import Workers

Chunk = Sequence[Column]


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

    def whole(self, names: Sequence[str]) -> list[Column]:
        """These columns in memory, for work that cannot go chunk by chunk.

        Any input column may be named, also one that is not in use.
        """
        return [self.read_column(name) for name in names]

    def holding(self, columns: Sequence[Column]) -> "Source":
        """A source like this one, in memory, that holds just these columns."""
        by_name = {column.name: column for column in columns}
        return replace(self, chunks=lambda: [columns], read_column=by_name.__getitem__)


def open_source(
    data: Any,
    selection: Selection = Selection(),
    types: Mapping[Any, str] | None = None,
    read: ReadOptions | None = None,
    label: str = "the table",
    workers: Workers = Workers(),
) -> Source:
    asked = _checked_types(types)
    from_file = isinstance(data, str | os.PathLike)
    notices: tuple[str, ...] = ()
    paths: tuple[Path, ...] = ()
    if from_file:
        data, label, notices, paths = _read_file(data, selection, asked, read)
    raw_names, stored = _split(data, label)
    names, renamed = unique_names(raw_names)
    for name in asked:
        check_name(name, names, label)
    by_name = dict(zip(names, stored, strict=True))
    columns = [
        to_column(name, by_name[name], asked.get(name), typed=from_file)
        for name in selection.apply(names, label)
    ]
    _check_lengths(columns)
    in_use = {column.name: column for column in columns}

    def read_column(name: str) -> Column:
        return in_use.get(name) or to_column(name, by_name[name], asked.get(name))

    notices, pandas = (*notices, *renamed), is_pandas(data)
    return Source(label, names, lambda: [columns], read_column, pandas, notices, paths, workers)


def _checked_types(types: Mapping[Any, str] | None) -> dict[str, str]:
    if types is not None and not isinstance(types, Mapping):
        raise InputError(f"types must be a dict such as {{'zip': 'categorical'}}, not {types!r}.")
    for name, type in (types or {}).items():
        check_choice(f"The type of {name!r}", type, ("numeric", "categorical"))
    return {str(name): type for name, type in (types or {}).items()}


def _read_file(
    path: str | os.PathLike[str],
    selection: Selection,
    types: Mapping[str, str],
    options: ReadOptions | None,
) -> tuple[pl.DataFrame, str, tuple[str, ...], tuple[Path, ...]]:
    from covary._files.read import read_table

    if options is not None and not isinstance(options, ReadOptions):
        raise InputError(f"read must be a covary.ReadOptions, not {options!r}.")
    label = "standard input" if path == "-" else Path(path).name
    loaded = read_table(
        path, options or ReadOptions(), types, lambda names: selection.apply(names, label)
    )
    return loaded.frame, loaded.label, tuple(loaded.notices), tuple(loaded.paths)


def _split(data: Any, label: str) -> tuple[Sequence[object], Sequence[Any]]:
    """The names and the columns, as they are stored."""
    if isinstance(data, pl.LazyFrame):
        data = data.collect()
    if isinstance(data, pl.DataFrame):
        return data.columns, data.get_columns()
    if is_pandas(data) and data.ndim == 2:
        return list(data.columns), [series for _, series in data.items()]
    if isinstance(data, Mapping):
        return list(data), list(data.values())
    if (frame := _other_frame(data)) is not None:
        return _split(frame, label)
    array = _as_array(data, label)
    if array.dtype.names:
        return array.dtype.names, [array[name] for name in array.dtype.names]
    return [f"x{position}" for position in range(array.shape[1])], list(array.T)


def _other_frame(data: Any) -> pl.DataFrame | None:
    if isinstance(data, np.ndarray | list | tuple):
        return None
    import narwhals

    frame = narwhals.from_native(data, pass_through=True)
    if isinstance(frame, narwhals.LazyFrame):
        frame = frame.collect()
    return frame.to_polars() if isinstance(frame, narwhals.DataFrame) else None


def _as_array(data: Any, label: str) -> np.ndarray[Any, Any]:
    # Rows of mixed values must not all turn into text.
    array = np.array(data, dtype=object) if isinstance(data, list | tuple) else np.asanyarray(data)
    if array.ndim != (1 if array.dtype.names else 2):
        found = f"an array of shape {array.shape}" if array.ndim else type(data).__name__
        raise InputError(
            f"Cannot use {found} as {label}. "
            "Pass a path, a DataFrame, a dict of columns or a 2-D array."
        )
    return np.asarray(array) if isinstance(array, np.matrix) else array


def _check_lengths(columns: Sequence[Column]) -> None:
    for column in columns:
        if len(column.values) != len(columns[0].values):
            raise InputError(
                f"Columns must have the same length, but {columns[0].name!r} has "
                f"{len(columns[0].values):,} values and {column.name!r} has {len(column.values):,}."
            )
