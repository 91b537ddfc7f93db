"""Checks on the options that the tests for two blocks share."""

from math import isfinite
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np

from covary._api.checks import check_whole
from covary._blocks.resampling import Resampling, Seed
from covary._blocks.sides import KernelChoice
from covary._errors import InputError, check_choice
from covary._stats.kernels import PROFILES, KernelName
from covary._workers import Workers

Kernels = KernelName | tuple[KernelName, KernelName]
Bandwidth = Literal["median"] | float
Bandwidths = Bandwidth | tuple[Bandwidth | None, Bandwidth | None]
Scales = float | tuple[float, float]


def kernel_choices(
    kernel: Kernels, bandwidth: Bandwidths, bandwidth_scale: Scales
) -> tuple[KernelChoice, KernelChoice]:
    options = {"kernel": kernel, "bandwidth": bandwidth, "bandwidth_scale": bandwidth_scale}
    x, y = zip(*(_for_each_side(*option) for option in options.items()), strict=True)
    return _kernel_choice(*x), _kernel_choice(*y)


def checked_resampling(count: int, rng: Seed, workers: Workers) -> Resampling:
    is_seed = isinstance(rng, Integral) and rng >= 0
    if not (is_seed or rng is None or isinstance(rng, np.random.Generator)):
        raise InputError(f"rng must be a seed such as 0, or a NumPy Generator, not {rng!r}.")
    return Resampling(check_whole("n_resamples", count, 1), rng, workers)


def _for_each_side(option: str, value: Any) -> tuple[Any, Any]:
    if not (isinstance(value, tuple | list) or np.ndim(value) == 1):
        return value, value
    if len(value) != 2:
        raise InputError(f"{option} must be one value, or a pair for x and y, not {value!r}.")
    return value[0], value[1]


def _kernel_choice(kernel: KernelName, bandwidth: Any, scale: Any) -> KernelChoice:
    check_choice("kernel", kernel, PROFILES)
    if not _is_positive(scale):
        raise InputError(f"bandwidth_scale must be a positive, finite number, not {scale!r}.")
    # None is taken too, so that a result's bandwidths can be passed back in.
    if bandwidth is None or (isinstance(bandwidth, str) and bandwidth == "median"):
        return KernelChoice(kernel, None, float(scale))
    if not _is_positive(bandwidth):
        raise InputError(
            f'bandwidth must be "median" or a positive, finite number, not {bandwidth!r}.'
        )
    return KernelChoice(kernel, float(bandwidth), float(scale))


def _is_positive(value: object) -> bool:
    number = isinstance(value, Real) and not isinstance(value, bool)
    return number and isfinite(value) and float(value) > 0  # type: ignore[arg-type]
