"""A few neighbouring columns at a time, as a piece of work on a table in memory."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain, count

import numpy as np

from covary._table.column import Column
from covary._threads import Result
from covary._workers import Workers

# Below this many rows, a column's work is shorter than a thread's wait for the interpreter.
ROWS_WORTH_A_THREAD = 20_000
_CACHE_LINE = 8  # in values
_MOST_VALUES = 4_000_000
_ROWS_IN_CACHE = 2048


def map_columns(
    work: Callable[[int, Column], Result], columns: Sequence[Column], workers: Workers, doing: str
) -> list[Result]:
    """`work` takes each column's position and the column."""
    rows = len(columns[0].values) if columns else 0
    if rows <= _ROWS_IN_CACHE:
        return list(workers.track(doing, map(work, count(), columns), len(columns)))
    # At least eight groups where there are as many columns, so that copies stay small.
    size = max(1, min(_CACHE_LINE, len(columns) // 8, _MOST_VALUES // rows))

    def group(first: int) -> list[Result]:
        return list(map(work, count(first), _packed(columns[first : first + size])))

    firsts = range(0, len(columns), size)
    found = (workers.local.map if rows >= ROWS_WORTH_A_THREAD else map)(group, firsts)
    return list(chain.from_iterable(workers.track(doing, found, len(firsts))))


def _packed(columns: Sequence[Column]) -> Sequence[Column]:
    """The same columns, each in one stretch of memory.

    The columns of a row-major array share their cache lines, so they are copied side by side.
    """
    rows = len(columns[0].values)
    if any(column.values.flags.c_contiguous for column in columns):
        return columns
    copies = [np.empty(rows, column.values.dtype) for column in columns]
    for start in range(0, rows, _ROWS_IN_CACHE):
        stretch = slice(start, start + _ROWS_IN_CACHE)
        for column, copy in zip(columns, copies, strict=True):
            copy[stretch] = column.values[stretch]
    return [replace(column, values=copy) for column, copy in zip(columns, copies, strict=True)]
