"""The sums behind Pearson's r, each pair over its own complete rows. They add over chunks."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from covary._types import Counts, Floats

_SLAB = 1 << 18  # values standardised at once
_FEWEST_SLAB_ROWS = 4096
_MOST_SLAB_VALUES = 1 << 22


def centre_and_scale(low: float, middle: float, high: float) -> tuple[float, float]:
    """Near the median, so that an offset cancels exactly; and no square overflows."""
    width = float(high) / 2 - float(low) / 2
    return middle, 2.0 ** -max(int(np.frexp(width)[1]), -1000)


def slabs(columns: int, rows: int) -> Iterator[slice]:
    step = max(_SLAB // columns, min(_FEWEST_SLAB_ROWS, _MOST_SLAB_VALUES // columns + 1))
    return (slice(start, start + step) for start in range(0, rows, step))


def standardised(columns: Sequence[NDArray[Any]], rows: slice, scales: Floats) -> Floats:
    block = np.array([values[rows] for values in columns], dtype=np.float64)
    block *= scales[:, 1:]  # first, since the difference of two huge values may overflow
    block -= scales[:, :1] * scales[:, 1:]
    return block


def pair_sums(block: Floats, x: Counts, y: Counts) -> Floats:
    """n, Σx, Σy, Σx², Σy² and Σxy. `block` is overwritten. Its x columns had best come first."""
    totals = block @ np.ones(block.shape[1])
    if not len(gappy := np.flatnonzero(np.isnan(totals))):
        return _plain_sums(block, block.shape[1], totals, x, y)
    rows = np.flatnonzero(np.isnan(block[gappy]).any(axis=0))
    if 2 * len(rows) > block.shape[1]:
        return _gappy_sums(block, gappy, x, y)
    incomplete, block[:, rows] = block.take(rows, axis=1), 0
    complete = _plain_sums(block, block.shape[1] - len(rows), block @ np.ones(block.shape[1]), x, y)
    return complete + _gappy_sums(incomplete, gappy, x, y)


def _plain_sums(block: Floats, rows: int, totals: Floats, x: Counts, y: Counts) -> Floats:
    n, squares = np.full(len(x), rows), np.vecdot(block, block)
    return np.stack([n, totals[x], totals[y], squares[x], squares[y], _products(block, x, y)])


def _gappy_sums(block: Floats, gappy: Counts, x: Counts, y: Counts) -> Floats:
    lead, gaps = int(x.max()) + 1, np.isnan(block)
    block[gaps] = 0
    # Columns without gaps share the first row of `present`.
    present, own = np.ones((len(gappy) + 1, block.shape[1])), np.zeros(len(block), np.intp)
    present[1:], own[gappy] = ~gaps[gappy], np.arange(1, len(present))
    leading, sums = present[: own[:lead].max() + 1], []
    for powers in (block, block * block):
        sums += [(powers[:lead] @ present.T)[x, own[y]], (leading @ powers.T)[own[x], y]]
    return np.stack([(leading @ present.T)[own[x], own[y]], *sums, _products(block, x, y)])


def _products(block: Floats, x: Counts, y: Counts) -> Floats:
    lead = int(x.max()) + 1
    # A matrix times its own transpose takes half the work.
    products: Floats = (block if 2 * lead > len(block) else block[:lead]) @ block.T
    return products[x, y]


def chunk_sums(columns: Sequence[NDArray[Any]], scales: Floats, x: Counts, y: Counts) -> Floats:
    total = np.zeros((6, len(x)))
    for rows in slabs(len(columns), len(columns[0])):
        total += pair_sums(standardised(columns, rows, scales), x, y)
    return total


def pearson(n: Floats, x: Floats, y: Floats, xx: Floats, yy: Floats, xy: Floats) -> Floats:
    spread_x, spread_y = n * xx - x * x, n * yy - y * y
    varies = (spread_x > 1e-13 * n * xx) & (spread_y > 1e-13 * n * yy)
    scale = np.sqrt(np.where(varies, spread_x, np.nan)) * np.sqrt(np.abs(spread_y))
    r: Floats = np.clip((n * xy - x * y) / scale, -1, 1)
    return r
