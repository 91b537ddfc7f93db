"""The adaptive test: several corners of C, each an HSIC, combined into one p-value."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from covary._pairs.counted import Counted, corner_bands, tile_side
from covary._pairs.shape import shapes
from covary._pairs.strength import strengths
from covary._pairs.tile import NO_SHAPE, SHAPES, Findings, Tile
from covary._stats.combine import combine
from covary._table.encode import CodedTable
from covary._types import Floats, Mask

# The bands of x and y, and the weight of their test.
CORNERS = {
    ("1", "1"): 0.18,  # Spearman's correlation
    ("2", "2"): 0.28,
    ("only 2", "only 2"): 0.05,  # crosses and rings
    ("4", "4"): 0.22,
    ("8", "8"): 0.04,
    ("4", "1"): 0.05,  # one column's mean is a curve in the other
    ("1", "4"): 0.05,
    ("8", "1"): 0.04,
    ("1", "8"): 0.04,
    ("all", "1"): 0.02,
    ("1", "all"): 0.02,
    ("all", "all"): 0.01,  # so that no pattern in the table escapes
}
CORNER_BANDS = corner_bands(*CORNERS)
CORNER_WEIGHTS = np.array(list(CORNERS.values()))
# By how many of the two sides have more than one band: the corners are then one test, or a few.
_VARIETY = np.array([0.0, 0.65, 1.0])


@dataclass(frozen=True)
class AdaptiveTest:
    table: CodedTable
    alpha: float
    gaps_count: bool = False

    @property
    def tile_side(self) -> int:
        return tile_side(self.table)

    def __call__(self, tile: Tile) -> Findings:
        counted = Counted.of(self.table, tile, CORNER_BANDS, self.gaps_count)
        pvalues, weights = counted.corner_pvalues(), CORNER_WEIGHTS * (counted.null.sd > 0)
        # A flag set in one row has no U-statistic, but it has an exact test.
        weights[counted.two_by_two] = CORNER_WEIGHTS
        banded, sides = counted.features.orders > 1, counted.sides
        pvalue = combine_corners(pvalues, weights, banded[sides.x], banded[sides.y])
        pvalue[~counted.testable] = np.nan
        findings = {
            "n": counted.n,
            "pvalue": pvalue,
            "strength": np.where(counted.testable, strengths(counted), np.nan),
            "shape": self._shapes(tile, counted, pvalue <= min(self.alpha, tile.shapes_up_to)),
            "note": counted.notes,
        }
        if tile.corners:
            z = counted.projection.statistics / np.where(
                counted.null.sd > 0, counted.null.sd, np.inf
            )
            findings["corners"] = np.stack([z, pvalues, weights])
        return findings

    def _shapes(self, tile: Tile, counted: Counted, wanted: Mask) -> NDArray[np.int8]:
        table = self.table
        ordered = table.ordered[tile.x] & table.ordered[tile.y]
        with_gaps = self.gaps_count & (table.gappy[tile.x] | table.gappy[tile.y])
        codes = shapes(counted, wanted, ordered & ~with_gaps)
        # The values that are there give the shape; if they are unrelated, the gaps are a group.
        if len(again := np.flatnonzero(wanted & ordered & with_gaps)):
            own = replace(self, gaps_count=False)(Tile(tile.x[again], tile.y[again]))["shape"]
            codes[again] = np.where(own == NO_SHAPE, SHAPES.index("groups"), own)
        return codes


def combine_corners(pvalues: Floats, weights: Floats, banded_x: Mask, banded_y: Mask) -> Floats:
    return combine(pvalues, weights, _VARIETY[banded_x.astype(np.intp) + banded_y])
