"""The third step of a scan: the count table of each pair. Counts add over chunks of rows."""

from dataclasses import dataclass
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from covary._compiled import kernel, unsigned
from covary._table.encode import CodedTable, Codes
from covary._table.tally import Counts

Classes = NDArray[np.uint16]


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
    starts, counts = np.zeros(len(x) + 1, np.int64), np.empty(room, np.int64)
    x_class, y_class = np.empty(room, np.uint16), np.empty(room, np.uint16)
    scratch = np.zeros(4 * int(sizes[x].max() * sizes[y].max()), np.uint32)
    # The kernel reads bytes, so that one compiled version serves both widths of code.
    raw = codes.reshape(-1).view(np.uint8)
    wide = raw[: len(raw) // 2 * 2].view(np.uint16)
    _count(
        raw,
        wide,
        codes.itemsize == 2,
        codes.shape[1],
        sizes,
        x,
        y,
        scratch,
        starts,
        x_class,
        y_class,
        counts,
    )
    return Tables(starts, x_class[: starts[-1]], y_class[: starts[-1]], counts[: starts[-1]])


@kernel
def _count(
    narrow: NDArray[np.uint8],
    wide: Classes,
    is_wide: bool,
    rows: int,
    sizes: Counts,
    x: Counts,
    y: Counts,
    scratch: NDArray[np.uint32],
    starts: Counts,
    x_class: Classes,
    y_class: Classes,
    counts: Counts,
) -> None:
    u = unsigned
    first, filled = 0, u(0)
    while first < len(x):
        # Four tables fill in one pass over x. A shorter run counts its last pair again, in vain.
        last, widest = first, sizes[y[first]]
        while last < min(first + 3, len(x) - 1) and x[last + 1] == x[first]:
            last += 1
            widest = max(widest, sizes[y[last]])
        width, area = u(widest), u(widest * sizes[x[first]])
        own, y0, y1 = u(rows * x[first]), u(rows * y[first]), u(rows * y[min(first + 1, last)])
        y2, y3 = u(rows * y[min(first + 2, last)]), u(rows * y[last])
        for i in range(u(rows)):
            if is_wide:
                a, b0, b1 = wide[own + i], wide[y0 + i], wide[y1 + i]
                b2, b3 = wide[y2 + i], wide[y3 + i]
            else:
                a, b0, b1 = narrow[own + i], narrow[y0 + i], narrow[y1 + i]
                b2, b3 = narrow[y2 + i], narrow[y3 + i]
            line = u(a) * width
            scratch[line + u(b0)] += np.uint32(1)
            scratch[line + u(b1) + area] += np.uint32(1)
            scratch[line + u(b2) + area + area] += np.uint32(1)
            scratch[line + u(b3) + area + area + area] += np.uint32(1)
        # Collect and clear the cells, by way of the rows if those are fewer.
        by_rows = u(rows) < area
        for slot in range(4):
            pair = min(first + slot, last)
            other, base, keep = u(rows * y[pair]), u(slot) * area, first + slot <= last
            c, d = u(0), u(0)
            for i in range(u(rows) if by_rows else area):
                if by_rows:
                    c = u(wide[own + i] if is_wide else narrow[own + i])
                    d = u(wide[other + i] if is_wide else narrow[other + i])
                cell = base + c * width + d
                found = scratch[cell]
                scratch[cell] = 0
                x_class[filled], y_class[filled], counts[filled] = c, d, found
                filled += u((found > 0) & keep)
                d += u(1)
                if not by_rows and d == width:
                    c, d = c + u(1), u(0)
            starts[pair + 1] = filled
        first = last + 1
