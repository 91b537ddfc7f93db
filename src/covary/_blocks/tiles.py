"""ΣAB from tiles of the kernels, which are made, reduced and dropped in linear memory."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from covary._blocks.bands import map_tiles, row_bands, tile_rows
from covary._blocks.gram import Gram, Pair, Pairs, distinct_grams
from covary._blocks.landmarks import evenly_spaced
from covary._blocks.sampling import Margins
from covary._stats.arrays import Array, beside, namespace, set_diagonal, to_host
from covary._stats.grouped_sums import LOST_IN_ENTRIES, u_inner, u_offsets
from covary._threads import thread_map
from covary._types import Floats
from covary._workers import Workers

_LANDMARKS = 96
# A sum of squares this small beside the sum that it was taken from is rounding error.
_LOST_IN_SUM = 1e-12


class _TileSums(NamedTuple):
    rows: slice
    columns: slice
    by_row: Floats  # the sums of entries for each matrix, and then those of their squares
    by_column: Floats
    inner: Floats


def tiled_inner(pairs: Pairs, workers: Workers) -> tuple[dict[Pair, float], dict[Gram, Margins]]:
    if not pairs:
        return {}, {}
    grams, places = distinct_grams(pairs)
    n, points = grams[0].points.n, [gram.points for gram in grams]
    offsets = list(thread_map(_rough_offsets, grams, workers.threads))
    sums, raw = np.zeros((2, len(grams), n)), np.zeros(len(places))
    work = partial(_reduce_tile, grams, offsets, places)
    for part in map_tiles("Comparing rows", work, points, workers):
        sums[:, :, part.rows] += part.by_row
        raw += part.inner
        if part.rows != part.columns:
            sums[:, :, part.columns] += part.by_column
            raw += part.inner
    x, y = sums[0][np.transpose(places)]
    inner = u_inner(raw, np.vecdot(x, y), x.sum(axis=1) * y.sum(axis=1), n)
    margins = map(_margins, offsets, *sums)
    return dict(zip(pairs, inner, strict=True)), dict(zip(grams, margins, strict=True))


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
    tiles = [_centred_tile(*own, rows, columns) for own in zip(grams, offsets, strict=True)]
    xp, place = namespace(tiles[0]), {"dtype": tiles[0].dtype, "device": tiles[0].device}
    flat = [xp.reshape(tile, (-1,)) for tile in tiles]
    inner = to_host(xp.stack([flat[i] @ flat[j] for i, j in places]))
    # A product with ones is the quickest sum along an axis.
    down, across = (xp.ones(size, **place) for size in tiles[0].shape)
    by_row, by_column = [], []
    for tile in tiles:
        by_row.append(tile @ across)
        by_column.append(down @ tile)
        tile *= tile
        by_row.append(tile @ across)
        by_column.append(down @ tile)
    sums = (to_host(xp.concat(own)).reshape(len(tiles), 2, -1) for own in (by_row, by_column))
    return _TileSums(rows, columns, next(sums).swapaxes(0, 1), next(sums).swapaxes(0, 1), inner)


def _centred_tile(gram: Gram, offsets: Floats, rows: slice, columns: slice) -> Array:
    tile = gram.tile(rows, columns)
    tile -= beside(tile, offsets[rows, None])
    tile -= beside(tile, offsets[columns])
    if rows is columns:
        set_diagonal(tile, 0.0)
    return tile


def _margins(rough_offsets: Floats, row_sums: Floats, weight: Floats) -> Margins:
    n = len(weight)
    s2 = float(u_inner(weight.sum(), row_sums @ row_sums, row_sums.sum() ** 2, n))
    lost = _LOST_IN_SUM * weight.sum() + LOST_IN_ENTRIES * 2 * n * rough_offsets @ rough_offsets
    return Margins(rough_offsets + u_offsets(row_sums, row_sums.sum(), n), weight, s2 * (s2 > lost))
