"""Exact moments of T = Σ A_ij B_ij over all orders of the rows, for U-centred A and B.

The moments are bilinear in a few sums of each matrix alone, so a scan finds the sums once for
each column. Their last axis runs in the order of `SUMS`.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from covary._types import Floats

# ΣA², ΣA³, tr A³, ΣA⁴, Σ_i (Σ_j A_ij²)², Σ A_ij² (AA)_ij, tr A⁴
SUMS = ("s2", "s3", "t3", "s4", "r2", "w", "t4")

# The fourth moment picks eight distinct rows.
FEWEST_ROWS = 8

# The weight of each product of two sums: a factor and a polynomial in n, highest power first.
_THIRD = {
    ("s3", "s3"): (4, [1, -8, 19, -4, -16]),
    ("s3", "t3"): (-8, [3, -15, 16]),
    ("t3", "t3"): (8, [1, -9, 26, -22]),
}
_FOURTH = {
    ("s4", "s4"): (8, [1, -13, 49, 29, -338, -112, 960]),
    ("s4", "r2"): (-48, [1, -13, 59, -61, -214, 384]),
    ("s4", "w"): (-96, [3, -26, 53, 66, -192]),
    ("s4", "ss"): (24, [1, -14, 71, -154, 144]),
    ("s4", "t4"): (48, [1, -14, 87, -266, 288]),
    ("r2", "r2"): (48, [1, -11, 24, 150, -722, 804]),
    ("r2", "w"): (192, [1, -4, -30, 177, -222]),
    ("r2", "ss"): (-48, [1, -16, 92, -221, 198]),
    ("r2", "t4"): (-96, [1, -16, 100, -277, 270]),
    ("w", "w"): (96, np.convolve([1, -4], [1, -10, 31, 18, -104]).tolist()),
    ("w", "ss"): (-96, np.convolve([1, -5], [1, -5, 10]).tolist()),
    ("w", "t4"): (-192, [3, -34, 125, -142]),
    ("ss", "ss"): (12, [1, -18, 115, -306, 292]),
    ("ss", "t4"): (96, np.convolve([1, -5], [1, -4]).tolist()),
    ("t4", "t4"): (48, np.convolve([1, -4], [1, -14, 63, -82]).tolist()),
}
_TERMS = ("s3", "t3", "s4", "r2", "w", "t4", "ss")


def _weight_polynomials() -> Floats:
    """Both tables as one array, indexed by power of n, term of A and term of B."""
    weights = np.zeros((7, len(_TERMS), len(_TERMS)))
    for (a, b), (factor, polynomial) in (_THIRD | _FOURTH).items():
        i, j = _TERMS.index(a), _TERMS.index(b)
        rising = factor * np.array(polynomial[::-1])
        weights[: len(rising), i, j] = weights[: len(rising), j, i] = rising
    return weights


_WEIGHTS = _weight_polynomials()
_MOMENT_OF_TERM = np.repeat(np.eye(3), [1, 2, 5], axis=1)


class Null(NamedTuple):
    """The permutation distribution of T, whose mean is 0."""

    sd: Floats
    skewness: Floats
    kurtosis: Floats  # excess


def terms(sums: Floats) -> Floats:
    """One matrix's share of the moments: √s2, then its other sums with their scale removed."""
    s2 = sums[..., :1]
    root = np.sqrt(s2)
    safe = np.where(s2 > 0, s2, np.inf)
    cubic, quartic = sums[..., 1:3] / (safe * np.sqrt(safe)), sums[..., 3:] / safe**2
    return np.concatenate([root, cubic, quartic, np.ones_like(s2)], axis=-1)


def weighted_terms(sums: Floats, n: ArrayLike) -> Floats:
    """The other matrix's share: its `terms`, with all that depends on n multiplied in."""
    rows = np.asarray(n, dtype=np.float64)[..., None]
    variance = 2 / (rows * (rows - 3))
    falling = np.cumprod(rows - np.arange(FEWEST_ROWS), axis=-1)
    weights = np.tensordot(rows ** np.arange(len(_WEIGHTS)), _WEIGHTS, axes=1)
    shares = terms(sums)
    shares[..., 1:] = np.einsum("...i,...ij->...j", shares[..., 1:], weights)
    shares[..., :1] *= np.sqrt(variance)
    shares[..., 1:3] /= falling[..., 5:6] * variance**1.5
    shares[..., 3:] /= falling[..., 7:8] * variance**2
    return shares


def null_from_terms(a: Floats, weighted_b: Floats) -> Null:
    sd, skewness, fourth = np.tensordot(_MOMENT_OF_TERM, a * weighted_b, axes=(1, -1))
    return Null(sd, skewness, fourth - 3)


def permutation_null(sums_a: Floats, sums_b: Floats, n: ArrayLike) -> Null:
    """The null for n ≥ `FEWEST_ROWS` rows. Leading axes broadcast, one entry for each pair."""
    return null_from_terms(terms(sums_a), weighted_terms(sums_b, n))


def limit_kurtosis(sums_a: Floats, sums_b: Floats) -> Floats:
    """The kurtosis that T would have as a sum of weighted χ² terms, its limit for many rows."""
    return 12 * sums_a[..., 6] * sums_b[..., 6] / (sums_a[..., 0] * sums_b[..., 0]) ** 2
