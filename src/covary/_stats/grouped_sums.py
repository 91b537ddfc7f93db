"""U-centring, and the sums behind the permutation moments.

Each line of a matrix here may stand for a group of equal rows. Its diagonal is then the value
between two different rows of that group.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from covary._compiled import kernel
from covary._stats.arrays import Array, beside, to_host
from covary._stats.moments import SUMS
from covary._types import Floats

# A sum of squares this small beside that of the entries it came from is their rounding error.
LOST_IN_ENTRIES = 1e-28
# Beyond this, the product is most of the work. Single precision moves its sums by about 1e-7.
_MOST_DOUBLE_LINES = 128
# The power of the matrix in each of `SUMS`.
_DEGREES = np.array([2, 3, 3, 4, 4, 4, 4])


def u_offsets(row_sums: Floats, total: float, n: int) -> Floats:
    """The a for which K_ij - a_i - a_j is U-centred, from K's sums off the diagonal."""
    return (row_sums - total / (2 * (n - 1))) / (n - 2)


def u_inner(raw: ArrayLike, rows: ArrayLike, totals: ArrayLike, n: int) -> Floats:
    """ΣAB from ΣKL, the inner product of their row sums, and the product of their totals."""
    return np.asarray(raw - np.multiply(rows, 2 / (n - 2)) + np.divide(totals, (n - 1) * (n - 2)))


def u_centre(matrix: Floats, counts: Floats | None = None) -> Floats:
    """In place: zero row sums, and a zero diagonal. All zeros if only rounding error is left."""
    counts = np.ones(len(matrix)) if counts is None else counts
    diagonal = np.einsum("ii->i", matrix)
    diagonal *= counts > 1
    row_sums = matrix @ counts - diagonal
    offsets = u_offsets(row_sums, row_sums @ counts, int(counts.sum()))
    if not subtract_offsets(matrix, offsets, counts):
        matrix.fill(0)
    return matrix


@kernel
def subtract_offsets(matrix: Floats, offsets: Floats, counts: Floats) -> bool:
    """From both sides, in place. Says whether more than rounding error is left."""
    before = after = 0.0
    for g in range(len(matrix)):
        line = matrix[g]
        if counts[g] <= 1:
            line[g] = 2 * offsets[g]
        for h in range(len(line)):
            before += line[h] * line[h]
            line[h] -= offsets[g] + offsets[h]
            after += line[h] * line[h]
        if counts[g] <= 1:
            line[g] = 0.0
    return after > LOST_IN_ENTRIES * before


def matrix_sums(
    a: Floats,
    counts: Floats | None = None,
    chances: Floats | float = 1.0,
    multiply_beside: Array = None,
) -> Floats:
    """The `SUMS` of a U-centred matrix, in O(lines³).

    Where the lines are a sample, each drawn with a known chance, these are estimates. The one
    large product is taken on the device of `multiply_beside`.
    """
    counts = np.ones(len(a)) if counts is None else counts
    weights, sums, size = counts / chances, np.zeros(len(SUMS)), float(np.vdot(a, a)) or 1.0
    half = np.empty(a.shape, np.float32 if len(a) > _MOST_DOUBLE_LINES else np.float64)
    np.multiply(a, np.sqrt(weights / size), out=half, casting="same_kind")
    there = half if multiply_beside is None else beside(multiply_beside, half)
    # A matrix times its own transpose takes half the work.
    _add_sums(a, to_host(there @ there.T), size, counts, weights, sums)
    return sums


@kernel
def _add_sums(
    a: Floats, aa: NDArray[np.floating], unit: float, counts: Floats, weights: Floats, sums: Floats
) -> None:
    own, partners = np.empty(len(a)), weights.copy()
    for g in range(len(a)):
        own[g] = a[g, g]
    for g in range(len(a)):
        partners[g] -= 1  # a row is not paired with itself
        s2 = s3 = t3 = s4 = w = t4 = 0.0
        for h in range(len(a)):
            paths, once = unit * aa[g, h] - a[g, h] * (own[g] + own[h]), partners[h] * a[g, h]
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
