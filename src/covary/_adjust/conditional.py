"""The adaptive test of what the controls leave: the scan's corners, from products of residuals."""

from dataclasses import dataclass

import numpy as np

from covary._adjust.residual_pairs import ResidualPairs
from covary._adjust.residuals import Residuals
from covary._pairs.adaptive import CORNER_WEIGHTS, combine_corners
from covary._pairs.tile import NO_NOTE, NO_SHAPE, SHAPES, Findings, Note, PairTest, Tile
from covary._types import Mask

_RISE, _FALL = SHAPES.index("increasing"), SHAPES.index("decreasing")
# Above these p-values, of a pair and of a corner, the covariance of its products hardly matters.
_CLOSER_LOOK = 0.1, 0.05
# A pair whose p-value misfit could move from below the first to above the second gets none.
_FAKED = 0.005, 0.05
# The estimate of misfit is rough, so nothing stands of a statistic that it explains half of; or a
# quarter of, if the misfit is gross. These are its sizes in standard deviations, and the shares.
_TOLERATED = (2, 8), (0.5, 0.25)


@dataclass(frozen=True)
class ConditionalTest:
    """A `PairTest`. With a lag, x is taken that many rows before y."""

    residuals: Residuals
    on_residuals: PairTest  # gives a shape to every pair, at this lag
    alpha: float
    lag: int = 0

    @property
    def tile_side(self) -> int:
        columns = len(self.residuals.orders)
        dims = max(len(self.residuals.features) / columns, 1)
        return int(np.clip(min(np.sqrt(2e9 / self.residuals.table.rows), 400) / dims, 4, 64))

    def __call__(self, tile: Tile) -> Findings:
        pairs = ResidualPairs(self.residuals, tile, self.lag)
        notes = pairs.notes()
        weights = CORNER_WEIGHTS * (pairs.dims > 0.25) * (notes == NO_NOTE)[:, None]
        varied = pairs.by_side(self.residuals.orders & (np.diff(self.residuals.starts) > 1))
        crude = pairs.crude_pvalues(pairs.statistics)
        doubted = combine_corners(crude, weights, *varied) < _CLOSER_LOOK[0]
        closer = doubted[:, None] & (weights > 0) & (crude < _CLOSER_LOOK[1])
        traces = pairs.traces(closer)
        # The part of a statistic that misfit could explain does not count.
        faked = np.maximum(np.sqrt(pairs.bias), pairs.shared_with_neighbours(closer))
        root = np.sqrt(pairs.statistics)
        statistics = np.where(faked > root * np.interp(faked, *_TOLERATED), 0, root - faked) ** 2
        corners = pairs.pvalues(statistics, traces)
        pvalue = combine_corners(corners, weights, *varied)
        if faked.any():
            naive = combine_corners(pairs.pvalues(pairs.statistics, traces), weights, *varied)
            notes[(naive < _FAKED[0]) & (pvalue > _FAKED[1])] = Note.POOR_FIT.code
        pvalue[notes != NO_NOTE] = np.nan
        findings = {
            "n": pairs.n,
            "pvalue": pvalue,
            "strength": np.where(notes == NO_NOTE, pairs.strengths(), np.nan),
            "shape": self._shapes(tile, pairs, pvalue <= min(self.alpha, tile.shapes_up_to)),
            "note": notes,
        }
        if tile.corners:
            z = (statistics - pairs.dims) / np.sqrt(2 * np.maximum(pairs.dims, 0.25))
            findings["corners"] = np.stack([z, corners, weights])
        return findings

    def _shapes(self, tile: Tile, pairs: ResidualPairs, wanted: Mask) -> np.ndarray:
        shapes = np.full(len(wanted), NO_SHAPE, np.int8)
        if wanted.any():
            found = self.on_residuals(Tile(tile.x[wanted], tile.y[wanted]))["shape"]
            # Columns with few values keep their trends in that table, but not in their features.
            direction = np.where(pairs.first_orders[wanted] < 0, _FALL, _RISE)
            shapes[wanted] = np.where(np.isin(found, (_RISE, _FALL, NO_SHAPE)), direction, found)
        return shapes
