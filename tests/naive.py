"""Slow, obvious versions of the scan's statistics. Nothing here comes from covary."""

from itertools import permutations

import numpy as np
from scipy.stats import hypergeom, rankdata


def u_centred(kernel):
    n = len(kernel)
    hollow = kernel - np.diag(np.diag(kernel))
    rows = hollow.sum(axis=1)
    centred = hollow - np.add.outer(rows, rows) / (n - 2) + rows.sum() / ((n - 1) * (n - 2))
    return centred - np.diag(np.diag(centred))


def band_kernel(classes, band):
    """The U-centred projection onto a run of rank polynomials, or onto whole classes for None."""
    distinct = len(set(classes))
    if band is None or band[0] >= distinct - 1:
        same = np.equal.outer(classes, classes)
        return u_centred(same / same.sum(axis=1))
    ranks = 2 * rankdata(classes) / len(classes) - 1
    basis = np.linalg.qr(np.polynomial.legendre.legvander(ranks, min(band[1], distinct - 1)))[0]
    features = basis[:, 1 + band[0] :]
    return u_centred(features @ features.T)


def sums(a):
    product = a @ a
    return [
        (a**2).sum(),
        (a**3).sum(),
        np.trace(product @ a),
        (a**4).sum(),
        ((a**2).sum(axis=1) ** 2).sum(),
        (a**2 * product).sum(),
        np.trace(product @ product),
    ]


def all_statistics(a, b):
    orders = np.array(list(permutations(range(len(a)))))
    return (a * b[orders[:, :, None], orders[:, None, :]]).sum(axis=(1, 2))


def g_and_mean(table):
    n, rows, columns = table.sum(), table.sum(axis=1), table.sum(axis=0)
    g = mean = 0.0
    for (i, j), count in np.ndenumerate(table):
        expected, m = rows[i] * columns[j] / n, np.arange(1, min(rows[i], columns[j]) + 1)
        g += 2 * count * np.log(count / expected) if count else 0
        mean += 2 * np.sum(hypergeom.pmf(m, n, rows[i], columns[j]) * m * np.log(m / expected))
    return g, mean


def two_by_two_pvalue(table):
    n, a, b = table.sum(), table[0].sum(), table[:, 0].sum()
    m = np.arange(min(a, b) + 1)
    return hypergeom.pmf(m, n, a, b)[abs(m * n - a * b) >= abs(table[0, 0] * n - a * b)].sum()


def rows_of(table):
    """Two columns of text with this count table."""
    cells = np.repeat(np.arange(table.size), table.ravel())
    return [[f"level {k:03}" for k in side] for side in np.divmod(cells, table.shape[1])]
