"""A column's distinct values and how often each occurs. Tallies add over chunks of rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from covary._table.column import Column

Counts = NDArray[np.int64]


@dataclass(frozen=True)
class Tally:
    values: NDArray[Any]  # rising floats, or the texts of a categorical column
    counts: Counts
    missing: int

    @classmethod
    def of(cls, column: Column) -> "Tally":
        if not column.ordered:
            counts = np.bincount(column.values.astype(np.intp) + 1, minlength=1)
            used = np.flatnonzero(counts[1:])
            return cls(np.array(column.levels, dtype=object)[used], counts[1:][used], counts[0])
        rising = column.values.astype(np.float64)
        rising.sort()
        present = rising[: rising.searchsorted(np.nan)]
        is_new = np.ones(len(present) + 1, dtype=bool)
        np.not_equal(present[1:], present[:-1], out=is_new[1:-1])
        missing = len(rising) - len(present)
        if is_new.all():
            return cls(present, np.broadcast_to(np.int64(1), len(present)), missing)
        starts = is_new.nonzero()[0]
        return cls(present[starts[:-1]], starts[1:] - starts[:-1], missing)

    @classmethod
    def merge(cls, parts: Sequence["Tally"]) -> "Tally":
        if len(parts) == 1:
            return parts[0]
        values, index = np.unique(np.concatenate([p.values for p in parts]), return_inverse=True)
        counts = np.bincount(index, np.concatenate([p.counts for p in parts]), len(values))
        return cls(values, counts.astype(np.int64), sum(part.missing for part in parts))

    @property
    def present(self) -> int:
        return int(self.counts.sum())
