"""Telling a table that was only sorted or grouped from one whose rows are a series."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from covary._adjust.basis import usual_size
from covary._adjust.controls import Controls
from covary._adjust.residuals import remove_controls
from covary._table.classes import rank_classes
from covary._table.column import Column
from covary._table.profile import Rules
from covary._types import Counts, Floats, Mask, Singles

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
_FEW_VALUES = 10
_MOST_PERIODS = 30
_MOST_KEYS = 3
# The most that a column may resemble its previous row, once the keys are removed.
_WITHIN_GROUPS, _ALONG_A_NUMBER = 0.5, 0.3
_STRETCHES, _STRETCH = 32, 1024
_GLANCE = 64  # rows, which settle most questions about a column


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
    return bool(named or years) and (_has_few_values(known, _MOST_PERIODS) or _is_steady(column))


def is_clock(column: Column) -> bool:
    """Of a column in order: it advances as time or a running total does, not as sorted values."""
    steady = column.ordered and not _has_few_values(column) and _is_steady(column)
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


def sort_keys(candidates: Sequence[Column]) -> list[Column]:
    """The columns that the rows were sorted by; none if a calendar says they are a series."""
    rows = len(candidates[0].values) if candidates else 0
    keys: list[Column] = []
    cuts = np.zeros(max(rows - 1, 0), bool)
    while len(keys) < _MOST_KEYS and 8 * (cuts.sum() + 1) <= rows:
        found = [
            (column, new) for column in candidates if (new := _cuts_within(column, cuts)).any()
        ]
        ends = np.flatnonzero(np.concatenate([[True], cuts, [True]]))
        largest = slice(*ends[np.diff(ends).argmax() :][:2])
        for column, new in found:
            if is_calendar(column.take(largest)) and (not keys or new.mean() > 0.5):
                return []
        found = [entry for entry in found if not is_clock(entry[0].take(largest))]
        if not found:
            break
        key, new = min(found, key=lambda entry: entry[1].sum())
        keys, cuts = [*keys, key], cuts | new
    return keys


def _cuts_within(column: Column, cuts: Mask) -> Mask:
    """Where the column changes, if it is sorted or grouped between the cuts; otherwise nowhere."""
    if column.ordered and not cuts[:_GLANCE].any() and _goes_both_ways(column.values[:_GLANCE]):
        return np.zeros(len(cuts), bool)
    rows = np.flatnonzero(~column.gaps())
    values, cells = column.values[rows], np.append(0, cuts.cumsum())[rows]
    inside, new = cells[1:] == cells[:-1], np.zeros(len(cuts), bool)
    rises, falls = inside & (values[1:] > values[:-1]), inside & (values[1:] < values[:-1])
    if column.ordered:
        in_order = not (rises.any() and falls.any())
    else:
        runs = 1 + np.count_nonzero(rises | falls | ~inside)
        in_order = runs == len(np.unique(cells * len(column.levels) + values)) <= len(rows) / 2
    new[rows[1:][rises | falls] - 1] = in_order and len(rows) > len(cuts) / 2
    return new


def _goes_both_ways(values: np.ndarray) -> bool:
    return bool((values[1:] > values[:-1]).any() and (values[1:] < values[:-1]).any())


def _has_few_values(column: Column, most: int = _FEW_VALUES) -> bool:
    glance = column.values[:: len(column.values) // _GLANCE + 1]
    return all(len(np.unique(values)) <= most for values in (glance, column.values))


def mostly_grouped(candidates: Sequence[Column]) -> list[Column]:
    """A column of groups whose rows come level by level; or none.

    Part of the rows may be shuffled, or a few tables grouped alike may be stacked.
    """
    for column in candidates:
        if not _has_few_values(column, _FEW_VALUES if column.ordered else len(column.values) // 8):
            continue
        levels, codes = np.unique(column.values, return_inverse=True)
        starts = np.flatnonzero(np.diff(codes, prepend=-1))
        longest, lengths = np.zeros(len(levels), int), np.diff(starts, append=len(codes))
        np.maximum.at(longest, codes[starts], lengths)
        shuffled = np.sum(lengths <= 2) >= max(6, len(starts) / 2)
        runs, count = codes[starts], len(levels)
        stacked = not column.ordered and count > 2 and 2 * count <= len(runs) <= 5 * count
        stacked = stacked and bool((runs[count:] == runs[:-count]).all())
        grouped = stacked or (shuffled and longest.sum() >= 0.6 * len(codes))
        if grouped and not is_calendar(column):
            return [column]
    return []


class Leftover(NamedTuple):
    """What is left of each column's memory once some keys are removed."""

    persistence: Floats  # its correlation with the previous row
    remembers: Mask  # by any sign, however faint
    slight: Mask  # little enough for a sorted table


def leftover(keys: Sequence[Column], columns: Sequence[Column]) -> Leftover:
    rows = len(keys[0].values)
    numbers = [key for key in keys if key.ordered and not _has_few_values(key)]
    controls = Controls.of(keys, gaps_count=True)
    # Few terms, so that a series which wanders cannot pass for a curve.
    terms = np.clip(rows / 20, 1, 32) / max(usual_size(rows, len(controls.points)), 1)
    left = remove_controls(
        columns, replace(controls, growth=terms), Rules(rank_classes), grow=False
    )
    persistence, remembers = np.zeros(len(columns)), np.zeros(len(columns), bool)
    for c, column in enumerate(columns):
        if not any(_is_smooth(column, key) for key in numbers):
            leading = left.of(c)[: 1 if left.orders[c] else None]
            persistence[c] = np.vdot(leading[:, 1:], leading[:, :-1]) / max(len(leading), 1)
            remembers[c] = _remembers(left.of(c)[:2])
    most = _ALONG_A_NUMBER if numbers else _WITHIN_GROUPS
    return Leftover(persistence, remembers, persistence < most)


def _remembers(features: Singles) -> bool:
    """Whether a row goes with the one, the few or the many before it, at about the 1% level."""
    totals, least = features.astype(np.float64).cumsum(axis=1), 1.0
    for window in (1, 8, 64)[: 2 + (features.shape[1] > 500)]:
        products = features[:, window + 1 :] * (totals[:, window:-1] - totals[:, : -window - 1])
        z = products.sum(axis=1) / np.sqrt(np.square(products).sum(axis=1) + 1e-18)
        least = min(least, ndtr(-z).min(initial=1))
    return least < 0.01


def _is_smooth(column: Column, key: Column) -> bool:
    """Whether it is a function of the key with no noise: a cubic then beats a line by far."""
    known = np.isfinite(key.floats()) & np.isfinite(column.floats()) & column.ordered
    x, first = np.unique(key.floats()[known], return_index=True)
    y = column.floats()[known][first]
    if len(x) < 10:
        return False
    with np.errstate(all="ignore"):
        line, cubic = (_interpolation_error(x, y, np.array(o)) for o in ([-1, 1], [-2, -1, 1, 2]))
        return bool(cubic < 0.05 * line + 1e-9 * np.median(np.abs(np.diff(y))))


def _interpolation_error(x: Floats, y: Floats, offsets: Counts) -> float:
    middle = np.arange(2, len(x) - 2)
    apart = x[middle + offsets[:, None]] - x[middle]
    error = -y[middle]
    for k, offset in enumerate(offsets):
        others = np.delete(apart, k, axis=0)
        error += y[middle + offset] * np.prod(others / (others - apart[k]), axis=0)
    return float(np.median(np.abs(error)))
