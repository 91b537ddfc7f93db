"""HSIC split by the order of each kernel's Taylor series (Zhang, Zhang and Zhou, Theorem 3)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from covary._blocks.compare import compare
from covary._blocks.gram import Gram, distance_gram
from covary._blocks.points import Points
from covary._blocks.sides import Side
from covary._stats.arrays import Array
from covary._stats.grouped_sums import u_inner
from covary._stats.kernels import PROFILES, taylor_coefficients
from covary._types import Floats
from covary._workers import Workers

Order = int | None  # None for a kernel that is kept whole

MOST_ORDERS = 6
# In the paper's models II and V, HSIC has a power of about 0.6 where the cost is this share of n.
REACH = 0.3
_FEWEST_EXPANDED_COLUMNS = 8
# A kernel is expanded if three orders miss no more than this share of its ΣA².
_TRIAL_ORDERS, _MOST_MISSED = 3, 0.02


@dataclass(frozen=True)
class Expansion:
    terms: dict[Order, Gram]
    effective_dimension: float

    @classmethod
    def of(cls, side: Side, max_order: int, workers: Workers) -> "Expansion":
        whole, dimension = side.gram(), effective_dimension(side.points)
        if side.kernel == "linear":
            return cls({1: whole}, dimension)
        if side.points.width < _FEWEST_EXPANDED_COLUMNS or not dimension:
            return cls({None: whole}, dimension)
        series = _Series.of(side, max(max_order, _TRIAL_ORDERS))
        missed = compare([(whole, series.remainder())], workers)
        if not missed.sums_y[0, 0] <= _MOST_MISSED * missed.sums_x[0, 0]:
            return cls({None: whole}, dimension)
        return cls({order: series.term(order) for order in range(1, max_order + 1)}, dimension)

    def cost(self, order: Order) -> float:
        """How many times more rows this order needs than the first, as a rate."""
        return 1.0 if order is None else self.effective_dimension ** (order - 1)


def within_reach(
    x: Expansion, y: Expansion, orders: Sequence[tuple[Order, Order]], n: int
) -> Array:
    return np.array([x.cost(of_x) * y.cost(of_y) <= REACH * n for of_x, of_y in orders])


def effective_dimension(points: Points) -> float:
    """tr(Σ)²/tr(Σ²), each by its U-statistic; 0 if the rows are all equal."""
    n, centred = points.n, points.values - points.values.mean(axis=0)
    norms = np.vecdot(centred, centred)
    if not norms.any():
        return 0.0
    smaller = centred.T @ centred if points.width < n else centred @ centred.T
    # The row sums and the sum of squares of the matrix of squared distances.
    rows = n * norms + norms.sum()
    squares = 2 * n * norms @ norms + 2 * norms.sum() ** 2 + 4 * np.vdot(smaller, smaller)
    squared_trace = (rows.sum() ** 2 - 4 * rows @ rows + 2 * squares) / ((n - 1) * (n - 2))
    trace_of_square = float(u_inner(squares, rows @ rows, rows.sum() ** 2, n))
    if trace_of_square <= 1e-12 * squares:  # equidistant rows
        return float(points.width)
    return float(np.clip(squared_trace / trace_of_square, 1, points.width))


@dataclass(frozen=True)
class _Series:
    """A kernel as a power series in d²/mean(d²) - 1."""

    side: Side
    mean: float
    coefficients: Floats

    @classmethod
    def of(cls, side: Side, orders: int) -> "_Series":
        mean = 2 * float(side.points.values.var(axis=0, ddof=1).sum())
        return cls(side, mean, taylor_coefficients(side.kernel, mean / side.width**2, orders))

    def term(self, order: int) -> Gram:
        factor = float(self.coefficients[order - 1])

        def power(ratio: Array) -> Array:
            base = ratio - 1
            term = factor * base
            for _ in range(order - 1):  # several times quicker than **
                term *= base
            return term

        return distance_gram(self.side.points, power, 1 / self.mean)

    def remainder(self) -> Gram:
        series = np.append(self.coefficients[:_TRIAL_ORDERS][::-1], 0)
        profile, centre = PROFILES[self.side.kernel], self.mean / self.side.width**2
        return distance_gram(
            self.side.points,
            lambda ratio: profile(ratio * centre) - np.polyval(series, ratio - 1),
            1 / self.mean,
        )
