"""p-values for a comparison: from the four moments where a curve fits, by shuffling where not."""

from dataclasses import replace

import numpy as np

from covary._blocks import permutation
from covary._blocks.compare import Comparison, whole_matrix
from covary._blocks.gram import Gram, Pairs, distinct_grams
from covary._blocks.points import Points
from covary._blocks.resampling import Resampling
from covary._stats.enumeration import all_statistics, enumerated_pvalue
from covary._stats.moments import FEWEST_ROWS, SUMS, Null, permutation_null
from covary._stats.sparse_tables import two_by_two_pvalue
from covary._stats.tail import SMALLEST_P, moment_pvalue
from covary._types import Floats, Mask

# Where the fitted curve stops holding: see `is_lumpy`.
_FEWEST_SMOOTH_ROWS = 12
_FEWEST_CARRYING, _FEWEST_MEETING = 6, 5
_LATTICE_CELLS, _LATTICE_MEETING = 20, 300

# Resampling in place of the curve stops once so many resamples reach the statistic, or at a cost.
_ENOUGH_REACHED = 100
_MOST_STEPS = 1e10


def default_pvalues(
    pairs: Pairs, found: Comparison, resampling: Resampling
) -> tuple[Floats, list[str]]:
    """Each pair's p-value, and the name of the null that gave it."""
    n = pairs[0][0].points.n
    if n < FEWEST_ROWS:
        return np.array([enumerated(*pair) for pair in pairs]), ["exact"] * len(pairs)
    null = permutation_null(found.sums_x, found.sums_y, n)
    pvalues, names = moment_pvalue(found.inner, null), ["moments"] * len(pairs)
    counts = {gram: gram.points.counts() for gram in distinct_grams(pairs)[0]}
    cells = [effective_values(counts[x]) * effective_values(counts[y]) for x, y in pairs]
    lumpy = is_lumpy(found, n, np.array(cells))
    for k in np.flatnonzero(null.sd > 0).tolist():
        x, y = pairs[k]
        if len(counts[x]) == len(counts[y]) == 2:
            pvalues[k], names[k] = _two_by_two(x.points, y.points), "exact"
        elif lumpy[k]:
            own_null = Null(*(moment[k] for moment in null))
            pvalues[k], names[k] = _guarded(x, y, found.inner[k], own_null, resampling)
    return pvalues, names


def is_lumpy(found: Comparison, n: int, cells: Floats) -> Mask:
    """Whether the null may have steps or spikes. It never depends on how the rows are paired.

    It does if few rows carry a side's kernel, if few of those meet the other side's by chance,
    or if the pair's count table has few effective `cells`.
    """
    x, y = _carrying_rows(found.sums_x), _carrying_rows(found.sums_y)
    fewest_meeting = np.where(cells < _LATTICE_CELLS, _LATTICE_MEETING, _FEWEST_MEETING)
    lumpy: Mask = (np.minimum(x, y) < _FEWEST_CARRYING) | (x * y < fewest_meeting * n)
    return lumpy | (n < _FEWEST_SMOOTH_ROWS)


def effective_values(counts: Floats) -> float:
    """One over the chance that two rows are equal."""
    return float(counts.sum() ** 2 / (counts @ counts))


def moment_bound(statistic: float, null: Null) -> float:
    """A limit on P(T ≥ statistic) that holds for every distribution with these four moments."""
    z, g = max(float(statistic / null.sd), 0.0), float(null.skewness)
    fourth = float(null.kurtosis) + 3
    # Markov's inequality for the best squared quadratic. The floor allows for estimated moments.
    curved = max(z * z - g * z - 1, 0.0) ** 2 / max(fourth - g * g - 1, fourth / 10)
    return max(float(1 / (1 + z * z + curved)), SMALLEST_P)


def _carrying_rows(sums: Floats) -> Floats:
    """The effective number of rows over which ΣA² is spread."""
    r2 = sums[..., SUMS.index("r2")]
    return sums[..., 0] ** 2 / np.where(r2 > 0, r2, np.inf)


def enumerated(x: Gram, y: Gram) -> float:
    a, b = whole_matrix(x), whole_matrix(y)
    return float(enumerated_pvalue(np.array(np.vdot(a, b)), all_statistics(a, b)))


def _two_by_two(x: Points, y: Points) -> float:
    """Whatever the kernels, T depends only on the count of one cell, which is hypergeometric."""
    a, b, n = np.array([[x.labels().sum()], [y.labels().sum()], [x.n]], dtype=np.float64)
    excess = np.abs(x.labels() @ y.labels() - a * b / n)
    return max(float(two_by_two_pvalue(excess, a, b, n)[0]), SMALLEST_P)


def _guarded(
    x: Gram, y: Gram, statistic: float, null: Null, resampling: Resampling
) -> tuple[float, str]:
    """By resampling if that is affordable and can say more than the moments' bound."""
    bound = moment_bound(statistic, null)
    uncommon = [int(x.points.n - gram.points.counts().max()) for gram in (x, y)]
    affordable = _MOST_STEPS / permutation.steps_to_shuffle(x.points.n, *uncommon)
    count = min(resampling.count, int(affordable))
    if bound * (count + 1) <= 1 or not permutation.can_hold(x, y):
        return bound, "bound"
    fewer = replace(resampling, count=count)
    return permutation.shuffled_pvalue(x, y, float(null.sd), fewer, _ENOUGH_REACHED), "permutation"
