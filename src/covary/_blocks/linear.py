"""ΣAB and the null's sums for linear kernels, from their features, in time linear in the rows.

The U-centred matrix is FGᵀ less its diagonal, where F and G are the features with two more columns
that do the centring. So the trace of any product of such matrices needs only small ones.
"""

from typing import NamedTuple

import numpy as np

from covary._blocks.gram import Gram
from covary._blocks.sampling import FEWEST_DRAWN, Margins, sampled_sums
from covary._stats.arrays import Array, beside, namespace, to_host
from covary._stats.grouped_sums import LOST_IN_ENTRIES, u_offsets
from covary._stats.moments import SUMS
from covary._types import Floats

# With more features than this share of the rows, tiles cost less.
_MOST_FEATURES = 0.1
# ΣA² is what is left when the diagonal is taken out. A far outlier can leave too few digits.
LEAST_LEFT = 1e-4


class Features(NamedTuple):
    f: Array  # G is the same, with its last two columns swapped and negated
    diagonal: Floats
    sums: Floats


def linear_features(gram: Gram) -> Features | None:
    """None where tiles are the better route."""
    n = gram.points.n
    if not gram.is_linear or gram.points.width > _MOST_FEATURES * n:
        return None
    xp = namespace(values := gram.points.values)
    centred = values - (mean := xp.mean(values, axis=0))
    norms = to_host(xp.vecdot(centred, centred))
    offsets = u_offsets(-norms, -norms.sum(), n)
    f = xp.concat([centred, beside(values, np.column_stack([offsets, np.ones(n)]))], axis=1)
    diagonal, small = norms - 2 * offsets, _with_partner(f.T @ f)
    weight = to_host(xp.vecdot(f @ beside(f, _with_partner(small.T)), f)) - diagonal**2
    lost = LEAST_LEFT * (diagonal @ diagonal) + LOST_IN_ENTRIES * gram.points.norms.sum() ** 2
    if weight.sum() <= lost:
        return None
    # The gram's own tiles are of the features before centring.
    offsets += to_host(values @ mean - mean @ mean / 2)
    # The sums that the tail depends on most are exact, so a small sample will do for the rest.
    sums = sampled_sums(gram, Margins(offsets, weight.clip(0), weight.sum()), FEWEST_DRAWN)
    sums[SUMS.index("r2")] = weight @ weight
    sums[[SUMS.index("t3"), SUMS.index("t4")]] = _traces(f, diagonal, small)
    return Features(f, diagonal, sums)


def linear_inner(x: Features, y: Features) -> float:
    cross = to_host(x.f.T @ y.f)
    return float(np.vdot(_with_partner(cross), _with_partner(cross.T).T) - x.diagonal @ y.diagonal)


def _with_partner(product: Array) -> Floats:
    """GᵀX from FᵀX."""
    lines = to_host(product)
    return np.concatenate([lines[:-2], -lines[:-3:-1]])


def _traces(f: Array, d: Floats, small: Floats) -> tuple[float, float]:
    """Of the third and fourth powers of FGᵀ - D, where `small` is GᵀF."""
    scaled = f * beside(f, d[:, None])
    once, twice = _with_partner(scaled.T @ f), _with_partner(scaled.T @ scaled)
    square = small @ small

    def trace(a: Floats, b: Floats) -> float:
        return float(np.einsum("ij,ji", a, b))

    third = trace(square - 3 * once, small) + 2 * np.sum(d * d * d)
    fourth = trace(square - 4 * once, square) + 4 * trace(twice, small) + 2 * trace(once, once)
    return third, fourth - 3 * np.sum(np.square(d * d))
