"""The count table behind any one pair of a finished scan."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from covary._adjust.timeline import lagged_table
from covary._pairs.counting import count
from covary._table.encode import CodedTable
from covary._table.profile import Profile
from covary._types import Counts


@dataclass(frozen=True)
class PairTable:
    counts: Counts  # a column with gaps has one more class, the last, for them
    x: Profile
    y: Profile
    reading: str | None  # words for the axes, if these are not the columns as they came


@dataclass(frozen=True)
class PairTables:
    levels: CodedTable
    given: tuple[str, ...] = ()
    changes: CodedTable | None = None
    positions: Counts | None = None  # of the scan's columns among the changes

    def pair(self, x: int, y: int, lag: int, as_changes: bool) -> PairTable:
        table, words = self.levels, [f"given {', '.join(self.given)}"] * bool(self.given)
        if as_changes and self.changes and self.positions is not None:
            table, (x, y), words = self.changes, self.positions[[x, y]], ["changes", *words]
        profiles, shape = (table.profiles[x], table.profiles[y]), (table.sizes[x], table.sizes[y])
        if lag:
            codes: Any = np.stack([table.column(x), table.column(y)])
            both = CodedTable(profiles, [codes])
            table, x, y = lagged_table(both, lag), 0, 3
        counts = count(table, np.array([x]), np.array([y])).dense(0, shape)
        return PairTable(counts, *profiles, " ".join(words) or None)
