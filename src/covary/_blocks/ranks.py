"""The scan's features, polynomials in the mid-ranks, for all the columns of a block at once."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from covary._blocks.block import Block
from covary._blocks.points import Indices
from covary._compiled import kernel
from covary._table.classes import rank_classes
from covary._table.profile import Rules, profile_column
from covary._types import Floats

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


@dataclass(frozen=True)
class RankedBlock:
    """A block's usable columns: the ranks of those that have an order, and the others."""

    block: Block
    ranked: Ranked
    ordered: Indices  # the block's column for each ranked one
    categorical: Indices
    skipped: dict[int, str]  # the reasons

    @classmethod
    def of(cls, block: Block, typed: Collection[str]) -> "RankedBlock":
        is_ordered = np.array([column.ordered for column in block.typed] or True)
        ordered = np.flatnonzero(np.broadcast_to(is_ordered, block.values.shape[1]))
        ranked = Ranked.of(block.values.T if is_ordered.all() else block.values.T[ordered])
        skipped = dict.fromkeys(ordered[ranked.peaks[0] == 0].tolist(), "constant")
        rules, categorical = Rules(rank_classes, keep=typed), []
        for position in np.flatnonzero(~is_ordered).tolist():
            if reason := profile_column(block.column(position), rules).skipped:
                skipped[position] = reason
            else:
                categorical.append(position)
        return cls(block, ranked, ordered, np.array(categorical, dtype=np.intp), skipped)

    @property
    def varying(self) -> Indices:
        return self.ordered.compress(self.ranked.peaks[0] > 0)

    @property
    def usable(self) -> Indices:
        return np.append(self.varying, self.categorical)

    @property
    def categories(self) -> Floats:
        """Columns x rows."""
        return np.asarray(self.block.values.T[self.categorical])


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
