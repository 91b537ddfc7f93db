"""The third step of a scan: the count table of each pair. Counts add over chunks of rows."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from covary._compiled import kernel, unsigned
from covary._types import Counts, Mask

Codes = NDArray[np.uint8] | NDArray[np.uint16]
Classes = NDArray[np.uint16]

_BLOCK = 512


@dataclass(frozen=True)
class Tables:
    """The cells that are not empty. Pair i has those from starts[i] up to starts[i + 1]."""

    starts: Counts
    x_class: Classes
    y_class: Classes
    counts: Counts

    @classmethod
    def total(cls, parts: Iterable["Tables"], heights: Counts, widths: Counts) -> "Tables":
        """The sum over chunks, for tables of these sizes."""
        firsts = np.append(0, np.cumsum(heights * widths))
        cells = np.zeros(firsts[-1], np.int64)
        for part in parts:
            filled = np.diff(part.starts)
            lines = firsts[:-1].repeat(filled) + part.x_class * widths.repeat(filled)
            cells[lines + part.y_class] += part.counts
        used = np.flatnonzero(cells)
        starts = used.searchsorted(firsts)
        filled = np.diff(starts)
        x_class, y_class = np.divmod(used - firsts[:-1].repeat(filled), widths.repeat(filled))
        return cls(starts, x_class.astype(np.uint16), y_class.astype(np.uint16), cells[used])

    def take(self, pairs: Counts, turned: Mask) -> "Tables":
        """Those of some pairs, with x and y exchanged where `turned`."""
        filled = np.diff(self.starts)[pairs]
        starts = np.append(0, filled.cumsum())
        cells = np.arange(starts[-1]) + (self.starts[pairs] - starts[:-1]).repeat(filled)
        x, y, turn = self.x_class[cells], self.y_class[cells], turned.repeat(filled)
        return Tables(starts, np.where(turn, y, x), np.where(turn, x, y), self.counts[cells])

    def dense(self, pair: int, shape: tuple[int, int]) -> Counts:
        cells = slice(self.starts[pair], self.starts[pair + 1])
        table = np.zeros(shape, np.int64)
        table[self.x_class[cells], self.y_class[cells]] = self.counts[cells]
        return table

    @property
    def arrays(self) -> tuple[Counts, Classes, Classes, Counts]:
        return self.starts, self.x_class, self.y_class, self.counts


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
