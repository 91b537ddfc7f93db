"""The kernels, as functions of t = (distance / bandwidth)², for arrays of any library.

Each may write over t, since a new array of that size costs more than the arithmetic.
"""

from collections.abc import Callable
from typing import Literal

import numpy as np

from covary._stats.arrays import Array, overwrite
from covary._types import Floats

Profile = Callable[[Array], Array]
KernelName = Literal[
    "gaussian", "laplacian", "rational_quadratic", "matern32", "matern52", "distance", "linear"
]


def _gaussian(t: Array) -> Array:
    t *= -0.5
    return overwrite("exp", t)


def _laplacian(t: Array) -> Array:
    return overwrite("exp", _distance(t))


def _rational_quadratic(t: Array) -> Array:
    return 2 / (2 + t)


def _matern32(t: Array) -> Array:
    u = _distance(3 * t)
    return (1 - u) * overwrite("exp", u)


def _matern52(t: Array) -> Array:
    u = _distance(5 * t)
    return (1 - u + 5 / 3 * t) * overwrite("exp", u)


def _distance(t: Array) -> Array:
    t = overwrite("sqrt", t)
    t *= -1
    return t


def _linear(t: Array) -> Array:
    return -0.5 * t


PROFILES: dict[KernelName, Profile] = {
    "gaussian": _gaussian,
    "laplacian": _laplacian,
    "rational_quadratic": _rational_quadratic,
    "matern32": _matern32,
    "matern52": _matern52,
    "distance": _distance,
    "linear": _linear,
}

# These have no bandwidth: a change of units multiplies them by this power of the factor.
UNIT_POWERS: dict[KernelName, int] = {"distance": 1, "linear": 2}


def taylor_coefficients(kernel: KernelName, centre: float, max_order: int) -> Floats:
    """k⁽ˢ⁾(centre)·centreˢ / s! for s = 1 to `max_order`: the series in t/centre - 1."""
    if kernel == "linear":
        return np.array([-centre / 2] + [0.0] * (max_order - 1))
    # Cauchy's integral, on a circle that keeps clear of the root's branch point at 0.
    radius, steps = 0.5, 64
    circle = centre * (1 + radius * np.exp(2j * np.pi * np.arange(steps) / steps))
    orders = np.arange(1, max_order + 1)
    series: Floats = np.fft.fft(PROFILES[kernel](circle)).real[orders] / (steps * radius**orders)
    return series
