"""Views of two blocks, tested on what the controls leave of them.

U-centring removes a constant from a kernel's features, and then whatever keeps its diagonal from
being 0. Done with all the functions of the controls in place of the constant, it leaves entries of
mean 0 however the spread varies from row to row, which is what the null of random signs needs.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from operator import add
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from covary._adjust.controls import Controls, Fit
from covary._adjust.residuals import remove_from_values, remove_trends
from covary._blocks.activity import Activity, Meeting
from covary._blocks.bands import workers_for
from covary._blocks.block import Block
from covary._blocks.flips import flip_cumulants, flip_pvalue, unit_sized
from covary._blocks.gram import Gram, Pairs, distinct_grams
from covary._blocks.points import Indices
from covary._blocks.spectrum import banded_pvalue, matrix_waves, wave_products
from covary._stats.grouped_sums import u_centre
from covary._table.column import Column
from covary._threads import thread_map
from covary._types import Floats
from covary._workers import Workers

# Rows are compared within pieces of at most this many, so time is linear in the rows.
PIECE_ROWS = 2000
_SIGNS = 200
_TRIAL_COLUMNS = 64
_FEWEST_FREE_ROWS = 8
_DETERMINED, _RIDGE = 1e-7, 1e-5
# Where neighbours in the controls are still this much alike on both sides, the fit is too poor.
_ALIKE = 2.0


def without_controls(
    blocks: Sequence[Block], given: Sequence[Column], threads: int
) -> tuple[list[Block], Controls, bool]:
    """Each column less its trend in the controls, and a basis large enough for those trends.

    Last comes whether the blocks share a jump or a pole, which only the scan's test allows for.
    """
    x, y = (block.columns() for block in blocks)
    of_x, of_y = (side[:: len(side) * 2 // _TRIAL_COLUMNS + 1] for side in (x, y))
    trial = remove_trends([*of_x, *of_y], Controls.of(given, False), threads)
    rough = np.zeros((2, blocks[0].n), bool)
    for column, rows in trial.rough.items():
        rough[int(column >= len(of_x))] |= rows
    left, _ = remove_from_values([*x, *y], trial.controls, threads)
    both = [Block.of_columns("x", left[: len(x)]), Block.of_columns("y", left[len(x) :])]
    return both, trial.controls, bool(rough.all(axis=0).any())


def uses_up_rows(controls: Controls) -> bool:
    return Fit(controls, controls.present).freedom < _FEWEST_FREE_ROWS


class _Sums(NamedTuple):
    """Of one pair of views. They add over pieces."""

    statistic: float
    cumulants: Floats
    even_variance: float  # if every row had the same spread
    neighbours: Floats  # for each side: the sum of its entries at neighbours, and its variance
    waves: Floats
    meeting: Floats  # the fields of a `Meeting`


def conditional_pvalues(
    pairs: Pairs, controls: Controls, series: bool, workers: Workers
) -> Floats | None:
    """NaN for a pair of which nothing is left; None if the controls fit too poorly to judge any."""
    points, n = pairs[0][0].points, len(controls.cells)
    # Rows that are alike in the controls share a piece; a series has to keep its order.
    order = np.arange(n) if series else np.lexsort([points.norms, *controls.points, controls.cells])
    pieces = np.array_split(order, -(-n // PIECE_ROWS))
    spectral_rows = len(pieces[-1]) if series else 0
    work = partial(
        _piece_sums, pairs, controls, spectral_rows, workers_for(points, workers).threads
    )
    each = workers.track("Removing the controls", thread_map(work, pieces, 1), len(pieces))
    totals = next(each)
    for sums in each:
        totals = [_Sums(*map(add, a, b)) for a, b in zip(totals, sums, strict=True)]
    alike, variance = np.moveaxis(np.array([sums.neighbours for sums in totals]), 1, 0)
    if np.any(np.all(alike > _ALIKE * np.sqrt(variance), axis=1)):
        return None
    return np.array(list(thread_map(partial(_pvalue, spectral_rows, len(pieces)), totals, 1)))


def _pvalue(spectral_rows: int, pieces: int, sums: _Sums) -> float:
    if sums.even_variance <= 0:
        return np.nan
    # Rare values that happen not to meet would leave H with far too little variance.
    pvalue = flip_pvalue(sums.statistic, sums.cumulants, sums.even_variance)
    if not spectral_rows:
        return pvalue
    meeting = Meeting(sums.meeting[0] / pieces, *sums.meeting[1:])
    return max(pvalue, banded_pvalue(sums.waves, spectral_rows, meeting))


def _piece_sums(
    pairs: Pairs, controls: Controls, spectral_rows: int, threads: int, rows: Indices
) -> list[_Sums]:
    piece = _Piece(replace(controls, cells=controls.cells[rows], points=controls.points[:, rows]))
    grams, places = distinct_grams(pairs)
    centred = list(thread_map(partial(piece.centred, rows), grams, threads))
    waves = list(thread_map(matrix_waves, centred if spectral_rows else (), threads))

    def sums(pair: tuple[int, int]) -> _Sums:
        i, j = pair
        h = wave_products(waves[i], waves[j], spectral_rows) if waves else np.zeros(0)
        return piece.sums(centred[i], centred[j], h)

    return list(thread_map(sums, places, threads))


class _Piece:
    def __init__(self, controls: Controls) -> None:
        self._n = n = len(controls.cells)
        self._fit, self._neighbours = Fit(controls, controls.present), controls.neighbours[:2]
        self._residual_maker = self._removed(np.eye(n, dtype=np.float32))
        squared = np.square(self._residual_maker, dtype=np.float64)
        squared[np.diag_indices(n)] += _RIDGE
        self._solver = cho_factor(squared, overwrite_a=True, check_finite=False)
        # The fit takes some of each row's variance, and ties the rows' signs together.
        self._restoring = np.maximum(self._residual_maker.diagonal(), 0.05) ** -0.5

    def centred(self, rows: Indices, gram: Gram) -> np.ndarray:
        kernel = u_centre(gram.host_tile(rows, rows))
        size = np.sqrt(np.vdot(kernel, kernel)) / self._n
        half = self._removed(unit_sized(kernel)).T.copy()
        diagonal = np.einsum("ij,ij->i", half, self._residual_maker, dtype=np.float64)
        weights = cho_solve(self._solver, diagonal, check_finite=False)
        half -= self._residual_maker * weights.astype(np.float32)
        centred = self._removed(half)
        np.fill_diagonal(centred, 0)
        left = np.vdot(centred, centred) > _DETERMINED * centred.size
        centred *= size * (left and self._fit.freedom >= _FEWEST_FREE_ROWS)
        return centred

    def sums(self, a: np.ndarray, b: np.ndarray, waves: Floats) -> _Sums:
        h = a * b
        statistic = self._between_signs(h).sum()
        h *= self._restoring
        h *= self._restoring[:, None]
        sizes = [float(np.einsum("ij,ij->i", m, m).sum(dtype=np.float64)) for m in (a, b)]
        freedom = max(self._fit.freedom, _FEWEST_FREE_ROWS)
        even_variance = 2 * sizes[0] * sizes[1] / (freedom * (freedom - 1))
        near = np.array([m[tuple(self._neighbours)] for m in (a, b)], dtype=np.float64)
        # Most pairs of neighbours are counted from both ends.
        neighbours = np.array([near.sum(axis=1), 1.7 * np.square(near).sum(axis=1)])
        cumulants = flip_cumulants(self._between_signs(h))
        busy = Activity.of_matrix(a).meet(Activity.of_matrix(b)) if len(waves) else ()
        return _Sums(statistic, cumulants, even_variance, neighbours, waves, np.array(busy))

    def _between_signs(self, h: np.ndarray) -> Floats:
        """Rows far apart in the piece share a sign, which keeps the cumulants cheap."""
        signs = min(self._n, _SIGNS)
        for _ in range(2):
            total = np.zeros((signs, h.shape[1]))
            for start in range(0, self._n, signs):
                total[: self._n - start] += h[start : start + signs]
            h = total.T
        np.fill_diagonal(total, 0)
        return total

    def _removed(self, lines: np.ndarray) -> np.ndarray:
        self._fit.remove(lines)
        return lines
