"""The exact null for fewer rows than the moments need."""

from functools import cache
from itertools import permutations

import numpy as np
from numpy.typing import NDArray

from covary._types import Floats


def all_statistics(a: Floats, b: Floats) -> Floats:
    """Σ A_ij B_ij for every order of B's rows, in rising order."""
    orders = _orders(len(a))
    return np.sort(b[orders[:, :, None], orders[:, None, :]].reshape(len(orders), -1) @ a.ravel())


def enumerated_pvalue(statistic: Floats, rising: Floats) -> Floats:
    """The share of all orders that reach the statistic. Ties count, whatever their rounding."""
    slack = 1e-9 * np.abs(rising).max()
    reached: Floats = np.maximum(len(rising) - rising.searchsorted(statistic - slack), 1)
    return reached / len(rising)


@cache
def _orders(n: int) -> NDArray[np.intp]:
    return np.array(list(permutations(range(n))))
