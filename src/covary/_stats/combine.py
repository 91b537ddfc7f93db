"""One p-value from several tests of the same hypothesis."""

import numpy as np
from numpy.typing import ArrayLike

from covary._types import Floats


def combine(pvalues: Floats, weights: ArrayLike, variety: ArrayLike = 1.0) -> Floats:
    """The calibrated, weighted harmonic mean over the last axis; 1 if no test has weight.

    The raw mean h is a true p-value in the far tail, but too small by about 0.78·h^0.4 nearer
    the centre. `variety` scales the mend: 0 for copies of one test, 1 for the scan's corners.
    The weights must not depend on how the rows of the two sides are paired.
    """
    weights = np.broadcast_to(weights, pvalues.shape)
    total, inverse = np.einsum("...k->...", weights), np.einsum("...k,...k", weights, 1 / pvalues)
    h = np.minimum(np.divide(total, inverse, out=np.ones_like(inverse), where=total > 0), 1.0)
    power = 1 + np.asarray(variety) * (0.78 * h**0.4 + 1.2 * h * h)
    with np.errstate(divide="ignore"):
        combined: Floats = -np.expm1(np.log1p(-h) * power)
    return combined


def either_reading(levels: ArrayLike, changes: ArrayLike) -> Floats:
    """Twice the smaller p-value of two series' levels and changes; or the only one there is."""
    readings = 2 - np.isnan(np.add(levels, changes))
    either: Floats = np.minimum(readings * np.fmin(levels, changes), 1.0)
    return either
