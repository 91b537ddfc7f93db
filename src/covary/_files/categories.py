"""Text as Polars categories, so that work on a column is done once for each distinct text."""

from collections.abc import Callable, Sequence
from typing import cast

import polars as pl


def is_text(dtype: pl.DataType) -> bool:
    return isinstance(dtype, pl.String | pl.Categorical)


def new_categories() -> pl.Categorical:
    """Polars' default categories would hold the levels of all other columns too."""
    return pl.Categorical(pl.Categories.random())


def as_categories(cells: pl.Series) -> pl.Series:
    dtype = cells.dtype
    if isinstance(dtype, pl.Categorical) and not dtype.categories.is_global():
        return cells
    return cells.cast(new_categories())


def levels_of(categories: pl.Series) -> pl.Series:
    return cast(pl.Categorical, categories.dtype).categories.to_series()


def by_level(cells: pl.Series, convert: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """`convert` takes strings. Of categories it gets just the levels, and text stays categories."""
    if not isinstance(cells.dtype, pl.Categorical):
        return convert(cells)
    converted = convert(levels_of(cells).alias(cells.name))
    converted = as_categories(converted) if converted.dtype == pl.String else converted
    return converted.gather(cells.to_physical())


def join_series(parts: Sequence[pl.Series]) -> pl.Series:
    """The pieces of a column, end to end. Each may have categories of its own."""
    if len(parts) == 1:
        return parts[0]
    if any(part.dtype != parts[0].dtype for part in parts):
        shared = new_categories()
        parts = [by_level(part, lambda texts: texts.cast(shared)) for part in parts]
    return pl.concat(parts)


def join_columns(pieces: Sequence[Sequence[pl.Series]]) -> list[pl.Series]:
    return [join_series(parts) for parts in zip(*pieces, strict=True)]
