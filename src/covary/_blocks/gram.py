"""A kernel matrix that is never stored: any tile of it is made on demand."""

from collections.abc import Callable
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

    def host_tile(self, rows: Rows, columns: Rows) -> Floats:
        return to_host(self.tile(rows, columns))


def linear_gram(points: Points) -> Gram:
    return Gram(points, points.inner_products)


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
