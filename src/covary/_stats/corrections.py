"""Adjusting p-values for the number of tests."""

from typing import Literal

import numpy as np
from scipy.special import digamma

from covary._stats.moments import Floats

Correction = Literal["bh", "by", "holm", "none"]


def adjust_sorted(ascending: Floats, tests: int, correction: Correction) -> Floats:
    """Adjusted p-values for the smallest p-values of `tests` tests, given in rising order.

    If those given are all that are at most some level, the results up to that level are exact.
    """
    if correction == "none":
        return ascending
    rank = np.arange(1, len(ascending) + 1)
    if correction == "holm":
        return np.minimum(np.maximum.accumulate(ascending * (tests + 1 - rank)), 1.0)
    factor = tests * (digamma(tests + 1) + np.euler_gamma if correction == "by" else 1.0)
    return np.minimum(np.minimum.accumulate((ascending * factor / rank)[::-1])[::-1], 1.0)


def adjust(pvalues: Floats, correction: Correction) -> Floats:
    """Adjusted p-values in the order given. NaN stays NaN and is not counted as a test."""
    order = np.argsort(pvalues)[: np.count_nonzero(~np.isnan(pvalues))]
    adjusted = np.full(len(pvalues), np.nan)
    adjusted[order] = adjust_sorted(pvalues[order], len(order), correction)
    return adjusted
