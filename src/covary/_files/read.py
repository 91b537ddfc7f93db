"""The one reader behind every command and `scan(path)`, for a table of any size."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from covary._errors import InputError
from covary._files import limits
from covary._files.delimited import read_delimited
from covary._files.options import ReadOptions
from covary._files.paths import find_paths
from covary._files.pieces import (
    OpenFile,
    errors_about,
    name_columns,
    shared_notices,
    shared_schema,
)
from covary._files.raw import RawTable
from covary._files.source import Loaded, load_bytes
from covary._files.table import FileTable
from covary._progress import Progress, progress_bar
from covary._shelf import Shelf
from covary._workers import Workers

Wanted = Callable[[list[str], str], Sequence[str]]


def read_table(
    source: str | os.PathLike[str],
    options: ReadOptions,
    types: Mapping[str, str] | None = None,
    wanted: Wanted = lambda names, label: names,
    workers: Workers = Workers(),
) -> FileTable:
    """Open a file, the files that match a glob, or standard input ("-"), and type the columns.

    `types` declares columns "numeric" or "categorical". `wanted` gets the final names and the
    table's label, and returns the names in use. Nothing is printed.
    """
    name = os.fspath(source)
    paths = () if name == "-" else find_paths(name)
    label = paths[0].name if len(paths) == 1 else Path(name).name if paths else "standard input"
    files = (
        {str(path): path for path in paths} if len(paths) > 1 else {label: next(iter(paths), None)}
    )
    opened = _open_all(files, options, workers)
    schema = shared_schema({file.label: file.schema for file in opened})
    in_use = wanted(list(schema), label)
    in_memory = _fit_in_memory([file.raw for file in opened], len(in_use), workers)
    rows = None if in_memory else limits.chunk_rows(len(in_use))
    pieces = [piece for file in opened for piece in file.pieces(schema, rows)]
    workers = workers.local if in_memory else workers
    table = FileTable(label, paths, schema, in_use, pieces, types or {}, options, workers)
    typing_notices = table.settle(in_use)
    if not any(remarks.rows for remarks in table.remarks.values()):
        problem = "is a header but no data" if opened[0].raw.header else "are no"
        with errors_about(label):
            raise InputError(f"there {problem} rows.")
    by_file = {file.label: file.notices(table.remarks[file.label]) for file in opened}
    table.notices = (*shared_notices(by_file), *typing_notices)
    return table


def _open_all(
    files: Mapping[str, Path | None], options: ReadOptions, workers: Workers
) -> list[OpenFile]:
    shelf = Shelf()
    # A pipe has no size, and so no time remaining.
    sizes = {label: path.stat().st_size if path else 0 for label, path in files.items()}
    with progress_bar("Opening", sum(sizes.values()) or None, workers.progress) as advance:

        def work(label: str) -> OpenFile:
            with errors_about(label):
                loaded = load_bytes(files[label], options, lambda size: advance(size / 2))
                raw = _open(loaded, options, shelf, lambda share: advance(share * sizes[label] / 2))
                if loaded.format != "text":
                    advance(sizes[label])
                return OpenFile(label, raw, *name_columns(raw))

        return list(workers.local.map(work, files) if len(files) > 1 else map(work, files))


def _open(loaded: Loaded, options: ReadOptions, shelf: Shelf, advance: Progress) -> RawTable:
    if loaded.format == "workbook":
        from covary._files.workbook import read_workbook

        return read_workbook(loaded.content[:], options)
    if options.sheet is not None:
        raise InputError("it is not a workbook, so --sheet does not apply.")
    if loaded.format == "text":
        return read_delimited(loaded, options, shelf, advance)
    from covary._files.columnar import read_columnar

    return read_columnar(loaded.content, loaded.format, options)


def _fit_in_memory(tables: Sequence[RawTable], columns: int, workers: Workers) -> bool:
    stretches = [stretch for table in tables for stretch in table.stretches]
    rows = sum(stretch.height for stretch in stretches)
    if workers.client is not None and (len(stretches) > 1 or rows > limits.CHUNK_ROWS[1]):
        return False  # There is reading for the workers to share.
    text_size = sum(table.text_size for table in tables)
    return limits.fits_in_memory(rows, columns) and text_size <= limits.TEXT_IN_MEMORY
