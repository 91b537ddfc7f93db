"""The engine: inner products of U-centred kernel matrices, and the sums that their nulls need.

Tiles are made, reduced and dropped, so memory is linear in the rows.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from covary._blocks.bands import map_tiles, row_bands, tile_rows, workers_for
from covary._blocks.gram import Gram
from covary._blocks.landmarks import evenly_spaced
from covary._blocks.points import ALL, set_diagonal
from covary._blocks.sampling import sampled_sums
from covary._stats.arrays import Array, beside, namespace, to_host
from covary._stats.grouped_sums import rescaled, u_inner, u_offsets
from covary._stats.moments import SUMS, matrix_sums, u_centre
from covary._threads import thread_map
from covary._types import Floats, Mask
from covary._workers import Workers

Pairs = Sequence[tuple[Gram, Gram]]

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

    def varies(self) -> Mask:
        """U-centring leaves nothing of a constant side, nor of one that only one row varies."""
        return (self.sums_x[:, 0] > 0) & (self.sums_y[:, 0] > 0)

    def correlation(self) -> Floats:
        """hCorr², and 0 where a side does not vary."""
        scale = np.sqrt(self.sums_x[:, 0]) * np.sqrt(self.sums_y[:, 0])
        return np.clip(self.inner / np.where(scale > 0, scale, np.inf), -1.0, 1.0)


def compare(pairs: Pairs, workers: Workers) -> Comparison:
    grams, places = distinct_grams(pairs)
    workers = workers_for(grams[0].points, workers)
    if grams[0].points.n <= WHOLE_ROWS:
        centred, sums = zip(*thread_map(whole_matrix, grams, workers.threads), strict=True)
        inner = np.array([np.einsum("ij,ij", centred[i], centred[j]) for i, j in places])
        all_sums = np.array(sums)
    else:
        inner, all_sums = _compare_in_tiles(grams, places, workers)
    sums_x, sums_y = all_sums[np.transpose(places)]
    found = Comparison(inner, sums_x, sums_y)
    inner[~found.varies()] = 0
    return found


def distinct_grams(pairs: Pairs) -> tuple[list[Gram], list[tuple[int, int]]]:
    """Each matrix once, however many pairs it is in, and the pairs as positions."""
    grams = list(dict.fromkeys(gram for pair in pairs for gram in pair))
    return grams, [(grams.index(x), grams.index(y)) for x, y in pairs]


def whole_matrix(gram: Gram) -> tuple[Floats, Floats]:
    """The U-centred matrix and its `SUMS`."""
    kernel = gram.host_tile(ALL, ALL)
    np.fill_diagonal(kernel, 0)
    centred = u_centre(kernel)
    sums = matrix_sums(centred)
    return centred, sums * (sums[0] > LOST_IN_ENTRIES * np.vdot(kernel, kernel))


class _TileSums(NamedTuple):
    rows: slice
    columns: slice
    by_row: Floats  # for each matrix, the sums of its entries and of their squares
    by_column: Floats
    inner: Floats


def _compare_in_tiles(
    grams: list[Gram], places: list[tuple[int, int]], workers: Workers
) -> tuple[Floats, Floats]:
    n, points = grams[0].points.n, [gram.points for gram in grams]
    offsets = list(thread_map(_rough_offsets, grams, workers.threads))
    margins, raw = np.zeros((len(grams), 2, n)), np.zeros(len(places))
    work = partial(_reduce_tile, grams, offsets, places)
    for part in map_tiles("Comparing rows", work, points, workers):
        margins[:, :, part.rows] += part.by_row
        raw += part.inner
        if part.rows != part.columns:
            margins[:, :, part.columns] += part.by_column
            raw += part.inner
    x, y = margins[:, 0][np.transpose(places)]
    inner = u_inner(raw, np.vecdot(x, y), x.sum(axis=1) * y.sum(axis=1), n)
    sides = zip(grams, offsets, margins, strict=True)
    return inner, np.array(list(thread_map(lambda s: _null_sums(*s), sides, workers.threads)))


def _rough_offsets(gram: Gram) -> Floats:
    """Nearly what U-centring subtracts. Taking it out first leaves the sums little to cancel."""
    n, xp = gram.points.n, namespace(gram.points.values)
    landmarks = gram.points.order()[evenly_spaced(_LANDMARKS, n)]
    bands = row_bands(n, 4 * tile_rows([gram.points]))
    means = np.concatenate([to_host(xp.mean(gram.tile(landmarks, rows), axis=0)) for rows in bands])
    # A landmark's mean must leave out the landmark itself, as U-centring does.
    among = gram.host_tile(landmarks, landmarks)
    np.fill_diagonal(among, 0)
    means[landmarks] = among.sum(axis=1) / (_LANDMARKS - 1)
    offsets: Floats = means - means[landmarks].mean() / 2
    return offsets


def _reduce_tile(
    grams: Iterable[Gram],
    offsets: Iterable[Floats],
    places: Iterable[tuple[int, int]],
    rows: slice,
    columns: slice,
) -> _TileSums:
    flat: list[Array] = []
    by_row, by_column = [], []
    for gram, offset in zip(grams, offsets, strict=True):
        tile = gram.tile(rows, columns)
        xp = namespace(tile)
        tile -= beside(tile, offset[rows, None])
        tile -= beside(tile, offset[columns])
        if rows is columns:
            set_diagonal(tile, 0.0)
        # A product with ones is the quickest sum along an axis.
        down, across = (xp.ones(size, dtype=tile.dtype, device=tile.device) for size in tile.shape)
        square = tile * tile
        by_row += [tile @ across, square @ across]
        by_column += [down @ tile, down @ square]
        flat.append(xp.reshape(tile, (-1,)))
    inner = to_host(xp.stack([flat[i] @ flat[j] for i, j in places]))
    margins = (to_host(xp.concat(sums)).reshape(len(flat), 2, -1) for sums in (by_row, by_column))
    return _TileSums(rows, columns, next(margins), next(margins), inner)


def _null_sums(gram: Gram, rough_offsets: Floats, margins: Floats) -> Floats:
    """The exact ΣA², and the other `SUMS` from a sample of the rows."""
    n, (row_sums, weight) = gram.points.n, margins
    s2 = float(u_inner(weight.sum(), row_sums @ row_sums, row_sums.sum() ** 2, n))
    if s2 <= _LOST_IN_SUM * weight.sum() + LOST_IN_ENTRIES * 2 * n * rough_offsets @ rough_offsets:
        return np.zeros(len(SUMS))
    offsets = rough_offsets + u_offsets(row_sums, row_sums.sum(), n)
    return rescaled(sampled_sums(gram, offsets, weight), s2)
