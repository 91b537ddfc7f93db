"""HSIC between single columns in time linear in the rows, for kernels of low numerical rank.

With K = FFᵀ and L = GGᵀ, both centred, ΣAB needs only FᵀG and the two diagonals.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from covary._blocks.bands import row_bands
from covary._blocks.column_sums import run_lengths, run_starts
from covary._blocks.linear import LEAST_LEFT
from covary._blocks.points import Indices
from covary._stats.grouped_sums import u_inner
from covary._stats.kernels import PROFILES, KernelName, Profile
from covary._threads import thread_map
from covary._types import Floats

SMOOTH_KERNELS = ("gaussian", "rational_quadratic")
_KERNEL_ERROR = 1e-11
# Chebyshev points on [0, 1]: enough to stand for every value within one bandwidth.
_NODES = (1 - np.cos(np.linspace(0, np.pi, 16))) / 2
_SHORT_SPAN = 12
_FEATURES_AT_ONCE = 1280
_ENTRIES_AT_ONCE = 2**20

FeatureMap = Callable[[slice], Floats]  # rows in; features x rows out
# The pivots, and the inverse Cholesky factor that turns kernel values at them into features.
Basis = tuple[Floats, Floats]


@dataclass(frozen=True)
class Factor:
    """Centred features, with their sum of squares as a last line, made for any run of rows."""

    width: int
    lines: FeatureMap

    @classmethod
    def of(cls, features: FeatureMap, n: int, hold: bool) -> "Factor":
        if hold:
            whole = features(slice(n))
            lines = _centred_lines(whole, whole.sum(axis=1) / n)
            return cls(len(lines), lambda rows: lines[:, rows])
        width = len(features(slice(1))) + 1
        mean = sum(features(rows).sum(axis=1) for rows in _bands(n, width)) / np.float64(n)
        return cls(width, lambda rows: _centred_lines(features(rows), np.asarray(mean)))


def level_features(levels: Indices) -> FeatureMap:
    each = np.arange(levels.max() + 1)[:, None]
    return lambda rows: (levels[rows] == each).astype(np.float64)


def kernel_features(
    values: Floats, distinct: Floats, kernel: KernelName, bandwidth: float
) -> FeatureMap | None:
    """Pivoted-Cholesky features, or None where tiles cost less or keep more digits."""
    if kernel == "linear":
        farthest = np.square(values).max()
        is_lone_outlier = values @ values - farthest < LEAST_LEFT * farthest
        return None if is_lone_outlier else lambda rows: values[None, rows]
    if kernel not in SMOOTH_KERNELS:
        return None
    profile, low, span = PROFILES[kernel], distinct[0], (distinct[-1] - distinct[0]) / bandwidth
    if span < _SHORT_SPAN and len(distinct) > 4 * len(_NODES):
        basis = _interval_basis(profile, math.ceil(4 * span) / 4)
    else:
        low, most = 0.0, min(int(6 * np.sqrt(len(values))) + 32, 2000)
        basis = _basis(distinct / bandwidth, profile, most)
    if basis is None:
        return None
    pivots, inverse = basis
    return lambda rows: inverse @ profile((pivots[:, None] - (values[rows] - low) / bandwidth) ** 2)


def factor_inner(factors: Sequence[Factor], x: Indices, y: Indices, n: int, threads: int) -> Floats:
    """ΣAB for each pair of columns x[k] and y[k], from products of whole groups of columns."""
    group = np.cumsum([factor.width for factor in factors]) // _FEATURES_AT_ONCE
    blocks, inner = group[x] * len(factors) + group[y], np.empty(len(x))
    by_block = np.argsort(blocks, kind="stable")
    for pairs in np.split(by_block, np.flatnonzero(np.diff(blocks[by_block])) + 1):
        xs, ys = np.unique(x[pairs]), np.unique(y[pairs])
        if 2 * len(np.intersect1d(xs, ys)) > max(len(xs), len(ys)):
            xs = ys = np.union1d(xs, ys)  # a symmetric product costs half
        left = [factors[i] for i in xs]
        block = _all_inner(left, left if xs is ys else [factors[j] for j in ys], n, threads)
        inner[pairs] = block[xs.searchsorted(x[pairs]), ys.searchsorted(y[pairs])]
    return inner


def factor_s2(factor: Factor, n: int) -> float:
    cross, trace = np.zeros((factor.width, factor.width)), 0.0
    for lines in map(factor.lines, _bands(n, factor.width)):
        cross += lines @ lines.T
        trace += lines[-1].sum()
    diagonals = cross[-1, -1]
    return float(u_inner(np.square(cross[:-1, :-1]).sum() - diagonals, diagonals, trace**2, n))


def _all_inner(left: list[Factor], right: list[Factor], n: int, threads: int) -> Floats:
    x_ends, y_ends = (np.cumsum([factor.width for factor in side]) for side in (left, right))
    bands = _bands(n, max(x_ends[-1], y_ends[-1]))
    work = partial(_cross_products, left, right)
    cross = np.zeros((x_ends[-1], y_ends[-1]))
    x_traces, y_traces = np.zeros(len(left)), np.zeros(len(right))
    for part in thread_map(work, bands, threads) if threads > 1 else map(work, bands):
        cross += part[0]
        x_traces += part[1]
        y_traces += part[2]
    diagonals = cross[np.ix_(x_ends - 1, y_ends - 1)]
    cross[x_ends - 1] = cross[:, y_ends - 1] = 0
    cross *= cross
    by_y = np.add.reduceat(cross, np.append(0, y_ends[:-1]), axis=1)
    squares = np.add.reduceat(by_y, np.append(0, x_ends[:-1]))
    # A centred matrix's row sum off the diagonal is minus its diagonal.
    return u_inner(squares - diagonals, diagonals, np.outer(x_traces, y_traces), n)


def _cross_products(
    left: list[Factor], right: list[Factor], rows: slice
) -> tuple[Floats, Floats, Floats]:
    f, f_traces = _stacked(left, rows)
    g, g_traces = (f, f_traces) if left is right else _stacked(right, rows)
    return f @ g.T, f_traces, g_traces


def _stacked(factors: list[Factor], rows: slice) -> tuple[Floats, Floats]:
    lines = [factor.lines(rows) for factor in factors]
    return np.concatenate(lines), np.array([line[-1].sum() for line in lines])


def _bands(n: int, width: int) -> list[slice]:
    return row_bands(n, min(max(int(_ENTRIES_AT_ONCE // width), 1024), 2048))


def _centred_lines(features: Floats, mean: Floats) -> Floats:
    lines = np.empty((len(features) + 1, features.shape[1]))
    np.subtract(features, mean[:, None], out=lines[:-1])
    np.einsum("ij,ij->j", lines[:-1], lines[:-1], out=lines[-1])
    return lines


@cache
def _interval_basis(profile: Profile, span: float) -> Basis | None:
    """Most columns fill a few bandwidths, and all of one length can share their pivots."""
    return _basis(np.linspace(0, span, 1000), profile, most=1000)


def _basis(rising: Floats, profile: Profile, most: int) -> Basis | None:
    """For values measured in bandwidths; None if it takes more than `most` pivots."""
    starts = run_starts(np.floor(rising))
    return None if len(starts) > most else _pivots(_grid(rising, starts), profile, most)


def _grid(rising: Floats, starts: Indices) -> Floats:
    """Points whose kernel functions span those of all the values."""
    sizes = run_lengths(starts, len(rising))
    crowded = sizes > len(_NODES)
    low, high = rising[starts[crowded]], rising[(starts + sizes - 1)[crowded]]
    nodes = low[:, None] + np.outer(high - low, _NODES)
    return np.append(rising[np.repeat(~crowded, sizes)], nodes)


def _pivots(grid: Floats, profile: Profile, most: int) -> Basis | None:
    factor, unexplained = np.empty((min(most, len(grid)), len(grid))), np.ones(len(grid))
    chosen: list[int] = []
    while unexplained[pivot := int(unexplained.argmax())] > _KERNEL_ERROR:
        if (rank := len(chosen)) == len(factor):
            return None
        line = profile((grid - grid[pivot]) ** 2) - factor[:rank, pivot] @ factor[:rank]
        factor[rank] = line / np.sqrt(unexplained[pivot])
        unexplained -= factor[rank] ** 2
        chosen.append(pivot)
    return grid[chosen], np.asarray(np.linalg.inv(np.triu(factor[: len(chosen), chosen])).T, float)
