"""From one file's cells to a table with names and no padding; and from several tables to one."""

import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence

import polars as pl

from covary._errors import InputError
from covary._files.layout import RawTable
from covary._files.names import numbered_name, unique_names
from covary._files.values import is_number
from covary._files.wording import counted, first_line, listed, quoted

Noted = tuple[pl.DataFrame, list[str]]


def tidy(table: RawTable) -> Noted:
    header = [unicodedata.normalize("NFC", name.strip()) for name in table.header or ()]
    columns = table.frame.get_columns()
    empty = _empty_rows(columns, table.frame.height)
    if empty.all():
        raise InputError("there is a header but no data rows." if header else "there are no rows.")
    repeats = _header_repeats(columns, header, table.frame.height)
    if not header:
        header = [numbered_name(at + 1) for at in range(len(columns))]
    unnamed = [not name or table.header is None for name in header]
    kept = [at for at, cells in enumerate(columns) if not (unnamed[at] and _blank(cells).all())]
    names, name_notices = unique_names([header[at] for at in kept])
    frame = pl.DataFrame({name: columns[at] for name, at in zip(names, kept, strict=True)})
    dropped = {
        "empty row": int(empty.sum()),
        "repeated header row": int(repeats.sum()),
        "empty unnamed column": len(columns) - len(kept),
    }
    if empty.any() or repeats.any():
        frame = frame.filter(~(empty | repeats))
    notices = [f"Left out {counted(count, kind)}." for kind, count in dropped.items() if count]
    return frame, [*table.notices, *notices, *name_notices]


def stack(tables: Mapping[str, Noted]) -> Noted:
    """The rows of several files, whose columns may come in any order."""
    (first_file, (first, _)), *_ = tables.items()
    files_by_notice = defaultdict(list)
    for file, (frame, notices) in tables.items():
        if odd := sorted(set(frame.columns) ^ set(first.columns)):
            raise InputError(
                f"{file!r} and {first_file!r} must have the same columns, "
                f"but only one has {listed(odd)}."
            )
        for notice in notices:
            files_by_notice[notice].append(file)
    try:
        stacked = pl.concat([frame for frame, _ in tables.values()], how="diagonal_relaxed")
    except pl.exceptions.PolarsError as error:
        raise InputError(f"The files' columns differ in type ({first_line(error)}).") from error
    return stacked, [
        f"Read {len(tables):,} files as one table, from {quoted(first_file)} to {quoted(file)}.",
        *(
            notice if len(files) == len(tables) else f"{listed(files)}: {notice}"
            for notice, files in files_by_notice.items()
        ),
    ]


def _blank(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.String:
        return (cells.str.strip_chars() == "").fill_null(True)
    return (cells.fill_nan(None) if cells.dtype.is_float() else cells).is_null()


def _empty_rows(columns: Sequence[pl.Series], height: int) -> pl.Series:
    empty = pl.repeat(True, height, eager=True)
    for cells in columns:
        if not empty.any():
            break
        empty &= _blank(cells)
    return empty


def _header_repeats(columns: Sequence[pl.Series], header: Sequence[str], height: int) -> pl.Series:
    """The headers left inside files that were joined end to end."""
    named = [(name, cells) for name, cells in zip(header, columns, strict=False) if name]
    # Under a header such as "1,2" or "yes", an equal row may well be data.
    possible = len(named) > 1 and not all(is_number(name) for name, _ in named)
    repeats = pl.repeat(possible, height, eager=True)
    for name, cells in named:
        if not repeats.any():
            break
        repeats &= (
            cells.is_in([name, f"\ufeff{name}"]).fill_null(False)
            if cells.dtype == pl.String
            else False
        )
    return repeats
