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


def overwrite(function: str, array: Array) -> Array:
    """An elementwise function, written over its argument where the library allows that."""
    if isinstance(array, np.ndarray):
        return getattr(np, function)(array, out=array)
    return getattr(namespace(array), function)(array)


def set_diagonal(square: Array, value: float) -> None:
    if isinstance(square, np.ndarray):
        np.einsum("ii->i", square)[:] = value
    else:
        xp = namespace(square)
        square[xp.eye(square.shape[0], dtype=xp.bool, device=square.device)] = value


def pick(array: Array, rows: Rows, axis: int = 0) -> Array:
    if isinstance(array, np.ndarray):
        if isinstance(rows, slice):
            return array[:, rows] if axis else array[rows]
        return array.take(rows, axis=axis)
    if isinstance(rows, slice):
        # The standard leaves a slice that passes the end undefined.
        within = slice(*rows.indices(array.shape[axis]))
        return array[(*[slice(None)] * axis, within, ...)]
    return namespace(array).take(array, beside(array, rows), axis=axis)
