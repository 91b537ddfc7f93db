"""Rules that group a column's distinct values into classes.

A rule for an ordered column returns the position, in its tally, of the first value of each class.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from covary._table.column import MOST_LEVELS as MOST_LEVELS
from covary._table.tally import Tally
from covary._types import Counts, Floats

RANK_CLASSES = 32

ClassRule = Callable[[Tally], Counts]
Binning = Literal["zscore", "quantile", "uniform"]


def each_value(tally: Tally) -> Counts:
    return np.arange(len(tally.values))


def rank_classes(tally: Tally, classes: int = RANK_CLASSES) -> Counts:
    """Classes of equal size, but a value common enough to fill one has it alone.

    The other values share the remaining classes, so the few non-zero rows of a column keep their
    detail.
    """
    counts = tally.counts
    if len(counts) <= classes:
        return each_value(tally)
    if counts.max() == 1:
        return _equal_shares(len(counts), classes)
    # Cutting out a common value can split a class in two, so try again with fewer.
    for aim in range(classes, 0, -1):
        size = class_size(counts, aim)
        common = np.flatnonzero(counts >= size)
        starts = _cut_by_mid_rank(counts, aim, size)
        starts = np.union1d(starts, np.concatenate([common, common[common + 1 < len(counts)] + 1]))
        if len(starts) <= classes:
            break
    return starts


def _equal_shares(rows: int, classes: int) -> Counts:
    """What `_cut_by_mid_rank` gives when nothing ties, without a pass over the values."""
    lower, upper = _cut_ranks(rows, classes)
    return np.append(np.ceil(lower - 0.5), np.floor(upper + 0.5)).astype(np.int64)


def class_size(counts: Counts, classes: int) -> float:
    """The size at which `classes` classes are full, if no value counts for more than one."""
    rows, common = float(counts.sum()), 0
    while True:
        size = rows / (classes - common)
        larger = counts[counts > size]
        if len(larger) <= common:
            return size
        rows, common = float(counts.sum() - larger.sum()), len(larger)


def _cut_by_mid_rank(counts: Counts, classes: int, heaviest: float) -> Counts:
    weights, ends = np.minimum(counts, heaviest), counts.cumsum()
    # Whole numbers are added up apart, so that lumping values together changes no rounding.
    if (capped := counts > heaviest).any():
        ends = np.where(capped, 0, counts).cumsum() + heaviest * capped.cumsum()
    middles, (lower, upper) = ends - weights / 2, _cut_ranks(ends[-1], classes)
    starts = np.union1d(middles.searchsorted(lower), middles.searchsorted(upper, "right"))
    return starts[starts < len(weights)].astype(np.int64)


def _cut_ranks(total: float, classes: int) -> tuple[Floats, Floats]:
    """In two halves: a value right on a cut goes inward, so negating a column mirrors its cuts."""
    ranks, half = np.arange(classes) * total / classes, (classes + 1) // 2
    return ranks[:half], ranks[half:]


@dataclass(frozen=True)
class ClassicClasses:
    """The classes of the classic χ² scan."""

    binning: Binning = "zscore"
    factor: float = 1.0
    bins: int | None = None

    def __call__(self, tally: Tally) -> Counts:
        values, rows = tally.values, tally.present
        bins = self.bins or int(np.clip(np.sqrt(rows / 5), 2, 10))
        if len(values) == 1:
            return each_value(tally)
        if self.binning == "quantile":
            return _cut_by_mid_rank(tally.counts, bins, float(rows))
        if self.binning == "uniform":
            edges = np.linspace(values[0], values[-1], bins + 1)[:-1]
            return np.unique(values.searchsorted(edges))
        return np.flatnonzero(np.diff(np.rint(tally.zscores() * self.factor), prepend=-np.inf))
