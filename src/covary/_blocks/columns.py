"""HSIC between single columns, many pairs at once, by the quickest exact route for the kernel."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from covary._blocks.bandwidth import median_gap
from covary._blocks.column_sums import level_sums, numeric_sums, run_lengths, run_starts
from covary._blocks.compare import Comparison, compare
from covary._blocks.distance_columns import Ladder, ladder_inner
from covary._blocks.gram import Gram, kernel_gram, level_gram
from covary._blocks.low_rank import (
    Factor,
    factor_inner,
    factor_s2,
    kernel_features,
    level_features,
)
from covary._blocks.points import Indices, Points
from covary._stats.arrays import to_host
from covary._stats.grouped_sums import rescaled
from covary._stats.kernels import PROFILES, UNIT_POWERS, KernelName
from covary._types import Floats
from covary._workers import Workers

# Features are kept, not made again, while all columns together have no more cells than this.
MOST_CELLS_HELD = 500_000


@dataclass(frozen=True)
class KernelColumn:
    """One column's share of the work, which all its pairs reuse."""

    gram: Gram
    route: Ladder | Factor | None  # None leaves only tiles
    sums: Floats
    counts: Floats  # of each distinct value

    @classmethod
    def of_numbers(
        cls, points: Points, kernel: KernelName, bandwidth: float | None, hold: bool
    ) -> "KernelColumn":
        """With no bandwidth, the median distance."""
        values = to_host(points.values[:, 0])
        rising = np.sort(values)
        starts = run_starts(rising)
        distinct, counts = rising[starts], run_lengths(starts, points.n).astype(np.float64)
        width = 1.0 if kernel in UNIT_POWERS else bandwidth or median_gap(rising) or 1.0
        route: Ladder | Factor | None = None
        if kernel == "distance":
            route = Ladder.of_numbers(values)
        elif features := kernel_features(values, distinct, kernel, width):
            route = Factor.of(features, points.n, hold)
        sums = numeric_sums(distinct / width, counts, PROFILES[kernel])
        return cls._of(kernel_gram(points, kernel, width), route, sums, counts)

    @classmethod
    def of_levels(cls, codes: Indices, kernel: KernelName) -> "KernelColumn":
        """Two rows are at one distance if their levels differ, so all kernels are the same."""
        _, levels, counts = np.unique(codes, return_inverse=True, return_counts=True)
        route = (
            Ladder.of_levels(levels)
            if kernel == "distance"
            else Factor.of(level_features(levels), len(levels), hold=False)
        )
        sizes = counts.astype(np.float64)
        return cls._of(level_gram(levels), route, level_sums(sizes), sizes)

    @classmethod
    def _of(
        cls, gram: Gram, route: Ladder | Factor | None, sums: Floats, counts: Floats
    ) -> "KernelColumn":
        if route is not None:
            s2 = route.s2 if isinstance(route, Ladder) else factor_s2(route, gram.points.n)
            sums = rescaled(sums, s2)
        return cls(gram, route, sums, counts)


def compare_columns(
    columns: Sequence[KernelColumn], x: Indices, y: Indices, workers: Workers
) -> Comparison:
    """Compare columns x[k] and y[k], for every k."""
    n, sums = columns[0].gram.points.n, np.array([column.sums for column in columns])
    inner, sums_x, sums_y = np.zeros(len(x)), sums[x], sums[y]
    varies = (sums_x[:, 0] > 0) & (sums_y[:, 0] > 0)
    left = varies.copy()
    for kind in (Ladder, Factor):
        routes = [column.route for column in columns if isinstance(column.route, kind)]
        has = np.array([isinstance(column.route, kind) for column in columns])
        place, pairs = np.cumsum(has) - 1, varies & has[x] & has[y]
        if pairs.any():
            product = ladder_inner if kind is Ladder else factor_inner
            inner[pairs] = product(routes, place[x[pairs]], place[y[pairs]], n, workers.threads)  # type: ignore[arg-type]
            left &= ~pairs
    for k in np.flatnonzero(left):
        tiled = compare([(columns[x[k]].gram, columns[y[k]].gram)], workers)
        inner[k], sums_x[k], sums_y[k] = (part[0] for part in tiled)
    return Comparison(inner, sums_x, sums_y)
