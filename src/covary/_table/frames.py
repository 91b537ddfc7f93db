"""Any frame, dict or array in memory, taken apart into columns."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from covary._errors import InputError
from covary._table.convert import is_pandas


def split_table(data: Any, label: str) -> tuple[Sequence[object], Sequence[Any]]:
    """The names and the columns, as they are stored."""
    if isinstance(data, pl.DataFrame):
        return data.columns, data.get_columns()
    if is_pandas(data) and data.ndim == 2:
        return list(data.columns), [series for _, series in data.items()]
    if isinstance(data, Mapping):
        return list(data), list(data.values())
    if (frame := _other_frame(data)) is not None:
        return split_table(frame, label)
    array = _as_array(data, label)
    if array.dtype.names:
        return array.dtype.names, [array[name] for name in array.dtype.names]
    return [f"x{position}" for position in range(array.shape[1])], list(array.T)


def index_name(data: Any, taken: Sequence[str]) -> str | None:
    """For a pandas index that may tell the time. Dates in any form start with a digit."""
    if not is_pandas(data) or not len(index := data.index) or not str(index[0])[:1].isdigit():
        return None
    if index.name is None and hasattr(index, "step"):  # the default, a range
        return None
    return "(index)" if index.name is None or str(index.name) in taken else str(index.name)


def _other_frame(data: Any) -> pl.DataFrame | None:
    if isinstance(data, np.ndarray | list | tuple):
        return None
    import narwhals

    frame = narwhals.from_native(data, pass_through=True)
    if isinstance(frame, narwhals.LazyFrame):
        frame = frame.collect()
    return frame.to_polars() if isinstance(frame, narwhals.DataFrame) else None


def _as_array(data: Any, label: str) -> np.ndarray[Any, Any]:
    # Rows of mixed values must not all turn into text.
    array = np.array(data, dtype=object) if isinstance(data, list | tuple) else np.asanyarray(data)
    if array.ndim != (1 if array.dtype.names else 2):
        found = f"an array of shape {array.shape}" if array.ndim else type(data).__name__
        raise InputError(
            f"Cannot use {found} as {label}. "
            "Pass a path, a DataFrame, a dict of columns or a 2-D array."
        )
    return np.asarray(array) if isinstance(array, np.matrix) else array
