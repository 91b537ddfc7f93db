"""The scan's methods "hsic" and "dcor": each pair's statistic is that of `hsic_test`."""

from collections.abc import Iterator
from threading import Lock
from typing import Any

import numpy as np

from covary._blocks.columns import MOST_CELLS_HELD, KernelColumn, compare_columns
from covary._blocks.null import effective_values, enumerated, is_lumpy
from covary._blocks.points import Indices, Points
from covary._errors import InputError
from covary._pairs.adaptive import AdaptiveTest
from covary._pairs.tile import FEWEST_TESTED_ROWS, NO_NOTE, NO_SHAPE, Findings, Note, Tile
from covary._stats.kernels import KernelName
from covary._stats.moments import FEWEST_ROWS, permutation_null
from covary._stats.tail import moment_pvalue
from covary._table.encode import CodedTable
from covary._table.source import Source
from covary._types import Floats, Mask
from covary._workers import Workers

# With fewer rows times columns squared, a second tile costs more than a second core saves.
_WORTH_SHARING = 1e6


class KernelTest:
    """A `PairTest`. A column is prepared once, and again only where a partner's gaps cut it."""

    def __init__(
        self, source: Source, table: CodedTable, kernel: KernelName, alpha: float, gaps_count: bool
    ) -> None:
        self._table, self._kernel, self._alpha = table, kernel, alpha
        self._on_ranks = AdaptiveTest(table, 1.0, gaps_count)
        self._values = list(_column_values(source, table, gaps_count))
        gaps = [np.isnan(values) for values in self._values]
        patterns: dict[bytes, int] = {}
        self._pattern = np.array(
            [patterns.setdefault(np.packbits(own).tobytes(), k) for k, own in enumerate(gaps)]
        )
        self._present = {k: ~gaps[k] for k in patterns.values()}
        self._prepared: dict[int, KernelColumn] = {}
        self._locks = [Lock() for _ in gaps]

    def __getstate__(self) -> dict[str, Any]:
        """Each worker of a cluster prepares the columns that it needs."""
        return self.__dict__ | {"_prepared": {}, "_locks": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = state | {"_locks": [Lock() for _ in state["_values"]]}

    @property
    def tile_side(self) -> int:
        """Wide enough for efficient products, yet several tiles for the cores to share."""
        columns, rows = len(self._values), self._table.rows
        bands = 3 if columns * columns * rows > _WORTH_SHARING else 1
        return int(np.clip(min(columns / bands, 4000 / rows**0.4), 2, 48)) + 1

    def __call__(self, tile: Tile) -> Findings:
        size = len(tile.x)
        statistic, pvalue = np.full((2, size), np.nan)
        n, note = np.zeros(size, np.int64), np.full(size, NO_NOTE, np.int8)
        lumpy, two_by_two = np.zeros((2, size), dtype=bool)
        for pairs, rows in self._by_complete_rows(tile):
            n[pairs] = count = np.count_nonzero(rows)
            if count < FEWEST_TESTED_ROWS:
                note[pairs] = (Note.FEW_ROWS if count else Note.NO_ROWS).code
                continue
            used, places = np.unique([tile.x[pairs], tile.y[pairs]], return_inverse=True)
            columns = [self._column(position, rows) for position in used.tolist()]
            x, y = places.reshape(2, -1)
            statistic[pairs], pvalue[pairs], lumpy[pairs] = _test_pairs(columns, x, y)
            distinct = np.array([len(column.counts) for column in columns])
            two_by_two[pairs] = (distinct[x] == 2) & (distinct[y] == 2)
            note[pairs[(distinct[x] == 1) | (distinct[y] == 1)]] = Note.CONSTANT.code
        statistic[note != NO_NOTE] = pvalue[note != NO_NOTE] = np.nan
        findings = {
            "n": n,
            "pvalue": pvalue,
            "strength": np.sqrt(np.maximum(statistic, 0).round(12)),
            "shape": np.full(size, NO_SHAPE, np.int8),
            "note": note,
            "statistic": statistic,
        }
        self._consult_ranks(tile, findings, lumpy, two_by_two)
        return findings

    def _consult_ranks(self, tile: Tile, findings: Findings, lumpy: Mask, two_by_two: Mask) -> None:
        """The adaptive test gives shapes, exact 2x2 tails, and a floor where the null is lumpy.

        Permutations would cost too much here, and could not reach the tail that a scan needs.
        """
        pvalue = findings["pvalue"]
        asked = np.flatnonzero(~np.isnan(pvalue) & (lumpy | two_by_two | (pvalue <= self._alpha)))
        if not len(asked):
            return
        ranks = self._on_ranks(Tile(tile.x[asked], tile.y[asked]))
        # A partner's gaps may leave a column with several values but one class.
        floor = np.nan_to_num(ranks["pvalue"], nan=1.0)
        raised = lumpy[asked] & (floor > pvalue[asked]) & ~two_by_two[asked]
        pvalue[asked] = np.where(raised | two_by_two[asked], floor, pvalue[asked])
        findings["note"][asked[raised]] = Note.FROM_RANKS.code
        findings["shape"][asked] = ranks["shape"]

    def _by_complete_rows(self, tile: Tile) -> Iterator[tuple[Indices, Mask]]:
        patterns = np.sort([self._pattern[tile.x], self._pattern[tile.y]], axis=0)
        keys = patterns[0] * len(self._pattern) + patterns[1]
        for key in np.unique(keys).tolist():
            first, second = divmod(key, len(self._pattern))
            yield np.flatnonzero(keys == key), self._present[first] & self._present[second]

    def _column(self, position: int, rows: Mask) -> KernelColumn:
        if not np.array_equal(rows, self._present[self._pattern[position]]):
            return self._prepare(position, rows)
        with self._locks[position]:
            if position not in self._prepared:
                self._prepared[position] = self._prepare(position, rows)
        return self._prepared[position]

    def _prepare(self, position: int, rows: Mask) -> KernelColumn:
        values = self._values[position][rows]
        if not self._table.ordered[position]:
            return KernelColumn.of_levels(values.astype(np.intp), self._kernel)
        hold = len(self._values) * self._table.rows <= MOST_CELLS_HELD
        return KernelColumn.of_numbers(Points(values[:, None]), self._kernel, None, hold)


def _test_pairs(columns: list[KernelColumn], x: Indices, y: Indices) -> tuple[Floats, Floats, Mask]:
    """Each pair's statistic and p-value, and whether that p-value is in doubt."""
    n, found = columns[0].gram.points.n, compare_columns(columns, x, y, Workers(progress=False))
    if n < FEWEST_ROWS:
        exact = [enumerated(columns[i].gram, columns[j].gram) for i, j in zip(x, y, strict=True)]
        return found.correlation(), np.array(exact), np.zeros(len(x), dtype=bool)
    pvalue = moment_pvalue(found.inner, permutation_null(found.sums_x, found.sums_y, n))
    values = np.array([effective_values(column.counts) for column in columns])
    return found.correlation(), pvalue, is_lumpy(found, n, values[x] * values[y])


def _column_values(source: Source, table: CodedTable, gaps_count: bool) -> Iterator[Floats]:
    """Raw numbers, or a categorical column's class numbers, with NaN for a gap."""
    ordered = [profile.name for profile in table.profiles if profile.ordered]
    numbers = dict(zip(ordered, source.whole(ordered), strict=True))
    for position, profile in enumerate(table.profiles):
        if not profile.ordered:
            codes = table.column(position)
            yield np.where((codes < len(profile.counts)) | gaps_count, codes, np.float64("nan"))
        elif gaps_count and profile.missing:
            raise InputError(
                f"Column {profile.name!r} has gaps, and a gap is at no known distance from a "
                "number. Use missing='pairwise', or the adaptive method."
            )
        else:
            yield numbers[profile.name].floats()
