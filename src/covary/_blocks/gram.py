"""A kernel matrix that is never stored: any tile of it is made on demand."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from covary._blocks.points import Indices, Points, Rows
from covary._stats.kernels import PROFILES, Array, KernelName


@dataclass(frozen=True, eq=False)
class Gram:
    """`tile` gives a new array each time. Equal rows of `points` have equal kernel values."""

    points: Points
    tile: Callable[[Rows, Rows], Array]


def linear_gram(points: Points) -> Gram:
    return Gram(points, points.inner_products)


def level_gram(levels: Indices) -> Gram:
    points = Points(levels[:, None].astype(np.float64))
    return Gram(points, lambda rows, columns: 1.0 * (levels[rows][:, None] == levels[columns]))


def kernel_gram(points: Points, kernel: KernelName, bandwidth: float) -> Gram:
    """The bandwidth is in the points' unit."""
    if kernel == "linear":
        # U-centring makes a·b and -|a - b|²/2 the same, and the first cancels less.
        return linear_gram(points)
    profile, factor = PROFILES[kernel], bandwidth**-2
    return distance_gram(points, lambda squares: profile(squares * factor))


def distance_gram(points: Points, of_squares: Callable[[Array], Array]) -> Gram:
    return Gram(points, lambda rows, columns: of_squares(points.squared_distances(rows, columns)))
