"""A column's distinct values and how often each occurs. Tallies add over chunks of rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from covary._table.column import MOST_LEVELS, Column, as_texts, take_levels
from covary._table.dictionary import ROWS_WORTH_HASHING, find_dictionary
from covary._table.products import centre_and_scale
from covary._types import Counts, Floats, Mask

_FEW_VALUES = 1023


@dataclass(frozen=True)
class Tally:
    """Of an ordered column."""

    values: Floats  # rising
    counts: Counts
    missing: int = 0

    @classmethod
    def of(cls, column: Column) -> "Tally":
        if len(column.values) >= ROWS_WORTH_HASHING and (
            few := find_dictionary(column.values, _FEW_VALUES)
        ):
            return cls.weighted(few.values, few.counts)
        return cls.sorting(column.values.astype(np.float64))

    @classmethod
    def sorting(cls, values: Floats) -> "Tally":
        """`values` is sorted in place."""
        values.sort()
        present, is_new = _runs(values)
        missing = len(values) - len(present)
        if is_new.all():
            return cls(present, np.broadcast_to(np.int64(1), len(present)), missing)
        starts = is_new.nonzero()[0]
        return cls(present[starts[:-1]], starts[1:] - starts[:-1], missing)

    @classmethod
    def weighted(cls, values: Floats, counts: Counts) -> "Tally":
        order = values.argsort()
        present, is_new = _runs(values[order])
        starts = is_new.nonzero()[0]
        below = np.append(0, counts[order].cumsum())
        return cls(present[starts[:-1]], np.diff(below[starts]), int(below[-1] - below[starts[-1]]))

    @classmethod
    def merge(cls, parts: Sequence["Tally"]) -> "Tally":
        values = np.concatenate([*(part.values for part in parts), [np.nan]])
        missing = sum(part.missing for part in parts)
        return cls.weighted(values, np.concatenate([*(part.counts for part in parts), [missing]]))

    @cached_property
    def present(self) -> int:
        return int(self.counts.sum())

    @property
    def distinct(self) -> int:
        return len(self.values)

    @property
    def whole(self) -> bool:
        return are_whole(self.values)

    def zscores(self) -> Floats:
        centre, scale = centre_and_scale(*self.values[[0, len(self.values) // 2, -1]])
        centred = self.values * scale - centre * scale
        for _ in range(2):  # The second time takes what the first rounded off.
            centred -= np.sum(centred * self.counts) / self.present
        zscores: Floats = centred / np.sqrt(np.sum(centred**2 * self.counts) / (self.present - 1))
        return zscores


@dataclass(frozen=True)
class LevelTally:
    """Of a categorical column: the levels that keep a class of their own, in their texts' order."""

    levels: list[str]
    counts: Counts
    missing: int
    present: int
    distinct: int

    @classmethod
    def of(cls, column: Column) -> "LevelTally":
        counts = level_counts(column)
        return cls.commonest(column.levels, counts, len(column.values) - int(counts.sum()))

    @classmethod
    def commonest(cls, levels: Sequence[str], counts: Counts, missing: int) -> "LevelTally":
        kept = used = np.flatnonzero(counts)
        if len(used) > MOST_LEVELS:
            least = np.partition(counts, -MOST_LEVELS)[-MOST_LEVELS]
            kept, tied = np.flatnonzero(counts > least), np.flatnonzero(counts == least)
            # Of levels as common, those first in the alphabet, so that row order cannot matter.
            ties = as_texts(levels).gather(tied).to_frame("text").with_row_index()
            first = ties.bottom_k(MOST_LEVELS - len(kept), by="text")["index"].to_numpy()
            kept = np.append(kept, tied[first])
        texts = take_levels(levels, kept)
        order = sorted(range(len(texts)), key=texts.__getitem__)
        own = counts[kept[order]]
        return cls([texts[k] for k in order], own, missing, int(counts.sum()), len(used))


def level_counts(column: Column) -> Counts:
    shifted = np.add(column.values, 1, dtype=np.intp)  # Gaps come first.
    return np.bincount(shifted, minlength=len(column.levels) + 1)[1:]


def are_whole(values: Floats) -> bool:
    """Whether no value has a fraction. The first few mostly settle it."""
    return not any((np.floor(part) < part).any() for part in (values[:64], values))


def _runs(rising: Floats) -> tuple[Floats, Mask]:
    """The values before the NaNs, and where each run of equal ones starts, and the last ends."""
    present = rising[: rising.searchsorted(np.nan)]
    is_new = np.ones(len(present) + 1, dtype=bool)
    np.not_equal(present[1:], present[:-1], out=is_new[1:-1])
    return present, is_new
