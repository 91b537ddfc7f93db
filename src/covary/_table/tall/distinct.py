"""An estimate of the number of distinct values that merges over chunks, in any order.

Each hash picks a register, which keeps the least of them. The more values, the lower the registers.
"""

import numpy as np
from numpy.typing import NDArray

from covary._compiled import kernel, unsigned
from covary._table.dictionary import read_only

Registers = NDArray[np.uint32]

_EMPTY = 2**32 - 1


def registers_for(columns: int) -> int:
    """The estimate's relative error is one over the root of this: mostly 0.8%."""
    return 1 << int(np.clip(23 - columns.bit_length(), 10, 14))


def sketch(keys: NDArray[np.uint64], size: int) -> Registers:
    registers = np.full(size, _EMPTY, np.uint32)
    _lower(read_only(np.ascontiguousarray(keys)), registers)
    return registers


def estimate(registers: Registers, present: int) -> int:
    """An estimate that cannot be told from the number of values is taken to be that."""
    filled = np.count_nonzero(registers < _EMPTY)
    distinct = len(registers) * filled / (registers / _EMPTY).sum()
    return present if distinct * (1 + 3.5 / np.sqrt(len(registers))) > present else round(distinct)


@kernel
def _lower(keys: NDArray[np.uint64], registers: Registers) -> None:
    u = unsigned
    hashes = np.empty(512, np.uint64)
    for first in range(0, len(keys), 512):
        start, size = u(first), u(min(512, len(keys) - first))
        for i in range(size):
            mixed = (keys[start + i] ^ (keys[start + i] >> u(32))) * u(0xD6E8FEB86659FD93)
            mixed = (mixed ^ (mixed >> u(32))) * u(0xD6E8FEB86659FD93)
            hashes[i] = mixed ^ (mixed >> u(32))
        for i in range(size):
            register = (hashes[i] >> u(40)) & u(len(registers) - 1)
            registers[register] = min(registers[register], np.uint32(hashes[i]))
