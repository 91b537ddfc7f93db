"""The pieces of a column, end to end."""

from collections.abc import Iterable, Sequence

import polars as pl


def join_columns(pieces: Iterable[Sequence[pl.Series]]) -> list[pl.Series]:
    return [join_series(parts) for parts in zip(*pieces, strict=True)]


def join_series(parts: Sequence[pl.Series]) -> pl.Series:
    if len(parts) == 1:
        return parts[0]
    if any(part.dtype != parts[0].dtype for part in parts):  # Each has categories of its own.
        parts = [part.cast(pl.String) for part in parts]
    return pl.concat(parts)
