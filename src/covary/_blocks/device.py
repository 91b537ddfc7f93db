"""Where the tiles are computed: in NumPy, or on a device of another array library."""

import re
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

from covary._errors import InputError, first_line
from covary._stats.arrays import Array, namespace, to_host

# Libraries whose arrays can be written in place, as tiles are. Any other is read into NumPy.
_LIBRARIES = ("torch", "cupy", "array_api_strict")


@dataclass(frozen=True)
class Device:
    xp: Any = np
    place: Any = "cpu"

    def put(self, array: Array) -> Array:
        """The array here, in float64."""
        if namespace(array) is not self.xp:
            array = np.array(to_host(array), np.float64, order="C")
        return self.xp.asarray(array, dtype=self.xp.float64, device=self.place)


HOST = Device()


def is_device_array(data: Any) -> bool:
    return _library(data) in _LIBRARIES and hasattr(data, "__dlpack__")


def choose_device(device: Any, *data: Any) -> Device:
    """The device that was asked for; if none was, the one that the arrays are on."""
    arrays = [array for array in data if is_device_array(array)]
    if device is None:
        if len({(_library(array), str(array.device)) for array in arrays}) > 1:
            places = " and ".join(f"{_library(array)} on {array.device}" for array in arrays)
            raise InputError(f"x and y are in different places: {places}. Choose one with device=.")
        return _usable(namespace(arrays[0]), arrays[0].device) if arrays else HOST
    if _library(device) in _LIBRARIES:
        return _usable(_namespace_of(_library(device)), device)
    if not isinstance(device, str) or not re.fullmatch(r"cpu|cuda(:\d+)?", device):
        raise InputError(f'device must be "cpu", "cuda" or such as "cuda:1", not {device!r}.')
    return HOST if device == "cpu" else _cuda(device, [_library(array) for array in arrays])


def _library(thing: Any) -> str:
    """Subclasses, such as a tensor with a name of its own, belong to their parent's library."""
    packages = [kind.__module__.partition(".")[0] for kind in type(thing).__mro__]
    return next((package for package in packages if package in _LIBRARIES), packages[0])


def _namespace_of(library: str) -> Any:
    return import_module(
        library if library == "array_api_strict" else f"array_api_compat.{library}"
    )


def _cuda(name: str, in_use: list[str]) -> Device:
    if "cupy" not in in_use and find_spec("torch"):
        return _usable(_namespace_of("torch"), name)
    if find_spec("cupy"):
        place = import_module("cupy").cuda.Device(int(name.partition(":")[2] or 0))
        return _usable(_namespace_of("cupy"), place)
    raise InputError(
        f"Device {name!r} needs PyTorch or CuPy, built for CUDA, and neither is installed. "
        "Install one, or leave the device out to use the CPU."
    )


def _usable(xp: Any, place: Any) -> Device:
    try:
        xp.zeros(1, dtype=xp.float64, device=place)
    except (AssertionError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(
            f"Device {str(place)!r} is absent, or has no float64 ({first_line(error)}). "
            'Pass device="cpu" to use the CPU.'
        ) from error
    return Device(xp, place)
