"""Distance covariance between single columns, in O(n log n).

Measured from the median, -|a - b| is 2·min(|a|, |b|) on the same side and 0 across it, up to terms
that U-centring removes. A category is the same kernel with one group for each level. No term is
negative, so an outlier cancels nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from covary._blocks.points import Indices
from covary._compiled import kernel
from covary._stats.grouped_sums import u_inner
from covary._threads import thread_map
from covary._types import Floats

_ROWS_A_BATCH = 100_000


@dataclass(frozen=True)
class Ladder:
    """The kernel min(height_i, height_j) within a group. Rows go by group, then by height."""

    rows: Indices  # the row at each step
    heights: Floats
    starts: Indices  # each group's first step, and the end
    places: NDArray[np.int32]  # each row's step and group
    row_sums: Floats  # by row
    s2: float

    @classmethod
    def of_numbers(cls, values: Floats) -> "Ladder":
        rising, half = np.argsort(values), len(values) // 2
        rows = np.concatenate([rising[:half][::-1], rising[half:]])
        heights = 2 * np.abs(values[rows] - values[rising[half]])
        return cls._of(rows, heights, np.array([0, half, len(values)]))

    @classmethod
    def of_levels(cls, levels: Indices) -> "Ladder":
        starts = np.append(0, np.cumsum(np.bincount(levels)))
        return cls._of(np.argsort(levels), np.ones(len(levels)), starts)

    @classmethod
    def _of(cls, rows: Indices, heights: Floats, starts: Indices) -> "Ladder":
        n = len(rows)
        places, row_sums = np.empty((n, 2), np.int32), np.empty(n)
        squares = _climb(rows, heights, starts, places, row_sums)
        s2 = u_inner(squares, np.sum(row_sums * row_sums), row_sums.sum() ** 2, n)
        return cls(rows, heights, starts, places, row_sums, float(s2))


def ladder_inner(ladders: Sequence[Ladder], x: Indices, y: Indices, n: int, threads: int) -> Floats:
    """ΣAB for each pair of columns x[k] and y[k]."""
    totals = np.array([ladder.row_sums.sum() for ladder in ladders])

    def work(pairs: slice) -> list[tuple[float, float]]:
        tree = np.zeros((n + 1, 2))
        sides = ((ladders[i], ladders[j]) for i, j in zip(x[pairs], y[pairs], strict=True))
        return [_raw_sums(a, b, tree) for a, b in sides]

    step = max(1, _ROWS_A_BATCH // n)
    batches = (slice(start, start + step) for start in range(0, len(x), step))
    raw, rows = np.concatenate(list(thread_map(work, batches, threads))).T
    return u_inner(raw, rows, totals[x] * totals[y], n)


def _raw_sums(a: Ladder, b: Ladder, tree: Floats) -> tuple[float, float]:
    places = b.places.take(a.rows, axis=0)
    raw = _descend(a.heights, a.starts, places, b.heights, b.starts, tree)
    return raw, float(np.sum(a.row_sums * b.row_sums))


@kernel
def _climb(
    rows: Indices, heights: Floats, starts: Indices, places: NDArray[np.int32], row_sums: Floats
) -> float:
    """Fill in each row's place and its sum of kernel values; return the sum of their squares."""
    squares = 0.0
    for group in range(len(starts) - 1):
        lower = 0.0
        for step in range(starts[group], starts[group + 1]):
            higher, row = starts[group + 1] - step - 1, rows[step]
            places[row, 0], places[row, 1] = step, group
            row_sums[row] = lower + higher * heights[step]
            lower += heights[step]
            squares += 2 * higher * heights[step] ** 2
    return squares


@kernel
def _descend(
    x_heights: Floats,
    x_starts: Indices,
    y_places: NDArray[np.int32],
    y_heights: Floats,
    y_starts: Indices,
    tree: Floats,
) -> float:
    """ΣKL off the diagonal. Going down x, each row is the lower in x of its pair with one seen.

    Each group of y has a Fenwick tree of the heights and counts of the rows seen.
    """
    u = np.uint64
    total, seen = 0.0, np.zeros(len(y_starts))
    for x_group in range(len(x_starts) - 1):
        for step in range(x_starts[x_group + 1] - 1, x_starts[x_group] - 1, -1):
            place, group = y_places[step, 0], y_places[step, 1]
            first, height = y_starts[group], y_heights[place]
            if height == 0 or x_heights[step] == 0:
                continue
            lower = count = 0.0
            node = place - first
            while node > 0:
                lower += tree[u(first + node), 0]
                count += tree[u(first + node), 1]
                node &= node - 1
            total += x_heights[step] * (lower + height * (seen[group] - count))
            seen[group] += 1
            node, size = place - first + 1, y_starts[group + 1] - first
            while node <= size:
                tree[u(first + node), 0] += height
                tree[u(first + node), 1] += 1
                node += node & -node
        # Clear the trees: outright after a large group, and by its rows after a small one.
        if 16 * (x_starts[x_group + 1] - x_starts[x_group]) > len(tree):
            tree.fill(0.0)
            seen.fill(0.0)
            continue
        for step in range(x_starts[x_group], x_starts[x_group + 1]):
            first, last = y_starts[y_places[step, 1]], y_starts[y_places[step, 1] + 1]
            seen[y_places[step, 1]], node = 0.0, y_places[step, 0] - first + 1
            while node <= last - first:
                tree[first + node, 0] = tree[first + node, 1] = 0.0
                node += node & -node
    return 2 * total
