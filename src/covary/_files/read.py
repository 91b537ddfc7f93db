"""The one reader behind every command and `scan(path)`."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from covary._errors import InputError
from covary._files.columnar import read_columnar
from covary._files.columns import type_columns
from covary._files.delimited import read_delimited
from covary._files.layout import RawTable
from covary._files.options import ReadOptions
from covary._files.source import find_paths, load_bytes
from covary._files.tidy import stack, tidy


@dataclass(frozen=True)
class LoadedTable:
    frame: pl.DataFrame
    label: str
    notices: tuple[str, ...]
    paths: tuple[Path, ...]


def read_table(
    source: str | os.PathLike[str],
    options: ReadOptions,
    types: Mapping[str, str] | None = None,
    wanted: Callable[[list[str]], Collection[str]] | None = None,
) -> LoadedTable:
    """Read a file, the files that match a glob, or standard input ("-"), and type the columns.

    `types` declares columns "numeric" or "categorical". `wanted` gets the final names and returns
    those in use; the others stay in the frame as they came. Nothing is printed.
    """
    name = os.fspath(source)
    paths = () if name == "-" else find_paths(name)
    label = paths[0].name if len(paths) == 1 else Path(name).name if paths else "standard input"
    if len(paths) > 1:
        frame, notices = stack({str(path): _read_file(path, str(path), options) for path in paths})
    else:
        frame, notices = _read_file(paths[0] if paths else None, label, options)
    in_use = set(frame.columns) if wanted is None else set(wanted(frame.columns))
    with _errors_about(label):
        frame, typing_notices = type_columns(frame, in_use, types or {}, options)
    return LoadedTable(frame, label, (*notices, *typing_notices), paths)


def _read_file(
    path: Path | None, label: str, options: ReadOptions
) -> tuple[pl.DataFrame, list[str]]:
    with _errors_about(label):
        return tidy(_read_cells(path, options))


def _read_cells(path: Path | None, options: ReadOptions) -> RawTable:
    format, data = load_bytes(path, options)
    if format == "workbook":
        from covary._files.workbook import read_workbook

        return read_workbook(data[:], options)
    if options.sheet is not None:
        raise InputError("it is not a workbook, so --sheet does not apply.")
    if format == "text":
        return read_delimited(data, options)
    return read_columnar(data[:], format, options)


@contextmanager
def _errors_about(label: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        shown = label if label.isprintable() else repr(label)
        raise InputError(f"Cannot read {shown}: {error}") from error.__cause__
