"""The third step of a scan: the count table of each pair. Counts add over chunks of rows."""

from dataclasses import dataclass
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from covary._compiled import kernel, unsigned
from covary._table.encode import CodedTable, Codes
from covary._table.tally import Counts

Classes = NDArray[np.uint16]

_BLOCK = 512


@dataclass(frozen=True)
class Tables:
    """The cells that are not empty. Pair i has those from starts[i] up to starts[i + 1]."""

    starts: Counts
    x_class: Classes
    y_class: Classes
    counts: Counts

    def __add__(self, other: "Tables") -> "Tables":
        keys, cell = np.unique(np.append(self._keys(), other._keys()), return_inverse=True)
        counts = np.zeros(len(keys), np.int64)
        np.add.at(counts, cell, np.append(self.counts, other.counts))
        starts = keys.searchsorted(np.arange(len(self.starts)) << 32)
        return Tables(starts, (keys >> 16).astype(np.uint16), keys.astype(np.uint16), counts)

    def _keys(self) -> Counts:
        pair = np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))
        return pair << 32 | self.x_class.astype(np.int64) << 16 | self.y_class

    def dense(self, pair: int, shape: tuple[int, int]) -> Counts:
        cells = slice(self.starts[pair], self.starts[pair + 1])
        table = np.zeros(shape, np.int64)
        table[self.x_class[cells], self.y_class[cells]] = self.counts[cells]
        return table

    @property
    def arrays(self) -> tuple[Counts, Classes, Classes, Counts]:
        return self.starts, self.x_class, self.y_class, self.counts


def count(table: CodedTable, x: Counts, y: Counts) -> Tables:
    """The tables of the pairs (x[i], y[i]). Runs of pairs that share a column count fastest."""
    if x[0] != x[-1] and (y == y[0]).all():
        swapped = count(table, y, x)
        return Tables(swapped.starts, swapped.y_class, swapped.x_class, swapped.counts)
    return reduce(Tables.__add__, (count_chunk(codes, table.sizes, x, y) for codes in table.chunks))


def count_chunk(codes: Codes, sizes: Counts, x: Counts, y: Counts) -> Tables:
    room = int(np.minimum(sizes[x] * sizes[y], codes.shape[1]).sum()) + 1
    # After one large block, the allocator keeps a tile's memory for the next instead of paging.
    block, starts = np.empty(2 * room, np.int64), np.zeros(len(x) + 1, np.int64)
    counts, (x_class, y_class) = block[:room], block[room:].view(np.uint16).reshape(4, room)[:2]
    scratch = np.zeros(4 * int(sizes[x].max() * sizes[y].max()), np.uint32)
    cells = np.empty((4, _BLOCK + 16), np.uint32)
    _count(codes, sizes, x, y, scratch, cells, starts, x_class, y_class, counts)
    return Tables(starts, x_class[: starts[-1]], y_class[: starts[-1]], counts[: starts[-1]])


@kernel
def _count(
    codes: Codes,
    sizes: Counts,
    x: Counts,
    y: Counts,
    scratch: NDArray[np.uint32],
    cells: NDArray[np.uint32],
    starts: Counts,
    x_class: Classes,
    y_class: Classes,
    counts: Counts,
) -> None:
    u, one = unsigned, np.uint32(1)
    first, filled, rows = 0, u(0), u(codes.shape[1])
    while first < len(x):
        # Four tables fill in one pass over x. A shorter run counts its last pair again, in vain.
        last, widest = first, sizes[y[first]]
        while last < min(first + 3, len(x) - 1) and x[last + 1] == x[first]:
            last += 1
            widest = max(widest, sizes[y[last]])
        width, area = u(widest), u(widest * sizes[x[first]])
        own = codes[x[first]]
        for start in range(0, codes.shape[1], _BLOCK):
            # Finding the cells first vectorises, and leaves the second loop only its increments.
            at, size = u(start), u(min(_BLOCK, codes.shape[1] - start))
            for slot in range(4):
                other, base = codes[y[min(first + slot, last)]], np.uint32(u(slot) * area)
                for i in range(size):
                    line = np.uint32(np.uint32(own[at + i]) * np.uint32(width))
                    cells[slot, i] = base + line + other[at + i]
            for i in range(size):
                scratch[cells[0, i]] += one
                scratch[cells[1, i]] += one
                scratch[cells[2, i]] += one
                scratch[cells[3, i]] += one
        # Collect and clear the cells, by way of the rows if those are fewer.
        for slot in range(4):
            pair, keep = min(first + slot, last), first + slot <= last
            other = codes[y[pair]]
            for i in range(rows if rows < area else u(0)):
                cell = u(slot) * area + u(own[i]) * width + u(other[i])
                found, scratch[cell] = scratch[cell], 0
                x_class[filled], y_class[filled], counts[filled] = own[i], other[i], found
                filled += u((found > 0) & keep)
            for c in range(u(0) if rows < area else u(sizes[x[first]])):
                for d in range(width):
                    cell = u(slot) * area + c * width + d
                    found, scratch[cell] = scratch[cell], 0
                    x_class[filled], y_class[filled], counts[filled] = c, d, found
                    filled += u((found > 0) & keep)
            starts[pair + 1] = filled
        first = last + 1
