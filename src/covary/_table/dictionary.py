"""A numeric column as its few distinct values, found by hashing, which is quicker than sorting."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from covary._compiled import kernel, unsigned
from covary._types import Counts, Floats

MOST_ENTRIES = 2**16 - 1
ROWS_WORTH_HASHING = 20_000


@dataclass(frozen=True)
class Dictionary:
    """`values[index]` is the column. The values are in no order, and equal ones may repeat."""

    values: Floats
    counts: Counts
    index: NDArray[np.uint16]


def find_dictionary(values: NDArray[Any], most: int = MOST_ENTRIES) -> Dictionary | None:
    """None, at little cost, if there are more than `most` distinct values."""
    values = np.ascontiguousarray(values, values.dtype if values.itemsize == 8 else np.float64)
    slots = np.zeros(4 << most.bit_length(), np.uint16)
    entries, counts = np.empty(most + 1, np.uint64), np.zeros(most + 1, np.int64)
    index = np.empty(len(values), np.uint16)
    size = _enter(read_only(values.view(np.uint64)), slots, entries, counts, index)
    if size > most:
        return None
    return Dictionary(entries[:size].view(values.dtype).astype(np.float64), counts[:size], index)


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """So that one compiled version of a kernel serves views and copies alike."""
    view = array.view()
    view.flags.writeable = False
    return view


@kernel
def _enter(
    keys: NDArray[np.uint64],
    slots: NDArray[np.uint16],
    entries: NDArray[np.uint64],
    counts: Counts,
    index: NDArray[np.uint16],
) -> int:
    """A slot holds an entry's number plus one. Returns the number of entries."""
    u, size = unsigned, 0
    mask = u(len(slots) - 1)
    for row in range(len(keys)):
        key = keys[row]
        slot = ((key ^ (key >> u(32))) * u(0x9E3779B97F4A7C15) >> u(44)) & mask
        while slots[slot] and entries[u(slots[slot]) - u(1)] != key:
            slot = (slot + u(1)) & mask
        if not slots[slot]:
            entries[size] = key
            size += 1
            if size == len(entries):
                break
            slots[slot] = size
        entry = u(slots[slot]) - u(1)
        index[row] = entry
        counts[entry] += 1
    return size
