"""What ties the frequencies of a series together, and so must be added to the null of their signs.

That is its busy stretches, and its two ends, at which the cosine transform reflects it.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft

from covary._adjust.memory import window_rows
from covary._types import Floats

_FEW_SPIKES = 12  # So few may be the ends of bursts, which meet in twos.
_NEAR_LAGS, _FAR_LAGS = 8, 4
_MOST_CELLS = 2**21  # of the diagonals that are kept


class Meeting(NamedTuple):
    overlap: float  # how much two sides' busy stretches coincide; 1 if they do not
    variance: float  # of the part of ΣAB at the lags that both sides remember
    reflected: float  # the mean that memory adds to ΣAB at the ends; it counts with many columns


class Activity(NamedTuple):
    """Of a centred kernel matrix."""

    shares: Floats  # each row's, of its squares
    memory: Floats  # the mean of each diagonal
    diagonals: dict[int, Floats]  # the nearest, and those with most memory, each less its mean

    @classmethod
    def of_matrix(cls, matrix: np.ndarray) -> "Activity":
        n = len(matrix)
        # Cut into lines one longer, the matrix has a diagonal in each column.
        sums = matrix.ravel()[:-1].reshape(n - 1, n + 1).sum(axis=0, dtype=float)
        return cls._of(matrix, sums, matrix.diagonal)

    @classmethod
    def of_features(cls, f: np.ndarray) -> "Activity":
        def diagonal(lag: int) -> np.ndarray:
            return np.asarray(np.einsum("ij,ij->i", f[lag:], f[: len(f) - lag]))

        size = next_fast_len(len(f) * 3 // 2, real=True)
        power = np.square(np.abs(rfft(f, size, axis=0))).sum(axis=1, dtype=float)
        return cls._of(f * f.std(axis=0), irfft(power, size), diagonal)

    @classmethod
    def _of(
        cls, lines: np.ndarray, sums: Floats, diagonal: Callable[[int], np.ndarray]
    ) -> "Activity":
        n, squares = len(lines), np.einsum("ij,ij->i", lines, lines).astype(float)
        memory = sums[: n // 2] / (n - np.arange(n // 2))
        far = _NEAR_LAGS + np.argsort(-np.abs(memory[_NEAR_LAGS:]))[:_FAR_LAGS]
        lags = [*range(min(_NEAR_LAGS, len(memory))), *far.tolist()][: max(_MOST_CELLS // n, 1)]
        diagonals = {lag: (own := diagonal(lag)) - own.mean() for lag in lags}
        return cls(squares / (squares.sum() or 1.0), memory, diagonals)

    def meet(self, other: "Activity") -> Meeting:
        x, y, rows = self.shares, other.shares, len(self.shares)
        windows = np.arange(0, rows, window_rows(rows))
        starts = np.arange(rows) if min(x @ x, y @ y) > 1 / _FEW_SPIKES else windows
        overlap = len(starts) * np.add.reduceat(x, starts) @ np.add.reduceat(y, starts)
        products = np.zeros(rows)
        for lag in self.diagonals.keys() & other.diagonals.keys():
            products[: rows - lag] += 2 * self.diagonals[lag] * other.diagonals[lag]
        variance = len(windows) * np.add.reduceat(products, windows).var()
        reflected = 2 * np.arange(len(self.memory)) @ (self.memory * other.memory)
        return Meeting(float(overlap), float(variance), max(float(reflected), 0.0))
