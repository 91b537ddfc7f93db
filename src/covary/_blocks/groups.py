"""Finding the groups that a table was sorted by, when their labels are in neither block.

Groups show as a few sharp steps with no memory between them. A trend or a season has no sharp
steps, and a wandering series has too many.
"""

from itertools import pairwise

import numpy as np
from scipy.fft import dct

from covary._adjust.basis import fenced
from covary._types import Floats

_DIRECTIONS = 3
_MOST_GROUPS, _FEWEST_ROWS = 16, 3
# In variances of the noise: what a step must explain for each log(n), and by how much the steps
# must beat smooth curves on the side that they were chosen to fit.
_WORTH_A_STEP, _SHARP = 4, 16
# The most that rows may resemble the previous one within a group, and the allowance for chance.
_MOST_MEMORY, _CHANCE = 0.2, 1.5


def share_groups(x: Floats, y: Floats) -> bool:
    """Of columns x rows: whether one side goes in clear steps, which the other takes too."""
    # Where both sides mostly repeat their previous row, they are quiet series with bursts.
    if all(np.mean(~np.diff(columns).any(axis=0)) > 0.5 for columns in (x, y)):
        return False
    sides = [_leading_directions(columns) for columns in (x, y)]
    for own, other in sides, sides[::-1]:
        if len(own) and len(other) and (edges := _edges(own)):
            (sharpness, memory), (others, more) = (
                _in_steps(lines, edges) for lines in (own, other)
            )
            forgetful = max(*memory, *more) < _MOST_MEMORY + _CHANCE / np.sqrt(edges[-1])
            shared = others.max() > 2.5 * np.sqrt(len(edges) - 1)  # nearly two standard deviations
            if forgetful and shared and sharpness.max() > _SHARP:
                return True
    return False


def _in_steps(lines: Floats, edges: list[int]) -> tuple[Floats, Floats]:
    """For each line: how much more the steps explain than curves, and the memory that is left."""
    sizes, n = np.diff(edges), edges[-1]
    left = lines - np.repeat(np.add.reduceat(lines, edges[:-1], axis=1) / sizes, sizes, axis=1)
    squares = np.maximum(np.vecdot(left, left), 1e-9)
    curves = min(2 * len(sizes), n // 2)
    left_by_curves = np.square(dct(lines, norm="ortho")[:, curves:]).sum(axis=1)
    # Without steps, these two would be about the same, and this is in variances of the noise.
    sharpness = left_by_curves * (n - len(sizes)) / squares - (n - curves)
    return sharpness, np.vecdot(left[:, 1:], left[:, :-1]) / squares + len(sizes) / n


def _leading_directions(columns: Floats) -> Floats:
    """Principal components, of columns and in units that follow the noise from row to row."""
    columns = _by_noise(np.array([fenced(column) for column in columns]))
    sizes, vectors = np.linalg.eigh(columns @ columns.T)
    return _by_noise(vectors[:, sizes > 1e-9 * sizes.max(initial=0)][:, -_DIRECTIONS:].T @ columns)


def _by_noise(lines: Floats) -> Floats:
    squares = np.square(np.diff(lines))
    # The median passes over the steps themselves, but ties would bring it to 0.
    noise = np.maximum(np.median(squares, axis=1) / 0.91, squares.mean(axis=1) / 4)
    centred = lines - lines.mean(axis=1, keepdims=True)
    return np.asarray(centred[noise > 0] / np.sqrt(noise[noise > 0, None]))


def _edges(lines: Floats) -> list[int] | None:
    """By splitting the stretch that gains most, for as long as one gains enough."""
    n, totals = lines.shape[1], np.pad(lines.cumsum(axis=1), ((0, 0), (1, 0)))
    edges = [0, n]
    while len(edges) <= _MOST_GROUPS + 1:
        gain, cut = max(_best_cut(totals, low, high) for low, high in pairwise(edges))
        if gain < _WORTH_A_STEP * np.log(n):
            return edges if len(edges) > 2 else None
        edges = sorted([*edges, cut])
        # An early cut was placed without the later ones.
        for k in range(1, len(edges) - 1):
            edges[k] = _best_cut(totals, edges[k - 1], edges[k + 1])[1]
    return None


def _best_cut(totals: Floats, low: int, high: int) -> tuple[float, int]:
    before, size = np.arange(_FEWEST_ROWS, high - low - _FEWEST_ROWS + 1), high - low
    if not len(before):
        return 0.0, low
    sums = totals[:, low + before] - totals[:, [low]]
    excess = sums - (totals[:, [high]] - totals[:, [low]]) * before / size
    gains = np.square(excess).sum(axis=0) * size / before / (size - before)
    return float(gains.max()), low + int(before[gains.argmax()])
