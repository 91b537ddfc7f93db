"""Upper tails of a statistic with mean 0 and variance 1, from its skewness and kurtosis."""

import math

import numpy as np
from scipy.special import gammaincc

from covary._compiled import kernel, unsigned
from covary._stats.moments import Null
from covary._types import Floats

# A p-value is never 0: this stands for anything smaller.
SMALLEST_P = 1e-300

# Less skewness than this is treated as this much, which can only raise a tail.
_LEAST_SKEWNESS = 1e-4
_BATCH = 256


def moment_pvalue(statistic: Floats, null: Null) -> Floats:
    """P(T ≥ statistic). A null with no spread gives 1."""
    varies = null.sd > 0
    if varies.all():
        return upper_tail(statistic / null.sd, null.skewness, null.kurtosis)
    z = statistic / np.where(varies, null.sd, np.inf)
    return np.where(varies, upper_tail(z, null.skewness, null.kurtosis), 1.0)


def upper_tail(z: Floats, skewness: Floats, kurtosis: Floats) -> Floats:
    """The tail of a(χ²_ν - ν) + N(0, v) with these moments, or of its nearest heavier relative."""
    shape = np.broadcast(z, skewness, kurtosis).shape
    z, g, e = (
        np.ravel(own if np.shape(own) == shape else np.full(shape, own)).astype(float, copy=False)
        for own in (z, skewness, kurtosis)
    )
    p = np.empty(len(z))
    _saddlepoint_tail(z, g, e, np.empty((3, _BATCH)), p)
    if len(beyond := np.flatnonzero((g > 2.84) | (e > 12.1))):  # heavier than χ² with ν = 1
        p[beyond] = np.maximum(p[beyond], _heavy_tail(z[beyond], g[beyond], e[beyond]))
    return p.reshape(shape)


@kernel
def _saddlepoint_tail(zs: Floats, gs: Floats, es: Floats, work: Floats, p: Floats) -> None:
    """Barndorff-Nielsen's r* for K(t) = -ν/2·log(1 - 2at) - aνt + vt²/2.

    Each step takes a whole batch, so that the roots and divisions vectorise.
    """
    for first in range(0, len(p), _BATCH):
        start, size = unsigned(first), unsigned(min(_BATCH, len(p) - first))
        for i in range(size):
            # r* is 0/0 at the mean, and smooth there, so step just aside.
            z = 1e-3 if abs(zs[start + i]) < 1e-3 else zs[start + i]
            # It fails for ν < 1. More skewness brings ν up to 1 and keeps the kurtosis.
            e = min(max(es[start + i], 0.0), 12.0) / 48
            least = max(8 * math.sqrt(e * math.sqrt(e)), _LEAST_SKEWNESS)
            g = min(max(gs[start + i], least), math.sqrt(8))
            # The χ² part's variance is 2a²ν. At 1 no normal part is left: Pearson's type III.
            skewed = g * g / max(32 * e, g * g)
            v, scale = max(1 - skewed, 1e-12), g / (2 * skewed)  # 2a
            # With s = 2at/(1 - 2at), the saddlepoint solves skewed·s + v·s/(1 + s) = 2az.
            x = scale * z
            root = math.sqrt(max((1 - x) ** 2 + 4 * skewed * x, 0.0))
            s = (2 * x if x < 1 else root + x - 1) / (root + 1 - x if x < 1 else 2 * skewed)
            s = max(s, -1 + 1e-9)
            t = s / (1 + s)
            work[0, i], work[1, i], work[2, i], p[start + i] = s, skewed, v * t * t, scale
        for i in range(size):
            s, skewed, normal = work[0, i], work[1, i], work[2, i]
            series = s * s * (1 / 2 - s * (1 / 3 - s * (1 / 4 - s * (1 / 5 - s / 6))))
            square = 2 * skewed * (series if abs(s) < 0.005 else s - math.log(1 + s)) + normal
            work[1, i] = math.copysign(math.sqrt(square), s) / p[start + i]
            work[2, i] = (skewed * s * s + normal) / square
        for i in range(size):
            work[1, i] += math.log(work[2, i]) / (2 * work[1, i])
        for i in range(size):
            p[start + i] = max(math.erfc(work[1, i] * math.sqrt(0.5)) / 2, SMALLEST_P)


def _heavy_tail(z: Floats, g: Floats, e: Floats) -> Floats:
    """Pearson's type III with the larger of the skewness and what the kurtosis implies."""
    shape = 4 / np.maximum(g * g, e / 1.5)
    tail: Floats = gammaincc(shape, np.maximum(shape + z * np.sqrt(shape), 0))
    return tail
