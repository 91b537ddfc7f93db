"""The engine: inner products of U-centred kernel matrices, and the sums that their nulls need.

Tiles are made, reduced and dropped, so memory is linear in the rows.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from covary._blocks.gram import Gram
from covary._blocks.points import ALL
from covary._blocks.sampling import sampled_sums
from covary._stats.grouped_sums import rescaled, u_inner, u_offsets
from covary._stats.kernels import Array, namespace
from covary._stats.moments import SUMS, Floats, matrix_sums, u_centre
from covary._threads import thread_map

Result = TypeVar("Result")

TILE_ROWS = 256
# Up to here a matrix is one tile, and the O(n³) sums of its null are exact.
WHOLE_ROWS = 700
_LANDMARKS = 96
# A sum of squares this small beside what it was taken from is rounding error.
_LOST_IN_SUM, LOST_IN_ENTRIES = 1e-12, 1e-28


class Comparison(NamedTuple):
    """For each pair of matrices A and B: ΣAB, and the `SUMS` of each."""

    inner: Floats
    sums_x: Floats
    sums_y: Floats

    def varies(self) -> NDArray[np.bool_]:
        """U-centring leaves nothing of a constant side, nor of one that only one row varies."""
        return (self.sums_x[:, 0] > 0) & (self.sums_y[:, 0] > 0)

    def correlation(self) -> Floats:
        """hCorr², and 0 where a side does not vary."""
        scale = np.sqrt(self.sums_x[:, 0]) * np.sqrt(self.sums_y[:, 0])
        return np.clip(self.inner / np.where(scale > 0, scale, np.inf), -1.0, 1.0)


def compare(
    pairs: Sequence[tuple[Gram, Gram]], threads: int, tile_rows: int = TILE_ROWS
) -> Comparison:
    """A matrix that is in several pairs is made once."""
    grams = list(dict.fromkeys(gram for pair in pairs for gram in pair))
    places = [(grams.index(x), grams.index(y)) for x, y in pairs]
    if grams[0].points.n <= WHOLE_ROWS:
        centred, sums = zip(*thread_map(whole_matrix, grams, threads), strict=True)
        inner = np.array([np.einsum("ij,ij", centred[i], centred[j]) for i, j in places])
        all_sums = np.array(sums)
    else:
        inner, all_sums = _compare_in_tiles(grams, places, threads, tile_rows)
    sums_x, sums_y = all_sums[np.transpose(places)]
    found = Comparison(inner, sums_x, sums_y)
    inner[~found.varies()] = 0
    return found


def map_tiles(
    work: Callable[[slice, slice], Result], n: int, threads: int, tile_rows: int = TILE_ROWS
) -> Iterator[Result]:
    """Work on each tile on or above the diagonal. On it, both slices are the same object."""
    bands = row_bands(n, tile_rows)
    tiles = ((rows, columns) for i, rows in enumerate(bands) for columns in bands[i:])
    return thread_map(lambda tile: work(*tile), tiles, threads)


def row_bands(n: int, most_rows: int) -> list[slice]:
    size = -(-n // -(-n // most_rows))
    return [slice(start, min(start + size, n)) for start in range(0, n, size)]


def whole_matrix(gram: Gram) -> tuple[Floats, Floats]:
    """The U-centred matrix and its `SUMS`."""
    kernel = gram.tile(ALL, ALL)
    np.fill_diagonal(kernel, 0)
    centred = u_centre(kernel)
    sums = matrix_sums(centred)
    return centred, sums * (sums[0] > LOST_IN_ENTRIES * np.vdot(kernel, kernel))


class _TileSums(NamedTuple):
    rows: slice
    columns: slice
    by_row: Array  # for each matrix, the sums of its entries and of their squares
    by_column: Array
    inner: Array


def _compare_in_tiles(
    grams: list[Gram], places: list[tuple[int, int]], threads: int, tile_rows: int
) -> tuple[Floats, Floats]:
    n = grams[0].points.n
    offsets = list(thread_map(_rough_offsets, grams, threads))
    margins, raw = np.zeros((len(grams), 2, n)), np.zeros(len(places))
    for part in map_tiles(partial(_reduce_tile, grams, offsets, places), n, threads, tile_rows):
        margins[:, :, part.rows] += part.by_row
        raw += part.inner
        if part.rows is not part.columns:
            margins[:, :, part.columns] += part.by_column
            raw += part.inner
    x, y = margins[:, 0][np.transpose(places)]
    inner = u_inner(raw, np.vecdot(x, y), x.sum(axis=1) * y.sum(axis=1), n)
    sides = zip(grams, offsets, margins, strict=True)
    return inner, np.array(list(thread_map(lambda side: _null_sums(*side), sides, threads)))


def _rough_offsets(gram: Gram) -> Floats:
    """Nearly what U-centring subtracts. Taking it out first leaves the sums little to cancel."""
    n = gram.points.n
    landmarks = gram.points.order()[(2 * np.arange(_LANDMARKS) + 1) * n // (2 * _LANDMARKS)]
    means = np.concatenate([gram.tile(rows, landmarks).mean(axis=1) for rows in row_bands(n, 1024)])
    # A landmark's mean must leave out the landmark itself, as U-centring does.
    among = gram.tile(landmarks, landmarks)
    np.fill_diagonal(among, 0)
    means[landmarks] = among.sum(axis=1) / (_LANDMARKS - 1)
    offsets: Floats = means - means[landmarks].mean() / 2
    return offsets


def _reduce_tile(
    grams: Iterable[Gram],
    offsets: Iterable[Array],
    places: Iterable[tuple[int, int]],
    rows: slice,
    columns: slice,
) -> _TileSums:
    flat, by_row, by_column = [], [], []
    for gram, offset in zip(grams, offsets, strict=True):
        tile = gram.tile(rows, columns)
        xp = namespace(tile)
        tile -= offset[rows][:, None]
        tile -= offset[columns]
        if rows is columns:
            tile[xp.eye(tile.shape[0], dtype=xp.bool, device=tile.device)] = 0.0
        # A product with ones is the quickest sum along an axis.
        down, across = (xp.ones(size, dtype=tile.dtype, device=tile.device) for size in tile.shape)
        square = tile * tile
        by_row.append(xp.stack([tile @ across, square @ across]))
        by_column.append(xp.stack([down @ tile, down @ square]))
        flat.append(xp.reshape(tile, (-1,)))
    inner = xp.stack([flat[i] @ flat[j] for i, j in places])
    return _TileSums(rows, columns, xp.stack(by_row), xp.stack(by_column), inner)


def _null_sums(gram: Gram, rough_offsets: Floats, margins: Floats) -> Floats:
    """The exact ΣA², and the other `SUMS` from a sample of the rows."""
    n, (row_sums, weight) = gram.points.n, margins
    s2 = float(u_inner(weight.sum(), row_sums @ row_sums, row_sums.sum() ** 2, n))
    if s2 <= _LOST_IN_SUM * weight.sum() + LOST_IN_ENTRIES * 2 * n * rough_offsets @ rough_offsets:
        return np.zeros(len(SUMS))
    offsets = rough_offsets + u_offsets(row_sums, row_sums.sum(), n)
    return rescaled(sampled_sums(gram, offsets, weight), s2)
