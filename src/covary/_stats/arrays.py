"""Arrays of any library that follows the array API standard, and the way to and from NumPy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = Any
Rows = slice | NDArray[np.intp]

_DLPACK_CPU = 1


def namespace(array: Array) -> Any:
    if isinstance(array, np.ndarray | np.generic):
        return np
    from array_api_compat import array_namespace

    return array_namespace(array)


def on_gpu(array: Array) -> bool:
    return not isinstance(array, np.ndarray) and array.__dlpack_device__()[0] != _DLPACK_CPU


def to_host(array: Array) -> NDArray[Any]:
    if isinstance(array, np.ndarray | np.generic):
        return np.asarray(array)
    from array_api_compat import to_device

    return np.from_dlpack(to_device(array, "cpu") if on_gpu(array) else array).copy()


def beside(other: Array, array: NDArray[Any]) -> Array:
    """A NumPy array, in the library and on the device of another."""
    if isinstance(other, np.ndarray):
        return array
    return namespace(other).asarray(np.array(array, order="C"), device=other.device)


def pick(array: Array, rows: Rows, axis: int = 0) -> Array:
    if isinstance(rows, slice):
        # The standard leaves a slice that passes the end undefined.
        within = slice(*rows.indices(array.shape[axis]))
        return array[(*[slice(None)] * axis, within, ...)]
    if isinstance(array, np.ndarray):
        return array.take(rows, axis=axis)
    return namespace(array).take(array, beside(array, rows), axis=axis)
