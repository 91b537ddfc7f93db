"""The engine: inner products of U-centred kernel matrices, and the sums that their nulls need."""

from typing import NamedTuple

import numpy as np

from covary._blocks.bands import workers_for
from covary._blocks.gram import Gram, Pairs, distinct_grams
from covary._blocks.linear import linear_features, linear_inner
from covary._blocks.points import ALL
from covary._blocks.sampling import sampled_sums
from covary._blocks.tiles import tiled_inner
from covary._stats.grouped_sums import matrix_sums, u_centre
from covary._threads import thread_map
from covary._types import Floats, Mask
from covary._workers import Workers

# Up to here a matrix is held whole, and the O(n³) sums of its null are exact.
WHOLE_ROWS = 700


class Comparison(NamedTuple):
    """For each pair of matrices A and B: ΣAB, and the `SUMS` of each."""

    inner: Floats
    sums_x: Floats
    sums_y: Floats

    def varies(self) -> Mask:
        """U-centring leaves nothing of a constant side, nor of one that only one row varies."""
        return (self.sums_x[:, 0] > 0) & (self.sums_y[:, 0] > 0)

    def correlation(self) -> Floats:
        """hCorr², and 0 where a side does not vary."""
        scale = np.sqrt(self.sums_x[:, 0]) * np.sqrt(self.sums_y[:, 0])
        return (self.inner / np.where(scale > 0, scale, np.inf)).clip(-1.0, 1.0)


def compare(pairs: Pairs, workers: Workers) -> Comparison:
    points = pairs[0][0].points
    route = _compare_whole if points.n <= WHOLE_ROWS else _compare_in_parts
    inner, sums = route(pairs, workers_for(points, workers))
    sums_x, sums_y = (np.array([sums[pair[side]] for pair in pairs]) for side in (0, 1))
    found = Comparison(inner, sums_x, sums_y)
    inner[~found.varies()] = 0
    return found


def whole_matrix(gram: Gram) -> Floats:
    return u_centre(gram.host_tile(ALL, ALL))


def _compare_whole(pairs: Pairs, workers: Workers) -> tuple[Floats, dict[Gram, Floats]]:
    def with_sums(gram: Gram) -> tuple[Floats, Floats]:
        return (centred := whole_matrix(gram)), matrix_sums(centred)

    grams, places = distinct_grams(pairs)
    centred, sums = zip(*thread_map(with_sums, grams, workers.threads), strict=True)
    inner = np.array([np.einsum("ij,ij", centred[i], centred[j]) for i, j in places])
    return inner, dict(zip(grams, sums, strict=True))


def _compare_in_parts(pairs: Pairs, workers: Workers) -> tuple[Floats, dict[Gram, Floats]]:
    """From features where both kernels have few, and otherwise from tiles."""
    grams, threads = distinct_grams(pairs)[0], workers.threads
    features = dict(zip(grams, thread_map(linear_features, grams, threads), strict=True))
    linear = {gram: own for gram, own in features.items() if own is not None}
    inner, margins = tiled_inner([pair for pair in pairs if not {*pair} <= linear.keys()], workers)
    inner |= {(x, y): linear_inner(linear[x], linear[y]) for x, y in {*pairs} - inner.keys()}

    def null_sums(gram: Gram) -> Floats:
        return linear[gram].sums if gram in linear else sampled_sums(gram, margins[gram])

    sums = thread_map(null_sums, grams, threads)
    return np.array([inner[pair] for pair in pairs]), dict(zip(grams, sums, strict=True))
