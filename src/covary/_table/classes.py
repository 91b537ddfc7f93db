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
        common = (counts >= size).nonzero()[0]
        starts = _starts(len(counts), *_mid_rank_cuts(counts, aim, size), common, common + 1)
        if len(starts) <= classes:
            break
    return starts


def _starts(values: int, *cuts: Counts) -> Counts:
    """Each once, in order. They are so few that Python's sets beat NumPy's."""
    return np.array(sorted(set(np.concatenate(cuts).tolist()) - {values}))


def _equal_shares(rows: int, classes: int) -> Counts:
    """What `_mid_rank_cuts` gives when nothing ties, without a pass over the values."""
    lower, upper = _cut_ranks(rows, classes)
    return np.concatenate([np.ceil(lower - 0.5), np.floor(upper + 0.5)]).astype(np.int64)


def class_size(counts: Counts, classes: int) -> float:
    """The size at which `classes` classes are full, if no value counts for more than one."""
    rows = int(counts.sum())
    size, common = rows / classes, 0
    while len(larger := counts[counts > size]) > common:
        common = len(larger)
        size = (rows - int(larger.sum())) / (classes - common)
    return size


def _mid_rank_cuts(counts: Counts, classes: int, heaviest: float) -> tuple[Counts, Counts]:
    weights, ends = np.minimum(counts, heaviest), counts.cumsum()
    # Whole numbers are added up apart, so that lumping values together changes no rounding.
    if (capped := counts > heaviest).any():
        ends = np.where(capped, 0, counts).cumsum() + heaviest * capped.cumsum()
    middles, (lower, upper) = ends - weights / 2, _cut_ranks(ends[-1], classes)
    return middles.searchsorted(lower), middles.searchsorted(upper, "right")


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
            return _starts(len(values), *_mid_rank_cuts(tally.counts, bins, float(rows)))
        if self.binning == "uniform":
            # A quarter is exact, and keeps the range from overflowing.
            shrink = 4 if max(-values[0], values[-1]) > 1 else 1
            edges = shrink * np.linspace(values[0] / shrink, values[-1] / shrink, bins + 1)[:-1]
            return np.unique(values.searchsorted(edges))
        return np.flatnonzero(np.diff(np.rint(tally.zscores() * self.factor), prepend=-np.inf))
