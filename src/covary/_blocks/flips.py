"""The null of random signs, for rows or frequencies that are unrelated but not exchangeable.

With H = A∘B and a sign s_i for each, the statistic ΣH is one draw of Σ s_i s_j H_ij over i ≠ j.
"""

import numpy as np

from covary._stats.tail import upper_tail
from covary._types import Floats


def flip_cumulants(h: Floats, diagonal: Floats | float = 0.0) -> Floats:
    """The second to fourth. A diagonal counts as so many squares of normal variables."""
    h = h.copy()
    np.fill_diagonal(h, 0)
    entries = h * h
    # A sign's square is always 1, so signs have lighter tails than normal multipliers would.
    lighter = 96 * np.square(entries.sum(axis=1)).sum() - 32 * np.vdot(entries, entries)
    np.fill_diagonal(h, diagonal)
    square = h @ h
    fourth = 48 * np.vdot(square, square) - lighter
    return np.array([2 * square.trace(), 8 * np.vdot(square, h), fourth])


def flip_pvalue(statistic: float, cumulants: Floats, least_variance: float = 0.0) -> float:
    second, third, fourth = cumulants[:, None]
    if second[0] <= 0:
        return 1.0
    z = statistic / np.sqrt(np.maximum(second, least_variance))
    return float(upper_tail(z, third / second**1.5, fourth / second**2)[0])


def off_diagonal_sum(h: Floats) -> float:
    return float(h.sum() - h.trace())


def pooled(h: np.ndarray, starts: np.ndarray) -> Floats:
    """Runs of rows, each of which will share one sign."""
    across = np.add.reduceat(h, starts, axis=1, dtype=np.float64)
    return np.add.reduceat(across, starts)


def unit_sized(matrix: Floats) -> np.ndarray:
    """Scaled to a mean square of 1, after which single precision is enough."""
    scale = 1 / (np.sqrt(np.vdot(matrix, matrix) / matrix.size) or 1.0)
    return np.multiply(matrix, scale, out=np.empty(matrix.shape, np.float32), casting="same_kind")
