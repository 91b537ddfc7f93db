"""How far the four-moment tail can be trusted when a few rows can move the statistic a long way.

The fitted tail falls exponentially. Where rare classes meet, the true one falls like a Poisson
count's, whose square the statistic is: slower and slower. Both bounds below are on -log p.
"""

import numpy as np

from covary._types import Floats

# The fit held to this depth (p = 0.00055) on every null that was measured, however lumpy.
_SAFE_DEPTH = 7.5
ALWAYS_TRUSTED = float(np.exp(-_SAFE_DEPTH))


def cautious_pvalue(fitted: Floats, z: Floats, lumpiness: Floats, jump: Floats) -> Floats:
    """The fitted p-value, raised to what the lumps could account for.

    `lumpiness` is the null's kurtosis beyond that of its large-sample limit, and `jump` is the most
    that one pair of rows can add to z.
    """
    lumpiness = np.maximum(lumpiness, 1e-300)
    # Past a depth that shrinks with the lumpiness, the true depth grows as the fitted one's root.
    trusted = _SAFE_DEPTH * np.maximum(1, (0.5 / lumpiness) ** 0.25)
    bent = np.sqrt(-trusted * np.log(fitted))
    # One jump of size z has a chance of at most lumpiness/z⁴; k rows in a cell make k(k-1)/2.
    z = np.maximum(z, 1)
    one_jump = np.maximum(_SAFE_DEPTH, 4 * np.log(np.minimum(z, jump)) - np.log(lumpiness))
    rows = np.maximum(2, 0.5 + np.sqrt(0.25 + 2 * z / jump))
    cautious: Floats = np.maximum(fitted, np.exp(-np.minimum(bent, one_jump * rows / 2)))
    return cautious


def poisson_share(excess: Floats) -> Floats:
    """A Poisson count's deviance over its χ², where it is 1 + `excess` times its mean."""
    excess = np.maximum(excess, 1e-3)
    share: Floats = 2 * ((1 + excess) * np.log1p(excess) - excess) / excess**2
    return share
