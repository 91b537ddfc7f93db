"""Whatever the user passed for one side, as a block."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from covary._blocks.block import Block
from covary._blocks.device import Device, is_device_array
from covary._errors import InputError
from covary._files.names import unique_names
from covary._stats.arrays import namespace, to_host
from covary._table.convert import is_pandas
from covary._table.source import open_source
from covary._types import Floats

_LARGEST_EXACT_INTEGER = 2**53


def on_device(data: Any, device: Device) -> Any:
    if not is_device_array(data):
        return data
    array = data.detach() if hasattr(data, "detach") else data  # no gradients are wanted
    xp = namespace(array)
    if not xp.isdtype(array.dtype, ("bool", "integral", "real floating")):
        raise InputError(f"A block must hold real numbers, not {array.dtype}.")
    return device.put(xp.astype(array, xp.float64, copy=False))


def as_block(side: str, data: Any, types: Mapping[str, str] | None = None) -> Block:
    if isinstance(data, Block):
        return data
    if is_device_array(data):
        if data.ndim in (1, 2) and 0 not in data.shape:
            return Block(side, data) if data.ndim == 2 else Block(side, data[:, None], [side])
        data = to_host(data)  # for the same refusal as any other array
    pandas, notices = is_pandas(data), list[str]()
    labels, table = _labels_and_table(side, data)
    if not types and (numbers := _plain_numbers(table)) is not None:
        if labels is not None:
            labels, notices = unique_names(labels)
        return Block(side, numbers, labels, (), pandas, tuple(notices))
    if isinstance(table, np.ndarray) and not table.dtype.names:
        names = labels or [f"{side}{position}" for position in range(table.shape[1])]
        table = dict(zip(names, table.T, strict=True))
    source = open_source(table, types=types, label=side)
    block = Block.of_columns(side, source.whole(source.names))
    return replace(block, pandas=pandas, notices=source.notices)


def _labels_and_table(side: str, data: Any) -> tuple[Sequence[Any] | None, Any]:
    """One column becomes a table of one column."""
    if isinstance(data, pl.Series) or (is_pandas(data) and data.ndim == 1):
        name = side if data.name in (None, "") else str(data.name)
        return None, {name: data}
    if hasattr(data, "columns"):
        named = isinstance(data, pl.DataFrame) or is_pandas(data)
        return list(data.columns) if named else None, data
    if isinstance(data, Mapping):
        return None, data
    array = np.array(None) if isinstance(data, str | os.PathLike) else _as_array(data)
    if array.ndim not in (1, 2):
        found = f"an array of shape {array.shape}" if array.ndim else type(data).__name__
        raise InputError(
            f"{side} must be a 1-D or 2-D array, a Series or a DataFrame, not {found}."
        )
    return ([side], array[:, None]) if array.ndim == 1 and not array.dtype.names else (None, array)


def _as_array(data: Any) -> NDArray[Any]:
    try:
        array = data if np.ma.isMaskedArray(data) else np.asarray(data)
    except ValueError:
        raise InputError("Every row of a block must have the same number of values.") from None
    # Rows of mixed values must not all turn into text.
    return np.array(data, dtype=object) if array.dtype.kind in "SU" else array


def _plain_numbers(table: Any) -> Floats | None:
    """A table of nothing but numbers is converted whole, which is far quicker than by column."""
    if isinstance(table, pl.DataFrame):
        plain = all(dtype.is_float() or dtype == pl.Int64 for dtype in set(table.dtypes))
    elif is_pandas(table):
        plain = all(isinstance(t, np.dtype) and t.kind in "iuf" for t in set(table.dtypes))
    else:
        plain = type(table) is np.ndarray and table.dtype.kind in "biuf"
    if not plain or 0 in table.shape:
        return None
    array = table if isinstance(table, np.ndarray) else table.to_numpy()
    floats: Floats = array.astype(np.float64, copy=False)
    rounded = array.dtype.kind in "iu" and np.abs(floats).max() >= _LARGEST_EXACT_INTEGER
    return None if rounded else floats
