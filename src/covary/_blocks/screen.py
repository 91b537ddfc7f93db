"""A quick, rough score for every pair of an x column and a y column, to say which to test."""

import numpy as np

from covary._blocks.bands import row_bands
from covary._blocks.points import Indices
from covary._blocks.ranks import Ranked
from covary._stats.guard import poisson_share
from covary._types import Floats

_BAND = 384
# The product of two columns' highest peaks when neither has ties.
_SMOOTH_PEAKS = 9.0


def promising_pairs(x: Ranked, y: Ranked, count: int) -> tuple[Indices, Indices, Floats]:
    """The best pairs first, each with a guess at its -2 log p."""
    n, width = x.doubled.shape[1], len(y.doubled)
    f, g = (side.polynomials.astype(np.float32) for side in (x, y))
    peaks_x, peaks_y = x.peaks.max(axis=0), y.peaks.max(axis=0)
    pairs, scores = [], []
    for rows in row_bands(len(x.doubled), max(_BAND, _BAND**2 // width)):
        for columns in row_bands(width, _BAND):
            tile = _scores(f[:, rows], g[:, columns]) / n
            if peaks_x[rows].max() * peaks_y[columns].max() > _SMOOTH_PEAKS:
                # Rare values that meet in one row give a large score by chance.
                jumps = np.outer(peaks_x[rows], peaks_y[columns]) - _SMOOTH_PEAKS
                tile *= poisson_share(jumps * np.sqrt(tile / n))
            best = _largest(tile.ravel(), count)
            i, j = np.divmod(best, tile.shape[1])
            pairs.append((i + rows.start) * width + j + columns.start)
            scores.append(tile.ravel()[best])
    score = np.concatenate(scores).astype(np.float64)
    best = np.argsort(-score, kind="stable")[:count]
    return *np.divmod(np.concatenate(pairs)[best], width), score[best]


def _scores(f: np.ndarray, g: np.ndarray) -> np.ndarray:
    """n times the best of four χ² statistics, each less what its extra degrees of freedom cost."""
    n = f.shape[2]
    by_x, by_y = np.square(f @ g[0].T), np.square(f[0] @ g[1:].transpose(0, 2, 1))
    linear, both = by_x[0], np.square(f[1] @ g[1].T)
    curves = np.maximum(by_x[1:].sum(axis=0), by_y.sum(axis=0))
    np.maximum(curves, by_x[1] + by_y[0] + both, out=curves)
    return np.asarray(linear + np.maximum(curves - 8 * n, 0))


def _largest(values: np.ndarray, count: int) -> Indices:
    if len(values) <= count:
        return np.arange(len(values))
    return np.argpartition(values, -count)[-count:]
