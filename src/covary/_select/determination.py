"""How far one column determines another. Unlike `strength`, this has a direction."""

from collections.abc import Iterator

import numpy as np

from covary._pairs.counted import Counted, corner_bands, tile_side
from covary._pairs.projection import Y_FROM_X
from covary._pairs.strength import chance_share
from covary._pairs.tile import Findings, PairTest, Tile
from covary._table.encode import CodedTable
from covary._types import Counts, Floats

_ANY_CORNER = corner_bands(("1", "1"))


def counted_pairs(table: CodedTable, x: Counts, y: Counts) -> Iterator[Counted]:
    """The pairs (x[i], y[i]) on their complete rows, a tile at a time."""
    tiles = _tiles(x, y, tile_side(table))
    return (Counted.of(table, tile, _ANY_CORNER, False) for tile in tiles)


def determination(counted: Counted) -> Floats:
    """The root of the share of y that x explains, corrected for chance as `strength` is.

    What is explained is an ordered y's rank, or a categorical y's class (Goodman and Kruskal's τ).
    """
    sides, features, projection = counted.sides, counted.features, counted.projection
    x, y, n = sides.x, sides.y, np.maximum(counted.n, 2.0)
    guessed = np.add.reduceat(sides.margins**2, sides.starts[:-1])[y] / n
    tau = (projection.extras[:, Y_FROM_X] - guessed) / np.maximum(n - guessed, 1e-9)
    low, high = np.moveaxis(features.spans[x], -1, 0)
    of_rank = np.take_along_axis(projection.energy[:, :, 1], high, axis=1) * (low == 0)
    of_class = tau[:, None] * (np.arange(high.shape[1]) == 0)
    shares = np.where(sides.ordered[y, None], of_rank, of_class)
    chance = np.minimum(chance_share(features.dims[x], n[:, None]), 1)
    beyond = (shares - chance) / np.maximum(1 - chance, 1e-6)
    roots: Floats = np.sqrt(beyond.max(axis=1).clip(0, 1).round(12)) * counted.testable
    return roots


def scan_pairs(test: PairTest, x: Counts, y: int) -> Findings:
    """The `strength` and `pvalue` of each x against y, and the p-value for independent rows."""
    found = list(map(test, _tiles(x, np.full(len(x), y), test.tile_side)))
    return {
        key: np.concatenate([np.zeros(0), *(part.get(key, part["pvalue"]) for part in found)])
        for key in ("strength", "pvalue", "plain_pvalue")
    }


def _tiles(x: Counts, y: Counts, side: int) -> Iterator[Tile]:
    x, y, step = x.astype(np.int64), y.astype(np.int64), side**2
    return (Tile(x[at : at + step], y[at : at + step]) for at in range(0, len(x), step))
