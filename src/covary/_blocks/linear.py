"""ΣAB for two linear kernels from their features, in time linear in the rows.

With K = FFᵀ and L = GGᵀ, both centred, ΣKL is ‖FᵀG‖², and the sum of a row off the diagonal is
minus its diagonal.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from covary._blocks.gram import Gram
from covary._blocks.sampling import Margins
from covary._stats.arrays import to_host
from covary._stats.grouped_sums import u_inner, u_offsets
from covary._types import Floats

# With more features than this share of the rows, tiles cost less.
_MOST_FEATURES = 0.2
# ΣA² is what is left when the diagonal is taken out. A far outlier can leave too few digits.
LEAST_LEFT = 1e-4


class Features(NamedTuple):
    centred: Floats  # rows x features
    diagonal: Floats
    margins: Margins


def linear_features(gram: Gram) -> Features | None:
    """None where tiles are the better route."""
    points, n = gram.points, gram.points.n
    if not gram.is_linear or points.width > _MOST_FEATURES * n:
        return None
    values = to_host(points.values)
    centred = values - (mean := values.mean(axis=0))
    diagonal = np.einsum("ij,ij->i", centred, centred)
    weight = np.einsum("ij,ij->i", centred @ (centred.T @ centred), centred)
    squares = diagonal @ diagonal
    s2 = float(centred_inner(weight.sum(), squares, diagonal.sum() ** 2, n))
    if s2 <= LEAST_LEFT * squares:
        return None
    # The gram's own tiles are of the features before centring.
    offsets = u_offsets(-diagonal, -diagonal.sum(), n) + values @ mean - mean @ mean / 2
    return Features(centred, diagonal, Margins(offsets, np.maximum(weight - diagonal**2, 0), s2))


def linear_inner(f: Features, g: Features) -> float:
    cross, totals = f.centred.T @ g.centred, f.diagonal.sum() * g.diagonal.sum()
    diagonals = f.diagonal @ g.diagonal
    return float(centred_inner(np.vdot(cross, cross), diagonals, totals, len(f.diagonal)))


def centred_inner(whole: ArrayLike, diagonals: ArrayLike, traces: ArrayLike, n: int) -> Floats:
    """ΣAB from ΣKL, the inner product of their diagonals, and the product of their traces."""
    return u_inner(np.subtract(whole, diagonals), diagonals, traces, n)
