"""Frames in results: pandas for a caller who passed pandas, Polars for everyone else."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from covary._types import Floats

Frame: TypeAlias = Any


class Texts(NamedTuple):
    """A text column as positions in a short list, with -1 for null. No string is copied."""

    texts: Sequence[str]
    positions: NDArray[np.integer[Any]]

    @classmethod
    def of(cls, entries: Sequence[str | None]) -> "Texts":
        positions = [-1 if entry is None else i for i, entry in enumerate(entries)]
        return cls([entry or "" for entry in entries], np.array(positions, dtype=np.intp))


class Integers(NamedTuple):
    """Whole numbers held as floats, because NaN stands for null."""

    values: Floats


def make_frame(columns: Mapping[str, NDArray[Any] | Texts | Integers], pandas: bool) -> Frame:
    """NaN becomes null in Polars."""
    if not pandas:
        return pl.DataFrame({name: _polars_series(values) for name, values in columns.items()})
    import pandas as pd

    # Making a Series is slow, so one holds every column's texts. The "" gives it a type.
    pool: list[str | None] = [""]
    spans = {}
    for name, values in columns.items():
        if isinstance(values, Texts):
            spans[name] = slice(len(pool), len(pool) + len(values.texts) + 1)
            pool += [*values.texts, None]
    texts = pd.Series(pool).array

    def series(name: str, values: NDArray[Any] | Texts | Integers) -> Any:
        if isinstance(values, Texts):
            return texts[spans[name]].take(values.positions)
        if isinstance(values, Integers):
            return values.values if np.isnan(values.values).any() else values.values.astype(int)
        return values

    return pd.DataFrame({name: series(name, own) for name, own in columns.items()}, copy=False)


def _polars_series(values: NDArray[Any] | Texts | Integers) -> pl.Series:
    if isinstance(values, Texts):
        return pl.Series([*values.texts, None], dtype=pl.String).gather(values.positions)
    if isinstance(values, Integers):
        return pl.Series(values.values, nan_to_null=True).cast(pl.Int64)
    return pl.Series(values, nan_to_null=True)


def records(frame: Frame, limit: int | None = None) -> list[dict[str, Any]]:
    """The first rows of either kind of frame, with None for null."""
    if isinstance(frame, pl.DataFrame):
        return frame[:limit].to_dicts()
    rows = frame.iloc[:limit].to_dict("records")
    return [{key: None if value != value else value for key, value in row.items()} for row in rows]
