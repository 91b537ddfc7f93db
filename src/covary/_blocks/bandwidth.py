"""The median distance between rows; where that is 0, the median of the distances that are not."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from covary._blocks.bands import map_tiles, tile_rows
from covary._blocks.points import Points
from covary._stats.arrays import beside, to_host
from covary._types import Floats
from covary._workers import Workers

EXACT_ROWS = 2000
_SAMPLED_PAIRS = 400_000
_TOLERANCE = 0.01
# The leading bits of a float are a histogram bin: its exponent, and 128 steps between two of those.
_DROPPED_BITS = 45


def median_distance(points: Points, workers: Workers) -> float:
    """Exact up to `EXACT_ROWS` rows and for one column, otherwise within 1%; 0 for equal rows."""
    if points.width == 1 and points.n > 200:
        from covary._blocks.sorted_column import median_gap  # Numba is slow to load.

        return median_gap(np.sort(to_host(points.values[:, 0])))
    if points.n <= EXACT_ROWS:
        return _median_root(_below_diagonal(points.hold_distances()))
    return _sampled_median(points) or _binned_median(points, workers)


def middle_ranks(pairs: int, zeros: int) -> tuple[int, int]:
    """Where the median's two values stand among the sorted distances, counting from 0."""
    skipped = zeros if zeros > pairs // 2 else 0
    return (pairs + skipped - 1) // 2, (pairs + skipped) // 2


def _below_diagonal(square: Floats) -> Floats:
    if (n := len(square)) > 400:
        # One slice for each row would hold the interpreter's lock for too long.
        corner = square[n // 2 :, : n // 2]
        halves = (square[: n // 2, : n // 2], square[n // 2 :, n // 2 :])
        return np.concatenate([corner, *map(_below_diagonal, halves)], axis=None)
    below: Floats = square[np.tri(len(square), k=-1, dtype=bool)]
    return below


def _median_root(squares: Floats) -> float:
    if (zeros := int(np.count_nonzero(squares == 0))) == len(squares):
        return 0.0
    low, high = middle_ranks(len(squares), zeros)
    squares.partition(high)
    return float(np.sqrt(squares[: low + 1].max()) + np.sqrt(squares[high])) / 2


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
    bins = np.searchsorted(np.cumsum(counts), middle_ranks(counts.sum(), counts[0]), side="right")
    return float(np.sqrt((bins << _DROPPED_BITS).view(np.float64)).mean())


def _bin_tile(points: Points, rows: slice, columns: slice) -> np.ndarray:
    tile = to_host(points.squared_distances(rows, columns))
    squares = _below_diagonal(tile) if rows is columns else tile.ravel()
    return np.bincount(squares.view(np.int64) >> _DROPPED_BITS)
