"""A few neighbouring columns at a time, as a piece of work on a table in memory."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from covary._table.column import Column

Entry = TypeVar("Entry")

# Below this many rows, a column's work is shorter than a thread's wait for the interpreter.
ROWS_WORTH_A_THREAD = 20_000
_CACHE_LINE = 8  # in values
_MOST_VALUES = 4_000_000
_ROWS_IN_CACHE = 2048


def in_groups(columns: Sequence[Entry], rows: int) -> list[Sequence[Entry]]:
    """At least eight groups where there are as many columns, so that copies stay small."""
    size = max(1, min(_CACHE_LINE, len(columns) // 8, _MOST_VALUES // max(rows, 1)))
    return [columns[start : start + size] for start in range(0, len(columns), size)]


def packed(columns: Sequence[Column]) -> Sequence[Column]:
    """The same columns, each in one stretch of memory.

    The columns of a row-major array share their cache lines, so they are copied side by side.
    """
    rows = len(columns[0].values)
    if rows <= _ROWS_IN_CACHE or any(column.values.flags.c_contiguous for column in columns):
        return columns
    copies = [np.empty(rows, column.values.dtype) for column in columns]
    for start in range(0, rows, _ROWS_IN_CACHE):
        stretch = slice(start, start + _ROWS_IN_CACHE)
        for column, copy in zip(columns, copies, strict=True):
            copy[stretch] = column.values[stretch]
    return [replace(column, values=copy) for column, copy in zip(columns, copies, strict=True)]
