"""The count table behind any one pair of a finished scan."""

from dataclasses import dataclass
from typing import Any, NamedTuple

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


class Changes(NamedTuple):
    """The changes from row to row of those columns that are lasting series."""

    table: CodedTable
    positions: Counts  # of each column among them, or -1


@dataclass(frozen=True)
class PairTables:
    levels: CodedTable
    given: tuple[str, ...] = ()
    changes: Changes | None = None

    def pair(self, x: int, y: int, lag: int, as_changes: bool) -> PairTable:
        table, words = self.levels, [f"given {', '.join(self.given)}"] * bool(self.given)
        if as_changes and self.changes:
            table, (x, y) = self.changes.table, self.changes.positions[[x, y]]
            words = ["changes", *words]
        profiles, shape = (table.profiles[x], table.profiles[y]), (table.sizes[x], table.sizes[y])
        if lag:
            codes: Any = np.stack([table.column(x), table.column(y)])
            both = CodedTable(profiles, [codes])
            table, x, y = lagged_table(both, lag), 0, 3
        counts = count(table, np.array([x]), np.array([y])).dense(0, shape)
        return PairTable(counts, *profiles, " ".join(words) or None)
