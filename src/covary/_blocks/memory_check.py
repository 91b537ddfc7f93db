"""Do the rows of a block remember their past?

Many columns that each remember too little to notice can still move a test of the whole block, so
their evidence is pooled as well as judged one by one.
"""

from collections.abc import Iterable

import numpy as np
from scipy.fft import next_fast_len, rfft
from scipy.special import gammaincc, ndtr

from covary._adjust.serial_check import burst_factor
from covary._blocks.gram import Gram
from covary._blocks.landmarks import evenly_spaced
from covary._blocks.points import ALL, Points
from covary._stats.combine import combine
from covary._stats.tail import SMALLEST_P
from covary._types import Floats

_LANDMARK_CELLS, _FEWEST_LANDMARKS, _MOST_LANDMARKS = 2**20, 3, 64
_SLOWEST, _SLOW_SHARE = 4, 32
# The previous row, a trend, the slowest waves, the slow ones, and any one wave, as of a season.
_WEIGHTS = np.array([0.3, 0.3, 0.1, 0.2, 0.1])


def kernel_lines(gram: Gram) -> Floats:
    """Where each row is, as its kernel values at a few others; and how far out it is."""
    n, width = gram.points.n, gram.points.width
    most = min(n, 3 * width, _MOST_LANDMARKS, max(_LANDMARK_CELLS // n, _FEWEST_LANDMARKS))
    marks, each = evenly_spaced(most, n), np.arange(most)
    lines = gram.host_tile(marks, ALL)
    lines[each, marks] = 0  # a row's likeness to itself would be a spike
    lines[each, marks] = lines.sum(axis=1) / (n - 1)
    outwards = lines.mean(axis=0, keepdims=True)
    return np.concatenate([lines - outwards, outwards])


def uncommon_rows(points: Points) -> Floats:
    """One line that marks the rows which differ from the rest, if most rows are equal; or none."""
    if 2 * points.counts().max() <= points.n:
        return np.zeros((0, points.n))
    labels = points.labels()
    return np.array([labels != np.bincount(labels).argmax()], dtype=np.float64)


def memory_pvalue(groups: Iterable[Floats]) -> float:
    """Roughly a p-value for exchangeable rows. A group is features x rows, of one kind."""
    pvalues = [
        _group_pvalues(lines)
        for group in groups
        if len(group) and len(lines := _standardised(group))
    ]
    if not pvalues:
        return 1.0
    weights = np.tile(_WEIGHTS, 2 * len(pvalues))
    return float(combine(np.maximum(np.ravel(pvalues), SMALLEST_P)[None], weights)[0])


def _standardised(group: Floats) -> np.ndarray:
    centred = group - group.mean(axis=1, keepdims=True)
    sizes = np.sqrt(np.einsum("ij,ij->i", centred, centred) / group.shape[1])
    if not (varies := sizes > 1e-12 * sizes.max(initial=0)).all():
        centred, sizes = centred[varies], sizes[varies]
    return np.asarray(np.divide(centred, sizes[:, None], out=np.empty(centred.shape, np.float32)))


def _group_pvalues(lines: np.ndarray) -> Floats:
    """Two rows, of the pooled features and of the best single one, in the order of `_WEIGHTS`."""
    count, n = lines.shape
    products = lines[:, 1:] * lines[:, :-1]
    shared = products.sum(axis=0, dtype=np.float64) + count / (n - 1)
    # Scaled by their own squares, so that two rare values side by side prove nothing.
    squares = np.maximum(np.einsum("ij,ij->i", products, products), n)
    lagged = [
        abs(shared.sum()) / np.sqrt(max(shared @ shared, n * count)),
        np.max(np.abs(products.sum(axis=1) + 1) / np.sqrt(squares) * burst_factor(squares / n)),
    ]
    independent = np.clip(count * count / max(shared.var(), 1e-30), 1, count)
    ramp = np.arange(1 - n, n, 2, dtype=np.float32) / n
    trends = np.square(lines @ ramp) / (ramp @ ramp)
    waves = rfft(lines, next_fast_len(n))[:, 1:]
    power = (np.square(waves.real) + np.square(waves.imag)) / n
    slowest, slow = min(_SLOWEST, power.shape[1]), max(power.shape[1] * 2 // _SLOW_SHARE, 1)
    sums = np.array([trends / 2, power[:, :slowest].sum(axis=1), power[:, :slow].sum(axis=1)])
    pooled = independent * np.append(sums.mean(axis=1), power.mean(axis=0).max())
    shapes = np.array([0.5, slowest, slow, 1]) * [[independent], [1]]
    tails = gammaincc(shapes, [pooled, np.append(sums.max(axis=1), power.max())])
    pvalues = np.column_stack([2 * ndtr(np.negative(lagged)), tails])
    tries = np.outer([1, count], [1, 1, 1, 1, power.shape[1]])
    return np.asarray(np.minimum(pvalues * tries, 1))
