"""Upper tails of a statistic with mean 0 and variance 1, from its skewness and kurtosis."""

import numpy as np
from scipy.special import gammaincc, ndtr

from covary._stats.moments import Floats, Null

# A p-value is never 0: this stands for anything smaller.
SMALLEST_P = 1e-300

# Less skewness than this is treated as this much, which can only raise a tail.
_LEAST_SKEWNESS = 1e-4


def moment_pvalue(statistic: Floats, null: Null) -> Floats:
    """P(T ≥ statistic). A null with no spread gives 1."""
    varies = null.sd > 0
    z = statistic / np.where(varies, null.sd, np.inf)
    return np.where(varies, upper_tail(z, null.skewness, null.kurtosis), 1.0)


def upper_tail(z: Floats, skewness: Floats, kurtosis: Floats) -> Floats:
    """The tail of a(χ²_ν - ν) + N(0, v) with these moments, or of its nearest heavier relative."""
    shape = np.shape(z)
    z, g, e = np.atleast_1d(z, np.maximum(skewness, _LEAST_SKEWNESS), kurtosis)
    # The saddlepoint fails for ν < 1. More skewness brings ν up to 1 and keeps the kurtosis.
    e = np.clip(e, 0, 12) / 48
    root = np.sqrt(e)
    fitted_g = np.clip(g, 8 * root * np.sqrt(root), np.sqrt(8))
    # With a = g/4 the normal part vanishes, leaving Pearson's type III.
    a = np.maximum(8 * e / fitted_g, fitted_g / 4)
    p = _saddlepoint_tail(z, a, fitted_g)
    beyond = np.nonzero((g > 2.84) | (np.atleast_1d(kurtosis) > 12.1))
    p[beyond] = np.maximum(
        p[beyond], _heavy_tail(z[beyond], g[beyond], np.atleast_1d(kurtosis)[beyond])
    )
    return np.clip(p, SMALLEST_P, 1.0).reshape(shape)


def _saddlepoint_tail(z: Floats, a: Floats, g: Floats) -> Floats:
    """Barndorff-Nielsen's r* for K(t) = -ν/2·log(1 - 2at) - aνt + vt²/2."""
    skewed = g / (4 * a)  # 2a²ν, the variance of the χ² part
    v = np.maximum(1 - skewed, 1e-12)
    # r* is 0/0 at the mean, and smooth there, so step just aside.
    z = np.where(np.abs(z) < 1e-3, 1e-3, z)
    # With s = 2at/(1 - 2at), the saddlepoint equation is skewed·s + v·s/(1 + s) = 2az.
    x = 2 * a * z
    b = 1 - x
    root = np.sqrt(b * b + 4 * skewed * x)
    s = np.maximum(
        np.where(b > 0, 2 * x, root - b) / np.where(b > 0, b + root, 2 * skewed), -1 + 1e-9
    )
    t = s / (1 + s)
    r = np.sqrt(2 * skewed * (s - np.log1p(s)) + v * t * t)
    u = np.abs(t) * np.sqrt(skewed * (1 + s) ** 2 + v)
    r = np.copysign(r, z) / (2 * a)
    tail: Floats = ndtr(-r - np.log(u / np.abs(2 * a * r)) / r)
    return tail


def _heavy_tail(z: Floats, g: Floats, e: Floats) -> Floats:
    """Pearson's type III with the larger of the skewness and what the kurtosis implies."""
    shape = 4 / np.maximum(g * g, e / 1.5)
    tail: Floats = gammaincc(shape, np.maximum(shape + z * np.sqrt(shape), 0))
    return tail
