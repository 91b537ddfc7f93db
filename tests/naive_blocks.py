"""Slow, obvious references for the tests of two blocks. Nothing here comes from covary."""

from itertools import permutations

import numpy as np
from scipy.spatial.distance import pdist, squareform

KERNELS = {
    "gaussian": lambda d, u: np.exp(-(u**2) / 2),
    "laplacian": lambda d, u: np.exp(-u),
    "rational_quadratic": lambda d, u: 1 / (1 + u**2 / 2),
    "matern32": lambda d, u: (1 + 3**0.5 * u) * np.exp(-(3**0.5) * u),
    "matern52": lambda d, u: (1 + 5**0.5 * u + 5 * u**2 / 3) * np.exp(-(5**0.5) * u),
    "distance": lambda d, u: -d,
    "linear": lambda d, u: -(d**2) / 2,
}


def distances(x):
    return pdist(np.reshape(x, (len(x), -1)).astype(float))


def median_distance(x):
    d = distances(x)
    return np.median(d) or np.median(d[d > 0])


def centred(x, kernel="gaussian", bandwidth=None):
    d = squareform(distances(x))
    return u_centred(KERNELS[kernel](d, d / (bandwidth or median_distance(x))))


def u_centred(k):
    n = len(k)
    off = 1 - np.eye(n)
    r = (k * off).sum(axis=1)
    return off * (k - (r[:, None] + r[None, :]) / (n - 2) + r.sum() / ((n - 1) * (n - 2)))


def hsic(x, y, kernels=("gaussian", "gaussian"), bandwidths=(None, None)):
    """HSIC and hCorr²."""
    a, b = centred(x, kernels[0], bandwidths[0]), centred(y, kernels[1], bandwidths[1])
    n = len(a)
    return (a * b).sum() / (n * (n - 3)), (a * b).sum() / np.sqrt((a * a).sum() * (b * b).sum())


def null_sums(a):
    aa = a @ a
    return np.array(
        [
            (a**2).sum(),
            (a**3).sum(),
            np.trace(aa @ a),
            (a**4).sum(),
            ((a**2).sum(axis=1) ** 2).sum(),
            (a**2 * aa).sum(),
            np.trace(aa @ aa),
        ]
    )


def permutation_pvalue(a, b, orders=None):
    """The share of the orders, by default all, whose statistic reaches the observed one."""
    orders = permutations(range(len(a))) if orders is None else orders
    statistics = np.array([(a * b[np.ix_(order, order)]).sum() for order in orders])
    return np.mean(statistics >= (a * b).sum() - 1e-9 * statistics.std())
