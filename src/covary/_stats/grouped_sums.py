"""The sums behind the permutation moments, where a few rows stand for all of them."""

import numpy as np
from numpy.typing import ArrayLike

from covary._stats.moments import SUMS, Floats

# The power of the matrix in each of `SUMS`.
_DEGREES = np.array([2, 3, 3, 4, 4, 4, 4])


def u_offsets(row_sums: Floats, total: float, n: int) -> Floats:
    """The a for which K_ij - a_i - a_j is U-centred, from K's sums off the diagonal."""
    return (row_sums - total / (2 * (n - 1))) / (n - 2)


def u_inner(raw: ArrayLike, rows: ArrayLike, totals: ArrayLike, n: int) -> Floats:
    """ΣAB from ΣKL, the inner product of their row sums, and the product of their totals."""
    inner: Floats = raw - np.multiply(rows, 2 / (n - 2)) + np.divide(totals, (n - 1) * (n - 2))
    return inner


def group_sums(a: Floats, counts: Floats) -> Floats:
    """The `SUMS` of the matrix that holds a[g, h] for two different rows of groups g and h."""
    own, square = a.diagonal(), a * a
    half = a * np.sqrt(counts)
    paths = half @ half.T - a * (own[:, None] + own)
    pairs = np.outer(counts, counts) - np.diag(counts)
    once, twice = pairs * a, pairs * square
    r2 = counts @ (square @ counts - own * own) ** 2
    s3, s4 = np.vdot(twice, a), np.vdot(twice, square)
    t3, w, t4 = np.vdot(once, paths), np.vdot(twice, paths), np.vdot(pairs * paths, paths) + r2
    return np.array([twice.sum(), s3, t3, s4, r2, w, t4])


def sample_sums(a: Floats, counts: Floats, chances: Floats) -> Floats:
    """Estimates of `SUMS` from some of the groups, each of which was drawn with a known chance."""
    weights = counts / chances
    sums = group_sums(a, weights)
    # A group's stand-ins are copies of it, so they close 4-cycles that different rows would not.
    sums[SUMS.index("t4")] -= weights * (weights - counts) @ ((a * a) @ weights) ** 2
    return sums


def rescaled(sums: Floats, s2: float) -> Floats:
    """Approximate sums brought to the exact ΣA². Their errors are mostly one of scale."""
    if sums[0] <= 0 or s2 <= 0:
        return np.zeros(len(SUMS))
    scaled: Floats = sums * np.sqrt(s2 / sums[0]) ** _DEGREES
    return scaled
