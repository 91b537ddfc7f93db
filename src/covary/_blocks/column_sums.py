"""The sums that one column's null needs, from groups of neighbouring values."""

import numpy as np

from covary._blocks.points import Indices
from covary._stats.grouped_sums import matrix_sums, u_centre
from covary._stats.kernels import Profile
from covary._types import Floats

_EVEN_GROUPS = 40
_KEPT_APART = 96
_OUTER_POWERS = np.linspace(0, 1, 14)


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
    return np.asarray(np.concatenate([starts[1:], [total]]) - starts)


def run_starts(rising: Floats) -> Indices:
    """Where each run of equal values starts."""
    return np.flatnonzero(np.concatenate([[True], rising[1:] != rising[:-1]]))


def _group_starts(counts: Floats) -> Indices:
    """Even groups, which narrow to single values at both ends, where the outliers are."""
    size = len(counts)
    if size <= _KEPT_APART:
        return np.arange(size)
    even = np.arange(_EVEN_GROUPS) * size // _EVEN_GROUPS
    common = np.flatnonzero(counts > counts.sum() / _EVEN_GROUPS)
    outer = ((size / 8) ** _OUTER_POWERS).astype(np.intp)
    starts = np.zeros(size + 1, bool)
    starts[np.concatenate([even, common, common + 1, outer, size - outer])] = True
    return np.flatnonzero(starts[:size])


def _centred_sums(matrix: Floats, counts: Floats) -> Floats:
    return matrix_sums(u_centre(matrix, counts), counts)
