"""What sorting gives for one column: its median distance, and the sums that its null needs."""

import math

import numpy as np

from covary._blocks.bandwidth import middle_ranks
from covary._blocks.points import Indices
from covary._blocks.tiles import LOST_IN_ENTRIES
from covary._compiled import kernel
from covary._stats.grouped_sums import group_sums, u_offsets
from covary._stats.kernels import Profile
from covary._types import Floats

_EVEN_GROUPS = 40
_KEPT_APART = 96
_OUTER_POWERS = np.linspace(0, 1, 14)
_MOST_SECANTS = 16


def median_gap(rising: Floats) -> float:
    """The exact median of x_j - x_i over i < j (of those above 0, if it is 0), in O(n log n)."""
    pairs, zeros = len(rising) * (len(rising) - 1) // 2, _gaps_up_to(rising, 0.0)[0]
    if zeros == pairs:
        return 0.0
    first, second = middle_ranks(pairs, zeros)
    low, high = 0.0, float(rising[-1] - rising[0])
    tried = [(0.0, zeros)]
    guess = 0.7 * float(rising[3 * len(rising) // 4] - rising[len(rising) // 4])
    while low < high:
        # Secants take a third of the steps that halving does, but only halving is sure to end.
        aim = guess if len(tried) < _MOST_SECANTS else (low + high) / 2
        limit = min(max(aim, low), math.nextafter(high, 0))
        count, below, above = _gaps_up_to(rising, limit)
        low, high = (low, below) if count > first else (above, high)
        last_limit, last_count = tried[-1]
        guess = limit + (limit - last_limit) * (first + 0.5 - count) / (count - last_count or 1)
        tried.append((limit, count))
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
        own_mean = np.repeat(means, run_lengths(starts, len(distinct)))
        scatter = np.add.reduceat((distinct - own_mean) ** 2 * counts, starts)
        np.fill_diagonal(squares, 1.5 * scatter / np.maximum(sizes - 1, 1))
    return _centred_sums(profile(squares), sizes)


def level_sums(counts: Floats) -> Floats:
    """The `SUMS` of the kernel that is 1 within a level and 0 between levels."""
    return _centred_sums(np.eye(len(counts)), counts)


def run_lengths(starts: Indices, total: int) -> Indices:
    return np.asarray(np.append(starts[1:], total) - starts)


def run_starts(rising: Floats) -> Indices:
    """Where each run of equal values starts."""
    return np.append(0, np.flatnonzero(rising[1:] != rising[:-1]) + 1)


def _group_starts(counts: Floats) -> Indices:
    """Even groups, which narrow to single values at both ends, where the outliers are."""
    size = len(counts)
    if size <= _KEPT_APART:
        return np.arange(size)
    even = np.arange(_EVEN_GROUPS) * size // _EVEN_GROUPS
    common = np.flatnonzero(counts > counts.sum() / _EVEN_GROUPS)
    outer = ((size / 8) ** _OUTER_POWERS).astype(np.intp)
    starts = np.unique(np.concatenate([even, common, common + 1, outer, size - outer]))
    return starts[starts < size]


def _centred_sums(matrix: Floats, counts: Floats) -> Floats:
    np.fill_diagonal(matrix, matrix.diagonal() * (counts > 1))
    row_sums = matrix @ counts - matrix.diagonal()
    offsets = u_offsets(row_sums, float(row_sums @ counts), int(counts.sum()))
    centred = matrix - offsets[:, None] - offsets
    np.fill_diagonal(centred, centred.diagonal() * (counts > 1))
    sums = group_sums(centred, counts)
    varies: bool = sums[0] > LOST_IN_ENTRIES * (counts @ matrix**2 @ counts)
    return sums * varies
