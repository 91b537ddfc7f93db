"""The tail of a sum of squares of normal variables that need not be independent or alike."""

from collections.abc import Iterable

import numpy as np

from covary._stats.tail import upper_tail
from covary._types import Floats

# Up to so many products, their covariance is formed; beyond, that of a smaller sample of rows.
_MOST_DIMS = 100
_SAMPLE = 2048
_KERNEL_SAMPLE = 300


def quadratic_tail(value: Floats, traces: Iterable[Floats]) -> Floats:
    """P(Σ ≥ value), from the traces of the first four powers of their covariance."""
    mean, second, third, fourth = traces
    second = np.maximum(second, 1e-100)
    z = (value - mean) / np.sqrt(2 * second)
    return upper_tail(z, 8 * third / (2 * second) ** 1.5, 12 * fourth / second**2)


def product_traces(f: np.ndarray, g: np.ndarray) -> Floats:
    """Those traces for the entries of Σ_i f_i g_iᵀ, scaled so that the first is 1.

    f and g are features x rows. The rows are independent, but each has a variance of its own.
    """
    rows, dims = f.shape[1], len(f) * len(g)
    sizes = np.einsum("ij,ij->j", f, f) * np.einsum("ij,ij->j", g, g)
    few = dims <= _MOST_DIMS
    used, weights = _sample(sizes, _SAMPLE if few else _KERNEL_SAMPLE)
    f, g = f.take(used, axis=1) * np.sqrt(weights), g.take(used, axis=1)
    if few:
        products = (f[:, None] * g).reshape(dims, -1)
        gram = products @ products.T
    else:
        gram = (f.T @ f) * (g.T @ g)
        np.fill_diagonal(gram, gram.diagonal() / weights)  # a drawn row stands for unlike ones
    gram /= max(float(gram.trace() if few or len(used) == rows else sizes.sum()), 1e-30)
    square = gram @ gram
    traces = [1, square.trace(), np.vdot(square, gram), np.vdot(square, square)]
    return np.array(traces, np.float64)


def _sample(sizes: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows drawn evenly by size, in the order of their sizes, and how many each stands for."""
    if len(sizes) <= count:
        return np.arange(len(sizes)), np.ones(len(sizes), np.float32)
    order = sizes.argsort()
    chances = np.minimum(sizes[order].astype(np.float64) * count / max(sizes.sum(), 1e-30), 1)
    drawn = np.diff(np.floor(chances.cumsum() + 0.5), prepend=0) > 0
    return order[drawn], (1 / chances[drawn]).astype(np.float32)
