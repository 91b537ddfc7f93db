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
    """Pairs x 4: those traces for the entries of Σ_i f_i g_iᵀ, scaled so that the first is 1.

    f and g are pairs x features x rows. Rows are independent, but each has a variance of its own.
    """
    few = f.shape[1] * g.shape[1] <= _MOST_DIMS
    if f.shape[2] <= (most := _SAMPLE if few else _KERNEL_SAMPLE):
        gram = _gram(f, g)
        return _scaled_traces(gram, gram.trace(0, 1, 2))
    return np.concatenate([_sampled_traces(*own, most) for own in zip(f, g, strict=True)])


def _sampled_traces(f: np.ndarray, g: np.ndarray, count: int) -> Floats:
    sizes = np.einsum("ij,ij->j", f, f) * np.einsum("ij,ij->j", g, g)
    used, weights = _sample(sizes, count)
    gram = _gram((f.take(used, axis=1) * np.sqrt(weights))[None], g.take(used, axis=1)[None])
    if len(f) * len(g) <= _MOST_DIMS:
        return _scaled_traces(gram, gram.trace(0, 1, 2))
    np.fill_diagonal(gram[0], gram[0].diagonal() / weights)  # a drawn row stands for unlike ones
    return _scaled_traces(gram, sizes.sum(keepdims=True))


def _gram(f: np.ndarray, g: np.ndarray) -> np.ndarray:
    """Of the products or, if those are many, of the rows. Both have the same traces."""
    if (dims := f.shape[1] * g.shape[1]) > _MOST_DIMS:
        return np.asarray((f.mT @ f) * (g.mT @ g))
    products = (f[:, :, None] * g[:, None]).reshape(len(f), dims, -1)
    return np.asarray(products @ products.mT)


def _scaled_traces(gram: np.ndarray, first: np.ndarray) -> Floats:
    gram /= np.maximum(first, 1e-30)[:, None, None]
    once, twice = (own.reshape(len(gram), -1) for own in (gram, gram @ gram))
    later = [np.vecdot(once, once), np.vecdot(twice, once), np.vecdot(twice, twice)]
    return np.column_stack([np.ones(len(gram)), *later])


def _sample(sizes: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows drawn evenly by size, in the order of their sizes, and how many each stands for."""
    order = sizes.argsort()
    chances = np.minimum(sizes[order].astype(np.float64) * count / max(sizes.sum(), 1e-30), 1)
    drawn = np.diff(np.floor(chances.cumsum() + 0.5), prepend=0) > 0
    return order[drawn], (1 / chances[drawn]).astype(np.float32)
