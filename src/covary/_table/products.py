"""The sums behind Pearson's r, each pair over its own complete rows. They add over chunks."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from covary._stats.moments import Floats
from covary._table.tally import Counts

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
    block -= scales[:, :1]
    block *= scales[:, 1:]
    return block


def pair_sums(block: Floats, x: Counts, y: Counts) -> Floats:
    """n, Σx, Σy, Σx², Σy² and Σxy. `block` is overwritten. Its x columns had best come first."""
    lead, totals = int(x.max()) + 1, block @ np.ones(block.shape[1])
    gappy = np.flatnonzero(np.isnan(totals))
    gaps = np.isnan(block[gappy])
    for column, its in zip(gappy, gaps, strict=True):
        block[column, its] = 0
    # A matrix times its own transpose takes half the work.
    products = ((block if 2 * lead > len(block) else block[:lead]) @ block.T)[x, y]
    if not len(gappy):
        n, squares = np.full(len(x), block.shape[1]), np.vecdot(block, block)
        return np.stack([n, totals[x], totals[y], squares[x], squares[y], products])
    # Columns without gaps share the first row of `present`.
    present, own = np.ones((len(gappy) + 1, block.shape[1])), np.zeros(len(block), np.intp)
    present[1:], own[gappy] = ~gaps, np.arange(1, len(present))
    leading, sums = present[: own[:lead].max() + 1], []
    for powers in (block, block * block):
        sums += [(powers[:lead] @ present.T)[x, own[y]], (leading @ powers.T)[own[x], y]]
    return np.stack([(leading @ present.T)[own[x], own[y]], *sums, products])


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
