"""Finding the columns that a table was sorted or grouped by."""

from collections.abc import Sequence

import numpy as np

from covary._adjust.clocks import FEW_VALUES, GLANCE, has_few_values, is_calendar, is_clock
from covary._table.column import Column
from covary._types import Mask

_MOST_KEYS = 3
_FEWEST_IN_A_GROUP = 6  # rows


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
    if column.ordered and not cuts[:GLANCE].any() and _goes_both_ways(column.values[:GLANCE]):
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


def mostly_grouped(candidates: Sequence[Column]) -> list[Column]:
    """A column of groups whose rows come level by level; or none.

    Part of the rows may be shuffled, or a few tables grouped alike may be stacked.
    """
    for column in candidates:
        if not has_few_values(column, FEW_VALUES if column.ordered else len(column.values) // 8):
            continue
        levels, codes = np.unique(column.values, return_inverse=True)
        starts = np.flatnonzero(np.diff(codes, prepend=-1))
        longest, lengths = np.zeros(len(levels), int), np.diff(starts, append=len(codes))
        np.maximum.at(longest, codes[starts], lengths)
        shuffled = np.sum(lengths <= 2) >= max(6, len(starts) / 2)
        runs, count = codes[starts], len(levels)
        stacked = not column.ordered and count > 2 and 2 * count <= len(runs) <= 5 * count
        stacked = stacked and bool((runs[count:] == runs[:-count]).all())
        several = np.sum(longest >= _FEWEST_IN_A_GROUP) > 1  # not one value with bursts of others
        grouped = stacked or (shuffled and longest.sum() >= 0.6 * len(codes) and several)
        if grouped and not is_calendar(column):
            return [column]
    return []
