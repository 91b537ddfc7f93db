"""The sums behind the permutation moments, where a few rows stand for all of them."""

import numpy as np
from numpy.typing import ArrayLike

from covary._compiled import kernel
from covary._stats.arrays import Array, beside, to_host
from covary._stats.moments import SUMS
from covary._types import Floats

# The power of the matrix in each of `SUMS`.
_DEGREES = np.array([2, 3, 3, 4, 4, 4, 4])


def u_offsets(row_sums: Floats, total: float, n: int) -> Floats:
    """The a for which K_ij - a_i - a_j is U-centred, from K's sums off the diagonal."""
    return (row_sums - total / (2 * (n - 1))) / (n - 2)


def u_inner(raw: ArrayLike, rows: ArrayLike, totals: ArrayLike, n: int) -> Floats:
    """ΣAB from ΣKL, the inner product of their row sums, and the product of their totals."""
    return np.asarray(raw - np.multiply(rows, 2 / (n - 2)) + np.divide(totals, (n - 1) * (n - 2)))


def group_sums(
    a: Floats, counts: Floats, chances: Floats | float = 1.0, multiply_beside: Array = None
) -> Floats:
    """The `SUMS` of the matrix that holds a[g, h] for two different rows of groups g and h.

    Where the groups are a sample, each drawn with a known chance, these are estimates. The one
    large product is taken on the device of `multiply_beside`.
    """
    weights, sums = counts / chances, np.zeros(len(SUMS))
    half = a * np.sqrt(weights)
    if multiply_beside is not None:
        half = beside(multiply_beside, half)
    _add_group_sums(np.ascontiguousarray(a), to_host(half @ half.T), counts, weights, sums)
    return sums


@kernel
def _add_group_sums(a: Floats, aa: Floats, counts: Floats, weights: Floats, sums: Floats) -> None:
    own, partners = np.empty(len(a)), weights.copy()
    for g in range(len(a)):
        own[g] = a[g, g]
    for g in range(len(a)):
        partners[g] -= 1  # a row is not paired with itself
        s2 = s3 = t3 = s4 = w = t4 = 0.0
        for h in range(len(a)):
            paths, once = aa[g, h] - a[g, h] * (own[g] + own[h]), partners[h] * a[g, h]
            twice = once * a[g, h]
            s2, s3, s4 = s2 + twice, s3 + twice * a[g, h], s4 + twice * a[g, h] ** 2
            t3, w, t4 = t3 + once * paths, w + twice * paths, t4 + partners[h] * paths**2
        partners[g] = weights[g]
        # A drawn group's stand-ins are copies of it: they close 4-cycles that others would not.
        t4 += s2 * s2 * (1 - weights[g] + counts[g])
        for k, part in enumerate((s2, s3, t3, s4, s2 * s2, w, t4)):
            sums[k] += weights[g] * part


def rescaled(sums: Floats, s2: float) -> Floats:
    """Approximate sums brought to the exact ΣA². Their errors are mostly one of scale."""
    if sums[0] <= 0 or s2 <= 0:
        return np.zeros(len(SUMS))
    scaled: Floats = sums * np.sqrt(s2 / sums[0]) ** _DEGREES
    return scaled
