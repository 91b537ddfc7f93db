"""What sorting gives for one column: its median distance, and the sums that its null needs."""

import numpy as np

from covary._blocks.bandwidth import middle_ranks
from covary._blocks.tiles import LOST_IN_ENTRIES
from covary._compiled import kernel
from covary._stats.grouped_sums import group_sums, u_offsets
from covary._stats.kernels import Profile
from covary._stats.moments import Floats

_EVEN_GROUPS = 40
_KEPT_APART = 96


def median_gap(rising: Floats) -> float:
    """The exact median of x_j - x_i over i < j (of those above 0, if it is 0), in O(n log n)."""
    pairs, zeros = len(rising) * (len(rising) - 1) // 2, _gaps_up_to(rising, 0.0)[0]
    if zeros == pairs:
        return 0.0
    first, second = middle_ranks(pairs, zeros)
    low, high = 0.0, float(rising[-1] - rising[0])
    while low < high:
        count, below, above = _gaps_up_to(rising, min((low + high) / 2, np.nextafter(high, 0)))
        low, high = (low, below) if count > first else (above, high)
    count, _, above = _gaps_up_to(rising, low)
    return low if count > second else (low + above) / 2


@kernel
def _gaps_up_to(rising: Floats, limit: float) -> tuple[int, float, float]:
    """How many gaps are at most the limit, the largest of those, and the least of the others."""
    count, below, above, i = 0, 0.0, np.inf, 0
    for j in range(len(rising)):
        while rising[j] - rising[i] > limit:
            i += 1
        count += j - i
        below = max(below, rising[j] - rising[i])
        if i > 0:
            above = min(above, rising[j] - rising[i - 1])
    return count, below, above


def numeric_sums(distinct: Floats, counts: Floats, profile: Profile) -> Floats:
    """The `SUMS` of a kernel, nearly, from groups of neighbours; exactly, for few values."""
    starts = _group_starts(counts)
    sizes = np.add.reduceat(counts, starts)
    means = np.add.reduceat(distinct * counts, starts) / sizes
    squares = (means[:, None] - means) ** 2
    if len(starts) < len(distinct):
        # Two rows of one group are not at the same place.
        own_mean = np.repeat(means, np.diff(starts, append=len(distinct)))
        scatter = np.add.reduceat((distinct - own_mean) ** 2 * counts, starts)
        np.fill_diagonal(squares, 1.5 * scatter / np.maximum(sizes - 1, 1))
    return _centred_sums(profile(squares), sizes)


def level_sums(counts: Floats) -> Floats:
    """The `SUMS` of the kernel that is 1 within a level and 0 between levels."""
    return _centred_sums(np.eye(len(counts)), counts)


def _group_starts(counts: Floats) -> np.ndarray:
    """Even groups, which narrow to single values at both ends, where the outliers are."""
    if len(counts) <= _KEPT_APART:
        return np.arange(len(counts))
    steps = np.arange(1, _EVEN_GROUPS) / _EVEN_GROUPS
    ends = np.cumsum(counts)
    by_rows = ends.searchsorted(steps * ends[-1])
    common = by_rows[counts[by_rows] > ends[-1] / _EVEN_GROUPS]
    outer = np.geomspace(1, len(counts) / 8, 14).astype(np.intp)
    cuts = [
        [0],
        (steps * len(counts)).astype(np.intp),
        common,
        common + 1,
        outer,
        len(counts) - outer,
    ]
    starts = np.unique(np.concatenate(cuts))
    return starts[starts < len(counts)]


def _centred_sums(matrix: Floats, counts: Floats) -> Floats:
    np.fill_diagonal(matrix, matrix.diagonal() * (counts > 1))
    row_sums = matrix @ counts - matrix.diagonal()
    offsets = u_offsets(row_sums, row_sums @ counts, int(counts.sum()))
    centred = matrix - offsets[:, None] - offsets
    np.fill_diagonal(centred, centred.diagonal() * (counts > 1))
    sums = group_sums(centred, counts)
    varies: bool = sums[0] > LOST_IN_ENTRIES * (counts @ matrix**2 @ counts)
    return sums * varies
