"""A null for two series: random signs for the frequencies of one of them.

The cosine transform leaves the frequencies of a stationary or wandering series nearly unrelated,
each with a variance of its own. What two series share by memory alone then lies on the diagonal
of H, which is dropped, and a trend is a few frequencies, which cannot give a small p-value.
"""

import numpy as np
from scipy.fft import dct, dctn

from covary._adjust.memory import window_rows
from covary._blocks.bands import workers_for
from covary._blocks.compare import WHOLE_ROWS, whole_matrix
from covary._blocks.flips import flip_cumulants, flip_pvalue, off_diagonal_sum, pooled, unit_sized
from covary._blocks.gram import Gram, Pairs, distinct_grams
from covary._blocks.landmarks import landmark_features
from covary._blocks.points import Indices
from covary._threads import thread_map
from covary._types import Floats
from covary._workers import Workers

# Kernels of many columns are held whole up to here. Beyond, their leading features stand in.
_MOST_WHOLE_ROWS, _FEW_COLUMNS = 2000, 32
_FEATURE_CELLS, _FEWEST_FEATURES, _MOST_FEATURES = 2**23, 8, 96
_LOW_BANDS, _EVEN_BANDS = 96, 192
_PEAK = 5
_FEW_SPIKES = 12  # So few may be the ends of bursts, which meet in twos.


def spectral_pvalues(pairs: Pairs, workers: Workers) -> Floats:
    grams, places = distinct_grams(pairs)
    n, wide = grams[0].points.n, max(gram.points.width for gram in grams) > _FEW_COLUMNS
    whole = n <= (_MOST_WHOLE_ROWS if wide else WHOLE_ROWS)
    threads = workers_for(grams[0].points, workers).threads
    made = thread_map(_whole_waves if whole else _feature_waves, grams, threads)
    waves, busy = zip(*workers.track("Finding frequencies", made, len(grams)), strict=True)
    products = wave_products if whole else _feature_products

    def pvalue(pair: tuple[int, int]) -> float:
        i, j = pair
        return banded_pvalue(products(waves[i], waves[j]), n, overlap(busy[i], busy[j]))

    return np.array(list(thread_map(pvalue, places, threads)))


def banded_pvalue(h: Floats, rows: int, overlap: float) -> float:
    """From H by the bands of frequencies that this many rows have."""
    peaks = _peaks(h.diagonal(), np.diff(_bands(rows), append=rows))
    return flip_pvalue(off_diagonal_sum(h) / max(overlap, 1), flip_cumulants(h, 2 * peaks))


def activity(lines: np.ndarray) -> Floats:
    """Each row's share of the squares of a centred kernel, or of its features."""
    squares = np.einsum("ij,ij->i", lines, lines).astype(np.float64)
    return np.asarray(squares / (squares.sum() or 1.0))


def overlap(x: Floats, y: Floats) -> float:
    """How much two series' busy stretches coincide; 1 if they do not.

    A burst ties the frequencies together, so random signs would take two that meet for a link.
    """
    spikes = min(x @ x, y @ y) > 1 / _FEW_SPIKES
    starts = np.arange(0, len(x), 1 if spikes else window_rows(len(x)))
    return float(len(starts) * np.add.reduceat(x, starts) @ np.add.reduceat(y, starts))


def _peaks(shared_power: Floats, sizes: Indices) -> Floats:
    """Power that stands out in both series, as a trend's or a season's does.

    It leaks into other bands with the same signs in both, so it has to count as chance.
    """
    return np.maximum(shared_power - _PEAK * np.median(np.abs(shared_power) / sizes) * sizes, 0)


def matrix_waves(matrix: np.ndarray) -> np.ndarray:
    waves: np.ndarray = dctn(matrix, norm="ortho")
    return waves


def wave_products(a: np.ndarray, b: np.ndarray, rows: int | None = None) -> Floats:
    """H by bands of frequencies: those of this many rows, which may be one fewer than a has."""
    return pooled(a * b, _bands(rows or len(a)))


def _bands(n: int) -> Indices:
    """Narrow at the low end, where the few frequencies of a long memory are."""
    low = np.geomspace(1, n, _LOW_BANDS, endpoint=False)
    return np.unique(np.append(low, np.arange(_EVEN_BANDS) * n // _EVEN_BANDS).astype(np.intp))


def _whole_waves(gram: Gram) -> tuple[np.ndarray, Floats]:
    return matrix_waves(matrix := unit_sized(whole_matrix(gram))), activity(matrix)


def _feature_waves(gram: Gram) -> tuple[np.ndarray, Floats]:
    count = int(np.clip(_FEATURE_CELLS // gram.points.n, _FEWEST_FEATURES, _MOST_FEATURES))
    features = unit_sized(landmark_features(gram, count))
    return dct(features, norm="ortho", axis=0), activity(features * features.std(axis=0))


def _feature_products(f: np.ndarray, g: np.ndarray) -> Floats:
    cuts = _bands(len(f))[1:]
    bands = zip(np.split(f, cuts), np.split(g, cuts), strict=True)
    cross = np.array([(a.T @ b).ravel() for a, b in bands], dtype=np.float64)
    return cross @ cross.T
