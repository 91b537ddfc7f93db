"""One way to read a table's columns: as they are or as changes, with or without controls."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from covary._adjust.conditional import ConditionalTest
from covary._adjust.controls import Controls
from covary._adjust.recode import recode
from covary._adjust.residuals import Residuals, remove_controls
from covary._adjust.row_features import Scores
from covary._adjust.timeline import change_controls, changes, is_stepwise, lag_rows, lagged_table
from covary._pairs.tile import Findings, PairTest, Tile
from covary._table.column import Column
from covary._table.encode import CodedTable
from covary._table.profile import Rules
from covary._table.source import Source
from covary._types import Counts, Floats


@dataclass(frozen=True)
class Method:
    """How a scan classes the columns, and which test it runs on a tile."""

    rules: Rules
    test: Callable[[Source, CodedTable, float], PairTest]  # takes alpha too
    scores: Callable[[CodedTable, Sequence[int]], list[Scores]]  # the features that it compares
    # For a published statistic, which is one corner and stays as defined: its z-score.
    zscores: Callable[[Findings], Floats] | None = None
    is_kernel: bool = False  # it works on the values, not only on their classes


@dataclass(frozen=True)
class Reading:
    method: Method
    source: Source
    table: CodedTable  # what is counted; with controls, the residuals
    controls: Sequence[Column] = ()
    residuals: Residuals | None = None

    def given(self, controls: Sequence[Column]) -> "Reading":
        if not controls:
            return self
        return self._controlled(self.source.whole(self.names), controls)

    def _controlled(self, columns: Sequence[Column], controls: Sequence[Column]) -> "Reading":
        rules, threads = self.method.rules, self.source.workers.threads
        left = remove_controls(columns, Controls.of(controls, rules.gaps_count), rules, threads)
        return replace(self, table=left.table, controls=controls, residuals=left)

    def of_changes(self, positions: Counts) -> tuple["Reading", list[bool]]:
        """A reading of only these columns, and whether each moves only in rare steps."""
        names, stepwise = self.names, []

        def load(position: int) -> Column:
            (column,) = self.source.whole([names[position]])
            stepwise.append(is_stepwise(column))
            return changes(column)

        steps = map(load, positions.tolist())  # one at a time, since they may be long
        if self.controls:
            return self._controlled(list(steps), change_controls(self.controls)), stepwise
        held = list(steps) if self.method.is_kernel else []
        table = recode(held or steps, self.method.rules)
        return Reading(self.method, self.source.holding(held), table), stepwise

    def column(self, position: int) -> Column:
        if self.residuals is not None:
            return self.residuals.columns[position]
        return self.source.whole([self.names[position]])[0]

    def test(self, alpha: float, lag: int = 0) -> PairTest:
        if self.residuals is None:
            return self._counting_test(alpha, lag)
        return ConditionalTest(self.residuals, self._counting_test(1.0, lag), alpha, lag)

    def _counting_test(self, alpha: float, lag: int) -> PairTest:
        if lag == 0:
            return self.method.test(self.source, self.table, alpha)
        table = lagged_table(self.table, lag)
        columns = self.source.whole(self.names) if self.method.is_kernel else []
        source = self.source.holding(lagged_columns(columns, lag))
        return _Lagged(self.method.test(source, table, alpha), len(self.names))

    @property
    def names(self) -> list[str]:
        return [profile.name for profile in self.table.profiles]


def lagged_columns(columns: Sequence[Column], lag: int) -> list[Column]:
    """The values behind `lagged_table`."""
    sides = lag_rows(len(columns[0].values) if columns else 0, lag)
    return [
        replace(column.take(rows), name=f"{role}{c}")
        for role, rows in zip("xy", sides, strict=True)
        for c, column in enumerate(columns)
    ]


@dataclass(frozen=True)
class _Lagged:
    test: PairTest
    columns: int

    @property
    def tile_side(self) -> int:
        return self.test.tile_side

    def __call__(self, tile: Tile) -> Findings:
        return self.test(replace(tile, y=tile.y + np.int64(self.columns)))
