"""A null for two series: random signs for the frequencies of one of them.

The cosine transform leaves the frequencies of a stationary or wandering series nearly unrelated,
each with a variance of its own. What two series share by memory alone then lies on the diagonal
of H, which is dropped, and a trend is a few frequencies, which cannot give a small p-value.
"""

import numpy as np
from scipy.fft import dct, dctn

from covary._blocks.activity import Activity, Meeting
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
        return banded_pvalue(products(waves[i], waves[j]), n, busy[i].meet(busy[j]))

    return np.array(list(thread_map(pvalue, places, threads)))


def banded_pvalue(h: Floats, rows: int, meeting: Meeting) -> float:
    """From H by the bands of frequencies that this many rows have."""
    peaks = _peaks(h.diagonal(), np.diff(_bands(rows), append=rows))
    statistic = (off_diagonal_sum(h) - meeting.reflected) / max(meeting.overlap, 1)
    cumulants = flip_cumulants(h, 2 * peaks)
    return flip_pvalue(statistic, cumulants, cumulants[0] + meeting.variance)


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


def _whole_waves(gram: Gram) -> tuple[np.ndarray, Activity]:
    return matrix_waves(matrix := unit_sized(whole_matrix(gram))), Activity.of_matrix(matrix)


def _feature_waves(gram: Gram) -> tuple[np.ndarray, Activity]:
    count = int(np.clip(_FEATURE_CELLS // gram.points.n, _FEWEST_FEATURES, _MOST_FEATURES))
    features = unit_sized(landmark_features(gram, count))
    return dct(features, norm="ortho", axis=0), Activity.of_features(features)


def _feature_products(f: np.ndarray, g: np.ndarray) -> Floats:
    cuts = _bands(len(f))[1:]
    bands = zip(np.split(f, cuts), np.split(g, cuts), strict=True)
    cross = np.array([(a.T @ b).ravel() for a, b in bands], dtype=np.float64)
    return cross @ cross.T
