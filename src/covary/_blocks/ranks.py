"""The scan's features, polynomials in the mid-ranks, for all the columns of a block at once."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from covary._blocks.points import Indices
from covary._compiled import kernel
from covary._stats.moments import Floats

ORDERS = 4


@dataclass(frozen=True)
class Ranked:
    """Columns x rows. An order that a column has too few distinct values for is all zeros."""

    doubled: NDArray[np.int32]  # twice the mid-rank, counting from 1/2
    polynomials: Floats  # orders first; mean 0, variance 1, and uncorrelated
    peaks: Floats  # orders x columns: the largest absolute value

    @classmethod
    def of(cls, columns: Floats, orders: int = ORDERS) -> "Ranked":
        columns = np.array(columns, order="C")
        found = cls(
            np.empty(columns.shape, np.int32),
            np.zeros((orders, *columns.shape)),
            np.zeros((orders, len(columns))),
        )
        _fill(columns, np.argsort(columns, axis=1), found.doubled, found.polynomials, found.peaks)
        return found

    def normal_scores(self) -> Floats:
        n = self.doubled.shape[1]
        scores: Floats = ndtri(np.arange(1, 2 * n) / (2 * n)).take(self.doubled - 1)
        return scores


@kernel
def _fill(
    columns: Floats, rising: Indices, doubled: NDArray[np.int32], out: Floats, peaks: Floats
) -> None:
    n = columns.shape[1]
    basis, ranks, untied = np.zeros((len(out) + 1, n)), np.empty(n), False
    for c in range(len(columns)):
        distinct = start = 0
        for end in range(1, n + 1):
            if end == n or columns[c, rising[c, end]] != columns[c, rising[c, start]]:
                for i in range(start, end):
                    doubled[c, rising[c, i]], ranks[i] = start + end, (start + end) / n - 1
                distinct, start = distinct + 1, end
        orders = min(len(out), distinct - 1)
        # Columns without ties all have the same polynomials, in another order of the rows.
        if not (untied and distinct == n):
            _orthonormalise(ranks, basis, orders)
        untied = distinct == n
        for order in range(orders):
            peak = 0.0
            for i in range(n):
                out[order, c, rising[c, i]] = basis[order + 1, i]
                peak = max(peak, abs(basis[order + 1, i]))
            peaks[order, c] = peak


@kernel
def _orthonormalise(ranks: Floats, basis: Floats, orders: int) -> None:
    n = len(ranks)
    for i in range(n):
        basis[0, i] = 1.0
    for order in range(1, orders + 1):
        line = basis[order]
        for i in range(n):
            line[i] = ranks[i] * basis[order - 1, i]
        for step in range(2 * order):  # twice over, since the ranks of rare values crowd together
            earlier, overlap = basis[step % order], 0.0
            for i in range(n):
                overlap += line[i] * earlier[i]
            for i in range(n):
                line[i] -= overlap / n * earlier[i]
        square = 0.0
        for i in range(n):
            square += line[i] * line[i]
        for i in range(n):
            line[i] *= np.sqrt(n / square)
