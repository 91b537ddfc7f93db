"""ΣAB and the null's sums for linear kernels, from their features, in time linear in the rows.

The U-centred matrix is FGᵀ less its diagonal, where F and G are the features with two more columns
that do the centring. So the trace of any product of such matrices needs only small ones.
"""

from typing import NamedTuple

import numpy as np

from covary._blocks.gram import Gram
from covary._blocks.sampling import FEWEST_DRAWN, Margins, sampled_sums
from covary._stats.arrays import to_host
from covary._stats.grouped_sums import u_offsets
from covary._stats.moments import SUMS
from covary._types import Floats

# With more features than this share of the rows, tiles cost less.
_MOST_FEATURES = 0.1
# ΣA² is what is left when the diagonal is taken out. A far outlier can leave too few digits.
LEAST_LEFT = 1e-4


class Features(NamedTuple):
    lines: Floats  # Fᵀ. G is F with its last two columns swapped and negated.
    diagonal: Floats
    sums: Floats


def linear_features(gram: Gram) -> Features | None:
    """None where tiles are the better route."""
    n = gram.points.n
    if not gram.is_linear or gram.points.width > _MOST_FEATURES * n:
        return None
    values = to_host(gram.points.values)
    centred = values - (mean := values.mean(axis=0))
    norms = np.einsum("ij,ij->i", centred, centred)
    offsets = u_offsets(-norms, -norms.sum(), n)
    lines, diagonal = np.vstack([centred.T, offsets, np.ones(n)]), norms - 2 * offsets
    small = _partner(lines @ lines.T)
    weight = np.einsum("ij,ij->j", _partner(lines), small.T @ lines) - diagonal**2
    if weight.sum() <= LEAST_LEFT * (diagonal @ diagonal):
        return None
    # The gram's own tiles are of the features before centring.
    margins = Margins(offsets + values @ mean - mean @ mean / 2, weight.clip(0), weight.sum())
    # The sums that the tail depends on most are exact, so a small sample will do for the rest.
    sums = sampled_sums(gram, margins, FEWEST_DRAWN)
    sums[SUMS.index("r2")] = weight @ weight
    sums[[SUMS.index("t3"), SUMS.index("t4")]] = _traces(lines, diagonal, small)
    return Features(lines, diagonal, sums)


def linear_inner(x: Features, y: Features) -> float:
    cross = x.lines @ y.lines.T
    return float(np.vdot(_partner(cross), _partner(cross.T).T) - x.diagonal @ y.diagonal)


def _partner(lines: Floats) -> Floats:
    """GᵀX from FᵀX."""
    return np.concatenate([lines[:-2], -lines[:-3:-1]])


def _traces(lines: Floats, d: Floats, small: Floats) -> tuple[float, float]:
    """Of the third and fourth powers of FGᵀ - D, where `small` is GᵀF."""
    scaled = lines * d
    once, twice = _partner(scaled @ lines.T), _partner(scaled @ scaled.T)
    square = small @ small

    def trace(a: Floats, b: Floats) -> float:
        return float(np.einsum("ij,ji", a, b))

    third = trace(square - 3 * once, small) + 2 * np.sum(d * d * d)
    fourth = trace(square - 4 * once, square) + 4 * trace(twice, small) + 2 * trace(once, once)
    return third, fourth - 3 * np.sum(np.square(d * d))
