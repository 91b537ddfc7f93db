"""The pieces of one column, end to end."""

from collections.abc import Sequence

import polars as pl


def join_series(parts: Sequence[pl.Series]) -> pl.Series:
    if len(parts) == 1:
        return parts[0]
    if any(part.dtype != parts[0].dtype for part in parts):  # Each has categories of its own.
        parts = [part.cast(pl.String) for part in parts]
    return pl.concat(parts)
