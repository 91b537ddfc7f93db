"""A kernel matrix that is never stored: any tile of it is made on demand."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from covary._blocks.points import Indices, Points
from covary._stats.arrays import Array, Rows, to_host
from covary._stats.kernels import PROFILES, KernelName, Profile
from covary._types import Floats


@dataclass(frozen=True, eq=False)
class Gram:
    """`tile` gives a new array each time, on the points' device.

    Equal rows of `points` have equal kernel values.
    """

    points: Points
    tile: Callable[[Rows, Rows], Array]
    is_linear: bool = False  # the entries are the inner products of the points

    def host_tile(self, rows: Rows, columns: Rows) -> Floats:
        return to_host(self.tile(rows, columns))


Pair = tuple[Gram, Gram]
Pairs = Sequence[Pair]


def distinct_grams(pairs: Pairs) -> tuple[list[Gram], list[tuple[int, int]]]:
    """Each matrix once, however many pairs it is in, and the pairs as positions."""
    grams = list(dict.fromkeys(gram for pair in pairs for gram in pair))
    return grams, [(grams.index(x), grams.index(y)) for x, y in pairs]


def linear_gram(points: Points) -> Gram:
    return Gram(points, points.inner_products, is_linear=True)


def level_gram(levels: Indices) -> Gram:
    return Gram(Points(levels[:, None].astype(np.float64)), partial(_same_level, levels))


def kernel_gram(points: Points, kernel: KernelName, bandwidth: float) -> Gram:
    """The bandwidth is in the points' unit."""
    if kernel == "linear":
        # U-centring makes a·b and -|a - b|²/2 the same, and the first cancels less.
        return linear_gram(points)
    return distance_gram(points, PROFILES[kernel], bandwidth**-2)


def distance_gram(points: Points, profile: Profile, factor: float) -> Gram:
    """The kernel profile(factor·d²)."""
    return Gram(points, partial(_of_distances, points, profile, factor))


def _of_distances(
    points: Points, profile: Profile, factor: float, rows: Rows, columns: Rows
) -> Array:
    return profile(points.squared_distances(rows, columns, factor))


def _same_level(levels: Indices, rows: Rows, columns: Rows) -> Array:
    return 1.0 * (levels[rows][:, None] == levels[columns])
