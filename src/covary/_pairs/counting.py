"""The count tables of some pairs of a table's columns."""

import numpy as np

from covary._table.counts import Classes as Classes
from covary._table.counts import Tables as Tables
from covary._table.counts import count_chunk
from covary._table.encode import CodedTable
from covary._table.kept import KeptChunks
from covary._types import Counts


def count(table: CodedTable, x: Counts, y: Counts) -> Tables:
    """The tables of the pairs (x[i], y[i]). Runs of pairs that share a column count fastest."""
    chunks, sizes = table.chunks, table.sizes
    if isinstance(chunks, KeptChunks) and chunks.tables and (x != y).all():
        low, high = np.minimum(x, y), np.maximum(x, y)
        return chunks.tables.take(low * (2 * len(sizes) - low - 3) // 2 + high - 1, x > y)
    if x[0] != x[-1] and (y == y[0]).all():
        swapped = count(table, y, x)
        return Tables(swapped.starts, swapped.y_class, swapped.x_class, swapped.counts)
    if len(chunks) == 1:
        return count_chunk(chunks[0], sizes, x, y)
    return Tables.total((count_chunk(codes, sizes, x, y) for codes in chunks), sizes[x], sizes[y])
