"""What the order of the rows means for a selection. The check and the null are the scan's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from covary._adjust.clocks import direction
from covary._adjust.pair_tables import Changes
from covary._adjust.plan import TimeSeries, make_plan, seriality_of
from covary._adjust.reading import Reading
from covary._adjust.remembered import Remembered
from covary._adjust.seriality import Seriality
from covary._adjust.series import Series
from covary._pairs.tile import PairTest
from covary._table.column import Column


@dataclass(frozen=True)
class RowOrder:
    """By default, that of independent rows."""

    time_series: TimeSeries = False  # for what the chosen columns leave of a pair
    series: Series | None = None  # if the target is in some pair of series
    changes: Changes | None = None  # tells twins from mere trends

    @classmethod
    def of(cls, reading: Reading, target: int, time_series: TimeSeries) -> "RowOrder":
        plan = make_plan(reading, (), time_series, target, ordered=True)
        # A target that shows no memory may do so once its larger causes are removed.
        if not (plan.series or plan.seriality.evident.any()):
            return cls()
        return cls(time_series, plan.series, plan.changes())

    @classmethod
    def always(cls, reading: Reading, target: int) -> "RowOrder":
        """Every pair is one of series, and none is taken apart into changes."""
        return cls(True, _in_levels(reading, seriality_of(reading, True), target))

    def test_alone(self, reading: Reading) -> PairTest:
        """Of the table's own columns. Their changes are a reading apart, with its own search."""
        return (replace(self.series, changes=None) if self.series else reading).test(0.0, 0)

    def test_given(self, left: Reading, columns: Sequence[Column]) -> PairTest:
        """Of the first column against the others. `left` holds the residuals of `columns`."""

        def values(position: int) -> Column:
            # Removing the controls would hide that the rows were sorted by this column.
            return columns[position] if direction(columns[position]) else left.column(position)

        # If sorting did not explain the target's memory, a second search for the key is in vain.
        seriality = seriality_of(left, self.time_series, values, maybe_sorted=self.series is None)
        return (_in_levels(left, seriality, 0) or left).test(0.0, 0)


def _in_levels(reading: Reading, seriality: Seriality, target: int) -> Series | None:
    if not len(involved := seriality.involved(target)):
        return None
    count = len(seriality.levels)
    levels = Remembered.of(reading, np.arange(count), involved)
    return Series(seriality, levels, None, np.zeros(count, bool))
