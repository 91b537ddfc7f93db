"""From one file's cells to a table with names and no padding; and from several tables to one."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import polars as pl

from covary._errors import InputError
from covary._files.layout import RawTable
from covary._files.names import numbered_name, unique_names
from covary._files.values import is_number
from covary._files.wording import counted, first_line, listed, quoted

Noted = tuple[pl.DataFrame, list[str]]


def tidy(table: RawTable) -> Noted:
    header = [unicodedata.normalize("NFC", name.strip()) for name in table.header or ()]
    frame, row_notices = _without_filler_rows(table.frame, header)
    frame, column_notices = _named(frame, header)
    return frame, [*table.notices, *row_notices, *column_notices]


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


def _without_filler_rows(frame: pl.DataFrame, header: Sequence[str]) -> Noted:
    notices = []
    if not frame.is_empty():
        fillers = {
            "empty row": _empty_rows(frame),
            "repeated header": _header_repeats(frame, header),
        }
        notices = [f"Left out {counted(len(at), kind)}." for kind, at in fillers.items() if len(at)]
        if notices:
            frame = frame.filter(
                ~pl.int_range(pl.len()).is_in(pl.concat(fillers.values()).implode())
            )
    if frame.is_empty():
        raise InputError("there is a header but no data rows." if header else "there are no rows.")
    return frame, notices


def _named(frame: pl.DataFrame, header: Sequence[str]) -> Noted:
    given = header or [""] * frame.width
    kept = [at for at, name in enumerate(given) if name or not _is_empty(frame.to_series(at))]
    names, notices = unique_names([header[at] if header else numbered_name(at + 1) for at in kept])
    if dropped := frame.width - len(kept):
        notices.append(f"Left out {counted(dropped, 'empty unnamed column')}.")
        frame = pl.DataFrame([frame.to_series(at) for at in kept])
    frame.columns = names
    return frame, notices


def _blank(cells: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    if dtype == pl.String:
        return (cells.str.strip_chars() == "").fill_null(True)
    return (cells.fill_nan(None) if dtype.is_float() else cells).is_null()


def _is_empty(cells: pl.Series) -> bool:
    parts = (cells.head(1), cells)
    return all(
        part.to_frame().select(_blank(pl.first(), part.dtype).all()).item() for part in parts
    )


def _empty_rows(frame: pl.DataFrame) -> pl.Series:
    first = frame.to_series()
    # Text that sorts before "!" is empty or starts with a space, and comparing is cheap.
    suspects = (
        (first < "!").fill_null(True)
        if first.dtype == pl.String
        else first.is_null() | first.dtype.is_float()
    )
    tests = (_blank(pl.nth(at), dtype) for at, dtype in enumerate(frame.dtypes))
    return _passing(frame, suspects, tests)


def _header_repeats(frame: pl.DataFrame, header: Sequence[str]) -> pl.Series:
    """The headers left inside files that were joined end to end."""
    named = {at: name for at, name in enumerate(header) if name}
    # Under a header such as "1,2", an equal row may well be data.
    if len(named) < 2 or all(map(is_number, named.values())) or set(frame.dtypes) != {pl.String}:
        return pl.Series(dtype=pl.UInt32)
    last = max(named)
    tests = (pl.nth(at).str.strip_chars("\ufeff ") == name for at, name in named.items())
    return _passing(frame, frame.to_series(last) == named[last], tests)


def _passing(frame: pl.DataFrame, suspects: pl.Series, tests: Iterable[pl.Expr]) -> pl.Series:
    """The positions of the suspect rows that pass every test."""
    positions = suspects.arg_true()
    if positions.is_empty():
        return positions
    return positions.filter(frame[positions].select(pl.all_horizontal(tests)).to_series())
