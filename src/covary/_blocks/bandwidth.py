"""The median distance between rows; where that is 0, the median of the distances that are not."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from covary._blocks.bands import map_tiles, tile_rows
from covary._blocks.points import Points
from covary._compiled import kernel, unsigned
from covary._stats.arrays import beside, to_host
from covary._types import Floats
from covary._workers import Workers

EXACT_ROWS = 2000
_SAMPLED_PAIRS = 400_000
_TOLERANCE = 0.01
_MOST_SECANTS = 16
# The leading bits of a float are a histogram bin: its exponent, and 128 steps between two of those.
_DROPPED_BITS = 45


def median_distance(points: Points, workers: Workers) -> float:
    """Exact up to `EXACT_ROWS` rows and for one column, otherwise within 1%; 0 for equal rows."""
    if points.width == 1 and points.n > 200:
        return median_gap(np.sort(to_host(points.values[:, 0])))
    if points.n <= EXACT_ROWS:
        return _median_root(_below_diagonal(points.hold_distances()))
    return _sampled_median(points) or _binned_median(points, workers)


def median_gap(rising: Floats) -> float:
    """The exact median of x_j - x_i over i < j (of those above 0, if it is 0), in O(n log n)."""
    pairs, zeros = len(rising) * (len(rising) - 1) // 2, _gaps_up_to(rising, 0.0)[0]
    if zeros == pairs:
        return 0.0
    first, second = _middle_ranks(pairs, zeros)
    low, high = 0.0, float(rising[-1] - rising[0])
    tried = [(0.0, zeros)]
    guess = 0.7 * float(rising[3 * len(rising) // 4] - rising[len(rising) // 4])
    while low < high:
        # Secants take a third of the steps that halving does, but only halving is sure to end.
        aim = guess if len(tried) < _MOST_SECANTS else (low + high) / 2
        limit = min(max(aim, low), math.nextafter(high, 0))
        count, below, above = _gaps_up_to(rising, limit)
        low, high = (low, below) if count > first else (above, high)
        last_limit, last_count = tried[-1]
        guess = limit + (limit - last_limit) * (first + 0.5 - count) / (count - last_count or 1)
        tried.append((limit, count))
    count, _, above = _gaps_up_to(rising, low)
    return low if count > second else (low + above) / 2


@kernel
def _gaps_up_to(rising: Floats, limit: float) -> tuple[int, float, float]:
    """How many gaps are at most the limit, the largest of those, and the least of the others."""
    count, below, above, i = 0, 0.0, np.inf, 0
    for j in range(len(rising)):
        while rising[j] - rising[i] > limit:
            i += 1
        count += j - i
        below = max(below, rising[j] - rising[i])
        if i > 0:
            above = min(above, rising[j] - rising[i - 1])
    return count, below, above


def _middle_ranks(pairs: int, zeros: int) -> tuple[int, int]:
    """Where the median's two values stand among the sorted distances, counting from 0."""
    skipped = zeros if zeros > pairs // 2 else 0
    return (pairs + skipped - 1) // 2, (pairs + skipped) // 2


def _median_root(squares: Floats) -> float:
    if not len(squares):
        return 0.0
    squares.partition(high := len(squares) // 2)
    if squares[high] == 0:
        return _median_root(squares[squares > 0])
    return (math.sqrt(squares[: (len(squares) + 1) // 2].max()) + math.sqrt(squares[high])) / 2


def _below_diagonal(square: Floats) -> Floats:
    below = np.empty(len(square) * (len(square) - 1) // 2)
    _copy_below(square, below)
    return below


@kernel
def _copy_below(square: Floats, below: Floats) -> None:
    for i in range(len(square)):
        line, start = square[i], unsigned(i * (i - 1) // 2)
        for j in range(unsigned(i)):
            below[start + j] = line[j]


def _sampled_median(points: Points) -> float | None:
    """From the pairs within random groups of rows; None if that may be out by more than 1%."""
    squares = np.concatenate(list(_within_groups(points)))
    if np.mean(squares == 0) > 0.51:
        squares = squares[squares > 0]
    if len(squares) < _SAMPLED_PAIRS // 100:
        return None
    squares.sort()
    middle, margin = len(squares) // 2, int(2 * np.sqrt(len(squares)))  # four standard errors
    low, median, high = np.sqrt(squares[[middle - margin, middle, middle + margin]])
    return float(median) if max(median - low, high - median) < _TOLERANCE * median else None


def _within_groups(points: Points) -> Iterator[Floats]:
    """With every row in one group, no row counts for more than another."""
    rows = np.random.default_rng(0).permutation(points.order())
    size = max(32, 2 * _SAMPLED_PAIRS // points.n)
    # A tile holds as many groups as suit the device. The pairs are the same either way.
    step = size * max(1, tile_rows([points]) // 4 // size)
    group = np.arange(step) // size
    wanted = beside(points.values, np.tril(group[:, None] == group, k=-1))
    for start in range(0, points.n, step):
        own = rows[start : start + step]
        yield to_host(points.squared_distances(own, own)[wanted[: len(own), : len(own)]])


def _binned_median(points: Points, workers: Workers) -> float:
    """From a fine histogram of all distances."""
    counts = np.zeros(2 ** (63 - _DROPPED_BITS), dtype=np.int64)
    for tile_counts in map_tiles(
        "Finding the median", partial(_bin_tile, points), [points], workers
    ):
        counts[: len(tile_counts)] += tile_counts
    if counts[0] == counts.sum():
        return 0.0
    bins = np.searchsorted(np.cumsum(counts), _middle_ranks(counts.sum(), counts[0]), side="right")
    return float(np.sqrt((bins << _DROPPED_BITS).view(np.float64)).mean())


def _bin_tile(points: Points, rows: slice, columns: slice) -> np.ndarray:
    tile = to_host(points.squared_distances(rows, columns))
    squares = _below_diagonal(tile) if rows is columns else tile.ravel()
    return np.bincount(squares.view(np.int64) >> _DROPPED_BITS)
