"""Pearson's χ² test of each pair's table."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, chdtri

from covary._pairs.counted import Counted, corner_bands, tile_side
from covary._pairs.features import SLOTS
from covary._pairs.tile import Findings, Note, Tile
from covary._stats.moments import FEWEST_ROWS
from covary._stats.tail import SMALLEST_P
from covary._table.encode import CodedTable
from covary._types import Floats, Mask

_WHOLE_TABLE = corner_bands(("all", "all"))
_LEAST_EXPECTED = 5
# Five in a cell is a rule for the 5% level. Further out, the χ² tail must also be within this
# factor of the permutation null's, until both are so small that no decision can turn on it.
_CHECKED_LEVELS = (1e-12, 0.01)
_TOLERANCE = 1.3


@dataclass(frozen=True)
class Chi2Test:
    table: CodedTable
    alpha: float
    gaps_count: bool = False

    @property
    def tile_side(self) -> int:
        return tile_side(self.table)

    def __call__(self, tile: Tile) -> Findings:
        counted = Counted.of(self.table, tile, _WHOLE_TABLE, self.gaps_count)
        tested = counted.testable
        rows, columns = (np.where(tested, classes, np.nan) for classes in counted.classes)
        n, dof = np.where(tested, counted.n, np.nan), (rows - 1) * (columns - 1)
        statistic = n * np.maximum(counted.projection.energy[:, SLOTS, SLOTS], 0)
        distinct, position = np.unique(dof, return_inverse=True)
        threshold = chdtri(distinct, self.alpha)[position]
        pvalue, notes = _pvalues(counted, statistic, dof)
        return {
            "n": counted.n,
            "pvalue": pvalue,
            "strength": _corrected_cramers_v(statistic, rows, columns, n),
            "note": notes,
            "statistic": statistic,
            "dof": dof,
            "threshold": threshold,
            "ratio": statistic / threshold,
        }


def _pvalues(counted: Counted, statistic: Floats, dof: Floats) -> tuple[Floats, NDArray[np.int8]]:
    usual = np.maximum(chdtrc(dof, statistic), SMALLEST_P)
    sparse = counted.testable & ~_usual_tail_holds(counted, statistic, dof, usual)
    if not sparse.any():
        return usual, counted.notes
    exact = counted.two_by_two | (counted.n < FEWEST_ROWS)
    notes = np.where(sparse, np.where(exact, Note.EXACT.code, Note.GUARDED.code), counted.notes)
    return np.where(sparse, counted.corner_pvalues()[:, 0], usual), notes.astype(np.int8)


def _usual_tail_holds(counted: Counted, statistic: Floats, dof: Floats, usual: Floats) -> Mask:
    sides = counted.sides
    rarest = np.minimum.reduceat(
        np.where(sides.margins > 0, sides.margins, np.inf), sides.starts[:-1]
    )
    filled: Mask = rarest[sides.x] * rarest[sides.y] >= _LEAST_EXPECTED * counted.n
    deep = filled & (usual < _CHECKED_LEVELS[1])
    if deep.any():
        z = np.where(deep, (statistic - dof) / np.sqrt(2 * dof), 0)
        check = counted.guarded_pvalues(z[:, None] * counted.null.sd)[:, 0]
        filled &= ~deep | (check < np.maximum(_CHECKED_LEVELS[0], _TOLERANCE * usual))
    return filled


def _corrected_cramers_v(statistic: Floats, rows: Floats, columns: Floats, n: Floats) -> Floats:
    """Bergsma's correction for bias."""
    phi_square = np.maximum(statistic / n - (rows - 1) * (columns - 1) / (n - 1), 0)
    room = np.minimum(*((k - 1) * (n - k) / (n - 1) for k in (rows, columns)))
    v: Floats = np.sqrt(np.minimum(phi_square / np.where(room == 0, np.inf, room), 1).round(12))
    return v
