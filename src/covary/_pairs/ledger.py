"""Every p-value of a scan, in bounded memory, for an exact correction of a few of them.

All are needed: under "bh", a p-value that is not significant is adjusted by the larger ones.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from covary._shelf import Kept, Shelf
from covary._stats.corrections import Correction, scaled
from covary._types import Floats

RUN = 2_000_000  # p-values sorted at once
_MARKS_IN_A_RUN = 4096


class Ledger:
    """Sorted runs, most of them on disk."""

    def __init__(self) -> None:
        self.tests = 0
        self._shelf = Shelf()
        self._runs: list[Kept[Floats]] = []
        self._marks: list[Floats] = []
        self._waiting: list[Floats] = []
        self._shelved = 0

    def add(self, pvalues: Floats) -> None:
        self._waiting.append(pvalues[~np.isnan(pvalues)])
        self.tests += len(self._waiting[-1])
        if self.tests - self._shelved >= RUN:
            self._shelve()

    def adjust(self, wanted: Floats, correction: Correction, alpha: float) -> tuple[Floats, int]:
        """The adjusted values of some of the p-values, and how many of them all are significant."""
        self._shelve()
        adjusted = np.where(np.isnan(wanted), np.nan, 1.0)
        significant, highest = 0, 0.0
        for rising, first, last in self._ranges():
            if correction == "holm":
                values = np.maximum.accumulate(scaled(rising, first, self.tests, correction))
                values = np.maximum(values, highest)
                highest, reached = values[-1], (rising[0] <= wanted) & (wanted <= rising[-1])
            else:
                values = np.minimum.accumulate(scaled(rising, last, self.tests, correction)[::-1])
                values, reached = values[::-1], wanted <= rising[-1]
            found = values[rising.searchsorted(wanted[reached])]
            adjusted[reached] = np.minimum(adjusted[reached], found)
            if passed := values.searchsorted(alpha, "right"):
                significant = int(last[passed - 1])
        return adjusted, significant

    def _shelve(self) -> None:
        if self.tests > self._shelved:
            run = np.concatenate(self._waiting)
            run.sort()
            self._runs.append(self._shelf.put(run))
            self._marks.append(run[:: max(1, RUN // _MARKS_IN_A_RUN)].copy())
        self._waiting, self._shelved = [], self.tests

    def _ranges(self) -> Iterator[tuple[Floats, Floats, Floats]]:
        """All p-values in rising order, a few at a time, each with its first and last rank."""
        marks = np.sort(np.concatenate([np.zeros(0), *self._marks]))
        bounds, done = np.append(np.unique(marks[:: min(RUN, _MARKS_IN_A_RUN)]), np.inf), 0
        for low, high in pairwise(bounds):
            # Any number may tie with a bound, so those come as one.
            ties, parts = 0, [np.array([low])]
            for kept in self._runs:
                run = kept.get()
                start = int(run.searchsorted(low, "right"))
                ties += start - int(run.searchsorted(low))
                parts.append(run[start : run.searchsorted(high)].copy())
            rising = np.concatenate(parts)
            rising.sort()
            last = np.arange(done + ties, done + ties + len(rising), dtype=np.float64)
            yield rising, np.append(done + 1, last[1:]), last
            done = int(last[-1])
