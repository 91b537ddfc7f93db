"""What one column's own course tells: that it is in order, a calendar, a clock or a walk."""

import re

import numpy as np

from covary._table.column import Column
from covary._types import Floats, Mask

_PERIOD_NAME = re.compile(
    r"(^|[\W_])(date|time|year|yr|quarter|qtr|month|week|day|hour|period|season|epoch|era|t)s?($|[\W_\d])",
    re.IGNORECASE,
)
_PERIOD_LABEL = re.compile(
    r"(?<!\d)(19|20)\d\d(?!\d)|^(fy|q|h|w|wk|week|day|month|year|period)\W?\d+$"
    r"|^(spring|summer|autumn|fall|winter)$"
    r"|^(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(\W|uary|ruary|ch$|il$|e$|y$|ust|t?ember|ober|$)",
    re.IGNORECASE,
)
FEW_VALUES = 10
_MOST_PERIODS = 30
_STRETCHES, _STRETCH = 32, 1024
GLANCE = 64  # rows, which settle most questions about a column


def thinned(column: Column) -> Column:
    """Stretches from all through a long column, which tell its order as well as the whole."""
    rows = len(column.values)
    if rows <= _STRETCHES * _STRETCH:
        return column
    starts = np.linspace(0, rows - _STRETCH, _STRETCHES).astype(int)
    return column.take((starts[:, None] + np.arange(_STRETCH)).ravel())


def direction(column: Column) -> int:
    """1 if it never falls, -1 if it never rises, and otherwise 0."""
    if not column.ordered or column.type == "other":
        return 0
    values = column.values[~column.gaps()]
    return int((values[1:] > values[:-1]).any()) - int((values[1:] < values[:-1]).any())


def is_calendar(column: Column) -> bool:
    """Dates, years and the like, which label periods and not groups."""
    if column.type == "date":
        return True
    named = bool(_PERIOD_NAME.search(column.name))
    if len(column.levels):
        return named or all(map(_PERIOD_LABEL.search, column.levels))
    known = column.take(~column.gaps())
    years = len(known.values) > 0 and known.values.min() >= 1800 and known.values.max() <= 2100
    return bool(named or years) and (has_few_values(known, _MOST_PERIODS) or _is_steady(column))


def is_clock(column: Column) -> bool:
    """Of a column in order: it advances as time or a running total does, not as sorted values."""
    steady = column.ordered and not has_few_values(column) and _is_steady(column)
    return steady or is_calendar(column)


def _is_steady(column: Column) -> bool:
    values = np.sort(column.floats()[np.isfinite(column.floats())]) / 2
    if len(values) < 3 or values[0] == values[-1]:
        return False
    steps, line = np.diff(values), np.linspace(0, 1, len(values))
    if np.abs((values - values[0]) / (values[-1] - values[0]) - line).max() < min(
        1.7 / np.sqrt(len(values)), 0.15
    ):
        return True
    # Between sorted values, a step is as often as not under a third or over thrice the one before.
    apart = np.abs(np.diff(steps)) / np.maximum(steps[1:] + steps[:-1], 1e-300)
    return bool((steps > 0).all() and np.median(apart) < 0.25)


def is_walk(column: Column) -> bool:
    """A quick sign, in a long column, that no curve plus noise will fit it.

    Successive second differences correlate at -1/2 in a walk, and at -2/3 in noise.
    """
    with np.errstate(all="ignore"):
        bends = np.diff(column.floats(), 2)
        bends = bends[np.isfinite(bends)]
        if not column.ordered or len(bends) < 400:
            return False
        bends = np.tanh(bends / (4 * np.abs(bends).mean()))
        return bool(-0.56 < bends[1:] @ bends[:-1] / (bends @ bends) < -0.4)


def has_few_values(column: Column, most: int = FEW_VALUES) -> bool:
    glance = column.values[:: len(column.values) // GLANCE + 1]
    return all(len(np.unique(values)) <= most for values in (glance, column.values))


def wanders(lines: Floats) -> Mask:
    """Of columns x rows: it turns often, yet gets further in 8 steps than in one.

    Noise about a trend does only the first, and a curve or a calendar only the second.
    """
    with np.errstate(all="ignore"):
        steps, strides = (np.nan_to_num(lines[:, lag:] - lines[:, :-lag]) for lag in (1, 8))
        moves, turns = np.sum(steps != 0, axis=1), np.sum(steps[:, 1:] * steps[:, :-1] < 0, axis=1)
        far = np.abs(strides).sum(axis=1) > 1.8 * np.abs(steps).sum(axis=1)
    found: Mask = far & (moves >= 20) & (turns > 0.2 * moves)
    return found
