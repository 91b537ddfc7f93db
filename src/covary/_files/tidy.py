"""Rows and columns that are only padding."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

import polars as pl

from covary._files.raw import Remarks
from covary._files.values import is_number
from covary._files.words import unquoted


def tidy_header(header: Sequence[str]) -> list[str]:
    names = [unicodedata.normalize("NFC", name.strip()) for name in header]
    all_quoted = all(unquoted(name) != name for name in names if name)
    return list(map(unquoted, names)) if all_quoted else names


def without_filler_rows(frame: pl.DataFrame, header: Sequence[str]) -> tuple[pl.DataFrame, Remarks]:
    if frame.is_empty():
        return frame, Remarks()
    fillers = {"empty row": _empty_rows(frame), "repeated header": _header_repeats(frame, header)}
    left_out = Counter({kind: len(at) for kind, at in fillers.items() if len(at)})
    if left_out:
        frame = frame.filter(~pl.int_range(pl.len()).is_in(pl.concat(fillers.values()).implode()))
    return frame, Remarks(frame.height, left_out)


def _blank(cells: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    if dtype == pl.String:
        return (cells.str.strip_chars() == "").fill_null(True)
    return (cells.fill_nan(None) if dtype.is_float() else cells).is_null()


def is_empty(cells: pl.Series) -> bool:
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
