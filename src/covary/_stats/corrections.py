"""Adjusting p-values for the number of tests."""

from typing import Literal

import numpy as np
from scipy.special import digamma

from covary._types import Floats

Correction = Literal["bh", "by", "holm", "none"]


def scaled(pvalues: Floats, ranks: Floats, tests: int, correction: Correction) -> Floats:
    """Each p-value times the factor for its rank, before the results are made to rise."""
    if correction == "none":
        return pvalues
    if correction == "holm":
        return pvalues * (tests + 1 - ranks)
    factor: float = tests * (digamma(tests + 1) + np.euler_gamma if correction == "by" else 1.0)
    return pvalues * (factor / ranks)


def adjust_sorted(ascending: Floats, tests: int, correction: Correction) -> Floats:
    """Adjusted p-values for the smallest p-values of `tests` tests, given in rising order.

    If those given are all that are at most some level, the results up to that level are exact.
    """
    adjusted = scaled(ascending, np.arange(1.0, len(ascending) + 1), tests, correction)
    if correction == "holm":
        np.maximum.accumulate(adjusted, out=adjusted)
    elif correction != "none":
        np.minimum.accumulate(adjusted[::-1], out=adjusted[::-1])
    return np.minimum(adjusted, 1.0)


def adjust(pvalues: Floats, correction: Correction) -> Floats:
    """Adjusted p-values in the order given. NaN stays NaN and is not counted as a test."""
    order = np.argsort(pvalues)[: np.count_nonzero(~np.isnan(pvalues))]
    order = order.astype(np.min_scalar_type(len(pvalues)))
    rising = adjust_sorted(pvalues[order], len(order), correction)
    adjusted = np.full(len(pvalues), np.nan)
    adjusted[order] = rising
    return adjusted
