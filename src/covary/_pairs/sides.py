"""Each pair's two margins, over the rows that the pair uses."""

from dataclasses import dataclass

import numpy as np

from covary._compiled import kernel
from covary._pairs.counting import Classes, Tables
from covary._table.encode import CodedTable
from covary._types import Counts, Floats, Mask


@dataclass(frozen=True)
class Sides:
    """A side is one column's class counts. Pairs share it unless a partner's gaps change it."""

    x: Counts  # each pair's first side
    y: Counts
    starts: Counts  # side s has the classes from starts[s] up to starts[s + 1]
    margins: Floats  # 0 for a class of gaps that is left out
    ordered: Mask
    gap_class: Mask  # the last class holds the gaps, and is in use
    rows: Counts
    classes: Counts  # those that are not empty

    def margin(self, side: int) -> Floats:
        return self.margins[self.starts[side] : self.starts[side + 1]]


def find_sides(table: CodedTable, tables: Tables, x: Counts, y: Counts, gaps_count: bool) -> Sides:
    own, partner, pairs = np.append(x, y), np.append(y, x), len(x)
    left_out = table.gappy & (not gaps_count)
    # A side is named by one of the places, among all x and then all y, where it occurs.
    places, changed, twin = np.arange(2 * pairs), left_out[partner], table.twins[own]
    shared = np.empty(len(left_out), np.intp)
    shared[twin[~changed]] = places[~changed]
    name = np.where(changed, places, shared[twin])
    is_example = name == places
    examples, side = places[is_example], (is_example.cumsum() - 1)[name]
    column = own[examples]
    starts = np.append(0, np.cumsum(table.sizes[column]))
    margins = np.zeros(starts[-1])
    used = table.sizes - left_out
    _add_margins(*tables.arrays, examples, used[x], used[y], starts, margins)
    return _sides(table, column, side[:pairs], side[pairs:], margins, gaps_count)


def own_sides(table: CodedTable, columns: Counts, gaps_count: bool) -> Sides:
    """A side for each of these columns, over all its rows."""
    profiles = (table.profiles[column] for column in columns)
    margins = [np.append(p.counts, [p.missing * gaps_count] * (p.missing > 0)) for p in profiles]
    each = np.arange(len(columns))
    return _sides(table, columns, each, each, np.concatenate(margins, dtype=np.float64), gaps_count)


def _sides(
    table: CodedTable, column: Counts, x: Counts, y: Counts, margins: Floats, gaps_count: bool
) -> Sides:
    starts = np.append(0, np.cumsum(table.sizes[column]))
    classes = np.add.reduceat(margins > 0, starts[:-1], dtype=np.int64)
    return Sides(
        x,
        y,
        starts,
        margins,
        # Two classes have an order of sorts, and then the two kinds of test are the same.
        table.ordered[column] | (table.sizes[column] <= 2),
        table.gappy[column] & gaps_count,
        np.add.reduceat(margins, starts[:-1]).astype(np.int64),
        classes,
    )


@kernel
def _add_margins(
    cells: Counts,
    x_class: Classes,
    y_class: Classes,
    counts: Counts,
    examples: Counts,
    x_used: Counts,
    y_used: Counts,
    starts: Counts,
    margins: Floats,
) -> None:
    for side in range(len(examples)):
        is_y, pair = divmod(examples[side], len(x_used))
        for cell in range(cells[pair], cells[pair + 1]):
            c, d = x_class[cell], y_class[cell]
            if c < x_used[pair] and d < y_used[pair]:
                margins[starts[side] + (d if is_y else c)] += counts[cell]
