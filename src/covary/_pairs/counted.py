"""A tile's count tables and their tests, band against band. Both count methods build on this."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from covary._pairs.counting import Tables, count
from covary._pairs.features import BANDS, SLOTS, Features, find_features
from covary._pairs.projection import Projection, project
from covary._pairs.sides import Sides, find_sides
from covary._pairs.tile import FEWEST_TESTED_ROWS, NO_NOTE, Note, Tile
from covary._stats.enumeration import all_statistics, enumerated_pvalue
from covary._stats.grouped_sums import u_centre
from covary._stats.guard import ALWAYS_TRUSTED, cautious_pvalue
from covary._stats.moments import (
    FEWEST_ROWS,
    Null,
    limit_kurtosis,
    null_from_terms,
    terms,
    weighted_terms,
)
from covary._stats.sparse_tables import g_pvalue, two_by_two_pvalue
from covary._stats.tail import SMALLEST_P, moment_pvalue
from covary._table.encode import CodedTable
from covary._types import Counts, Floats, Mask


def corner_bands(*corners: tuple[str, str]) -> Counts:
    return np.array([[list(BANDS).index(band) for band in corner] for corner in corners])


def tile_side(table: CodedTable) -> int:
    """Tiles of about 20 ms that hold at most a few million cells."""
    widest = int(table.sizes.max())
    cells = max(min(table.rows, widest**2), 32 * widest)
    side = min(64.0, np.sqrt(4e7 / table.rows), np.sqrt(4e6 / cells))
    return max(4, int(side) // 4 * 4)


@dataclass(frozen=True)
class Counted:
    tables: Tables
    sides: Sides
    features: Features
    corners: Counts
    projection: Projection

    @classmethod
    def of(cls, table: CodedTable, tile: Tile, corners: Counts, gaps_count: bool) -> "Counted":
        tables = count(table, tile.x, tile.y)
        sides = find_sides(table, tables, tile.x, tile.y, gaps_count)
        features = find_features(sides)
        return cls(tables, sides, features, corners, project(tables, sides, features, corners))

    @cached_property
    def n(self) -> Counts:
        return self.sides.rows[self.sides.x]

    @cached_property
    def classes(self) -> tuple[Counts, Counts]:
        return self.sides.classes[self.sides.x], self.sides.classes[self.sides.y]

    @cached_property
    def notes(self) -> NDArray[np.int8]:
        """Why each pair cannot be tested, if it cannot."""
        notes = np.full(len(self.n), NO_NOTE, np.int8)
        notes[np.minimum(*self.classes) < 2] = Note.CONSTANT.code
        notes[self.n < FEWEST_TESTED_ROWS] = Note.FEW_ROWS.code
        notes[self.n == 0] = Note.NO_ROWS.code
        return notes

    @cached_property
    def testable(self) -> Mask:
        return np.equal(self.notes, NO_NOTE)

    @cached_property
    def two_by_two(self) -> Mask:
        both: Mask = self.testable & (np.maximum(*self.classes) == 2)
        return both

    @cached_property
    def null(self) -> Null:
        """Pairs x corners. Below `FEWEST_ROWS` rows, only whether sd is 0 has a meaning."""
        sides, sums = self.sides, self.features.sums
        bands_x, bands_y = self.corners.T
        # Many pairs have the same two sides, and so the same null.
        both, pair = np.unique(sides.x * len(sums) + sides.y, return_inverse=True)
        x, y = np.divmod(both, len(sums))
        (xs, x), (ys, y) = (np.unique(side, return_inverse=True) for side in (x, y))
        weighted = weighted_terms(sums[ys], np.maximum(sides.rows[ys], FEWEST_ROWS)[:, None])
        of_x, of_y = terms(sums[xs])[:, bands_x], weighted[:, bands_y]
        null = null_from_terms(of_x.take(x, 0), of_y.take(y, 0))
        return Null(*(moment.take(pair, 0) for moment in null))

    def corner_pvalues(self) -> Floats:
        """Pairs x corners: exact for few rows or two classes a side, otherwise fitted."""
        statistics = self.projection.statistics
        statistics[~self.testable] = 0
        pvalues = self.guarded_pvalues(statistics)
        self._enumerate(np.flatnonzero(self.testable & (self.n < FEWEST_ROWS)), pvalues)
        if len(exact := np.flatnonzero(self.two_by_two)):
            pvalues[exact] = self._two_by_two_pvalues(exact)[:, None]
        return pvalues

    def guarded_pvalues(self, statistics: Floats) -> Floats:
        """Where lumps could explain a small fitted p-value, it stands only as far as G agrees."""
        pvalues = moment_pvalue(statistics, self.null)
        deep = pair, corner = np.divmod(np.flatnonzero(pvalues < ALWAYS_TRUSTED), len(self.corners))
        if not len(pair):
            return pvalues
        x = self.sides.x[pair], self.corners[corner, 0]
        y = self.sides.y[pair], self.corners[corner, 1]
        sums, sd = self.features.sums, self.null.sd[deep]
        lumpiness = self.null.kurtosis[deep] - limit_kurtosis(sums[x], sums[y])
        jump = 2 * self.features.peaks[x] * self.features.peaks[y] / sd
        cautious = cautious_pvalue(pvalues[deep], statistics[deep] / sd, lumpiness, jump)
        doubted = np.unique(pair[cautious > pvalues[deep]])
        g, sides = np.ones(len(pvalues)), self.sides
        g[doubted] = g_pvalue(
            self.tables.arrays, doubted, sides.x, sides.y, sides.starts, sides.margins
        )
        pvalues[deep] = np.maximum(pvalues[deep], np.minimum(cautious, g[pair]))
        return pvalues

    def _two_by_two_pvalues(self, pairs: Counts) -> Floats:
        sides = self.sides
        larger = np.maximum.reduceat(sides.margins, sides.starts[:-1])
        a, b, n = larger[sides.x[pairs]], larger[sides.y[pairs]], self.n[pairs].astype(np.float64)
        # With one feature a side, C₁₁ is φ, which is a multiple of any cell's excess.
        phi_square = self.projection.energy[pairs, 1, 1]
        excess = np.sqrt(phi_square * a * (n - a) * b * (n - b)) / n
        return np.maximum(two_by_two_pvalue(excess, a, b, n), SMALLEST_P)

    def _enumerate(self, pairs: Counts, pvalues: Floats) -> None:
        """Pairs whose sides have the same margins share one exact null."""
        if not len(pairs):
            return
        both = np.stack([self.sides.x[pairs], self.sides.y[pairs]], axis=1)
        used, position = np.unique(both, return_inverse=True)
        kinds: dict[bytes, int] = {}
        kind = np.array([kinds.setdefault(self._signature(side), side) for side in used])
        keys = kind[position].reshape(both.shape) @ [len(self.sides.rows), 1]
        for key in np.unique(keys):
            x, y = divmod(key, len(self.sides.rows))
            alike = pairs[keys == key]
            for corner, (band_x, band_y) in enumerate(self.corners):
                null = all_statistics(self._kernel(x, band_x), self._kernel(y, band_y))
                observed = self.projection.statistics[alike, corner]
                pvalues[alike, corner] = enumerated_pvalue(observed, null)

    def _signature(self, side: int) -> bytes:
        margin = self.sides.margin(side)
        flags = self.sides.ordered[side], self.sides.gap_class[side]
        return np.append(margin[margin > 0], flags).tobytes()

    def _kernel(self, side: int, band: int) -> Floats:
        margin = self.sides.margin(side).astype(np.int64)
        row_class = np.repeat(np.arange(len(margin)), margin)
        low, high = self.features.spans[side, band]
        if self.features.sums[side, band, 0] == 0:
            return np.zeros((len(row_class), len(row_class)))
        if high == SLOTS:
            return u_centre((row_class[:, None] == row_class) / margin[row_class])
        values = self.features.values[self.sides.starts[side] + row_class, low:high]
        return u_centre(values @ values.T)
