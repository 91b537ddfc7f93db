"""The class of each value of an ordered column. A binary search would mispredict at every step."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from covary._compiled import kernel
from covary._table.dictionary import read_only
from covary._types import Floats


def find_classes(values: NDArray[Any], lows: Floats) -> NDArray[np.uint16]:
    """The first class has no lower end, and NaN has the number after the last."""
    values = read_only(np.ascontiguousarray(values, dtype=np.float64))
    found = np.empty(len(values), np.uint16)
    _find_classes(values, lows, found)
    return found


@kernel
def _find_classes(values: Floats, lows: Floats, found: NDArray[np.uint16]) -> None:
    """Count the classes that start at or below each value. Unlike a search, this vectorises."""
    block = np.uint64(512)
    passed = np.empty(block, np.int64)
    for first in range(0, len(values), 512):
        start, size = np.uint64(first), np.uint64(min(512, len(values) - first))
        for i in range(size):
            passed[i] = len(lows) if np.isnan(values[start + i]) else 0
        for k in range(1, len(lows), 4):
            last = len(lows) - 1
            a = lows[k]
            b = lows[k + 1] if k + 1 <= last else np.nan
            c = lows[k + 2] if k + 2 <= last else np.nan
            d = lows[k + 3] if k + 3 <= last else np.nan
            for i in range(size):
                value = values[start + i]
                passed[i] += (value >= a) + (value >= b) + (value >= c) + (value >= d)
        for i in range(size):
            found[start + i] = passed[i]
