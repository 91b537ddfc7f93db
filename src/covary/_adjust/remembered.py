"""One reading of a table with the memory of its columns, and its test with a widened null."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from covary._adjust.memory import Memory
from covary._adjust.reading import Reading
from covary._adjust.widening import Widening
from covary._pairs.adaptive import CORNER_BANDS
from covary._pairs.tile import Findings, PairTest, Tile
from covary._stats.combine import combine
from covary._types import Counts, Floats

_ONE_AT_A_TIME = 5_000_000  # rows, from which each thread's column would take much memory


@dataclass(frozen=True)
class Remembered:
    """Some of a scan's columns in one reading, with their memory."""

    reading: Reading
    positions: Counts  # in the reading, for each column of the scan
    memory: Memory
    places: Counts  # in the memory, for each column of the scan; -1 if it is not there

    @classmethod
    def of(cls, reading: Reading, positions: Counts, columns: Counts) -> "Remembered":
        table, own = reading.table, positions[columns].tolist()
        threads = reading.source.workers.threads if table.rows < _ONE_AT_A_TIME else 1
        scores = reading.method.scores(table, own)
        memory = Memory.of(scores, lambda c: table.column(own[c]), table.rows, threads)
        return cls(reading, positions, memory, places_among(columns, len(positions)))

    def test(self, alpha: float, lag: int) -> "Widened":
        method, rows = self.reading.method, self.reading.table.rows
        inner = self.reading.test(alpha, lag)
        own = self.positions, self.memory, self.places
        return Widened(inner, *own, method.zscores, method.is_kernel, rows, lag)


def places_among(columns: Counts, count: int) -> Counts:
    """For each of `count` columns, its place among these; -1 if it is not there."""
    places = np.full(count, -1)
    places[columns] = np.arange(len(columns))
    return places


@dataclass(frozen=True)
class Widened:
    test: PairTest
    positions: Counts
    memory: Memory
    places: Counts
    published: Callable[[Findings], Floats] | None
    lopsided: bool
    rows: int
    lag: int

    def plain(self, tile: Tile, corners: bool) -> Findings:
        x, y = self.positions[tile.x], self.positions[tile.y]
        found = self.test(replace(tile, x=x, y=y, corners=corners))
        if corners and self.published:
            z, ones = self.published(found), np.ones(len(x))
            found["corners"] = np.nan_to_num([z, found["pvalue"], ones])[..., None]
        return found

    def widen(self, tile: Tile, found: Findings, pairs: Counts) -> Floats:
        """Raise these pairs' p-values in place. Returns their inflation."""
        z, plain, weights = found["corners"][:, pairs]
        x, y = self.places[tile.x[pairs]], self.places[tile.y[pairs]]
        corners = np.zeros((1, 2), np.int64) if self.published else CORNER_BANDS
        shared = found["n"][pairs] / (self.rows - abs(self.lag))
        widening = Widening.of(self.memory, x, y, corners, shared, self.lag / self.rows)
        if self.published:
            # Equal-width classes are rare at the ends, and a few visits there carry their memory.
            narrow = widening._replace(rank=np.sqrt(widening.rank))
            widening = widening.lopsided() if self.lopsided else narrow
        pvalues = np.maximum(plain, widening.pvalues(z))
        combined = combine(pvalues, weights * ~np.isnan(widening.dims), float(len(corners) > 1))
        found["pvalue"][pairs] = np.maximum(found["pvalue"][pairs], combined)
        return widening.inflation[:, 0]
